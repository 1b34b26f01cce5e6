"""Laws of the random intercept b = sigma * z, described by the moments of z (mean 0, variance 1)."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.utilities.iterables import partitions

from derive.expressions import as_expression, without_floats
from derive.symbols import eta, p, sigma, v
from numeric.errors import InputError
from numeric.exact import exact
from numeric.model import laws as numeric_laws


@dataclass(frozen=True, eq=False)
class Law:
    """A standardised law: E z^j = unit^j * raw_moment(j).

    `unit` keeps a square root out of the raw moments. These may hold symbols, for which
    `constant` gives the value (or the symbol itself, if it has none).
    """

    label: str
    raw_moment: Callable[[int], sympy.Expr]
    symmetric: bool = True
    unit: sympy.Expr = sympy.S.One
    constant: Callable[[sympy.Symbol], sympy.Expr] = field(default=lambda symbol: symbol)
    source: numeric_laws.Law | None = None
    last_order: int = sys.maxsize  # past it, a moment does not exist
    rational: bool = True  # no raw moment holds a symbol

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_law, (self.source,)

    @property
    def is_normal(self) -> bool:
        return self.label == "normal"

    def moment(self, j: int) -> sympy.Expr:
        """Return E z^j, exactly."""
        raw = self.raw_moment(j)
        return self.unit**j * raw.xreplace({symbol: self.constant(symbol) for symbol in raw.free_symbols})

    def numeric(self) -> numeric_laws.Law:
        """Return the same law, described by its values."""
        if self.source is None:
            raise InputError(
                "Moments alone do not determine a law, so there is no exact value to compare with."
            )
        return self.source.standardised()


class Moments(Law):
    """A law known by its standardised moments E z^3, E z^4, ...; those left out are the symbols mu_j.

    Kurtosis is the plain fourth moment, 3 for the normal. `symmetric=True` sets odd moments to 0.

    >>> law = Moments(skewness=0, kurtosis=5)
    >>> [law.moment(j) for j in range(6)]
    [1, 0, 1, 0, 5, mu_5]
    """

    def __init__(
        self, skewness: Any = None, kurtosis: Any = None, *higher: Any, symmetric: bool = False
    ) -> None:
        listed = enumerate((1, 0, 1, skewness, kurtosis, *higher))
        given = {j: _read_moment(j, value) for j, value in listed if value is not None}
        if symmetric and any(value != 0 for j, value in given.items() if j % 2):
            raise InputError("The odd moments of a symmetric law are 0.")
        _check_possible(given)

        def moment(j: int) -> sympy.Expr:
            return sympy.S.Zero if symmetric and j % 2 else given.get(j, sympy.Symbol(f"mu_{j}", real=True))

        shown = ", ".join(f"mu_{j} = {value}" for j, value in given.items() if j > 2)
        super().__init__(f"moments({shown})" if shown else "symbolic", moment, symmetric, rational=False)
        self._arguments = (skewness, kurtosis, *higher)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Moments, symmetric=self.symmetric), self._arguments

    def __repr__(self) -> str:
        return f"<Moments {self.label}>"


def _read_moment(j: int, value: Any) -> sympy.Expr:
    if not isinstance(value, sympy.Expr):
        return sympy.Rational(exact(f"Moment {j}", str(value) if isinstance(value, float) else value))
    if as_expression(f"Moment {j}", value).has(eta, p, v, sigma, AppliedUndef):
        raise InputError(f"Moment {j} must be a constant or a symbol of your own, got {value!s:.60}.")
    return without_floats(value)


def _check_possible(given: Mapping[int, sympy.Expr]) -> None:
    if 4 in given and (given[4] - 1 - given.get(3, 0) ** 2).is_negative:
        raise InputError(
            f"No law has kurtosis {given[4]}: it is at least 1 + skewness^2. "
            "Give the plain fourth moment (3 for the normal), not the excess."
        )
    for j, value in given.items():
        if j % 2 == 0 and (value - 1).is_negative:
            raise InputError(f"No law of variance 1 has moment {j} equal to {value}: it is at least 1.")


def _normal(j: int) -> int:
    return 0 if j % 2 else math.prod(range(1, j, 2))


def _symmetric(even_moment: Callable[[Any, int], Any]) -> Callable[[Any], Law]:
    """Describe a symmetric law by a function (law, k) -> E z^(2k)."""

    def describe(law: Any) -> Law:
        return Law(law.label, lambda j: sympy.Rational(0 if j % 2 else even_moment(law, j // 2)), source=law)

    return describe


def _student(law: Any) -> Law:
    df = law.parameters["df"]
    last_order = math.ceil(df / 2) - 1

    def moment(j: int) -> sympy.Expr:
        if j >= df:
            raise InputError(
                f"The law {law.label} has no moment of degree {j}: Student's t has only those below its "
                f"degrees of freedom. Its series stops at order {last_order}."
            )
        return sympy.Rational(_normal(j) * math.prod((df - 2) / (df - i) for i in range(2, j + 1, 2)))

    return Law(law.label, moment, source=law, last_order=last_order)


def _log_gamma(law: Any) -> Law:
    """The moments are polynomials in the standardised cumulants kappa_j, which are polygamma values."""
    shape = sympy.Rational(law.parameters["shape"])

    def cumulant(symbol: sympy.Symbol) -> sympy.Expr:
        j = int(symbol.name.removeprefix("kappa_"))
        # Evaluated, polygamma at a large integer is a fraction of thousands of digits.
        top, variance = (sympy.polygamma(n, shape, evaluate=False) for n in (j - 1, 1))
        return top / variance ** sympy.Rational(j, 2)

    def moment(j: int) -> sympy.Expr:
        terms = []
        for parts in partitions(j):
            if 1 not in parts:
                ways = math.prod(math.factorial(i) ** n * math.factorial(n) for i, n in parts.items())
                powers = (sympy.Symbol(f"kappa_{i}", real=True) ** n for i, n in parts.items() if i > 2)
                terms.append(sympy.Mul(math.factorial(j) // ways, *powers, evaluate=False))
        return sympy.Add(*terms, evaluate=False)  # evaluating would take longer than the whole derivation

    return Law(law.label, moment, symmetric=False, constant=cumulant, source=law, rational=False)


def _mixture(law: Any) -> Law:
    def central_moment(j: int) -> sympy.Expr:
        return sympy.Rational(
            sum(
                probability * math.comb(j, i) * _normal(i) * sd**i * (mean - law.mean) ** (j - i)
                for mean, sd, probability in law.components
                for i in range(0, j + 1 if sd else 1, 2)
            )
        )

    symmetric = law.standardised().symmetric
    return Law(law.label, central_moment, symmetric, 1 / sympy.sqrt(sympy.Rational(law.variance)), source=law)


_FAMILIES: dict[str, Callable[[Any], Law]] = {
    "normal": _symmetric(lambda _, k: _normal(2 * k)),
    "two-point": _symmetric(lambda _, k: 1),
    "uniform": _symmetric(lambda _, k: sympy.Rational(3**k, 2 * k + 1)),
    "logistic": _symmetric(lambda _, k: 3**k * abs((4**k - 2) * sympy.bernoulli(2 * k))),
    "laplace": _symmetric(lambda _, k: sympy.Rational(math.factorial(2 * k), 2**k)),
    "t": _student,
    "log-gamma": _log_gamma,
    "discrete": _mixture,
    "mixture": _mixture,
}
_SYMBOLIC = Moments()
LawLike = str | numeric_laws.Law | Law


def resolve_law(law: LawLike) -> Law:
    """Return the moments of a law, named as in `numeric`, or "symbolic".

    >>> resolve_law("uniform").moment(4)
    9/5
    """
    if isinstance(law, Law):
        return law
    if isinstance(law, str) and law.strip().lower() == "symbolic":
        return _SYMBOLIC
    return _describe(numeric_laws.resolve_law(law))


@lru_cache(maxsize=64)
def _describe(law: numeric_laws.Law) -> Law:
    if law.name not in _FAMILIES:
        raise InputError(
            f"The {law.name} law is numeric only: its shape changes with its variance, "
            "so it has no fixed moments to expand in."
        )
    return _FAMILIES[law.name](law)
