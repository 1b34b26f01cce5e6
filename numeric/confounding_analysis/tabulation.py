"""From a sample, or a subgroup of one, to the entries of the table."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.estimates.comparisons import Batch, Methods, batches
from numeric.confounding_analysis.estimates.lines import Inference, key
from numeric.confounding_analysis.estimates.uncertainty import Bootstrap, Sandwich, Units, Variation
from numeric.confounding_analysis.reporting import about, rows
from numeric.confounding_analysis.reporting.table import Entry
from numeric.confounding_analysis.reporting.texts import Comparison


@dataclass(frozen=True)
class Tabulation:
    methods: Methods
    confidence: float
    replicates: int
    seed: int

    def entries(self, units: Units, subgroup: str | None) -> Iterator[Entry]:
        """Yield the entries of the sample's first exposure, by level and then by event."""
        sample = units.sample
        inference = Inference(self._variation(units), self.confidence, max(units.degrees_of_freedom, 1))
        found = []
        for batch in batches(sample, self.methods):
            risks = "risk_adjusted" in batch.estimates
            comparison = self._comparison(sample, batch, subgroup, risks)
            too_few = units.too_few() or units.too_few_in([batch.level] if risks else [0, batch.level])
            category = len(sample.outcome.categories) if batch.category is None else batch.category
            for name, line in inference.lines(batch).items():
                place = batch.level, category, rows.ORDER[rows.kind(name)]
                found.append(
                    (place, Entry(comparison, name, line.without_error(too_few) if too_few else line))
                )
        return (entry for _, entry in sorted(found, key=lambda pair: pair[0]))

    def _variation(self, units: Units) -> Variation:
        def values(draw: Sample) -> dict[Hashable, float]:
            every = batches(draw, self.methods)
            return {key(batch, name): own.value for batch in every for name, own in batch.estimates.items()}

        if self.methods.se == "bootstrap" and not units.too_few():
            return Bootstrap(units, values, self.replicates, self.seed)
        return Sandwich(units)

    def _comparison(self, sample: Sample, batch: Batch, subgroup: str | None, risks: bool) -> Comparison:
        labels, category = sample.exposure.labels, batch.category
        return Comparison(
            subgroup,
            sample.exposure.name,
            labels[batch.level] if labels else None,
            labels[0] if labels and not risks else None,
            None if category is None else sample.outcome.text(category),
            about.event(sample.outcome, self.methods.outcome_type, category),
        )
