"""This exists only so that notebooks which were begun with version 0.4 or earlier can still be graded."""

MOVED = {
    "from yolo_teach.model import to_input": "from yolo_teach.inference.model import to_input",
    "from yolo_teach.data.twins import find_twins, glance": (
        "from yolo_teach.data.duplicates import find_duplicates as find_twins, signature as glance"
    ),
}


def with_todays_imports(code: str) -> str:
    for old, new in MOVED.items():
        code = code.replace(old, new)
    return code
