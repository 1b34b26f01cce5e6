"""The rules of E: linearity, normal moments, when it exists, and when it may be differentiated."""

from functools import lru_cache
from math import comb, prod

from derive.algebra.collection import FULLY, Monomial, collected, monomials, product
from derive.algebra.functions import derivative, exp
from derive.algebra.terms import ONE, ZERO, Term, call, nodes, plus
from derive.proof.kernel.logic import Unproved

# The name of a standard normal variable begins with this. They are independent of each other.
NORMAL = "~"
BOUNDED = ("f", "sin", "cos", "atan", "sign")


def is_normal(term: Term) -> bool:
    return term.head == "random" and term.value.startswith(NORMAL)


def terms_of(integrand: Term) -> list[tuple[Term, Term]]:
    """Write an integrand as a sum of constants times products of random factors, with one exp at most."""
    found = []
    for monomial, coefficient in monomials(integrand, FULLY).items():
        growing = frozenset((x, k) for x, k in monomial if x.head == "exp" and x.is_random)
        fixed = frozenset((x, k) for x, k in monomial if not x.is_random)
        constant, varying = product(coefficient, fixed), product(1, monomial - fixed - growing)
        exponent = monomials(plus(*(k * x.args[0] for x, k in growing)), FULLY)
        parts = [product(c, each) for each, c in exponent.items()]
        if steady := [part for part in parts if not part.is_random]:
            constant *= exp(collected(plus(*steady)))
        if moving := [part for part in parts if part.is_random]:
            varying *= exp(collected(plus(*moving)))
        found.append((constant, collected(varying)))
    return found


def by_linearity(integrand: Term) -> tuple[Term, list[Term]]:
    """Return E of a plain term, and the conditions under which each of its parts exists."""
    parts = terms_of(integrand)
    total = plus(*(constant * (_normal_moment(x) or call("E", x)) for constant, x in parts))
    return collected(total), [call("integrable", x) for _, x in parts if not has_all_moments(x)]


def _normal_moment(varying: Term) -> Term | None:
    """E zᵏ exp(a z) = exp(a²/2) E (z + a)ᵏ, and z has the moments 1, 0, 1, 0, 3, 0, 15, ..."""
    powers, tilts = {}, dict[Term, Term]()
    for factor in varying.args if varying.head == "*" else [varying] * (varying is not ONE):
        x, k = (factor.args[0], factor.args[1].integer or 0) if factor.head == "^" else (factor, 1)
        if is_normal(x) and 0 < k <= FULLY and x not in powers:
            powers[x] = k
        elif x.head == "exp" and k == 1 and not tilts and (found := loadings(x.args[0])):
            tilts = found
        else:
            return None
    moment = exp(collected(plus(*(a**2 / 2 for a in tilts.values())), FULLY)) if tilts else ONE
    for z, k in powers.items():
        a = tilts.get(z, ZERO)
        moment *= plus(*(comb(k, j) * prod(range(1, j, 2)) * a ** (k - j) for j in range(0, k + 1, 2)))
    return moment


def loadings(term: Term) -> dict[Term, Term] | None:
    """If a term is a constant plus constant multiples of standard normals, return the multiples."""
    found: dict[Term, Term] = {}
    for monomial, coefficient in monomials(term, FULLY).items():
        varying: Monomial = frozenset((x, k) for x, k in monomial if x.is_random)
        if varying:
            if not is_normal(z := product(1, varying)):
                return None
            found[z] = collected(found.get(z, ZERO) + product(coefficient, monomial - varying))
    return found


@lru_cache(maxsize=1 << 12)
def has_all_moments(term: Term) -> bool:
    """Say whether every moment is finite by form alone, and so locally bounded in the parameters."""
    if not term.is_random or is_normal(term) or term.head in BOUNDED:
        return True
    if term.head == "exp":
        return loadings(term.args[0]) is not None
    natural_power = term.head == "^" and (term.args[1].integer or 0) > 0
    closed = natural_power or term.head in ("+", "*", "abs", "max", "min", "floor", "if")
    return closed and all(map(has_all_moments, term.args[term.head == "if" :]))


def dominated(term: Term, x: Term) -> Term:
    """Return the term if each of its means may be differentiated in x under the E."""
    for integrand in (node.args[0] for node in nodes(term) if node.head == "E" and x in node.free):
        if not (has_all_moments(integrand) and has_all_moments(derivative(integrand, x))):
            raise Unproved("the derivative of ", integrand, " is not known to be dominated")
    return term
