"""Makes the mutants of a module: each is its source with one small change."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import NamedTuple

_OTHER = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.BitXor: ast.BitAnd,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
}
_OTHER_NAME = {"min": "max", "max": "min", "any": "all", "all": "any"}
_NOT_BEHAVIOUR = "annotation", "returns", "decorator_list", "bases"


class CodeMutant(NamedTuple):
    module: str
    function: str
    """The function or method that holds the change, or "" at the top level and in a class."""
    change: str
    place: tuple[tuple[str, int | None], ...]
    """The fields and indices that lead from the module to the node that is replaced, if any."""
    replacement: ast.AST

    @property
    def name(self) -> str:
        """Stays the same when other code moves, so that a file can list it."""
        return f"{self.module.removeprefix('onps.')}:{self.function}: {self.change}"

    def apply(self, source: str) -> ast.Module:
        node = tree = ast.parse(source)
        if not self.place:
            return tree
        *path, (last, position) = self.place
        for field, index in path:
            node = getattr(node, field) if index is None else getattr(node, field)[index]
        if position is None:
            setattr(node, last, self.replacement)
        else:
            getattr(node, last)[position] = self.replacement
        return ast.fix_missing_locations(tree)


def mutants_of(module: str, source: str, spared: Collection[str] = ()) -> Iterator[CodeMutant]:
    """Every mutant, but for those in the `spared` definitions and in the checks of input.

    >>> [mutant.change for mutant in mutants_of("m", "def f(x): return x < 1")]
    ['x < 1 → x <= 1', 'def f(x): return x < [1 → 2]']
    """
    seen: Counter[tuple[str, str]] = Counter()
    pending = [(ast.parse(source), (), "", "")]
    while pending:
        node, place, owner, function = pending.pop()
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and not function:
            owner = f"{owner}.{node.name}".lstrip(".")
            function = owner if isinstance(node, ast.FunctionDef) else ""
            if owner in spared:
                continue
        if _is_spared(node, spared):
            continue
        for replacement in _changes(node):
            change = _describe(node, replacement, source)
            seen[function, change] += 1
            change += f" ({seen[function, change]})" * (seen[function, change] > 1)
            yield CodeMutant(module, function, change, place, replacement)
        children = [
            (child, (*place, (field, index)), owner, function)
            for field, value in ast.iter_fields(node)
            if field not in _NOT_BEHAVIOUR
            for index, child in (enumerate(value) if isinstance(value, list) else [(None, value)])
            if isinstance(child, ast.AST) and not _words_an_error(value)
        ]
        pending += reversed(children)


def _words_an_error(block: object) -> bool:
    """Whether it is a list of statements that only leads up to a `raise`."""
    if not isinstance(block, list) or not block or not isinstance(block[-1], ast.Raise):
        return False
    return all(isinstance(statement, ast.Assign) for statement in block[:-1])


def _is_spared(node: ast.AST, spared: Collection[str]) -> bool:
    """No claim speaks of errors, of limits, of a `repr` or of types."""
    match node:
        case ast.Raise() | ast.Return(value=ast.Name(id="NotImplemented")):
            return True
        case ast.If(body=[*_, ast.Raise() | ast.Return() as last], orelse=[]) if _is_spared(
            last, ()
        ):
            return True
        case ast.For(body=body):
            return all(_is_spared(statement, spared) for statement in body)
        case ast.FunctionDef(name="__repr__") | ast.keyword(arg="repr" | "strict"):
            return True
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return True
        case ast.Compare():
            return "MAX_" in ast.unparse(node)
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name.startswith("MAX_") or name in spared
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in spared or name == "spend"
    return False


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    def but(**fields: object) -> ast.AST:
        copy = deepcopy(node)
        vars(copy).update(fields)
        return copy

    match node:
        case ast.Compare(ops=ops):
            for i, op in enumerate(ops):
                yield but(ops=[*ops[:i], _OTHER[type(op)](), *ops[i + 1 :]])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op):
            yield but(op=_OTHER[type(op)]())
        case ast.UnaryOp(operand=inner) | ast.Call(func=ast.Attribute(attr="not_"), args=[inner]):
            yield inner
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Name(id=name) if name in _OTHER_NAME:
            yield but(id=_OTHER_NAME[name])
        case (
            ast.IfExp(body=then, orelse=otherwise)
            | ast.Call(func=ast.Attribute(attr="if_"), args=[_, then, otherwise])
        ):
            yield from (then, otherwise)
        case ast.If(test=test) if "MAX_" not in ast.unparse(test):
            yield from (but(test=ast.Constant(value)) for value in (True, False))
        case ast.For(iter=items) | ast.comprehension(iter=items):
            yield but(iter=ast.parse(f"[*({ast.unparse(items)})][:1]", mode="eval").body)
        case ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom()):
            yield ast.Pass()
        case ast.Assign(
            targets=[
                ast.Attribute()
                | ast.Subscript()
                | ast.Tuple(elts=[ast.Attribute() | ast.Subscript(), *_])
            ]
        ):
            yield ast.Pass()


def _describe(node: ast.AST, replacement: ast.AST, source: str) -> str:
    before, after = (ast.unparse(part).strip().partition("\n")[0] for part in (node, replacement))
    if isinstance(node, ast.Constant):  # alone it says little, so some of its line is shown
        line = source.splitlines()[node.lineno - 1].encode()
        left, right = line[: node.col_offset].decode(), line[node.end_col_offset :].decode()
        return f"{left[-30:].lstrip()}[{before} → {after}]{right[:15].rstrip()}"
    return f"{before} → {after}"
