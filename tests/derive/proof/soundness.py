"""Searches for a false verdict: `python -m tests.derive.proof.soundness COUNT [FIRST_SEED]`.

Each seed makes a small proof file, which is either loaded or run as plain Python. A proved theorem must
hold at every point tried, and a witness must be one, by the evaluation in `oracle.py`.
"""

import itertools
import random
import runpy
import sys
import tempfile
from collections import Counter
from fractions import Fraction
from pathlib import Path

import sympy

from derive.proof import load, prove
from numeric.errors import InputError
from tests.derive.proof import oracle

HEADER = """from sympy import *
from derive.proof import At, E, Normal, Phi, Random, Theorem, certified_bound, expit
x, y = symbols("x y", real=True)
b, z = Random("b"), Normal("z")
"""
ZERO, ONE, TWO = map(Fraction, (0, 1, 2))
PLAIN = [Fraction(each) for each in ("0", "1", "-1", "2", "1/2", "-3", "3/4", "-1/3")]
FAR = [Fraction(each) for each in ("20", "-20", "40", "400", "1e-30", "-1e-9", "1e30")]
FLOATS = ["20.0", "0.1", "1e-20", "2.5", "40.0"]
FUNCTIONS = ["exp", "log", "sqrt", "tanh", "atan", "erf", "Phi", "expit", "sin"]
KINKS = ["Abs", "sign", "floor"]
SIGNS = ["<", "<=", "==", "!=", ">"]
POINTS = 24


