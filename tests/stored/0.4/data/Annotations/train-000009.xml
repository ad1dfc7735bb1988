<annotation>
  <filename>train-000009.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>2</xmin><ymin>12</ymin><xmax>21</xmax><ymax>31</ymax></bndbox></object>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>24</xmin><ymin>23</ymin><xmax>42</xmax><ymax>41</ymax></bndbox></object>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>5</xmin><ymin>37</ymin><xmax>15</xmax><ymax>47</ymax></bndbox></object>
</annotation>
