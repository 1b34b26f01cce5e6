"""What an export language must supply, and the printer of expressions that all of them share."""

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from derive.floating.program import Loop, Step, half_tanh
from numeric.errors import InputError

# The functions that every language has under one of these names, or that its template defines.
_LIBRARY = frozenset(
    {"exp", "expm1", "log", "log1p", "sqrt", "abs", "asinh", "tanh"}
    | {"sin", "cos", "tan", "asin", "acos", "atan", "atan2"}
)
_OWN = frozenset({"horner", "normal_cdf", "erfcx"})
WIDTH = 110


@dataclass(frozen=True)
class Statements:
    """Templates for a function's statements. Each is indented by `margin`, and in a loop by `indent` more."""

    margin: int
    indent: int
    constant: str  # name, value
    variable: str  # name, first value
    column: str  # name, numbers
    loop: str  # the last k
    entry: str = "{}[k - 1]"  # name: the column's entry number k, counted from 1
    increase: str = "{} += {};"  # name, amount
    end: str = "}"


@dataclass(frozen=True)
class Language:
    """`power` and `choice` are templates: (base, exponent), and (condition, if true, if false).

    A function's name must match the pattern `identifier`, and none of the patterns in `reserved`.
    `function` is the whole source, with $name, $helpers, $steps and $result. Each of `helpers` goes in if the
    program calls it. That for horner may use the table's $rows, their $starts, the $last one's index, and
    $polynomial, which is `plain` or `compensated`. That for erfcx has its $formula in x and z, and $z.
    """

    title: str
    comment: str
    identifier: str
    reserved: Sequence[str]
    power: str
    choice: str
    statements: Statements
    function: str
    helpers: Mapping[str, str]
    row: str  # a template for one row of the table, with its indentation
    plain: str
    compensated: str
    nan: str = "NaN"
    prefix: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)
    equals: str = "=="
    paired_number: Callable[[float], str] = repr


class Printer(StrPrinter):
    """Writes every number as one double: an integer or a fraction could overflow or truncate."""

    def __init__(self, language: Language, name: str) -> None:
        super().__init__({"order": "none"})  # sorting a long sum takes longer than deriving it
        self._language, self._name = language, name
        self.called: set[str] = set()

    def statements(self, loops: Sequence[Loop], steps: Sequence[Step]) -> str:
        form = self._language.statements
        lines = [*(line for loop in loops for line in self._loop(loop)), *self._each(form.constant, steps)]
        return "".join(f"{' ' * form.margin}{line}\n" for line in lines)

    def _each(self, template: str, steps: Iterable[Step]) -> list[str]:
        return [template.format(name, self.doprint(value)) for name, value in steps]

    def _loop(self, loop: Loop) -> list[str]:
        form = self._language.statements
        indent, lines = " " * form.indent, self._each(form.constant, loop.setup)
        for name, numbers in loop.columns.items():
            column = form.column.format(name, ", ".join(map(repr, numbers)))
            lines += textwrap.wrap(
                column, WIDTH - form.margin, subsequent_indent=indent, break_on_hyphens=False
            )
        entries = {name: sympy.Symbol(form.entry.format(name)) for name in loop.columns}
        body, sums = ([(name, x.xreplace(entries)) for name, x in part] for part in (loop.body, loop.sums))
        return [
            *lines,
            *(form.variable.format(name, 0.0) for name, _ in sums),
            form.loop.format(loop.length),
            *(indent + line for line in self._each(form.constant, body) + self._each(form.increase, sums)),
            *filter(None, [form.end]),
        ]

    def _print(self, node: sympy.Basic, **options: object) -> str:
        if node is sympy.nan:
            return self._language.nan
        if isinstance(node, sympy.Expr) and node.is_number:
            if not math.isfinite(number := float(node if node.is_Number else node.evalf(30))):
                raise InputError("Exported code cannot hold a number beyond a double's range. Use lambdify.")
            return repr(number)
        if isinstance(node, half_tanh):
            return self._call("tanh", node.args[0] / 2)
        if isinstance(node, sympy.Function) and not isinstance(node, sympy.Piecewise):
            return self._call(type(node).__name__.lower(), *node.args)
        return super()._print(node, **options)

    def _call(self, name: str, *arguments: sympy.Basic) -> str:
        if name not in _LIBRARY | _OWN:
            raise InputError(f"Exported code cannot hold the function {name}. Use lambdify.")
        self.called.add(name)
        spelled = self._language.renamed.get(name, self._language.prefix * (name in _LIBRARY) + name)
        return f"{spelled.format(name=self._name)}({self.stringify(arguments, ', ')})"

    def _print_Mul(self, node: sympy.Mul) -> str:
        numbers, factors = sympy.sift(node.args, lambda x: x.is_number, binary=True)
        constant = sympy.Mul(*numbers)
        above = [self.doprint(abs(constant))] * (abs(constant) != 1)
        below: list[str] = []
        for factor in factors:
            side, factor = (
                (below, 1 / factor) if factor.is_Pow and factor.exp.is_negative else (above, factor)
            )
            side.append(self.parenthesize(factor, PRECEDENCE["Mul"]))
        return "-" * bool(constant < 0) + " / ".join([" * ".join(above) or "1.0", *below])

    def _print_Pow(self, node: sympy.Pow, rational: bool = False) -> str:
        if node.exp == -1:
            return f"1.0 / {self.parenthesize(node.base, PRECEDENCE['Mul'])}"
        if node.exp == sympy.S.Half:
            return self._call("sqrt", node.base)
        return self._language.power.format(
            *(self.parenthesize(part, PRECEDENCE["Pow"]) for part in node.args)
        )

    def _print_Piecewise(self, node: sympy.Piecewise) -> str:
        *cases, (otherwise, _) = node.args
        written = self._print(otherwise)
        for value, condition in reversed(cases):
            written = self._language.choice.format(self._print(condition), self._print(value), written)
        return written

    def _print_ITE(self, node: sympy.ITE) -> str:
        return self._language.choice.format(*map(self._print, node.args))

    def _print_Relational(self, node: sympy.Rel) -> str:
        operator = self._language.equals if node.rel_op == "==" else node.rel_op
        return f"{self._print(node.lhs)} {operator} {self._print(node.rhs)}"
