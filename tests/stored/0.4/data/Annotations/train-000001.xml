<annotation>
  <filename>train-000001.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>square</name><difficult>0</difficult><bndbox><xmin>30</xmin><ymin>30</ymin><xmax>46</xmax><ymax>46</ymax></bndbox></object>
  <object><name>square</name><difficult>0</difficult><bndbox><xmin>31</xmin><ymin>8</ymin><xmax>45</xmax><ymax>22</ymax></bndbox></object>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>9</xmin><ymin>37</ymin><xmax>20</xmax><ymax>48</ymax></bndbox></object>
</annotation>
