"""Time each solved lesson from its first cell to its last, with the switches off: python benchmarks/lessons.py [NN ...]

They run in one new folder, so nothing is trained yet. The backbones and generated data sets are kept from earlier runs.
"""

import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

SOLVED = Path(__file__).parents[1] / "course" / "solved"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for path in sorted(SOLVED.glob("*.ipynb")):
            if path.name.startswith(tuple(sys.argv[1:]) or ""):
                started = time.perf_counter()
                NotebookClient(nbformat.read(path, as_version=4)).execute(cwd=folder)
                print(f"{time.perf_counter() - started:5.0f} s  {path.stem}", flush=True)
