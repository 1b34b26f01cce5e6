"""From a sample to the entries of the table."""

from collections.abc import Hashable, Iterator
from typing import Any

from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.estimates.comparisons import Methods, batches
from numeric.confounding_analysis.estimates.lines import Lines, key
from numeric.confounding_analysis.estimates.uncertainty import Bootstrap, Sandwich, Units
from numeric.confounding_analysis.reporting import about, kinds
from numeric.confounding_analysis.reporting.table import Entry
from numeric.confounding_analysis.reporting.texts import Comparison

_FEW_CLUSTERS = 30


def tabulated(whole: Units, methods: Methods) -> tuple[list[Entry], dict[str, dict[str, Any]], list[str]]:
    """Return the entries of every subgroup and exposure, the size of each subgroup, and notes."""
    entries, sizes, notes, by = list[Entry](), {}, list[str](), whole.sample.by
    for label, part in whole.sample.subgroups().items():
        part, own_notes = part.without_constants() if by else (part, [])
        for turn in part.turns():
            units = Units(turn, whole.name)
            entries += _entries(units, methods, label)
        clustered = part.cluster is not None and part.stratum is None
        if clustered and len(units.size) < _FEW_CLUSTERS and not units.too_few():
            own_notes.append(
                f"With only {len(units.size)} clusters, the standard errors are likely to be too small."
            )
        if label is not None:
            sizes[label] = units.summary()
        notes += [f"{by.name} = {label}: {note}" if by else note for note in own_notes]
    return entries, sizes, notes


def _entries(units: Units, methods: Methods, subgroup: str | None) -> Iterator[Entry]:
    """Yield the entries of the sample's first exposure, by level and then by event."""
    sample, found = units.sample, []
    outcome, labels = sample.outcome, sample.exposure.labels
    variation, freedom = _variation(units, methods), max(units.degrees_of_freedom, 1)
    for batch in batches(sample, methods):
        level, category, risks = batch.level, batch.category, "risk_adjusted" in batch.estimates
        comparison = Comparison(
            subgroup,
            sample.exposure.name,
            labels[level] if labels else None,
            labels[0] if labels and not risks else None,
            None if category is None else outcome.text(category),
            about.event(outcome, methods.outcome_type, category),
        )
        too_few = units.too_few() or units.too_few_in([level] if risks else [0, level])
        for name, line in Lines(batch, variation, methods.confidence, freedom):
            place = (
                level,
                len(outcome.categories) if category is None else category,
                kinds.ORDER[kinds.kind(name)],
            )
            found.append((place, Entry(comparison, name, line.without_error(too_few) if too_few else line)))
    return (entry for _, entry in sorted(found, key=lambda pair: pair[0]))


def _variation(units: Units, methods: Methods) -> Sandwich | Bootstrap:
    def values(draw: Sample) -> dict[Hashable, float]:
        every = batches(draw, methods)
        return {key(batch, name): own.value for batch in every for name, own in batch.estimates.items()}

    if methods.se == "bootstrap" and not units.too_few():
        return Bootstrap(units, values, methods.replicates, methods.seed)
    return Sandwich(units)
