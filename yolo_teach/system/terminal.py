"""What the command line and the app's launcher share."""

import argparse
import io
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from ..errors import InputError

NAMES = "a name: voc (default), voc-fast, two-stage, masks, shapes, darknet-v1, darknet-v3-tiny, darknet-v4-tiny, ..."
TRAINED = ("cfg", "names", "device", "backbone", "size")  # the options that `load` takes
DESIGN = ("size", "width", "batch_norm", "frozen", "S", "B")  # and those that change an architecture


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that the user set. The defaults of the rest stand once, in the library."""
    values = {name: getattr(options, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def add_trained_model(parser: argparse.ArgumentParser, help: str = "") -> None:
    help = help or f"a checkpoint, a run's folder, a .weights file, or {NAMES}"
    parser.add_argument("--model", metavar="M", help=help)
    parser.add_argument("--cfg", metavar="F", help="for a .weights file: its Darknet network")
    parser.add_argument("--names", metavar="F", help="for a .weights file: its class names, a line each")
    parser.add_argument("--size", type=int, help="the input's side in pixels; once trained, only with anchors")
    add_machine_options(parser)


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda or mps (default: the best there is)")
    parser.add_argument(
        "--backbone", metavar="DIR", help="a folder with the backbone's model.safetensors, for offline use"
    )


def run(command: Callable[[], int]) -> int:
    """Run a command and return its exit status. What the user can fix is reported in a line, with no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Progress shows in a log file as it happens, and a name that the terminal cannot show stops nothing.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    try:
        return command()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OSError) as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130


def command_line(*arguments: str) -> str:
    """One of our commands, quoted so that the user can paste it into this computer's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"python -m yolo_teach {join(arguments)}"


def complain(error: Exception) -> None:
    print(f"error: {error}", file=sys.stderr)
