"""The variables that every formula is written in."""

from derive.algebra.terms import random, symbol

ETA, SIGMA = symbol("eta"), symbol("sigma")
B = random("b")
# Abbreviations, kept so that a formula prints as it was written: sigma**2, f(eta) and f(eta + b).
V, P, Q = symbol("v"), symbol("p"), random("q")
