"""The symbols that every result is written in."""

import sympy

eta = sympy.Symbol("eta", real=True)
v = sympy.Symbol("v", nonnegative=True)
sigma = sympy.Symbol("sigma", nonnegative=True)
# Stands for f(eta), the conditional mean at b = 0.
p = sympy.Symbol("p", positive=True)
