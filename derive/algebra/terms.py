"""Immutable terms that are never evaluated as they are built.

Left to itself SymPy would work out 9**9**9, or decide a sign in floating point. `plus`, `times`, `raised`
and `call` keep a term as it was written. The operators also fold rationals, and so drop x from 0 * x.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from threading import Lock
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

_VARIABLES = ("symbol", "random", "unknown")
# Each of these heads binds all the variables of one kind.
_BINDS = {
    "E": "random",
    "varies": "random",
    "integrable": "random",
    "Var": "random",
    "Cov": "random",
    "solve": "unknown",
}
_LONGEST_FOLDED = 10_000  # bits

_existing: "WeakValueDictionary[Any, Term]" = WeakValueDictionary()
_creating = Lock()


class Unsupported(Exception):
    """A term has no value of the kind asked for, or only at too great a cost."""


class Term:
    """A `head` applied to `args`. `value` is a number's Fraction, or the name of a variable or link.

    Equal terms are one object, so `is` and `==` agree. `free` holds the variables that nothing binds.
    """

    __slots__ = ("__weakref__", "_hash", "args", "free", "head", "value")
    head: str
    args: tuple["Term", ...]
    value: Any
    free: frozenset["Term"]
    _hash: int

    def __new__(cls, head: str, args: Iterable["Term"] = (), value: Any = None) -> "Term":
        key = head, (args := tuple(args)), value
        if (term := _existing.get(key)) is not None:
            return term
        term, fill = object.__new__(cls), object.__setattr__
        for name, part in zip(("head", "args", "value"), key, strict=True):
            fill(term, name, part)
        # Python salts the hash of a text. That would reorder sets, and so change a search from run to run.
        label = zlib.crc32(value.encode(errors="replace")) if isinstance(value, str) else value or 0
        fill(term, "_hash", hash((zlib.crc32(head.encode()), args, label)))
        free = frozenset([term]) if head in _VARIABLES else frozenset().union(*(arg.free for arg in args))
        fill(term, "free", frozenset(x for x in free if x.head != _BINDS[head]) if head in _BINDS else free)
        with _creating:
            return _existing.setdefault(key, term)

    def __hash__(self) -> int:
        return self._hash

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("A term cannot be changed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.head, self.args, self.value)

    def __repr__(self) -> str:
        if not self.args:
            return self.head if self.value is None else str(self.value)
        if self.head in ("+", "*", "^"):
            return f"({f' {self.head} '.join(map(repr, self.args))})"
        return f"{self.value or self.head}({', '.join(map(repr, self.args))})"

    @property
    def rational(self) -> Fraction | None:
        return self.value if self.head == "number" else None

    @property
    def integer(self) -> int | None:
        return int(self.value) if self.head == "number" and self.value.denominator == 1 else None

    @property
    def is_random(self) -> bool:
        return any(x.head == "random" for x in self.free)

    def with_args(self, args: Iterable["Term"]) -> "Term":
        return Term(self.head, args, self.value)

    def __add__(self, other: "TermLike") -> "Term":
        parts, numbers = _split("+", self, as_term(other))
        total = sum(numbers)
        return plus(*parts, *[number(total)] * (total != 0))

    def __mul__(self, other: "TermLike") -> "Term":
        parts, numbers = _split("*", self, as_term(other))
        product = Fraction(1)
        for factor in numbers:
            product *= factor
        return times(*[number(product)] * (product != 1), *parts) if product else ZERO

    def __pow__(self, other: "TermLike") -> "Term":
        exponent = as_term(other)
        if (n := exponent.integer) in (0, 1):
            return self if n else ONE
        if n and (base := self.rational) and abs(n) * _bits(base) <= _LONGEST_FOLDED:
            return number(base**n)
        return raised(self, exponent)

    def __neg__(self) -> "Term":
        return self * -1

    def __sub__(self, other: "TermLike") -> "Term":
        return self + -as_term(other)

    def __rsub__(self, other: "TermLike") -> "Term":
        return as_term(other) + -self

    def __truediv__(self, other: "TermLike") -> "Term":
        return self * as_term(other) ** -1

    def __rtruediv__(self, other: "TermLike") -> "Term":
        return self**-1 * other

    __radd__, __rmul__ = __add__, __mul__


TermLike: TypeAlias = Term | int | Fraction


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _split(head: str, *terms: Term) -> tuple[list[Term], list[Fraction]]:
    parts = [part for term in terms for part in (term.args if term.head == head else [term])]
    return [x for x in parts if x.head != "number"], [x.value for x in parts if x.head == "number"]


def number(value: int | Fraction) -> Term:
    if not isinstance(value, int | Fraction):
        raise TypeError(f"A term holds exact numbers only, got {value!r:.60}.")
    return Term("number", (), Fraction(value))


def as_term(value: TermLike) -> Term:
    return value if isinstance(value, Term) else number(value)


def symbol(name: str) -> Term:
    return Term("symbol", (), name)


def random(name: str) -> Term:
    """Return a random variable. `E` averages over all those in its argument."""
    return Term("random", (), name)


def call(name: str, *arguments: TermLike) -> Term:
    return Term(name, map(as_term, arguments))


def plus(*terms: TermLike) -> Term:
    return call("+", *terms) if len(terms) > 1 else as_term(terms[0]) if terms else ZERO


def times(*factors: TermLike) -> Term:
    return call("*", *factors) if len(factors) > 1 else as_term(factors[0]) if factors else ONE


def raised(base: TermLike, exponent: TermLike) -> Term:
    return call("^", base, exponent)


def negated(term: Term) -> Term:
    return times(-1, term)


ZERO, ONE, HALF, PI = number(0), number(1), number(Fraction(1, 2)), call("pi")
# solve(body, target) is the value of this variable at which the increasing `body` equals `target`.
UNKNOWN = Term("unknown")


def nodes(term: Term) -> list[Term]:
    """Return the distinct subterms, the shallowest first."""
    found, seen = [term], {term}
    for node in found:
        for child in node.args:
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


def uses(term: Term, heads: Iterable[str]) -> bool:
    return not {node.head for node in nodes(term)}.isdisjoint(heads)


def rewritten(term: Term, rule: Callable[[Term], Term]) -> Term:
    """Apply `rule` once to each distinct subterm, after its arguments."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node not in done:
            done[node] = rule(node.with_args(map(visit, node.args)) if node.args else node)
        return done[node]

    return visit(term)


def replaced(term: Term, images: Mapping[Term, Term]) -> Term:
    """Replace whole subterms, the innermost first. Unlike `substitute`, it takes no notice of binding."""
    return rewritten(term, lambda node: images.get(node, node))


def substitute(term: Term, values: Mapping[Term, TermLike]) -> Term:
    """Replace free variables, all at once. A value that `E` or `solve` would capture is refused.

    >>> x, b = symbol("x"), random("b")
    >>> substitute(b * call("E", x * b), {x: 2, b: x})
    (x * E((2 * b)))
    """
    done = {variable: as_term(value) for variable, value in values.items()}

    def visit(node: Term) -> Term:
        if node in done or node.free.isdisjoint(values):
            return done.get(node, node)
        if bound := _BINDS.get(node.head):
            inner = {x: done[x] for x in node.free.intersection(values)}
            if any(x.head == bound for value in inner.values() for x in value.free):
                raise Unsupported(f"a constant under {node.head} cannot take a value that it binds")
            done[node] = node.with_args(substitute(arg, inner) for arg in node.args)
        else:
            done[node] = node.with_args(map(visit, node.args))
        return done[node]

    return visit(term)
