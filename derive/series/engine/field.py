"""The differential field in which the coefficients lie: quotients of polynomials in functions of eta."""

import math
from collections import defaultdict
from collections.abc import Callable

import sympy
from sympy import Expr

from derive.floating.tails import LARGEST_POWER, exponential_steps, in_exponentials
from derive.series.engine.ring import Element, Quotients, substitution, to_flint, to_sympy, too_large
from derive.series.engine.special import Phi, expit, phi, plain, softplus
from derive.symbols import eta
from numeric.errors import InputError

CORNERS = (sympy.Abs, sympy.sign, sympy.Piecewise, sympy.Max, sympy.Min, sympy.Heaviside, sympy.floor)
# SymPy works out exp(n log 9) and gamma(n) as it builds them.
LARGEST_ARGUMENT = 10**5
_SAMPLE_DIGITS, _ZERO_DIGITS = 120, 90


class Field(Quotients):
    """Call it on a SymPy expression to get the element. With `in_p`, exp(eta) is written p / (1 - p).

    >>> field = Field(in_p=True)
    >>> field.expression(field.derivative(field(sympy.log(1 + sympy.exp(eta)))))
    expit(eta)
    """

    def __init__(self, in_p: bool = False, variable: sympy.Symbol = eta) -> None:
        super().__init__()
        self.in_p, self.variable = in_p, variable
        self.rates: dict[int, Element] = {}
        self._known: dict[Expr, Element] = {}
        self._steps: dict[Expr, list[sympy.Rational]] = defaultdict(list)
        self._divisor_rates: dict[int, Element] = {}

    def __call__(self, node: Expr) -> Element:
        if node.is_Rational:
            return self.element(to_flint(node))
        if node.is_Add:
            return sum(map(self, node.args), self.zero).reduced()
        if node.is_Mul:
            return math.prod(map(self, node.args), start=self.one).reduced()
        if node not in self._known:
            if node.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo) or node.is_extended_real is False:
                raise InputError("The quantity is not a finite real number at v = 0, so it has no series.")
            self._known[node] = self._power(*node.args) if node.is_Pow else self._function(node)
        return self._known[node]

    def keep(self, constant: Expr) -> None:
        """Make a constant one generator, though it could be taken apart."""
        self._known[constant] = self.generator(constant)

    def whole(self, function: Expr) -> Element:
        """Take in a function whose exponentials, such as exp(eta/2) and exp(-eta), share one generator."""
        function = in_exponentials(function)
        for part, step in exponential_steps(function).items():
            self._steps[part].append(step)
        return self(function)

    def apply(self, function: Callable[..., Expr], *arguments: Element) -> Element:
        written = [self.expression(argument.reduced()) for argument in arguments]
        if any(abs(x) > LARGEST_ARGUMENT for one in written for x in one.as_coefficients_dict().values()):
            raise too_large()
        return self(function(*written))

    def moved(self, point: Element) -> Callable[[Element], Element]:
        """Return the map that puts `point` in the place of eta."""
        if (place := self.expression(point.reduced())) == eta:
            return lambda element: element
        return substitution(self, self, lambda meaning: self(meaning.xreplace({eta: place})))

    def derivative(self, element: Element) -> Element:
        total = self._flow(element) * Element(self, self.one.top, element.below)
        for i, power in element.below.items():
            if i not in self._divisor_rates:
                self._divisor_rates[i] = self._flow(self.divisors[i]) / self.divisors[i]
            total -= element * (self._divisor_rates[i] * power)
        return total

    def rate(self, i: int) -> Element:
        """Return the derivative of generator i."""
        if i not in self.rates:
            meaning = self.meanings[i]
            if meaning.has(eta) and isinstance(meaning, CORNERS):
                raise InputError(f"A series needs a smooth function, and {meaning!s:.60} has a kink.")
            self.rates[i] = self(meaning.diff(eta))
        return self.rates[i]

    def _flow(self, element: Element) -> Element:
        """Return the derivative of the numerator."""
        rates = {i: self.rate(i) for i, degree in enumerate(element.top.degrees()) if degree > 0}
        parts = (rate * Element(self, element.top.derivative(i)) for i, rate in rates.items() if rate)
        return sum(parts, self.zero)

    def vanishes(self, element: Element) -> bool:
        """Say whether it is 0, perhaps by a relation between generators, which one point then shows."""
        if len(element.top) < 2 or len(element.used) < 2:
            return not element
        terms = sympy.Add.make_args(self.expression(Element(self, element.top)))
        symbols = sorted(sympy.Tuple(*terms).free_symbols, key=str)
        point = {x: sympy.Float(math.sin(i + 1) ** 2 / 2, _SAMPLE_DIGITS) for i, x in enumerate(symbols)}
        values = [plain(term).xreplace(point).evalf(_SAMPLE_DIGITS) for term in terms]
        share = abs(sympy.Add(*values)) / (sum(map(abs, values)) or 1)
        return bool(share.is_comparable and share * 10**_ZERO_DIGITS < 1)

    def _function(self, node: Expr) -> Element:
        if isinstance(node, sympy.exp):
            return self._exp(node.exp.expand())
        if isinstance(node, sympy.log):
            positive, rest = self._positive_factors(node.args[0])
            return sum((self._log(x) * n for x, n in [*positive, (rest, 1)] if x != 1), self.zero)
        if isinstance(node, sympy.erf | sympy.erfc):
            erf = 2 * self(Phi(sympy.sqrt(2) * node.args[0])) - 1
            return erf if isinstance(node, sympy.erf) else 1 - erf
        if not isinstance(node, Phi | phi | expit | softplus):
            return self.generator(node)
        x = node.args[0].expand()
        if x == 0 or (isinstance(node, expit | softplus) and not (self.in_p and x.has(eta))):
            return self(node.definition(x))
        if not (x.as_independent(self.variable, as_Add=True)[1] or x).could_extract_minus_sign():
            return self.generator(node.func(x))
        mirrored = self.generator(node.func(-x))
        if isinstance(node, phi | softplus):
            return mirrored if isinstance(node, phi) else mirrored + self(x)
        return 1 - mirrored

    def _exp(self, x: Expr) -> Element:
        if self.in_p and (rate := x.diff(eta)).is_Integer and 0 < abs(rate) <= LARGEST_POWER:
            p = self(expit(x / rate))
            return (p / (1 - p)) ** int(rate)
        return math.prod((self._exp_of(*pair) for pair in x.as_coefficients_dict().items()), start=self.one)

    def _exp_of(self, part: Expr, multiple: sympy.Rational) -> Element:
        steps = self._steps[part]
        fitting = (s for s in steps if (multiple / s).is_Integer and abs(multiple / s) <= LARGEST_POWER)
        if (step := next(fitting, None)) is None:
            steps.append(step := multiple)
        return self._exponential(step * part) ** int(multiple / step)

    def _exponential(self, x: Expr) -> Element:
        power = sympy.exp(x)
        return self.generator(power) if isinstance(power, sympy.exp) else self(power)

    def _log(self, x: Expr) -> Element:
        if isinstance(x, sympy.exp):
            return self(x.exp)
        if isinstance(x, expit) or isinstance(1 - x, expit):
            return -self(softplus(-x.args[0] if isinstance(x, expit) else (1 - x).args[0]))
        value = sympy.log(x)
        return self.generator(value) if value.args == (x,) and value.is_Function else self(value)

    def _power(self, base: Expr, exponent: Expr) -> Element:
        if exponent.is_Integer:
            return self(base) ** int(exponent)
        if exponent.has(self.variable):
            return self._exp((exponent * self.expression(self(sympy.log(base)))).expand())
        positive, rest = self._positive_factors(base)
        return math.prod((self._root(x, n * exponent) for x, n in positive), start=self._root(rest, exponent))

    def _root(self, base: Expr, exponent: Expr) -> Element:
        whole = sympy.floor(exponent.as_coeff_Add()[0])
        root = base ** (exponent - whole)
        if not (root.is_Pow and root.base == base):
            return self(root) * self(base) ** int(whole)
        is_new, generator = root not in self.meanings, self.generator(root)
        if is_new and base.is_Rational and root.exp.is_Rational and root.exp.q <= LARGEST_POWER:
            self.relations.append(generator**root.exp.q - self(base**root.exp.p))
        return generator * self(base) ** int(whole)

    def _positive_factors(self, node: Expr) -> tuple[list[tuple[Expr, int]], Expr]:
        """Return the factors known to be positive, with their powers, and the product of the rest."""
        element = self(node)
        number, factors = element.top.factor()
        pairs = [(Element(self, x), int(n)) for x, n in factors] + [(x, -n) for x, n in element.divisors]
        positive, rest = [], sympy.S.One
        for factor, power in pairs:
            x = self.expression(factor)
            if sign := next((sign for sign in (1, -1) if _is_positive(sign * x)), 0):
                positive.append((sign * x, power))
                number *= sign ** abs(power)
            else:
                rest *= x**power
        return [(abs(to_sympy(number)), 1), *positive], rest if number > 0 else -rest


def _is_positive(x: Expr) -> bool:
    below_one = isinstance(1 - x, expit | Phi) or (isinstance(1 - x, sympy.exp) and (1 - x).exp.is_negative)
    return bool(below_one or x.is_positive)
