"""A program that carries a running estimate of its own rounding, and returns NaN where that is too large."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import sympy
from sympy import Expr

from derive.floating.ladder import ATOL, UNIT
from derive.floating.program import Program, Step, erfcx, joined
from derive.floating.tails import normal_cdf
from derive.symbols import eta

DIGITS = 9
# No digit of a 0 is right, so where |eta| is below CENTRE an absolute error of SLACK will do.
CENTRE, SLACK = 4, 1e-13
_LEAST_EXPONENT = -1e300
# What a library's function loses, in units of rounding.
_ROUNDINGS, _ROUNDINGS_OF_ERF = 2, 4


class _Tracked(NamedTuple):
    """`error` is in units of rounding. It is at least |value|, to allow for the operation that follows."""

    value: Expr
    error: Expr


def guarded(program: Program) -> Program:
    """Return the guarded form of a program that has neither a table nor loops."""
    tracker = _Tracker(dict(program.steps))
    value, error = tracker.named(program.result)
    slack = sympy.Symbol("slack")
    tracker.steps.append((slack, sympy.Piecewise((SLACK, abs(eta) < CENTRE), (ATOL, True))))
    is_accurate = sympy.Lt(UNIT * error, 10.0**-DIGITS * _size(value) + slack, evaluate=False)
    return Program(tracker.steps, _cases([value, sympy.nan], [is_accurate, sympy.true]))


class _Tracker:
    """Names each part whose size matters, and follows it with a step for its error, to first order."""

    def __init__(self, assignments: dict[sympy.Symbol, sympy.Basic]) -> None:
        self._assignments = assignments
        self._sums: set[Expr] = set()
        self.steps: list[Step] = []
        self.named = cache(self._named)

    def _named(self, node: Expr) -> _Tracked:
        if node in self._assignments:
            name, node = node, self._assignments[node]
        elif node.is_Atom or node.is_number:
            return _Tracked(node, _size(node))
        else:
            name = None
        value, error = self._inline(node)
        name = name or sympy.Symbol(f"t{len(self.steps) // 2}")
        if value.is_Function and not value.is_Piecewise:
            error = error.xreplace({value: name})
        self.steps += [(name, value), (error_name := sympy.Symbol(f"d{name}"), error)]
        if node.is_Add:
            self._sums.add(name)
        return _Tracked(name, error_name)

    def _inline(self, node: Expr) -> _Tracked:
        if node.is_Add:
            values, errors = zip(*map(self._operand, node.args), strict=True)
            return _Tracked(joined(sympy.Add, values), joined(sympy.Add, errors))
        if node.is_Mul:
            return self._product(node)
        if isinstance(node, sympy.Piecewise):
            values, errors = zip(*(self._operand(branch) for branch, _ in node.args), strict=True)
            conditions = [condition for _, condition in node.args]
            for condition in conditions:
                for name in sympy.ordered(condition.free_symbols):
                    self.named(name)
            return _Tracked(_cases(values, conditions), _cases(errors, conditions))
        return self.named(node) if node.is_Atom or node.is_number else self._function(node)

    def _operand(self, node: Expr) -> _Tracked:
        return self._inline(node) if node.is_Mul or node.is_Add else self.named(node)

    def _product(self, node: sympy.Mul) -> _Tracked:
        constant = sympy.Mul(*(x for x in node.args if x.is_number))
        factors = [self.named(x) for x in node.args if not x.is_number]
        sizes = [self._largest(x) for x in factors]
        shares = [joined(sympy.Mul, [*sizes[:i], x.error, *sizes[i + 1 :]]) for i, x in enumerate(factors)]
        value = joined(sympy.Mul, [constant] * (constant != 1) + [x.value for x in factors])
        scale = [_size(constant)] * (constant not in (1, -1))
        return _Tracked(value, joined(sympy.Mul, [*scale, joined(sympy.Add, shares)]))

    def _largest(self, x: _Tracked) -> Expr:
        """A sum may have cancelled to 0, and two such factors would hide each other's error."""
        return (
            joined(sympy.Add, [_size(x.value), UNIT * x.error]) if x.value in self._sums else _size(x.value)
        )

    def _is_exact(self, node: sympy.Basic) -> bool:
        """Say whether it is an input or a whole number, but for its sign."""
        if node in self._assignments:
            return self._is_exact(self._assignments[node])
        if isinstance(node, sympy.Abs) or (node.is_Mul and node.args[:-1] == (-1,)):
            return self._is_exact(node.args[-1])
        return node.is_Symbol or node.is_Integer

    def _function(self, node: Expr) -> _Tracked:
        arguments = list(map(self.named, node.args))
        value = node.func(*(x.value for x in arguments), evaluate=False)
        if isinstance(node, sympy.Abs):
            return _Tracked(value, arguments[0].error)
        roundings = _ROUNDINGS_OF_ERF if isinstance(node, erfcx | normal_cdf) else _ROUNDINGS
        if all(map(self._is_exact, node.args)):
            return _Tracked(value, roundings * _size(value))
        if node.is_Pow and node.exp.is_number:
            base, power = arguments[0], node.exp
            return _Tracked(value, abs(power) * base.error * self._largest(base) ** (power - 1))
        if isinstance(node, sympy.exp):  # the exponent, and so its error, may be -inf
            error = value * (arguments[0].error + roundings)
            return _Tracked(value, _cases([error, 0], [arguments[0].value > _LEAST_EXPONENT, sympy.true]))
        moved = [_slope(value, i) * x.error for i, x in enumerate(arguments) if not x.value.is_number]
        return _Tracked(value, joined(sympy.Add, [roundings * _size(value), *moved]))


def _slope(call: Expr, i: int) -> Expr:
    """Return at least the size of the derivative in argument i."""
    x = call.args[i]
    if isinstance(call, normal_cdf):
        return sympy.exp(-(x**2) / 2)
    if isinstance(call, erfcx):
        return 2 * call / (1 + x)
    return _size(call.diff(x))


def _size(x: Expr) -> Expr:
    if x.is_number:
        return abs(x)
    return sympy.Abs(x, evaluate=False)


def _cases(values: Sequence[Expr], conditions: list[sympy.Basic]) -> Expr:
    return sympy.Piecewise(*zip(values, conditions, strict=True), evaluate=False)
