<annotation>
  <filename>train-000008.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>21</xmin><ymin>6</ymin><xmax>40</xmax><ymax>25</ymax></bndbox></object>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>8</xmin><ymin>26</ymin><xmax>23</xmax><ymax>41</ymax></bndbox></object>
  <object><name>circle</name><difficult>0</difficult><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>13</xmax><ymax>14</ymax></bndbox></object>
</annotation>
