<annotation>
  <filename>train-000007.jpg</filename>
  <size><width>48</width><height>48</height><depth>3</depth></size>
  <object><name>square</name><difficult>0</difficult><bndbox><xmin>18</xmin><ymin>10</ymin><xmax>31</xmax><ymax>23</ymax></bndbox></object>
  <object><name>triangle</name><difficult>0</difficult><bndbox><xmin>29</xmin><ymin>22</ymin><xmax>42</xmax><ymax>35</ymax></bndbox></object>
</annotation>
