"""Finding a covariate that is the exposure times another, which no adjustment can hold fixed."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.cases import Cases
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.data.variables import Rows, Variable
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.design import Design, gram
from numeric.errors import InputError

_PROBE_ROWS = 4096
_ROUNDING = 1e-4  # The share of a product's sum of squares that its rounding in a file may leave.
_COLLINEAR = 1e-9
_LEAST_EVIDENCE = 2.4  # What five people in each of two groups leave. Rarer dummies coincide by chance.
_LEAST_EXPECTED = 12  # Exceptions to a pattern; by chance there are none once in 160,000 times.
_GLANCE_ROWS = 128
_MOST_DECIMALS = 6  # A column that needs more is taken as not rounded.
_OFF_WHOLE, _LARGEST_WHOLE = 1e-6, 1e9  # Below the second, float64 rounds by less than the first.
_WILD = 30  # Median distances from the centre. A row far beyond would decide a line by itself.
_AS_LEVELS = " If it is no product, the groups do not overlap in it: list it, or its bands, in --categorical."
_RECODE = " If it is no product, code the exposure's levels as words."


def refuse_products(sample: Sample, cases: Cases, frame: pd.DataFrame) -> None:
    """Look for the other factor in the model, then in the covariate's own values, then in the frame.

    `sample` is that of `cases`, with equal rows merged.
    """
    for turn in sample.turns():
        covariates = turn.kept + turn.confounders
        if turn.exposure.labels and len(covariates) > 1:
            _refuse_pairs(turn)
        for variable in covariates if turn.exposure.labels else ():
            _refuse_patterns(turn, variable)
    for turn in cases.sample.turns():
        _refuse_multiples(turn, frame, np.arange(len(frame))[cases.rows])


def _refusal(finding: str, otherwise: str = "") -> InputError:
    return InputError(
        f"{finding}, so it cannot be held fixed while the exposure changes. Leave it out: the default "
        f"outcome model already has every product of the exposure with a covariate.{otherwise}"
    )


def _refuse_pairs(sample: Sample) -> None:
    """Refuse a column that is linear in another within each exposure group, with slopes that differ."""
    step = 1 + len(sample.count) // _PROBE_ROWS
    if step > 1 and not _pairs(sample, slice(None, None, step), suspects=True):
        return
    amounts = {v.name: v for v in sample.kept + sample.confounders if not v.is_discrete()}
    for product, factor in reversed(_pairs(sample, slice(None))):
        if factor in amounts:
            tame = np.flatnonzero(abs(amounts[factor].standardised[0]) < _WILD)
            if (product, factor) not in _pairs(sample, tame):
                continue
        raise _refusal(f"{product!r} is a product of the exposure {sample.exposure.name!r} and {factor!r}")


def _pairs(sample: Sample, rows: Rows | slice, suspects: bool = False) -> list[tuple[str, str]]:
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


def _refuse_patterns(sample: Sample, variable: Variable) -> None:
    """Refuse an amount that keeps to a pattern throughout one exposure group, and far from it in others."""
    for level, pattern, exceptions, otherwise in _patterns(sample.exposure, variable):
        inside = sample.exposure.values == level
        expected = (sample.count @ inside) * (sample.count @ exceptions) / sample.count.sum()
        if expected >= _LEAST_EXPECTED and not exceptions[inside].any() and not variable.is_discrete():
            finding = f"{variable.name!r} is {pattern} for everyone{diagnosis.group(sample, level)}"
            raise _refusal(f"{finding}, like a product with the exposure", otherwise)


def _patterns(exposure: Variable, variable: Variable) -> Iterator[tuple[int, str, np.ndarray, str]]:
    """Yield what a level's code leaves in a product, be it zeros, a sign or multiples, and the exceptions."""
    if variable.labels:
        return
    values, codes = variable.values, np.array(exposure.numbers)
    if not values.all():
        yield from ((level, "0", values != 0, _AS_LEVELS) for level in exposure.categories)
    if len(codes) < len(exposure.categories):
        return
    if codes.min() < 0 < codes.max() and (values * codes[exposure.values.astype(int)] >= 0).all():
        yield int(codes.argmin()), "0 or less", values > 0, _RECODE
    if codes.all() and (step := _step(values)):
        whole = (values / step).round().astype(np.int64)
        steps = np.array([np.gcd.reduce(whole[exposure.values == level]) for level in exposure.categories])
        if steps.all() and np.allclose(steps / abs(codes), steps[0] / abs(codes[0]), atol=0):
            level = int(steps.argmax())
            yield level, f"a multiple of {steps[level] * step:g}", whole % steps[level] != 0, _RECODE


