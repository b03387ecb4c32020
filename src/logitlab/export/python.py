"""A description as a module that needs only Python's standard library."""

import ast
import builtins
import inspect
import keyword
from collections.abc import Iterable
from functools import cache
from textwrap import indent
from typing import Any

from logitlab.export import notation, runtime
from logitlab.export.description import Description
from logitlab.export.notation import CHOICE, COMPARISON, OR, WHOLE, Code, comment, infix, numeral
from logitlab.expressions import scalar
from logitlab.expressions.nodes import Node

OPERATORS = notation.OPERATORS | {"equal": ("==", COMPARISON)}
BUILTINS = {"least": "min", "greatest": "max"}
# These give None only for a None, as they are used. The others may also leave their range.
TOTAL = {*OPERATORS, *BUILTINS, "negative", "among", "negate", "absolute", "exp", "lower", "upper"}
MOST_BRANCHES = 100  # in one chain, since Python compiles it by recursion
MOST_COMPARED = 12  # more levels are looked up in a dict

HEAD = '''"""A logistic model on Python's standard library. Call `predict` with a row as a dict."""

{heading}


{imports}


def predict(row: Mapping[Any, Any]) -> dict[str, Any]:
    """The predicted class, and each class's probability. A missing value is None."""
'''


def as_module(description: Description) -> str:
    writer, lines = _Writer(), []
    for step in description.steps:
        lines += [comment("#", step.note)] if step.note else []
        lines.append(f"{_variable(step.name)} = {writer.assigned(step.name, step.node)}")
    outputs = (f"{name!r}: {writer.code(node).text}," for name, node in description.outputs.items())
    lines.append("return " + _bracketed("\n".join(outputs), "{}"))
    body = indent("\n".join(lines), "    ")
    imports, definitions = _runtime({"Any", "Mapping", *writer.functions})
    heading = "\n".join(comment("#", line) for line in description.heading)
    head = HEAD.format(heading=heading, imports="\n".join(imports))
    return "\n\n\n".join([head + body, *writer.tables, *definitions]) + "\n"


@cache
def _statements() -> dict[str, tuple[str, set[str]]]:
    """What `scalar` and `runtime` define or import: by name, its text and the names in it."""
    statements = {}
    for module in (scalar, runtime):
        source = inspect.getsource(module)
        for statement in ast.parse(source).body:
            match statement:
                case ast.Import([ast.alias(name)]) | ast.ImportFrom(_, [ast.alias(name)]):
                    pass
                case ast.FunctionDef(name) | ast.Assign([ast.Name(name)]):
                    pass
                case _:
                    continue
            names = {part.id for part in ast.walk(statement) if isinstance(part, ast.Name)}
            statements[name] = (ast.get_source_segment(source, statement) or "", names)
    return statements


def _runtime(names: set[str]) -> tuple[list[str], list[str]]:
    """The imports and the definitions that these names need."""
    statements, needed = _statements(), set[str]()
    while fresh := (names & statements.keys()) - needed:
        needed |= fresh
        names = {name for user in fresh for name in statements[user][1]}
    texts = [text for name, (text, _) in statements.items() if name in needed]
    imports = [text for text in texts if text.startswith(("import ", "from "))]
    ordered = sorted(imports, key=lambda text: (text.startswith("from "), text))
    return ordered, [text for text in texts if text not in imports]


def _variable(step: str) -> str:
    is_taken = step == "row" or keyword.iskeyword(step) or hasattr(builtins, step)
    return step + "_" * (is_taken or step in _statements())


def _bracketed(text: str, brackets: str = "()") -> str:
    return f"{brackets[0]}\n{indent(text, '    ')}\n{brackets[1]}"


