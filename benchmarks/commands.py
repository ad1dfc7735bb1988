"""Time each command from start to exit, on small and large inputs: python benchmarks/commands.py

The inputs are generated. The large set has 5,000 images with about 50,000 boxes.
"""

import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yolo_teach
from yolo_teach.data.clip import STREET
from yolo_teach.data.shapes import Shapes

COMMANDS = """
-c "import yolo_teach"
-c "from yolo_teach import load"
-m yolo_teach --help
-m yolo_teach lessons notebooks
-m yolo_teach detect thumbnail.jpg
-m yolo_teach detect thumbnail.jpg --model shapes
-m yolo_teach detect 48mp.jpg
-m yolo_teach detect 48mp.jpg --out boxed.jpg
-m yolo_teach detect street.mp4 --out boxed.mp4
-m yolo_teach detect 10 --model shapes
-m yolo_teach detect 5000 --model shapes
-m yolo_teach eval --data 10 --model shapes
-m yolo_teach eval --data 5000 --model shapes
-m yolo_teach data check 10
-m yolo_teach data check 5000
-m yolo_teach data convert 5000 --to coco --out coco
-m yolo_teach summary --model yolov3
-m yolo_teach export --model voc --out voc.onnx
-m yolo_teach grade notebooks/03_the_grid.ipynb
-c "import yolo_teach.app.server as s, yolo_teach as y; s.launch(y.load('voc')).close()"
"""


def main(folder: Path) -> None:
    for name, size in (("thumbnail", (96, 72)), ("48mp", (8000, 6000))):
        yolo_teach.photo().resize(size).save(folder / f"{name}.jpg", quality=90)
    for count in (10, 5000):
        Shapes(count=(8, 12), size=(0.08, 0.15)).write(folder / str(count), train=0, val=count)
    (folder / "street.mp4").symlink_to(STREET)
    for name in ("voc", "voc-fast"):  # so that the backbone is downloaded and exported
        yolo_teach.load(name)(folder / "thumbnail.jpg")

    for command in COMMANDS.strip().splitlines():
        started = time.perf_counter()
        subprocess.run([sys.executable, *shlex.split(command)], cwd=folder, check=True, capture_output=True)
        print(f"{time.perf_counter() - started:6.2f} s  {command}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