def _step(values: FloatArray) -> float:
    """Return the largest number of which all the values are multiples, or 0 if they are not rounded."""
    for scale in 10.0 ** np.arange(_MOST_DECIMALS + 1):
        parts = (own * scale for own in (values[:_GLANCE_ROWS], values))
        if all(
            abs(own - own.round()).max() < _OFF_WHOLE and abs(own).max() < _LARGEST_WHOLE for own in parts
        ):
            return np.gcd.reduce((values * scale).round().astype(np.int64)) / scale
    return 0.0


def _refuse_multiples(sample: Sample, frame: pd.DataFrame, rows: Rows) -> None:
    """Refuse a covariate that is the exposure's own code, as it is or centred, times a column of the frame.

    No other slopes will do. A frame often holds, unused, the product of the exposure with an honest
    covariate, which is then linear in that column too.
    """
    exposure, covariates = sample.exposure, sample.kept + sample.confounders
    factors = {variable.name for variable in covariates}
    if exposure.labels:  # An amount is a factor of much that is honest, as hours are of income.
        factors = set(map(str, frame.columns)) - factors - {sample.outcome.name, exposure.name}
    if not factors or len(exposure.numbers) < len(exposure.categories) or len(rows) < _LEAST_EXPECTED:
        return
    numeric = {at: str(name) for at, (name, dtype) in enumerate(frame.dtypes.items()) if dtype.kind in "biuf"}
    places = np.array([at for at, name in numeric.items() if name in factors], int)
    codes = np.array(exposure.numbers)[exposure.values.astype(int)] if exposure.labels else exposure.values
    # It may have been centred before incomplete rows were dropped.
    before = [frame.iloc[:, at].mean() for at, name in numeric.items() if name == exposure.name]
    centres = list({0, codes.mean(), *before})
    some = slice(None, None, 1 + len(rows) // _GLANCE_ROWS)
    glance = frame.iloc[rows[some], places].to_numpy(float, na_value=np.nan)
    amounts = [own for own in covariates if not own.labels]
    if not amounts:
        return
    values = np.column_stack([own.values[some] for own in amounts])
    for variable, suspected in zip(amounts, _fits(values, codes[some], centres, glance, True), strict=True):
        for place in places[suspected]:
            if _is_product(
                variable, codes, centres, frame.iloc[rows, place].to_numpy(float, na_value=np.nan)
            ):
                name = numeric[place]
                finding = f"{variable.name!r} is a product of the exposure {exposure.name!r} and {name!r}"
                if not exposure.labels:
                    raise InputError(f"{finding}, and KHB's models have no interaction. Leave it out.")
                raise _refusal(finding, f" If {name!r} was made from it, delete that column.")


def _is_product(variable: Variable, codes: FloatArray, centres: list[float], factor: FloatArray) -> bool:
    values = variable.values
    if variable.is_discrete() or not _fits(values[:, None], codes, centres, factor[:, None]).item():
        return False
    # With codes -1 and 1 each column is the other's product, and the data do not say which came first.
    if _fits(factor[:, None], codes, centres, values[:, None]).item():
        return False
    # A quotient, such as income per head, has finer steps than its dividend, and restores it to those.
    step = _step(factor)
    restored = (abs(values - codes * factor) <= abs(codes) * max(step, _OFF_WHOLE)).all()
    of_a_product = round(step * max(_step(codes), 1), _MOST_DECIMALS)
    return not (of_a_product < _step(values) and restored)


@np.errstate(all="ignore")  # A column with gaps or wild values is no factor.
def _fits(
    values: FloatArray, codes: FloatArray, centres: list[float], factors: FloatArray, suspects: bool = False
) -> np.ndarray:
    """Say for each column of `values` whether it follows each factor times the codes, and not that alone."""
    base = np.linalg.qr(np.column_stack([np.ones(len(codes)), codes]))[0]
    table = np.column_stack([factors, *(factors * (codes - centre)[:, None] for centre in centres)])
    values, table = (own - base @ (base.T @ own) for own in (values, table))
    total, squares = (values**2).sum(axis=0)[:, None], np.einsum("ij,ij->j", table, table)
    left = total - (values.T @ table) ** 2 / np.where(squares > 0, squares, np.inf)
    alone, *multiplied = np.split(left, 1 + len(centres), axis=1)
    floor = _COLLINEAR * total
    return (np.fmin.reduce(multiplied) <= _ROUNDING * alone + floor) & (
        suspects | (alone > floor / _ROUNDING)
    )