class _Writer:
    """Writes plain operators where no operand can be None, and calls `scalar` elsewhere."""

    def __init__(self) -> None:
        self.functions: set[str] = set()
        self.tables: list[str] = []
        self._present: set[str] = set()  # the steps that are not None, where it is writing

    def assigned(self, name: str, node: Node) -> str:
        if self._is_present(node):
            self._present.add(name)
        return self.code(node).text

    def code(self, node: Node) -> Code:
        match node.op:
            case "constant":
                return numeral(repr(node.value))
            case "step":
                return Code(_variable(node.value))
            case "double" | "flushed":
                return self.code(node.args[0])
            case "case":
                return self._table(node) or self._choice(node)
            case "sum":
                return self._sum(node)
            case op if op.endswith("cell"):
                return self._call(op, [Code("row"), Code(repr(node.value))])
        args = list(map(self.code, node.args))
        if node.op == "is_null":
            return Code(f"{args[0].within(notation.SUM)} is None", COMPARISON)
        if node.op == "among":
            args.append(Code(repr(node.value)))
        if not all(map(self._is_present, node.args)):
            return self._call(node.op, args)
        if node.op in OPERATORS:
            return infix(*OPERATORS[node.op], *args)
        if node.op == "among":
            return infix("in", COMPARISON, *args)
        if node.op == "negative":
            return Code("-" + args[0].within(WHOLE), notation.SIGN)
        return self._call(BUILTINS.get(node.op, node.op), args)

    def _call(self, function: str, args: Iterable[Code]) -> Code:
        self.functions.add(function)
        return Code(f"{function}({', '.join(arg.text for arg in args)})")

    def _is_present(self, node: Node) -> bool:
        match node.op:
            case "constant":
                return node.value is not None
            case "step":
                return node.value in self._present
            case "sum" | "is_null":
                return True
            case "coalesce":
                return any(map(self._is_present, node.args))
            case "case":
                return all(map(self._is_present, [*node.args[1::2], node.args[-1]]))
        is_total = node.op in TOTAL or node.op in ("double", "flushed")
        return is_total and all(map(self._is_present, node.args))

    def _choice(self, node: Node) -> Code:
        before, branches = set(self._present), []
        for test, result in zip(node.args[:-1:2], node.args[1::2], strict=True):
            branches.append((self.code(test).within(OR), self.code(result).within(OR)))
            if test.op == "is_null" and test.args[0].op == "step":
                self._present.add(test.args[0].value)
        default = self.code(node.args[-1]).within(OR)
        self._present = before
        return _chain(branches, default)

    def _table(self, node: Node) -> Code | None:
        """For the many levels of one category, whose results are constants."""
        if len(node.args) <= 2 * MOST_COMPARED:
            return None
        (guard, *tests), results = node.args[:-1:2], [*node.args[1::2], node.args[-1]]
        is_lookup = guard.op == "is_null" and all(
            test.op == "among" and test.args == guard.args for test in tests
        )
        if not (is_lookup and all(result.op == "constant" for result in results)):
            return None
        values: dict[Any, Any] = {None: results[0].value}
        for test, result in zip(tests, results[1:], strict=False):
            values |= {choice: result.value for choice in test.value if choice not in values}
        name = f"TABLE_{len(self.tables) + 1}"
        entries = "\n".join(f"{key!r}: {value!r}," for key, value in values.items())
        self.tables.append(f"{name} = {_bracketed(entries, '{}')}")
        return Code(f"{name}.get({self.code(guard.args[0]).text}, {results[-1].value!r})")

    def _sum(self, node: Node) -> Code:
        lines: list[str] = []
        for place, part in enumerate(node.args):
            if part.op == "noted":
                lines.append(comment("#", part.value))
                (part,) = part.args
            lines.append("+ " * bool(place) + self.code(part).within(notation.PRODUCT))
        return Code(_bracketed("\n".join(lines)))


def _chain(branches: list[tuple[str, str]], default: str) -> Code:
    """`branches` has each test with its result."""
    if len(branches) > MOST_BRANCHES:
        half = len(branches) // 2
        first, second = _chain(branches[:half], "None"), _chain(branches[half:], default)
        any_test = _bracketed("\nor ".join(test for test, _ in branches[:half]))
        return _chain([(any_test, first.text)], second.text)
    lines = [*(f"{result} if {test} else" for test, result in branches), default]
    if len(branches) == 1 and sum(map(len, lines)) < notation.WIDTH:
        return Code(" ".join(lines), CHOICE)
    return Code(_bracketed("\n".join(lines)))
