"""What a lesson's first cell runs in Colab: go to the learner's folder on Drive, and install yolo_teach.

set_up_colab.ipynb copies this file to that folder, as installer/install.py, beside the wheel. It is run as a script,
before yolo_teach can be imported.
"""

import importlib
import importlib.metadata
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# Colab's own code depends on its versions of these, and has imported some already. So pip must work around them: it
# takes an older onnx, say, and does not raise protobuf.
KEEP = [
    "ipykernel", "ipython", "ipywidgets", "matplotlib", "numpy", "pandas", "pillow", "protobuf", "requests", "torch",
    "torchvision",
]  # fmt: skip


def installed_version(name: str) -> str | None:
    try:
        return importlib.metadata.version(name)
    except importlib.metadata.PackageNotFoundError:
        return None


def install(wheel: Path) -> None:
    print("Installing yolo_teach on this Colab machine. This takes a minute or two.")
    versions = {name: installed_version(name) for name in KEEP}
    with tempfile.TemporaryDirectory() as temporary:
        constraints = Path(temporary, "constraints.txt")
        constraints.write_text("".join(f"{name}=={version}\n" for name, version in versions.items() if version))
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--constraint", str(constraints), str(wheel)]
        pip = subprocess.run(command, capture_output=True, text=True)
    if pip.returncode:
        raise RuntimeError(f"yolo_teach could not be installed:\n{pip.stderr}")
    importlib.invalidate_caches()


def open_lesson(installer: Path) -> None:
    (wheel,) = installer.glob("*.whl")
    if installed_version("yolo_teach") != wheel.name.split("-")[1]:
        install(wheel)
    os.chdir(installer.parent)
    print(f"Your answers and runs are kept on your Drive, in {installer.parent.name}.")


if __name__ == "<run_path>":
    open_lesson(Path(__file__).parent)
