"""Give a name in Python source another spelling, and keep the comments and the layout."""

import ast
import re


def renamed(source: str, old: str, new: str) -> str:
    """Variables, parameters, definitions and imports change. Attributes, keywords and text do not."""
    lines = [line.encode() for line in source.split("\n")]  # the parser counts columns in bytes
    changes = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                if name == old:
                    changes.append((node.lineno, node.col_offset, rf"\b{old}\b", new))
            case ast.alias(asname=None, name=name) if name == old:
                changes.append((node.lineno, node.col_offset, rf"\b{old}\b", f"{old} as {new}"))
            case ast.alias(asname=name) if name == old:
                changes.append((node.lineno, node.col_offset, rf" as {old}\b", f" as {new}"))
    for number, column, pattern, replacement in sorted(changes, reverse=True):
        line = lines[number - 1]
        rest = re.sub(pattern, replacement, line[column:].decode(), count=1)
        lines[number - 1] = line[:column] + rest.encode()
    return b"\n".join(lines).decode()
