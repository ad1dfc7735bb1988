<annotation>
  <filename>train-000004.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>27</xmin><ymin>11</ymin><xmax>45</xmax><ymax>29</ymax></bndbox></object>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>19</xmin><ymin>35</ymin><xmax>32</xmax><ymax>48</ymax></bndbox></object>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>7</xmin><ymin>2</ymin><xmax>19</xmax><ymax>14</ymax></bndbox></object>
</annotation>
