"""The functions that stay whole in a series, so that it prints and evaluates as the literature has it."""

import sympy
from sympy import Expr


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


def plain(expression: Expr, kinds: type | tuple[type, ...] = Kept) -> Expr:
    """Replace the functions of these kinds by their definitions."""
    return expression.replace(lambda node: isinstance(node, kinds), lambda node: node.definition(*node.args))
