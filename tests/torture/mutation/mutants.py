"""Find the conditions in a source file, and the ways to get each one wrong."""

import ast
import re
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, count

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator

_COMPARISONS = {
    ast.Lt: "Lt_LtE",
    ast.LtE: "LtE_Lt",
    ast.Gt: "Gt_GtE",
    ast.GtE: "GtE_Gt",
    ast.Eq: "Eq_NotEq",
    ast.NotEq: "NotEq_Eq",
}
_CONNECTIVES = {ast.And: "ReplaceAndWithOr", ast.Or: "ReplaceOrWithAnd"}
# A mutant is evaluated after its original, which must not have used anything up.
_CONSUMING = re.compile(r"\b(next|islice)\(")


@dataclass(frozen=True)
class Mutant:
    """`start` and `end` are the condition's offsets in the file's bytes."""

    file: str
    line: int
    start: int
    end: int
    function: str
    condition: str
    operator: str
    replacement: str

    @property
    def key(self):
        """It holds no line number and no source text, so that it outlives edits."""
        return f"{self.function}: {self.operator}"

    @property
    def name(self):
        return f"{self.function}: {self.condition} => {self.replacement}"


def mutants_of(file, source):
    offsets = [0, *accumulate(map(len, source.splitlines(keepends=True)))]
    found = {}
    for function, node, constants in _conditions(ast.parse(source), "module", ()):
        start = offsets[node.lineno - 1] + node.col_offset
        end = offsets[node.end_lineno - 1] + node.end_col_offset
        fixed = [(f"always {constant}", str(constant)) for constant in constants]
        for operator, replacement in (*fixed, *_by_cosmic_ray(node)):
            place = file, node.lineno, start, end, function
            found[Mutant(*place, ast.unparse(node), operator, replacement)] = None
    return list(found)


def probed(source, mutants):
    """Return the source with the mutants, given by number, built in beside their conditions."""
    insertions = []
    for number, mutant in mutants.items():
        opening = f"__import__('probe').answer({number}, ("
        closing = f"), lambda: ({mutant.replacement}))"
        insertions.append((mutant.start, 1, -mutant.end, number, opening))
        insertions.append((mutant.end, 0, -mutant.start, -number, closing))
    for offset, *_, text in sorted(insertions, reverse=True):
        source = source[:offset] + text.encode() + source[offset:]
    return source


def _conditions(node, function, constants):
    """Yield each condition, with the constants that would take it out of the decision."""
    if isinstance(node, ast.FunctionDef):
        function = node.name
    if isinstance(node, ast.Compare) and not constants:
        constants = (False, True)
    is_connective = isinstance(node, ast.BoolOp) and bool(constants or _decides(node))
    if constants or is_connective:
        yield function, node, constants
    for child in ast.iter_child_nodes(node):
        if is_connective and child in node.values:
            inner = (isinstance(node.op, ast.And),)
        elif isinstance(node, ast.If | ast.IfExp) and child is node.test:
            inner = (False,)
        elif isinstance(node, ast.comprehension) and child in node.ifs:
            inner = (True,)
        else:
            inner = ()
        if not isinstance(child, ast.Assert):
            yield from _conditions(child, function, inner)


def _decides(connective):
    """`given or default` picks a value, and is no gate."""
    tests = ast.Compare | ast.UnaryOp | ast.BoolOp
    return isinstance(connective.op, ast.And) or isinstance(connective.values[0], tests)


def _by_cosmic_ray(node):
    if _CONSUMING.search(ast.unparse(node)):
        return
    if isinstance(node, ast.BoolOp):
        names = {_CONNECTIVES[type(node.op)]}
    elif isinstance(node, ast.Compare):
        known = (_COMPARISONS[type(op)] for op in node.ops if type(op) in _COMPARISONS)
        names = {f"ReplaceComparisonOperator_{change}" for change in known}
    else:
        return
    for name in sorted(names):
        for occurrence in count():
            mutated = mutate_code(f"({ast.unparse(node)})", _operator(name), occurrence)
            if mutated is None:
                break
            yield (
                name.removeprefix("ReplaceComparisonOperator_"),
                ast.unparse(ast.parse(mutated, mode="eval")),
            )


@cache
def _operator(name):
    return get_operator(f"core/{name}")()
