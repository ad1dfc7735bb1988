import runpy
import sys

if "google.colab" in sys.modules:  # in Colab, open your Drive and install yolo_teach; elsewhere this does nothing
    from google.colab import drive

    drive.mount("/content/drive")
    runpy.run_path("/content/drive/MyDrive/yolo_teach/installer/install.py")  # missing? Run set_up_colab.ipynb once
