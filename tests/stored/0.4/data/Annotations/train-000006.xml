<annotation>
  <filename>train-000006.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>21</xmin><ymin>29</ymin><xmax>32</xmax><ymax>40</ymax></bndbox></object>
  <object><name>square</name><difficult>0</difficult><bndbox><xmin>35</xmin><ymin>30</ymin><xmax>45</xmax><ymax>40</ymax></bndbox></object>
</annotation>