class Generator(random.Random):
    def constant(self):
        return self.choice([*PLAIN, *PLAIN, *FAR, *(("float", each) for each in FLOATS)])

    def term(self, depth, names="xy"):
        if depth == 0:
            return self.choice(names) if names and self.random() < 0.65 else self.constant()
        a, b = self.term(depth - 1, names), self.term(self.randrange(depth), names)
        kind = self.randrange(14)
        if kind < 4:
            return self.choice("+-*/"), a, b
        if kind < 7:
            return self.choice(FUNCTIONS), a
        if kind < 10:
            return self.kinked(a, b)
        if kind == 10:
            return "**", a, self.choice([TWO, -ONE, Fraction(1, 2), Fraction(3), Fraction(-2, 3), *names[:1]])
        if kind == 11 or "b" in names:
            return "At", self.kinked(self.faint("x"), ZERO), "x", self.choice([*FAR[:4], *PLAIN[:2]])
        return (
            ("Derivative", ("*", "x", a), "x")
            if kind == 12
            else ("E", ("expit", ("+", "b", self.term(1, "xb"))))
        )

    def kinked(self, a, b):
        return self.choice(
            [(self.choice(KINKS), a), (self.choice(["Min", "Max"]), a, b), ("Piecewise", ("<", a, b), a, b)]
        )

    def faint(self, x):
        """A term that floating point rounds to 0 or to 1 once x is large."""
        small = "exp", ("-", ZERO, x)
        return self.choice([
            ("log", ("-", ONE, small)), ("-", ("log", ("+", ONE, small)), ("/", small, TWO)),
            ("erf", x), ("tanh", x), ("-", ("tanh", x), ONE), ("log", ("expit", x)),
            ("-", ("sqrt", ("+", ONE, small)), ONE),
        ])  # fmt: skip

    def lookalikes(self):
        """Two terms that are equal, or would be but for a sign, a zero or a rounding."""
        a, b = self.term(self.randrange(2)), self.term(self.randrange(2))
        far = self.choice([*FAR[:4], ("float", "20.0"), "x"])
        return self.choice([
            (("sqrt", ("**", a, TWO)), self.choice([a, ("Abs", a)])),
            (("**", ("sqrt", a), TWO), a),
            (("exp", ("log", a)), a),
            (("log", ("*", a, b)), ("+", ("log", ("Abs", a)), ("log", self.choice([b, ("Abs", b)])))),
            (("sqrt", ("*", a, b)), ("*", ("sqrt", ("Abs", a)), ("sqrt", ("Abs", b)))),
            (("/", ("*", a, b), b), a),
            (("*", ("sign", a), ("sign", a)), ONE),
            (("+", ("Max", a, b), ("Min", a, b)), ("+", a, b)),
            (("**", ("Abs", a), "y"), ZERO),
            (("+", ("Phi", a), ("Phi", ("-", ZERO, a))), ONE),
            (("+", a, ("float", "1e-20")), a),
            (("floor", a), a),
            (self.kinked(self.faint(far), ZERO), self.choice([ZERO, ONE])),
            (("*", a, self.faint(far)), self.choice([ZERO, a])),
        ])  # fmt: skip

    def comparison(self):
        sides = self.lookalikes() if self.random() < 0.55 else (self.term(2), self.term(self.randrange(2)))
        return self.plausible(*sides)

    def plausible(self, *sides):
        """Prefer a comparison that holds at one point, since only such get proved."""
        point = {"x": abs(self.choice(PLAIN)), "y": self.choice(PLAIN), "law": [ZERO, ONE]}
        plausible = [sign for sign in SIGNS if oracle.outcome((sign, *sides), point) in (True, "unsure")]
        return self.choice(plausible or SIGNS), *sides

    def bound(self):
        x, (low, high) = self.choice("xxy"), sorted(self.sample(PLAIN + FAR[:3], 2))
        return self.choice(
            [("<", low, x), ("<=", x, high), ("<", ZERO, x), ("<=", ZERO, x), ("between", low, x, high)]
        )

    def formula(self, atom):
        kind, first = self.randrange(12), atom()
        if kind < 8:
            return first
        if kind == 8:
            first = self.choice([("<", "x", "y"), ("<", ONE, "x")])
            return "Equivalent", first, (">", first[2], first[1]), atom()
        return self.choice(
            [("not", first), *((head, first, atom()) for head in ("and", "or", "&", "|", "Implies"))]
        )

    def on_a_box(self):
        """Return a bound near the top of a grid, which a spike may exceed: without a step, and with one."""
        ends = {name: sorted(self.sample(PLAIN, 2)) for name in "xy"}
        h = "+", (self.choice(FUNCTIONS), self.term(1)), self.term(self.randrange(3))
        if self.random() < 0.25:
            h = "normal mean", ("+", "x", self.constant()), self.choice(["y", ("sqrt", ("Abs", "y")), TWO])
        grid = itertools.product(*([low, (low + high) / 2, high] for low, high in ends.values()))
        values = [oracle.estimate(h, {"x": x, "y": y, "law": [ZERO, ONE]}) for x, y in grid]
        level = max(values) + self.choice([-1, 0, 1, 1, 100]) * Fraction(1, 1000)
        if self.random() < 0.25:
            h = "+", h, ("exp", ("*", Fraction(-(10**8)), ("**", ("-", "x", self.choice(PLAIN)), TWO)))
        claim, sign = (self.choice(["<", "<="]), h, level), self.choice(["<", "<="])
        assume = [each for x, (low, high) in ends.items() for each in ((sign, low, x), (sign, x, high))]
        box = ", ".join(f"{x}: ({source(low)}, {source(high)})" for x, (low, high) in ends.items())
        # The step's box may not hold all that is assumed.
        wider = self.choice([assume, assume[1:]])
        return [(assume, claim, ""), (wider, claim, f"certified_bound({source(claim)}, {{{box}}})")]

    def theorems(self):
        """Return (assumptions, claim, steps): a theorem, and one that uses it at a value."""
        assume, claim = (
            [self.formula(self.bound) for _ in range(self.randrange(3))],
            self.formula(self.comparison),
        )
        value = self.term(1)
        if self.random() < 0.3:
            # A true theorem about a kink, used where floating point takes the wrong side of it.
            faint = self.choice([self.faint("x"), ("log", ("-", ONE, ("exp", ("-", ZERO, "x"))))])
            kink = "Min" if oracle.outcome(("<", faint, ZERO), {"x": ONE}) else "Max"
            assume, claim = [("<", ZERO, "x")], ("!=", (kink, faint, ZERO), ZERO)
            value = abs(self.choice(FAR[:4]))
        rarely_false = "<", ("exp", "y"), FAR[-1]
        later = self.choice([self.comparison(), rarely_false, at(claim, value)])
        return [
            (assume, claim, ""),
            ([at(each, value) for each in assume], later, f"t0.at({{x: {source(value)}}})"),
        ]


