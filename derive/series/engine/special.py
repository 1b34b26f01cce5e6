"""The functions that stay whole in a series, so that it prints and evaluates as the literature has it."""

import math
from functools import cache

import sympy
from sympy import Expr

# Past this order, a derivative of the gamma function is too long a polynomial to be of use.
LAST_WRITTEN_OUT = 12


class Kept(sympy.Function):
    """A real function that SymPy leaves alone. `definition` gives it in SymPy's own."""

    is_real = True

    @staticmethod
    def definition(x: Expr) -> Expr:
        raise NotImplementedError


class Positive(Kept):
    is_positive = True


class expit(Positive):
    definition = staticmethod(lambda x: 1 / (1 + sympy.exp(-x)))

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * (1 - self)


class softplus(Positive):
    definition = staticmethod(lambda x: sympy.log(1 + sympy.exp(x)))

    def fdiff(self, argindex: int = 1) -> Expr:
        return expit(*self.args)


class Phi(Positive):
    definition = staticmethod(lambda x: sympy.erfc(-x / sympy.sqrt(2)) / 2)

    def fdiff(self, argindex: int = 1) -> Expr:
        return phi(*self.args)


class phi(Positive):
    definition = staticmethod(lambda x: sympy.exp(-(x**2) / 2) / sympy.sqrt(2 * sympy.pi))

    def fdiff(self, argindex: int = 1) -> Expr:
        return -self.args[0] * self


class hazard(Positive):
    """phi(x) / Phi(-x), the reciprocal of Mills's ratio."""

    definition = staticmethod(lambda x: phi.definition(x) / Phi.definition(-x))

    def one_step(self) -> Expr:
        return phi(abs(self.args[0]).args[0]) / Phi(-self.args[0])

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * (self - self.args[0])


class minus_log_Phi(Positive):
    definition = staticmethod(lambda x: -sympy.log(Phi.definition(x)))

    def one_step(self) -> Expr:
        return -sympy.log(Phi(*self.args))

    def fdiff(self, argindex: int = 1) -> Expr:
        return -relative_hazard(-self.args[0]) * self


class relative_hazard(Positive):
    """The hazard over its integral. Far below 0 both underflow, and this does not."""

    definition = staticmethod(lambda x: hazard.definition(x) / minus_log_Phi.definition(-x))

    def one_step(self) -> Expr:
        return hazard(*self.args).one_step() / minus_log_Phi(-self.args[0])

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * (self * minus_log_Phi(-self.args[0]) - self - self.args[0])


class logit_Phi(Kept):
    definition = staticmethod(lambda x: sympy.log(Phi.definition(x)) - sympy.log(Phi.definition(-x)))

    def one_step(self) -> Expr:
        return sympy.log(Phi(*self.args)) - sympy.log(Phi(-self.args[0]))

    def fdiff(self, argindex: int = 1) -> Expr:
        return hazard(self.args[0]) + hazard(-self.args[0])


class gamma_derivative(Kept):
    """Derivative j of the gamma function at 1, which is E L^j where exp(L) is exponential."""

    @staticmethod
    @cache
    def definition(j: Expr) -> Expr:
        return (
            plain(gamma_derivative(j).one_step()).expand() if j <= LAST_WRITTEN_OUT else gamma_derivative(j)
        )

    def one_step(self) -> Expr:
        """Write it in the earlier ones, by the cumulants of L."""
        j, first = int(self.args[0]), gamma_derivative(1)
        if j == 1:
            return -sympy.EulerGamma
        cumulants = [first, *((-1) ** i * math.factorial(i - 1) * sympy.zeta(i) for i in range(2, j + 1))]
        earlier: list[Expr] = [*map(gamma_derivative, range(j - 1, 0, -1)), 1]
        return sympy.Add(*(math.comb(j - 1, i) * cumulants[i] * earlier[i] for i in range(j)))

    def _eval_evalf(self, prec: int) -> Expr:
        return _gamma_derivative(int(self.args[0]), prec // 3 + 10)


@cache
def _gamma_derivative(j: int, digits: int) -> Expr:
    """The terms of the sum have one sign, so no digit is lost."""
    step = gamma_derivative(j).one_step()
    known = {x: _gamma_derivative(int(x.args[0]), digits) for x in step.atoms(gamma_derivative)}
    return step.xreplace(known).evalf(digits)


def plain(expression: Expr, kinds: type | tuple[type, ...] = Kept) -> Expr:
    """Replace the functions of these kinds by their definitions."""
    return expression.replace(lambda node: isinstance(node, kinds), lambda node: node.definition(*node.args))
