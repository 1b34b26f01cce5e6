"""Finds a paper's own spelling of the linear predictor, such as x'β or β0 + β1 x, and puts eta for it."""

from collections import Counter

from derive.algebra.terms import Term, negated, number, plus, rewritten, times
from derive.algebra.variables import ETA
from derive.reading.printer import opposite

_MINUS = number(-1)


def _parts(term: Term, head: str) -> list[Term]:
    return [x for part in term.args for x in _parts(part, head)] if term.head == head else [term]


def _product(factors: Counter[Term]) -> Term:
    others = sorted((x for x in factors.elements() if x is not _MINUS), key=lambda x: bool(x.free))
    return negated(times(*others)) if factors[_MINUS] % 2 else times(*others)


def with_eta(term: Term, predictor: Term) -> Term:
    """Replace each multiple of `predictor`, a sum of products, whatever the order of its parts."""
    first, *others = (_factors(summand) for summand in _parts(predictor, "+"))

    def rule(node: Term) -> Term:
        if node.head not in ("+", "*") or not predictor.free <= node.free:
            return node
        summands = _parts(node, "+")
        products = list(map(_factors, summands))
        for index, product in enumerate(products):
            multiple = _signed(Counter({**product, _MINUS: product[_MINUS] + 2}) - first)
            wanted = [_signed(multiple + other) for other in others]
            if _signed(multiple + first) == product and all(each in products for each in wanted):
                summands[index] = _product(Counter([ETA]) + multiple)
                taken = set(map(products.index, wanted))
                return rule(plus(*(x for i, x in enumerate(summands) if i not in taken)))
        return node

    return rewritten(term, rule)


def _factors(summand: Term) -> Counter[Term]:
    if (flipped := opposite(summand)) is not None:
        return _signed(_factors(flipped) + Counter([_MINUS]))
    return _signed(Counter(_parts(summand, "*")))


def _signed(factors: Counter[Term]) -> Counter[Term]:
    """Cancel pairs of minus signs."""
    return +Counter({**factors, _MINUS: factors[_MINUS] % 2})
