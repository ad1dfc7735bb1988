"""What the command line and the app's launcher share."""

import argparse
import io
import os
import sys
from collections.abc import Callable

from .errors import InputError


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


def complain(error: Exception) -> None:
    print(f"error: {error}", file=sys.stderr)
