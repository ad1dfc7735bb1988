"""Small wrong changes to a solution's source."""

import ast
import copy

OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult, ast.FloorDiv: ast.Div}
OPERATORS |= {ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd, ast.Pow: ast.Mult}
COMPARISONS = {ast.Lt: ast.Gt, ast.LtE: ast.GtE, ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
OPPOSITES = {"amax": "amin", "argmax": "argmin", "maximum": "minimum", "any": "all", "sum": "mean", "prod": "sum"}
OPPOSITES |= {"floor": "ceil", "max": "min"}
OPPOSITES |= {new: old for old, new in OPPOSITES.items() if new not in OPPOSITES}
DROPPABLE = {"clamp", "detach", "abs", "sqrt", "exp", "log", "sigmoid", "flip", "square", "convert", "permute"}
SWAPS = [("x", "y"), ("w", "h"), ("cx", "cy"), ("row", "column"), ("rows", "columns"), ("width", "height")]


def changed(node):
    """Each wrong version of one node."""
    match node:
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            yield ast.BinOp(left, OPERATORS[type(op)](), right)
        case ast.Compare(left, [op], right) if type(op) in COMPARISONS:
            yield ast.Compare(left, [COMPARISONS[type(op)]()], right)
        case ast.UnaryOp(ast.Invert() | ast.Not(), operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Name("min" | "max" as name):
            yield ast.Name(OPPOSITES[name], ast.Load())
        case ast.Name(name, ast.Load()):
            yield from (ast.Name(b, ast.Load()) for pair in SWAPS for a, b in (pair, pair[::-1]) if a == name)
        case ast.Call(ast.Attribute(value, name), args, keywords):
            if name in DROPPABLE:
                yield value
            if name == "clamp" and len(args) == 2:
                for side, limit in zip(("min", "max"), args, strict=True):
                    yield ast.Call(node.func, [], [ast.keyword(side, limit)])
            if name in OPPOSITES:
                yield ast.Call(ast.Attribute(value, OPPOSITES[name], ast.Load()), args, keywords)


def mutants(definition):
    """Pairs of a description, and a copy of the function or class with one change."""
    annotations = {id(each) for node in ast.walk(definition) if isinstance(node, ast.arg) for each in ast.walk(node)}
    for node in ast.walk(definition):
        for new in [] if id(node) in annotations else changed(node):
            if not _is_strict(definition, node):
                mutant = copy.deepcopy(definition, {id(node): new})
                yield f"{ast.unparse(node)} -> {ast.unparse(new)}", ast.fix_missing_locations(mutant)


def _is_strict(definition, constant):
    return any(
        isinstance(each, ast.keyword) and each.arg == "strict" and each.value is constant
        for each in ast.walk(definition)
    )
