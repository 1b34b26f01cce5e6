"""Builds a formula's tree from its parse, refusing what is ambiguous or past a limit."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from operator import add, mul
from typing import Any

from lark import Token
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive, v_args

from derive.algebra.balls import Balls, call_cost
from derive.algebra.terms import ONE, Term, call, negated, number, plus, raised, times
from derive.algebra.variables import ETA, SIGMA, P, V
from derive.reading.calls import build_call
from derive.reading.names import Callee
from derive.reading.pieces import (
    Piece,
    check_implicit_product,
    check_operator,
    check_sum,
    without_whole_power,
)
from derive.reading.remainders import ErrorOrder, read_remainder
from derive.reading.source import Source
from derive.reading.vocabulary import AVERAGES, EULER
from numeric.balls import precision
from numeric.errors import InputError

MAX_DEPTH = 200
MAX_NODES = 150_000
MAX_DIGITS = 1000
MAX_POWER = 1000
MAX_CALLS = 500
# What the constants may cost to evaluate, in multiplications.
MAX_CONSTANT_WORK = 2e5
_POWERS = ("power", "first power", "exponential")


@v_args(inline=True)
class Builder(Transformer_NonRecursive[Token, Any]):
    """One method for each rule of the grammar."""

    def __init__(self) -> None:
        super().__init__(visit_tokens=False)
        self.digits = 0
        self.calls: set[Term] = set()
        self.work = 0.0
        self.constants = Balls()

    def build(self, source: Source, parsed: Any) -> tuple[Piece, ErrorOrder | None]:
        self.source = source
        # Where a var(...) was last taken for Var(...).
        self.lower_case_var: Piece | None = None
        try:
            return self.transform(parsed)
        except VisitError as error:
            raise error.orig_exc from None

    def _error(self, message: str, piece: Piece) -> InputError:
        return self.source.error(message, piece.start, piece.end)

    def _piece(self, tree: Term, *parts: Piece | Token, **facts: Any) -> Piece:
        """Return the piece that spans `parts`, once it is seen to be within the limits."""
        inner = [part for part in parts if isinstance(part, Piece)]
        first, last = parts[0], parts[-1]
        inherited: dict[str, Any] = {
            "depth": 1 + max((part.depth for part in inner), default=0),
            "size": 1 + sum(part.size for part in inner),
            "power": max((part.power for part in inner), default=1),
            "constant": all(part.constant for part in inner),
            "bare": frozenset().union(*(part.bare for part in inner)),
        }
        start = first.start if isinstance(first, Piece) else first.start_pos or 0
        end = last.end if isinstance(last, Piece) else last.end_pos or 0
        piece = Piece(tree, start, end, **inherited | facts)
        if piece.depth > MAX_DEPTH or piece.size > MAX_NODES:
            raise self._error(
                f"A formula may be {MAX_DEPTH} levels deep and have {MAX_NODES:,} parts.", piece
            )
        return piece

    def _sized(self, piece: Piece) -> Piece:
        """Count a call or a root, and refuse a constant that is not a real number of a workable size."""
        tree = without_whole_power(piece.tree)
        if tree.args and tree.head not in ("+", "*") and tree not in self.calls:
            self.calls.add(tree)
            self.work += piece.constant * call_cost(tree.head, 4 * self.digits)
            if len(self.calls) > MAX_CALLS or self.work > MAX_CONSTANT_WORK:
                raise self._error(f"Too many different calls and roots: {MAX_CALLS} at the most.", piece)
        if piece.constant:
            digits = self._magnitude(piece.tree)
            if digits > MAX_DIGITS:
                limit = f"between 1e-{MAX_DIGITS} and 1e{MAX_DIGITS} in size"
                raise self._error(f"This is not a real number {limit}.", piece)
            self.digits = max(self.digits, math.ceil(digits))
        return piece

    def _magnitude(self, constant: Term) -> float:
        """Return |log10 |x||: 0 for zero, and infinity for what is not a real number."""
        with precision(512 + 4 * self.digits):
            value = self.constants(constant)
            if value.is_finite() and value.contains(0) and value.rad() < 1:
                return 0
            return abs(float(abs(value).upper().log_base(10))) if value.is_finite() else math.inf

    def start(self, body: Piece, letter: Token | None = None, size: Piece | None = None) -> tuple[Piece, Any]:
        if size is None:
            return body, None
        if (remainder := read_remainder(size.tree, little=letter == "o")) is None:
            kinds = "v, sigma or exp(eta), as in O(v^2), O(sigma^-4) or O(exp(2 eta))"
            raise self._error(f"A remainder must be a power of {kinds}.", size)
        return body, remainder

    def number(self, token: Token) -> Piece:
        digits, _, exponent = token.lower().rstrip("l").partition("e")
        if len(exponent) > 6 or (span := len(digits) + abs(int(exponent or 0))) > MAX_DIGITS:
            raise self.source.error(
                f"A number may span {MAX_DIGITS} digits.", token.start_pos or 0, token.end_pos
            )
        self.digits = max(self.digits, span)
        value = Fraction(token.rstrip("L"))
        return self._piece(number(value), token, form="number", rational=value)

    def value(self, token: Token) -> Piece:
        if isinstance(token.value, Piece):
            return replace(token.value, start=token.start_pos or 0, end=token.end_pos or 0, form="name")
        tree = token.value
        if tree.head == "number":
            return self._piece(tree, token, form="name", rational=tree.value)
        return self._piece(
            tree, token, form="name", constant=not tree.free, bare=frozenset([tree] if tree.free else [])
        )

    def group(self, opening: Token, inner: Piece, closing: Token) -> Piece:
        form = "braces" if opening == "{" else "brackets"
        return replace(inner, start=opening.start_pos or 0, end=closing.end_pos or 0, form=form)

    def sum(self, first: Piece, *rest: Any) -> Piece:
        terms = [first, *map(self._signed, rest[::2], rest[1::2])]
        for left, right in pairwise(terms):
            check_sum(self.source, left, right)
        return self._piece(plus(*(term.tree for term in terms)), *terms, rational=_folded(add, terms))

    def signed(self, sign: Token, operand: Piece) -> Piece:
        if sign == "-" and operand.form == "power" and self.source.language == "Excel":
            raise self._error("Ambiguous: Excel takes -a^b for (-a)^b. Add brackets.", operand)
        return self._signed(sign, operand)

    def _signed(self, sign: Token, operand: Piece) -> Piece:
        if sign == "+":
            return operand
        rational = None if operand.rational is None else -operand.rational
        form = "signed" if operand.form in ("number", "brackets", "braces", "call") else operand.form
        return self._piece(negated(operand.tree), sign, operand, rational=rational, form=form)

    def term(self, first: Piece, *rest: Any) -> Piece:
        factors, previous, operator, divided = [first], first, None, False
        for item in rest:
            if isinstance(item, Token):
                operator = item
                continue
            if operator is None:
                check_implicit_product(self.source, previous, item, divided)
            else:
                check_operator(self.source, previous, item, operator.type == "DIVIDE")
            divided = operator is not None and operator.type == "DIVIDE"
            factors.append(self._reciprocal(item) if divided else item)
            previous, operator = item, None
        return self._product(factors, *factors)

    def _product(self, factors: list[Piece], *span: Piece | Token) -> Piece:
        tree = times(*(factor.tree for factor in factors))
        return self._sized(self._piece(tree, *span, rational=_folded(mul, factors)))

    def _reciprocal(self, piece: Piece) -> Piece:
        if piece.rational == 0:
            raise self._error("This divides by zero.", piece)
        rational = None if piece.rational is None else 1 / piece.rational
        return self._sized(self._piece(raised(piece.tree, -1), piece, rational=rational, depth=piece.depth))

    def power(self, base: Piece, operator: Token, exponent: Piece) -> Piece:
        written = self.source.text[exponent.start : exponent.end]
        latex = self.source.is_latex and operator == "^"
        if latex and exponent.form == "number" and len(written) > 1:
            raise self._error("Ambiguous: LaTeX takes only the first digit here. Use braces.", exponent)
        if (language := self.source.language) and operator != "**" and exponent.form in _POWERS:
            raise self._error(f"Ambiguous: {language} takes a^b^c for (a^b)^c. Add brackets.", exponent)
        if base.tree is EULER:
            loose = exponent.form not in ("braces", "brackets") and not latex
            piece = self._piece(call("exp", exponent.tree), base, exponent, bare=frozenset())
            return self._sized(replace(piece, form="exponential" if loose else ""))
        piece = self._raised(base, exponent, base, exponent)
        return replace(piece, form="first power" if written in ("1", "-1") else "power")

    def _raised(self, base: Piece, exponent: Piece, *span: Piece | Token) -> Piece:
        whole = exponent.rational
        power = base.power * (max(1, abs(whole.numerator) // whole.denominator) if whole else 1)
        if exponent.constant and whole is None:
            size = self._magnitude(plus(ONE, call("abs", exponent.tree)))
            power = base.power * max(1, round(10 ** min(size, 9)) - 1)
        if power > MAX_POWER:
            raise self._error(f"Powers, nested ones multiplied, may reach {MAX_POWER}.", exponent)
        tree = base.tree if whole == 1 else raised(base.tree, exponent.tree if whole is None else whole)
        piece = self._sized(self._piece(tree, *span, power=power))
        if base.rational and whole is not None and whole.denominator == 1 and _is_short(base.rational):
            return replace(piece, rational=base.rational**whole.numerator)
        return piece

    def fraction(self, command: Token, above: Piece, below: Piece) -> Piece:
        return self._product([above, self._reciprocal(below)], command, above, below)

    def over(self, opening: Token, above: Piece, below: Piece, closing: Token) -> Piece:
        return self.group(opening, self.fraction(opening, above, below), closing)

    def root(self, sign: Token, operand: Piece) -> Piece:
        loose = sign == "√" and operand.form not in ("braces", "brackets")
        return self._sized(self._piece(call("sqrt", operand.tree), sign, operand, form="radical" * loose))

    def indexed_root(self, sign: Token, index: Piece, operand: Piece) -> Piece:
        return self._raised(operand, self._reciprocal(index), sign, index, operand)

    def modulus(self, opening: Token, inner: Piece, closing: Token) -> Piece:
        return self._piece(call("abs", inner.tree), opening, inner, closing)

    def factorial(self, operand: Piece, mark: Token) -> Piece:
        if operand.form == "factorial":
            raise self._error("Ambiguous: write out the double factorial.", operand)
        return self._call(Callee("factorial"), [(None, operand)], operand, mark, form="factorial")

    def argument(self, *parts: Any) -> tuple[str | None, Piece]:
        return str(parts[0]) if len(parts) == 2 else None, parts[-1]

    def call(self, name: Token, _: Token, *rest: Any) -> Piece:
        *arguments, closing = rest
        return self._call(
            name.value, arguments, name, *(piece for _, piece in arguments), closing, form="call"
        )

    def prefix(self, name: Token, operand: Piece) -> Piece:
        return self._call(name.value, [(None, operand)], name, operand, form="open")

    def _call(self, function: Callee, arguments: list[Any], *span: Piece | Token, form: str) -> Piece:
        if function.name == "pow" and [keyword for keyword, _ in arguments] == [None, None]:
            piece = self._raised(arguments[0][1], arguments[1][1], *span)
            tree = piece.tree
        else:
            piece = self._piece(ONE, *span)
            self._check_call(function, arguments[0][1], piece)
            try:
                tree = build_call(function, [(keyword, part.tree) for keyword, part in arguments])
            except InputError as error:
                raise self._error(str(error), piece) from None
        tree = tree if function.exponent == 1 else raised(tree, function.exponent)
        constant = piece.constant and not function.is_named and function.name not in (*AVERAGES, "f", "link")
        piece = replace(piece, tree=tree, form=form, constant=constant, rational=None, bare=frozenset())
        return self._sized(replace(piece, depth=piece.depth + len(arguments) - 1))

    def _check_call(self, function: Callee, argument: Piece, whole: Piece) -> None:
        """Refuse a call that may be a product: of a named quantity, of the number E or of var, which is v."""
        name, written = function.spelling, self.source.text[whole.start : argument.start]
        averages = any(x is P or x.args for x in argument.bare)
        is_factor = averages and (argument.form != "name" or argument.tree is P)
        has_spread = V in argument.bare or SIGMA in argument.bare
        is_correction = has_spread and argument.tree.head == "+" and argument.tree.args[0] is ONE
        if function.is_named and (is_factor or is_correction) and ETA not in argument.bare:
            raise self._error(
                f"Ambiguous: a product or a function? Write {name}*(...), or write eta in the argument.",
                whole,
            )
        if name == "E" and not argument.tree.is_random and not written.endswith(("E[", "E(")):
            raise self._error("Ambiguous: nothing here depends on b. For the number E, write exp(1).", whole)
        if (
            function.name in AVERAGES.values()
            and (inner := self.lower_case_var)
            and inner.start > whole.start
        ):
            raise self._error("Ambiguous: write Var(...) for a variance, or v*(...) for a product.", inner)
        if name in ("var", "variance") and not function.is_named:
            self.lower_case_var = whole


def _is_short(number: Fraction) -> bool:
    return max(abs(number.numerator), number.denominator) < 2**64


def _folded(operation: Any, pieces: list[Piece]) -> Fraction | None:
    """Return the exact value of a short sum or product of numbers, which an exponent needs."""
    values = [piece.rational for piece in pieces]
    if len(values) > 8 or not all(value is not None and _is_short(value) for value in values):
        return None
    return reduce(operation, values)
