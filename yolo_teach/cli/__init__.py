"""The command line. Each command has a module here, which is imported only once the arguments are understood."""

import argparse
from collections.abc import Sequence
from importlib import import_module

from ..terminal import add_machine_options, run

TRAINED = "a checkpoint, a run's folder or the name of trained weights (default: voc)"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="yolo-teach",
        description="Run, train and score YOLO detectors.",
        epilog="The app: python -m yolo_teach.app",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose, add_arguments in [
        ("detect", "find the objects in pictures", _detect),
        ("train", "train a detector; the same command resumes an interrupted run", _train),
        ("eval", "score a detector on labelled pictures", _eval),
    ]:
        add_arguments(commands.add_parser(name, help=purpose, description=purpose))
    options = parser.parse_args(arguments)
    return run(lambda: import_module(f".{options.command}", __name__).run(options))


def _detect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a picture, or a folder of them")
    parser.add_argument("--model", default="voc", help=TRAINED)
    parser.add_argument("--threshold", type=float, help="show scores above this (default: 0.2)")
    parser.add_argument("--out", metavar="PATH", help="a folder for the boxed pictures; for one picture, also a file")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each picture")
    add_machine_options(parser)


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", required=True, metavar="PATH", help="a data set's folder")
    parser.add_argument("--split", help="default: train, or else trainval")
    parser.add_argument("--model", required=True, help="the name of a recipe, such as voc")
    parser.add_argument("--out", required=True, metavar="DIR", help="the folder for this run")
    recipe = parser.add_argument_group("changes to the recipe")
    recipe.add_argument("--epochs", type=int)
    recipe.add_argument("--batch-size", type=int)
    recipe.add_argument("--learning-rate", type=float)
    recipe.add_argument("--holdout", type=float, help="the share of the split that chooses the best checkpoint")
    recipe.add_argument("--patience", type=int, help="stop after this many epochs without a better score")
    recipe.add_argument("--seed", type=int)
    design = parser.add_argument_group("changes to the network")
    design.add_argument("--size", type=int, help="the input's side in pixels")
    design.add_argument("-S", type=int, default=7, help="cells along each side (default: 7)")
    design.add_argument("-B", type=int, default=2, help="boxes for each cell (default: 2)")
    add_machine_options(parser)


def _eval(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", required=True, metavar="PATH", help="a data set's folder")
    parser.add_argument("--split", help="default: val, or else test")
    parser.add_argument("--model", default="voc", help=TRAINED)
    parser.add_argument("--method", choices=["11-point", "area"], default="11-point", help="how AP is computed")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add_machine_options(parser)
