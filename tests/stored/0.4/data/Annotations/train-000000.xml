<annotation>
  <filename>train-000000.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>8</xmin><ymin>17</ymin><xmax>27</xmax><ymax>36</ymax></bndbox></object>
  <object><name>square</name><difficult>0</difficult><bndbox><xmin>17</xmin><ymin>1</ymin><xmax>34</xmax><ymax>18</ymax></bndbox></object>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>2</xmin><ymin>2</ymin><xmax>16</xmax><ymax>16</ymax></bndbox></object>
</annotation>
