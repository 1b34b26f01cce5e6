"""Evaluates the soundness search's own trees, in exact fractions or mpmath's intervals.

It shares nothing with the checker. A tree is a name, a Fraction, or a tuple of a head and its parts.
"""

import math
import operator
from fractions import Fraction

import mpmath
from mpmath.ctx_iv import MPIntervalContext

BITS = 1400
iv, mp = MPIntervalContext(), mpmath.mp.clone()
iv.prec, mp.prec = BITS, BITS + 100
LARGEST_ARGUMENT = 10**6
STEP, SLACK = Fraction(1, 2**500), Fraction(1, 2**250)
COMPARE = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne, ">": operator.gt}
RISING = {
    "exp": mp.exp,
    "log": mp.log,
    "sqrt": mp.sqrt,
    "tanh": mp.tanh,
    "atan": mp.atan,
    "erf": mp.erf,
    "Phi": mp.ncdf,
    "expit": lambda x: 1 / (1 + mp.exp(-x)),
}
EXACT = {("exp", 0): 1, ("log", 1): 0, ("sqrt", 1): 1, ("Phi", 0): 0.5, ("expit", 0): 0.5}
EXACT |= {(name, 0): 0 for name in ("sqrt", "tanh", "atan", "erf", "sin")}


class Undefined(Exception):
    pass


class Unsure(Exception):
    pass


def interval(x):
    return iv.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x


def ends(x):
    return [mp.make_mpf(end) for end in interval(x)._mpi_]


def around(low, high):
    pad = mp.ldexp(1, 20 - BITS)
    return iv.mpf([low - abs(low) * pad, high + abs(high) * pad])


def arithmetic(operation, x, y):
    exact = isinstance(x, Fraction) and isinstance(y, Fraction)
    return operation(x, y) if exact else operation(interval(x), interval(y))


def sign(x):
    low, high = ends(x)
    if low <= 0 <= high and low != high:
        raise Unsure
    return (low > 0) - (high < 0)


def order(x, y):
    return sign(arithmetic(operator.sub, x, y))


def function(name, x):
    if isinstance(x, Fraction) and (name, x) in EXACT:
        return Fraction(EXACT[name, x])
    if name == "sign":
        return Fraction(sign(x))
    if name == "Abs":
        return abs(x)
    if (name == "log" and sign(x) <= 0) or (name == "sqrt" and sign(x) < 0):
        raise Undefined
    low, high = ends(x)
    if name not in ("log", "sqrt", "atan") and max(-low, high) > LARGEST_ARGUMENT:
        raise Unsure
    if name == "floor":
        if not isinstance(x, Fraction) and mp.floor(low) != mp.floor(high):
            raise Unsure
        return Fraction(math.floor(x) if isinstance(x, Fraction) else int(mp.floor(low)))
    return iv.sin(interval(x)) if name == "sin" else around(RISING[name](low), RISING[name](high))


def value(tree, point):
    if not isinstance(tree, tuple):
        return point[tree] if isinstance(tree, str) else tree
    head, *parts = tree
    if head == "float":
        return Fraction(parts[0])
    if head == "At":
        return value(parts[0], {**point, parts[1]: value(parts[2], point)})
    if head == "Piecewise":
        return value(parts[1] if truth(parts[0], point) else parts[2], point)
    if head == "E":
        total = arithmetic(operator.add, *(value(parts[0], {**point, "b": b}) for b in point["law"]))
        return arithmetic(operator.truediv, total, Fraction(2))
    if head == "normal mean":  # E Phi(a + s z) = Phi(a / sqrt(1 + s^2))
        return value(("Phi", ("/", parts[0], ("sqrt", ("+", Fraction(1), ("*", parts[1], parts[1]))))), point)
    if head == "Derivative":
        return derivative(*parts, point)
    x, *rest = (value(part, point) for part in parts)
    if head in ("Min", "Max"):
        return x if (order(x, *rest) < 0) == (head == "Min") else rest[0]
    if head == "**":
        return power(x, *rest)
    if head == "/" and sign(*rest) == 0:
        raise Undefined
    operations = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
    return arithmetic(operations[head], x, *rest) if rest else function(head, x)


def estimate(tree, point):
    """Return a value to three decimals, or 0 if there is none of a moderate size."""
    try:
        low = ends(value(tree, point))[0]
    except (Undefined, Unsure):
        return Fraction(0)
    return Fraction(int(mp.nint(1000 * low)), 1000) if abs(low) < LARGEST_ARGUMENT else Fraction(0)


def power(x, exponent):
    whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    if whole and abs(exponent) < 100 and (exponent >= 0 or sign(x)):
        return x ** int(exponent)
    if sign(x) == 0 and sign(exponent) > 0:
        return Fraction(0)
    if sign(x) < 0 and whole:
        raise Unsure
    return function("exp", arithmetic(operator.mul, exponent, function("log", x)))


def derivative(h, x, point):
    """Hold both one-sided difference quotients, so that a kink leaves the value unsure."""
    here, slopes = value(h, point), []
    for step in (STEP, -STEP):
        try:
            there = value(h, {**point, x: arithmetic(operator.add, point[x], step)})
        except Undefined:
            raise Unsure from None
        slopes += ends(arithmetic(operator.truediv, arithmetic(operator.sub, there, here), step))
    pad = ends(SLACK)[1] * (1 + max(map(abs, slopes)))
    return iv.mpf([min(slopes) - pad, max(slopes) + pad])


def truth(tree, point):
    head, *parts = tree
    if head in COMPARE:
        return COMPARE[head](order(*(value(part, point) for part in parts)), 0)
    if head == "Implies":
        return not truth(parts[0], point) or truth(parts[1], point)
    if head == "between":
        return truth(("and", ("<", *parts[:2]), ("<", *parts[1:])), point)
    truths = [truth(part, point) for part in parts]
    if head == "Equivalent":
        return len(set(truths)) == 1
    return {"and": all, "&": all, "or": any, "|": any, "not": lambda only: not only[0]}[head](truths)


def outcome(formula, point):
    """Return True, False, "undefined" or "unsure"."""
    try:
        return truth(formula, point)
    except Undefined:
        return "undefined"
    except Unsure:
        return "unsure"
