<annotation>
  <filename>train-000005.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>9</xmin><ymin>9</ymin><xmax>26</xmax><ymax>26</ymax></bndbox></object>
</annotation>
