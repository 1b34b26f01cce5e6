"""Translates a theorem from SymPy into the kernel's terms, node for node, or refuses it."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any
from weakref import WeakKeyDictionary

import sympy
from sympy import Basic, Expr, S, Symbol

from derive.algebra.conversion import from_sympy
from derive.algebra.terms import Term, Unsupported, call, number, random, symbol, times
from derive.proof import language
from derive.proof.kernel.expectation import NORMAL
from derive.proof.kernel.links import FORMULAS
from derive.proof.kernel.logic import TRUE, Unproved, both
from derive.proof.kernel.statement import BOUND, Citation, Statement, Use
from derive.proof.theorem import Theorem
from derive.proof.ties import TWO_MEANINGS, chance_conditions, refuse_ties
from derive.proof.written.unevaluated import Differentiated, Substituted, looks_typed, relation

Convert = Callable[[Any], Term]

RESERVED = (BOUND, NORMAL, "#")
SIGNS = dict(zero="==", positive=">", negative="<", nonnegative=">=", nonpositive="<=", nonzero="!=")  # noqa: C408
# Whether (x + shift)/step is a whole number.
WHOLENESS = {"integer": (0, 1), "even": (0, 2), "odd": (1, 2)}
PARTICULAR_LINKS = ("logit", "probit", "cloglog", "cauchit", "log", "exp", "identity", "logistic", "expit")
CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "implies"}
OF_TERMS = {
    language.E: "E",
    language.Varies: "varies",
    language.Integrable: "integrable",
    language.Defined: "defined",
}

_TRANSLATED: "WeakKeyDictionary[Theorem, Statement]" = WeakKeyDictionary()


def statement_of(theorem: Theorem) -> Statement:
    """Raise `Unproved` if the theorem cannot be read faithfully."""
    if theorem not in _TRANSLATED:
        if theorem.doubt or not theorem.claims:
            raise Unproved(theorem.doubt or "there is no claim")
        # An assumption that SymPy found to be true is one fewer.
        assume = [each for each in theorem.assume if each is not S.true]
        assumptions, claims = tuple(map(formula, assume)), tuple(map(formula, theorem.claims))
        whole = sympy.Tuple(*assume, *theorem.claims)
        if rounded := [x for x in whole.atoms(sympy.Float) if float(x).is_integer()]:
            raise Unproved(f"the float {float(rounded[0])} may have been rounded: write it as an integer")
        symbols = sorted(whole.atoms(Symbol), key=str)
        for name, count in Counter(x.name for x in symbols).items():
            if count > 1:
                raise Unproved(f"two different symbols are named {name}")
        declared = tuple(formula(fact) for x in symbols for fact in _kept(x))
        statement = Statement(theorem.name, declared + assumptions, claims, tuple(map(_step, theorem.steps)))
        refuse_ties(statement)
        for guard in chance_conditions(*assumptions):
            raise Unproved(guard, TWO_MEANINGS)
        _TRANSLATED[theorem] = statement
    return _TRANSLATED[theorem]


def formula(node: Any, convert: Convert | None = None) -> Term:
    if isinstance(node, bool):
        raise Unproved(f"Python made a formula {node}: write Eq(a, b) for == and Ne(a, b) for !=")
    if not language.is_formula(node):
        raise Unproved(f"{node!r} is not a SymPy equation or inequality")
    return convert(node) if convert else from_sympy(node, _other)


def declarations(x: Symbol) -> list[Basic]:
    """Return what `Symbol("x", positive=True)` and its like assume."""
    facts = [relation(sign, x, 0) for name, sign in SIGNS.items() if x.assumptions0.get(name)][:1]
    for name, (shift, step) in WHOLENESS.items():
        if x.assumptions0.get(name) or (name == "integer" and x.is_integer is False):
            part = (x + shift) / step
            facts.append(relation("==" if x.is_integer else "!=", sympy.floor(part, evaluate=False), part))
    return facts


def _kept(x: Symbol) -> list[Basic]:
    known = x.assumptions0
    if x.is_real is False or not x.is_commutative or (x.is_complex and not x.is_real):
        raise Unproved(f"the symbol {x} is not real")
    kept = {name: True for name in (*SIGNS, *WHOLENESS) if known.get(name)}
    kept |= {"integer": False} if known.get("integer") is False else {}
    if lost := known.items() - Symbol("x", real=True, **kept).assumptions0.items():
        name, truth = min(lost, key=lambda pair: (pair[0] not in ("prime", "rational"), not pair[1], pair[0]))
        raise Unproved(f"the checker cannot keep {name}={truth} of {x}, only a sign, integer, even or odd")
    return declarations(x)


def _step(step: Any) -> Term | Use | Citation | Unproved:
    step = Use(step) if isinstance(step, Theorem) else step
    try:
        if isinstance(step, Citation):
            return Citation(step.name, tuple(map(_value, step.arguments)))
        if not isinstance(step, Use):
            return TRUE if step is S.true else formula(step)
        values = tuple((_value(key), _value(value)) for key, value in step.values)
        if not isinstance(step.source, Theorem):
            return Use(formula(step.source), values)
        try:
            return Use(statement_of(step.source), values)
        except (Unproved, Unsupported):
            return Unproved(f"it uses {step.source.name}, which is undecided")
    except (Unproved, Unsupported, sympy.SympifyError) as failure:
        return Unproved(*failure.args)


def _value(given: Any) -> Any:
    return (
        given.name
        if isinstance(given, language.Link)
        else from_sympy(sympy.sympify(given, strict=True), _other)
    )


def _other(node: Any, convert: Convert) -> Term:
    """Translate whatever is not arithmetic or an elementary function."""
    kind, args = type(node), node.args

    def term(part: Any) -> Term:
        if not isinstance(part, Expr):
            raise Unproved(f"{part} is not a number")
        return convert(part)

    def variable(x: Any) -> Term:
        if not isinstance(x, Symbol) or isinstance(x, language.Random):
            raise Unproved(f"{x} must be a symbol that is not random")
        return convert(x)

    if isinstance(node, Symbol):
        if node.name.startswith(RESERVED):
            raise Unproved(f"the name of a symbol cannot begin with {node.name[0]}")
        name = NORMAL * isinstance(node, language.Normal) + node.name
        return random(name) if isinstance(node, language.Random) else symbol(name)
    if node is S.true or node is S.false:
        raise Unproved(
            f"a formula had become {node} before the checker saw it: write it inside Theorem(...), "
            "or check the file with `derive prove`"
        )
    if node.is_Float:
        if not looks_typed(float(node)) or sympy.Rational(float(node)) != sympy.Rational(node):
            raise Unproved(f"the float {node} may have been rounded: write it with Rational")
        return number(Fraction(repr(float(node))))
    if isinstance(node, sympy.Rel):
        return call(node.rel_op, *map(term, args))
    if kind in (*CONNECTIVES, sympy.Equivalent, sympy.Xor):
        parts = [formula(arg, convert) for arg in args]
        if kind is sympy.Xor:
            return reduce(lambda a, b: call("not", call("iff", a, b)), parts)
        if kind is sympy.Equivalent:
            return both(*(call("iff", parts[0], other) for other in parts[1:] or parts))
        return call(CONNECTIVES[kind], *parts)
    if kind in OF_TERMS and len(args) == 1:
        return call(OF_TERMS[kind], term(*args))
    if kind is language.Linked:
        name, order, x = args
        if name.name.lower() in PARTICULAR_LINKS and name.name not in FORMULAS:
            raise Unproved(f"Link({name.name!r}) would be any link: use {', '.join(FORMULAS)} or exp")
        return (
            Term("link", [term(x)], name.name)
            if order == language.INVERSE
            else Term("f", map(term, (x, order)), name.name)
        )
    if kind in (sympy.Derivative, Differentiated):
        return reduce(lambda h, x: call("D", h, variable(x)), node.variables, term(node.expr))
    if kind is language.Remainder:
        return call("remainder", term(args[0]), variable(args[1]), term(args[2]))
    if kind in (language.At, Substituted):
        # SymPy may have used what was declared of x, so that must hold of the value.
        x, h = variable(args[1]), term(args[0])
        allowed = [convert(fact) for fact in declarations(args[1]) if kind is language.At]
        return call("at", call("given", both(*allowed), h) if allowed else h, x, term(args[2]))
    if kind is language.ForAll:
        if any(type(x) is not Symbol or _kept(x) for x in args[0]):
            raise Unproved("the variables of ForAll must be symbols that are merely real")
        return call("forall", formula(args[1], convert), *map(convert, args[0]))
    if kind is sympy.Piecewise:
        if args[-1].cond is not S.true:
            raise Unproved("a Piecewise must end with the condition True")
        return reduce(
            lambda rest, piece: call("if", formula(piece.cond, convert), term(piece.expr), rest),
            args[-2::-1],
            term(args[-1].expr),
        )
    if kind in (sympy.re, sympy.im, sympy.UnevaluatedExpr):
        return times(0, term(*args)) if kind is sympy.im else term(*args)
    if isinstance(node, sympy.CRootOf) and node.is_real:
        return Term("algebraic", (number(int(c)) for c in node.poly.all_coeffs()[::-1]), node.index)
    raise Unproved(f"the checker does not know {node if node.is_Atom else kind.__name__}")
