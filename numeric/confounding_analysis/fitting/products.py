"""Finding a covariate that is the exposure times another, which no adjustment can hold fixed."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.design import Design, gram
from numeric.errors import InputError

_PROBE_ROWS = 4096
_ROUNDING = 1e-4  # The share of a product's sum of squares that its rounding in a file may leave.
_COLLINEAR = 1e-9
_LEAST_EVIDENCE = 2.4  # What five people in each of two groups leave. Rarer dummies coincide by chance.
_LEAST_EXPECTED = 12  # Values other than 0 in a group; by chance there are none once in 160,000 times.


def refuse_products(sample: Sample) -> None:
    if sample.exposure.labels:
        if len(covariates := sample.kept + sample.confounders) > 1:
            _refuse_pairs(sample)
        for variable in covariates:
            _refuse_vanishing(sample, variable)


def _refuse_pairs(sample: Sample) -> None:
    """Refuse a column that is linear in another within each exposure group, with slopes that differ."""
    step = 1 + len(sample.count) // _PROBE_ROWS
    if step > 1 and not _pairs(sample, slice(None, None, step), suspects=True):
        return
    for product, factor in _pairs(sample, slice(None))[-1:]:
        raise _refusal(f"{product!r} is a product of the exposure {sample.exposure.name!r} and {factor!r}")


def _refuse_vanishing(sample: Sample, variable: Variable) -> None:
    """Refuse an amount that is 0 throughout an exposure group: its other factor need be in no model."""
    if variable.labels or variable.values.all() or variable.has_two_values_at_most():
        return
    groups = sample.exposure.values.astype(int)
    sizes, present = (
        np.bincount(groups, sample.count),
        np.bincount(groups, sample.count * (variable.values != 0)),
    )
    for level in np.flatnonzero((present == 0) & (sizes * present.sum() >= _LEAST_EXPECTED * sizes.sum())):
        where = diagnosis.group(sample, int(level))
        raise _refusal(f"{variable.name!r} is 0 for everyone{where}, like a product with the exposure")


def _refusal(finding: str) -> InputError:
    return InputError(
        f"{finding}, so it cannot be held fixed while the exposure changes. Leave it out: the default "
        "outcome model already has every product of the exposure with a covariate."
    )


def _pairs(sample: Sample, rows: slice, suspects: bool = False) -> list[tuple[str, str]]:
    """Return each product with its factor. `suspects` are all the pairs that these rows do not clear."""
    exposure = sample.exposure.values[rows]
    covariates = [v.take(rows) for v in sample.kept + sample.confounders]
    # A first level has no column of its own in a design.
    firsts = [
        Variable(v.name, 1.0 * (v.values == 0), ["0", "1"]) for v in covariates if len(v.categories) > 2
    ]
    design = Design.of(firsts + covariates, len(exposure))
    total, apart = np.zeros(()), np.zeros(())
    for value in sample.exposure.categories:
        sums = gram(design.matrix, (exposure == value) * sample.count[rows])
        centred = sums - np.outer(sums[0], sums[0]) / max(sums[0, 0], 1)
        total, apart = total + centred, apart + _left_over(centred)
    together, floor = _left_over(total), _COLLINEAR * total.diagonal()[:, None]
    found = apart <= _ROUNDING * together + floor
    if not suspects:
        found &= together > np.maximum(floor / _ROUNDING, _LEAST_EVIDENCE)
    return [
        (product.variable.name, factor.variable.name)
        for product in design.terms[len(firsts) :]
        if product.columns.stop - product.columns.start == 1
        for factor in design.terms
        if factor is not product and found[product.columns, factor.columns].any()
    ]


def _left_over(products: FloatArray) -> FloatArray:
    """Return the sum of squares that is left of each row's variable, after a line in each column's."""
    squares = products.diagonal()
    return squares[:, None] - products**2 / np.where(squares > _COLLINEAR, squares, np.inf)
