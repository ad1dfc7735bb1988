"""python -m yolo_teach.app"""

import argparse
import sys

from ..system.terminal import TRAINED, add_trained_model, given, run


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m yolo_teach.app", description="Open a detector cell by cell.")
    add_trained_model(parser)
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    parser.add_argument("--open", action="store_true", help="open the page in a browser")
    parser.add_argument("--share", action="store_true", help="also make a public link that anyone can use")
    parser.add_argument("--folders", default=".", metavar="DIR", help="the Label tab opens folders inside this one")
    options = parser.parse_args()
    if options.port is not None and not 1 <= options.port <= 65535:
        parser.error("--port must be from 1 to 65535")

    def serve() -> int:
        from ..zoo import BUILTIN, load
        from .server import launch

        detector = load(options.model or f"{BUILTIN}voc", **given(options, *TRAINED))
        launch(detector, options.port, options.share, options.open, options.backbone, options.folders).block_thread()
        return 0

    return run(serve)


if __name__ == "__main__":
    sys.exit(main())
