"""Prints the kernel's terms as a proof file would write them."""

from functools import lru_cache

from derive.algebra.terms import Term, number, raised, times
from derive.proof.kernel.expectation import NORMAL
from derive.proof.kernel.logic import RELATIONS
from derive.proof.kernel.statement import BOUND, Statement

SUM, PRODUCT, POWER, ATOM = range(4)
NAMES = {
    "==": "Eq", "!=": "Ne", "iff": "Equivalent", "D": "Derivative",
    **{head: head.title() for head in ("and", "or", "not", "implies", "abs", "max", "min", "at")},
    **{head: head.title() for head in ("varies", "integrable", "defined", "remainder")},
}  # fmt: skip
INVERSES = {"expit": "logit"}


def text(term: Term, within: int = SUM) -> str:
    """
    >>> from derive.algebra.terms import symbol
    >>> text((1 - symbol("x")) / 2)
    '(1 - x)/2'
    """
    printed, level = _printed(term)
    return printed if level >= within else f"({printed})"


def lines(statement: Statement) -> tuple[str, ...]:
    chance = [x for x in statement.variables if x.is_random]
    laws = [f"{text(x)} is {'standard normal' if x.value.startswith(NORMAL) else 'random'}" for x in chance]
    assumed = [f"assume {each}" for each in (*laws, *map(text, statement.assumptions))]
    return (*assumed, *(f"claim {text(each)}" for each in statement.claims))


@lru_cache(maxsize=1 << 12)
def _printed(term: Term) -> tuple[str, int]:
    head, args = term.head, term.args
    if head == "number":
        return str(term.value), SUM if term.value < 0 else ATOM if term.integer is not None else PRODUCT
    if term in term.free:
        return term.value.lstrip(NORMAL + BOUND), ATOM
    if head == "+":
        parts = list(map(text, args))
        # Not -x + 1, but 1 - x.
        parts.insert(0, parts.pop(next((i for i, part in enumerate(parts) if part[0] != "-"), 0)))
        return " + ".join(parts).replace(" + -", " - "), SUM
    if head == "*" or (head == "^" and (args[1].rational or 0) < 0):
        return _product(args if head == "*" else (term,))
    if head == "^":
        return (
            (f"sqrt({text(args[0])})", ATOM)
            if args[1].rational == 0.5
            else (f"{text(args[0], ATOM)}**{text(args[1], ATOM)}", POWER)
        )
    if head in RELATIONS and head not in NAMES:
        if args[0].head == "number" and args[1].head != "number":
            head, args = head.translate(str.maketrans("<>", "><")), args[::-1]
        return f"{text(args[0])} {head} {text(args[1])}", SUM
    return _call(term), ATOM


def _product(factors: tuple[Term, ...]) -> tuple[str, int]:
    above, below, sign = [], [], 1
    for x in factors:
        if x.head == "number" and x.value:
            sign *= -1 if x.value < 0 else 1
            above += [number(abs(x.value.numerator))] * (abs(x.value.numerator) != 1)
            below += [number(x.value.denominator)] * (x.value.denominator != 1)
        elif x.head == "^" and (power := x.args[1].rational or 0) < 0:
            below.append(x.args[0] if power == -1 else raised(x.args[0], -power))
        else:
            above.append(x)
    printed = "*".join(text(x, PRODUCT) for x in above) or "1"
    printed += f"/{text(times(*below), POWER)}" if below else ""
    return (printed, PRODUCT) if sign > 0 else (f"-{printed}", SUM)


def _call(term: Term) -> str:
    head, parts = term.head, list(map(text, term.args))
    if head == "given":
        return parts[1]
    if head == "algebraic":
        return f"CRootOf({' + '.join(f'{c}*x**{k}' for k, c in enumerate(parts) if c != '0')}, {term.value})"
    if head == "if":
        return f"Piecewise(({parts[1]}, {parts[0]}), ({parts[2]}, True))"
    if head == "forall":
        return f"ForAll([{', '.join(parts[1:])}], {parts[0]})"
    if head == "f":
        return f"{term.value}({', '.join(parts[:1] if parts[1] == '0' else parts)})"
    name = INVERSES.get(term.value, f"{term.value}.inverse") if head == "link" else NAMES.get(head, head)
    return f"{name}({', '.join(parts)})" if parts else {"and": "True", "or": "False"}.get(head, name)
