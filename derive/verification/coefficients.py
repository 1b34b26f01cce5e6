"""Each coefficient on its own, against the quantity's definition.

They are compared to more digits than a coefficient's integers have, so a slip far too small for quadrature
to see still shows.
"""

from collections.abc import Iterator, Mapping, Sequence

from derive.series.series import Series
from derive.verification.report import Check
from derive.verification.sample import CheckPoint


def checks(series: Mapping[str, Series], samples: Sequence[CheckPoint]) -> Iterator[Check]:
    for name, one in series.items():
        wrong = [
            j
            for sample in samples
            for j, defined in enumerate(sample.defined(name, one.order))
            if not sample.cancel([sample.values(name)[j], -defined])
        ]
        detail = f"each agrees with the definition to {samples[0].digits} digits"
        if one.order < samples[0].order:
            detail += f", through its last order, {one.order}"
        if wrong:
            power = f"sigma^{min(wrong)}" if min(wrong) % 2 else f"v^{min(wrong) // 2}"
            detail = f"the factor of {power} disagrees with the definition"
        yield Check("Coefficients", name, not wrong, detail)
