"""Forms of 1 - expit(x), log(1 + exp(x)) and their like, whose sign shows and whose digits do not cancel."""

from derive.algebra.terms import ONE, Term, call, rewritten, times

UNDONE_BY = {"log": "exp", "logit": "expit", "probit": "Phi", "log1p": "expm1"}


def without_cancellation(term: Term) -> Term:
    """Rewrite every part of a term.

    >>> from derive.algebra.variables import ETA
    >>> without_cancellation(call("log", 1 - call("expit", ETA)))
    (-1 * softplus(eta))
    """
    return rewritten(term, _uncancelled)


def _uncancelled(term: Term) -> Term:
    inner = term.args[0] if term.args else term
    if UNDONE_BY.get(term.head) == inner.head:
        return inner.args[0]
    if term.head == "log" and inner.head == "expit":
        return -call("softplus", -inner.args[0])
    if term.head == "log":
        unit, sign, other = _beside_one(inner)
        return call("softplus", *other.args) if (unit, sign, other.head) == (1, 1, "exp") else term
    if term.head == "+" and len(term.args) == 2:
        (down, low), (up, high) = sorted(map(_unsigned, term.args), key=lambda part: part[0])
        if (down, low.head, up, high.head) == (-1, "expm1", 1, "expm1"):  # both may be close to -1
            return -call("exp", *high.args) * call("expm1", low.args[0] - high.args[0])
    unit, sign, other = _beside_one(term)
    match sign, other.head:
        case -1, "expit" | "Phi":
            return unit * call(other.head, -other.args[0])
        case -1, "exp":
            return -unit * call("expm1", *other.args)
        case 1, "expm1":
            return unit * call("exp", *other.args)
    return term


def _beside_one(term: Term) -> tuple[int, int, Term]:
    """Return (u, s, x) such that the term is u (1 + s x), with u and s each 1 or -1. Otherwise u = s = 0."""
    if term.head == "+" and len(term.args) == 2:
        (unit, one), (sign, other) = sorted(map(_unsigned, term.args), key=lambda part: part[1] is not ONE)
        if one is ONE:
            return unit, sign * unit, other
    return 0, 0, term


def _unsigned(term: Term) -> tuple[int, Term]:
    if term.head != "*":
        return (-1, ONE) if term.integer == -1 else (1, term)
    signs, factors = zip(*map(_unsigned, term.args), strict=True)
    return (-1) ** signs.count(-1), times(*(x for x in factors if x is not ONE))
