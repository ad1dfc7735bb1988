# From this folder: conda env create -f environment.yml && conda activate yolo_teach
name: yolo_teach
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --editable .[lab,test] # the dependencies are listed once, in pyproject.toml
