# %% [markdown]
# # Set up yolo_teach in Colab
#
# Do this once. Colab forgets everything when a notebook closes, so the course lives on your Google Drive.
#
# 1. In Google Drive, make a folder called `yolo_teach` in *My Drive*.
# 2. Put the project into it, as one file: its wheel (`yolo_teach-….whl`) or a zip of its folder. If `ADDRESS` below is
#    filled in, skip these two steps.
# 3. Run the cell, and allow it to use your Drive.
#
# The folder then holds the lessons. Open one from Drive with *Open with → Google Colaboratory*, and run it from the
# top. Your answers and training runs are kept in the same folder, and every lesson finds them there.
#
# To upgrade, put the newer file into the folder and run this again. Your lessons and answers stay as they are.

# %%
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from google.colab import drive

ADDRESS = ""  # of the project's git repository

drive.mount("/content/drive")
folder = Path("/content/drive/MyDrive/yolo_teach")
uploads = [*folder.glob("yolo_teach-*-any.whl"), *folder.glob("yolo*teach*.zip")]
assert uploads or ADDRESS, (
    "Put the project's wheel, or its zip named yolo_teach.zip, into yolo_teach on your Drive. Then run this again."
)
source = max(uploads, key=lambda path: path.stat().st_mtime) if uploads else f"git+{ADDRESS}"

installer = folder / "installer"
with tempfile.TemporaryDirectory() as built:
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", built, str(source)]
    pip = subprocess.run(command, capture_output=True, text=True)
    assert pip.returncode == 0, pip.stderr
    (wheel,) = Path(built).glob("*.whl")
    installer.mkdir(parents=True, exist_ok=True)
    for older in installer.glob("*.whl"):
        older.unlink()
    shutil.copyfile(wheel, installer / wheel.name)
    (installer / "install.py").write_bytes(zipfile.Path(wheel, "yolo_teach/lessons/install_in_colab.py").read_bytes())

runpy.run_path(str(installer / "install.py"))
subprocess.run([sys.executable, "-m", "yolo_teach", "lessons", str(folder)], check=True)
print("Done. The lessons are in the folder yolo_teach on your Drive: start with 00_look_once.ipynb.")
