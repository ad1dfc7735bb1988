"""The command line. Each command has a module here, which is imported only once the arguments are understood."""

from collections.abc import Sequence
from importlib import import_module

from ..system.terminal import run
from .arguments import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    return run(lambda: import_module(f".{options.module}", __name__).run(options))
