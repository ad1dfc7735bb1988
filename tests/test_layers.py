"""Imports go down the layers, never up. The table is that of docs/architecture.md."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "yolo_teach"
ROWS = [
    [cell.strip() for cell in line.split("|")[1:3]]
    for line in (PACKAGE.parent / "docs/architecture.md").read_text(encoding="utf-8").splitlines()
    if line.startswith(("| interfaces", "| workflows", "| components", "| equations"))
]
LAYER = {name.removesuffix(".py").rstrip("/"): layer for layer, names in ROWS for name in names.split("`")[1::2]}
ORDER = ["equations", "components", "workflows", "interfaces"]
FORBIDDEN = {
    "equations": {"gradio", "ipywidgets", "IPython", "matplotlib", "pathlib", "os", "PIL", "timm", "safetensors"},
    "components": {"gradio", "ipywidgets", "IPython", "matplotlib"},
    "workflows": {"gradio", "ipywidgets", "IPython"},
    "interfaces": set(),
}


def imports(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (each.name.split(".") for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{each.name}".split(".") for each in node.names)


@pytest.mark.parametrize(
    "name", sorted(each.stem for each in PACKAGE.glob("[a-z]*") if each.suffix == ".py" or any(each.glob("*.py")))
)
def test_a_module_imports_only_from_its_own_layer_and_below(name):
    for path in [*PACKAGE.glob(f"{name}.py"), *(PACKAGE / name).rglob("*.py")]:
        for top, *rest in imports(path):
            assert top not in FORBIDDEN[LAYER[name]], path
            if top == "yolo_teach" and rest[0] != name:
                assert ORDER.index(LAYER[rest[0]]) <= ORDER.index(LAYER[name]), f"{path} imports {rest[0]}"
                is_assemble = path == PACKAGE / "cli/assemble.py" and rest[0] == "lessons"
                assert is_assemble or rest[0] not in ("cli", "app", "lessons"), f"{path} imports {rest[0]}"