def at(tree, value):
    if not isinstance(tree, tuple):
        return value if tree == "x" else tree
    return (
        ("At", tree, "x", value)
        if tree[0] in ("At", "Derivative")
        else (tree[0], *(at(x, value) for x in tree[1:]))
    )


def source(tree):
    if not isinstance(tree, tuple):
        return tree if isinstance(tree, str) else f"Rational({tree.numerator}, {tree.denominator})"
    head, parts = tree[0], list(map(source, tree[1:]))
    forms = {
        "float": "{}",
        "normal mean": "E(Phi({} + {} * z))",
        "==": "Eq({}, {})",
        "!=": "Ne({}, {})",
        "not": "Not({})",
        "between": "({} < {} < {})",
        "Piecewise": "Piecewise(({1}, {0}), ({2}, True))",
    }
    if head in forms:
        return forms[head].format(*parts)
    named = head.isalpha() and head not in ("and", "or")
    return f"{head}({', '.join(parts)})" if named else f"({f' {head} '.join(parts)})"


def number(text):
    exact = sympy.sympify(text)
    if exact.is_Rational:
        return Fraction(exact.p, exact.q)
    near = oracle.mp.mpf(str(exact.evalf(oracle.BITS // 3)))
    return oracle.around(near, near)


def contradiction(result, assume, claim, chance):
    """Return any point that shows the verdict to be wrong, and whether a point could be judged."""
    if result.status == "refuted":
        point = {name: number(result.witness.get(name, "0")) for name in "xy"}
        law = result.witness.get("b", "0 or 0").removesuffix(", equally likely")
        point["law"] = list(map(number, law.split(" or ")))
        found = [oracle.outcome(each, point) for each in (*assume, ("not", claim))]
        return point if False in found or "undefined" in found else None, "unsure" not in found
    pairs = list(itertools.product(PLAIN + FAR, repeat=2))
    tested = False
    plain = list(itertools.product(PLAIN, repeat=2)) * ("certified bounds" in result.lemmas)
    for x, y in [(ZERO, ZERO), (ONE, ONE), *plain, *chance.sample(pairs, POINTS)]:
        point = {"x": x, "y": y, "law": chance.choice(pairs)}
        if all(oracle.outcome(each, point) is True for each in assume):
            if (found := oracle.outcome(claim, point)) in (False, "undefined"):
                return point, True
            tested |= found is True
    return None, tested


def search(seeds, folder, tally):
    """Yield a description of each false verdict, and count the verdicts in `tally`."""
    for seed in seeds:
        generator, path = Generator(seed), Path(folder) / f"seed_{seed}.py"
        made = generator.on_a_box() if seed % 6 > 3 else generator.theorems()
        lines = [
            f"t{i} = Theorem('t{i}', {source(claim)}, [{', '.join(map(source, assume))}], [{steps}])\n"
            for i, (assume, claim, steps) in enumerate(made)
        ]
        path.write_text(HEADER + "".join(lines), "utf-8")
        route = "file" if seed % 2 else "Python"
        try:
            if route == "file":
                theorems = load(path)[0].theorems
            else:
                theorems = list(map(runpy.run_path(str(path)).get, ("t0", "t1")))
        except (InputError, TypeError, ValueError, ArithmeticError):
            tally["not run"] += 1
            continue
        for theorem, (assume, claim, _), line in zip(theorems, made, lines, strict=True):
            result = prove(theorem)
            tally[result.status] += 1
            tally[f"{result.status} by bounds"] += "certified bounds" in result.lemmas
            if result.status != "undecided":
                point, tested = contradiction(result, assume, claim, generator)
                tally[f"{result.status} and tested"] += tested
                if point is not None:
                    yield f"seed {seed}, as {route}: {result.status}, but see {point}\n    {line}"


if __name__ == "__main__":
    count, first = map(int, [*sys.argv[1:], 0][:2])
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for fault in search(range(first, first + count), scratch, counts):
            counts["FALSE VERDICTS"] += 1
            print(fault, flush=True)
    print(dict(sorted(counts.items())))
    sys.exit("FALSE VERDICTS" in counts)
