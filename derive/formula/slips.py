"""Looks for one simple change that would explain a formula's failure."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile

import numpy as np

from derive.algebra.evaluation import Budget
from derive.algebra.terms import (
    Term,
    Unsupported,
    call,
    negated,
    nodes,
    raised,
    replaced,
    substitute,
    times,
)
from derive.algebra.variables import ETA, SIGMA, V
from derive.formula.order.agreement import Agreement
from derive.formula.order.small_spread import Sampler, degree, made_exact, sample_points
from derive.formula.region import Region
from derive.formula.search import Grid
from derive.formula.surface import Surface
from derive.model import Model
from derive.model.links import LINKS
from derive.quantity.exact import proves
from derive.quantity.in_model import AVERAGES, ModelBalls
from derive.quantity.limits import SMALL_SPREAD
from derive.quantity.names import NAMED
from derive.reading.printer import opposite, show
from numeric.arguments import Range
from numeric.balls import precision

WORK = 1.5e6
PROOF_WORK = 2e5
MAX_CHANGES = 400
MAX_SLIPS = 2
# How many more powers of sigma are compared, to rank the changes that help.
LOOK_AHEAD = 4
LONGEST_SHOWN = 60
SMALL_SD = 0.01
# The value at v = 0 is enough to tell these quantities. Any other agrees there too easily.
TELLING = ("m", "g", "slope")
# The scales c in expit(x) ~ Phi(c x). Their squares multiply v.
SCALES = (16 * math.sqrt(3) / (15 * math.pi), math.sqrt(math.pi / 8), math.sqrt(3) / math.pi)
SPREADS = (V, SIGMA, raised(SIGMA, 2))


@dataclass(frozen=True)
class Change:
    description: str
    tree: Term
    sampler: Sampler
    # Further powers of sigma that must come right before this is believed.
    margin: int = 0

    @property
    def kind(self) -> str:
        return self.description.partition(":")[0]


def find_slips(surface: Surface, found: Agreement, judged: Range | None, region: Region) -> list[str]:
    """Describe the changes that make the most further terms right, for eta in `judged`."""
    if found.limit is not SMALL_SPREAD or not found.wrong_at:
        return []
    formula, first = surface.formula, sample_points(judged)[:1]
    if found.through > 2 and found.power > degree(formula.tree):
        return []  # a long series that is right as far as it goes
    budget = Budget(WORK)
    own = Sampler(surface.model, surface.truth, formula.digits, budget, judged)
    edits = (Change(text, tree, own) for text, tree in islice(_edits(formula.tree), MAX_CHANGES))
    changes = takewhile(lambda _: budget.left > 0, chain(_other_settings(surface, found, own), edits))
    # A change must mend a whole order, or else remove a stray term in sigma.
    needed = 2 if found.power == 1 else 2 * found.through + 3
    if (seen := own.compare(formula.tree, needed)) and seen.power >= needed:
        return []  # the wrong term hides from the sampled eta, so any change would seem to help
    helpful = []
    for change in changes:
        # One eta and a few terms dismiss most changes.
        trials = (
            (span, change.sampler.compare(change.tree, span, first)) for span in (min(5, needed), needed)
        )
        if all(trial and trial.power >= span for span, trial in trials):
            better = change.sampler.compare(change.tree, needed + LOOK_AHEAD)
            if better and better.power >= needed + change.margin:
                helpful.append((better, change))
    most = max((better.power for better, _ in helpful), default=0)
    best = {change.kind: (better, change) for better, change in helpful[::-1] if better.power == most}
    ranked = sorted(best.values(), key=helpful.index)[:MAX_SLIPS]
    slips = list(filter(None, (_explained(change, better, found) for better, change in ranked)))
    return slips or list(islice(_unsquared_scales(surface, region), 1))


def _explained(change: Change, better: Agreement, found: Agreement) -> str | None:
    """Return None if the change helps at the sampled eta alone."""
    sampler = change.sampler
    if not better.wrong_at and proves(sampler.model, sampler.truth, change.tree, PROOF_WORK):
        return f"{change.description} it is exact."
    if (exactly := made_exact(better, sampler, change.tree)).power < better.power:
        return None
    if better.through == found.through:
        outcome = "has no stray term in sigma"
    else:
        outcome = f"is right through v^{better.through}" if better.through else "is right at v = 0"
        outcome += "" if better.wrong_at else " at least"
    return f"{change.description} it {outcome}{'' if exactly.proved else ', at sampled eta'}."


def _other_settings(surface: Surface, found: Agreement, own: Sampler) -> Iterator[Change]:
    model, truth, formula = surface.model, surface.truth, surface.formula

    def change(description: str, other: Model, term: Term, margin: int = 0) -> Change:
        sampler = Sampler(other, term, formula.digits, own.budget, own.etas)
        return Change(description, formula.tree, sampler, margin)

    if found.power <= 0:
        for name in NAMED:
            if name != surface.quantity.name:
                margin = 0 if name in TELLING else 2
                yield change(f"Another quantity's formula: for {name}", model, call(name, ETA), margin)
    for link in LINKS:
        if link != model.link.name and (other := Model(link, model.law)).has_mean(SMALL_SD):
            # Under the log link the slope is 1, which any formula with no early terms matches.
            margin = LOOK_AHEAD if link == "log" and truth.head in ("slope", "attenuation") else 0
            yield change(f"Another link's formula: under the {link} link", other, truth, margin)
    for law in ("normal", "bridge", "two-point", "uniform"):
        if law != model.law.name and (law == "normal" or found.power > 0) and model.link.name != "custom":
            margin = 0 if law == "normal" else LOOK_AHEAD
            yield change(f"Another law's formula: under the {law} law", Model(model.link, law), truth, margin)


def _edits(tree: Term) -> Iterator[tuple[str, Term]]:
    """Yield simple changes, those to the whole formula first and then those nearest to its top."""
    parts = set(nodes(tree))
    if SIGMA in parts:
        yield "sigma for sigma^2: with the variance in place of the sd", substitute(tree, {SIGMA: V})
    if parts & {V, SIGMA}:
        halved = {V: SIGMA, SIGMA: call("sqrt", SIGMA)}
        yield "sigma^2 for sigma: with the sd in place of the variance", substitute(tree, halved)
    places: list[tuple[Term, tuple[int, ...], bool]] = [(tree, (), True)]
    for node, path, is_term in places:
        for description, new in _local_edits(node, is_term):
            yield description, _put(tree, path, new)
        count = 1 if node.head in ("^", "f", "zeta") else len(node.args)
        if node not in SPREADS and node.head not in {"polygamma", *AVERAGES}.difference(NAMED):
            inside = node.head not in ("*", "^")
            places += [(child, (*path, i), inside) for i, child in enumerate(node.args[:count])]


def _local_edits(node: Term, is_term: bool) -> Iterator[tuple[str, Term]]:
    if node is SIGMA:
        yield "sigma for sigma^2: with one sigma squared", V
    elif node in SPREADS:
        yield f"sigma^2 for sigma: with sigma in place of one {show(node)}", SIGMA
    if is_term:
        flipped = opposite(node)
        text = show(node if flipped is None else flipped)
        text = text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "..."
        yield f"A wrong sign: with the sign of {text} changed", negated(node) if flipped is None else flipped
        yield f"A lost factor 1/2: with {text} halved", times(node, raised(2, -1))
        yield f"A lost factor 2, or a stray 1/2: with {text} doubled", times(2, node)
    if node.head == "^" and node.args[1].integer == -1 and node.args[0].head == "+":
        yield "A lost square root: with the root of the denominator", raised(call("sqrt", node.args[0]), -1)


def _put(tree: Term, path: tuple[int, ...], new: Term) -> Term:
    if not path:
        return new
    arguments = list(tree.args)
    arguments[path[0]] = _put(arguments[path[0]], path[1:], new)
    return tree.with_args(arguments)


def _unsquared_scales(surface: Surface, region: Region) -> Iterator[str]:
    """Yield the slip of c for c^2, which leaves the order as it was and only makes the error larger."""
    grid = Grid.affordable(surface, region, WORK / 8)

    def worst(tree: Term) -> float:
        changed = Surface(surface.model, surface.quantity, replace(surface.formula, tree=tree))
        return float(np.abs(changed.errors(*grid).value).max())

    tree, constants = surface.formula.tree, ModelBalls(surface.model)
    products = [node for node in nodes(tree) if node.head == "*" and set(node.args) & {V, raised(SIGMA, 2)}]
    for product in products[:10]:
        factor = times(*(part for part in product.args if part not in SPREADS))
        if factor.free:
            continue
        try:
            with precision(64):
                value = float(constants(factor))
        except Unsupported:
            continue
        is_a_scale = any(math.isclose(value, scale, rel_tol=0.01) for scale in SCALES)
        if is_a_scale and (after := worst(replaced(tree, {product: times(product, factor)}))) < worst(tree):
            squared = f"with {value:.4g} squared, to {value**2:.4g},"
            yield f"c for c^2: {squared} the largest error falls to about {after:.2g}."
