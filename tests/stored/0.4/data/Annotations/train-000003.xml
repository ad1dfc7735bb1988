<annotation>
  <filename>train-000003.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>1</xmin><ymin>28</ymin><xmax>18</xmax><ymax>45</ymax></bndbox></object>
</annotation>
