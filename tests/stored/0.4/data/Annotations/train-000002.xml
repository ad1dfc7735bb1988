<annotation>
  <filename>train-000002.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>11</xmin><ymin>21</ymin><xmax>29</xmax><ymax>39</ymax></bndbox></object>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>21</xmin><ymin>6</ymin><xmax>36</xmax><ymax>21</ymax></bndbox></object>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>3</xmin><ymin>6</ymin><xmax>12</xmax><ymax>15</ymax></bndbox></object>
</annotation>
