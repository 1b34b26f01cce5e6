"""The estimates of a statsmodels fit. Patsy, which built its design, builds it again for other rows."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.mixed.expressions import Constant, Covariate, Dual, Expression, VariableSource
from numeric.mixed.recipe import Recipe

_LINKS = {"Logit": "logit", "Log": "log"}
_OTHER_FITS = {
    "MixedLM": "A linear model's coefficients are both conditional and population-averaged.",
    "GEE": "Its coefficients are population-averaged already.",
    "LikelihoodModel": "It has no random effects. To standardise it, see numeric.confounding.",
}
_RELATIVE_STEP = 1e-6


def read_statsmodels(fit: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments of `MixedModel`, and those of its `rows` for the fitted sample."""
    import pandas as pd
    from scipy import sparse

    model = getattr(fit, "model", None)
    if not hasattr(fit, "vcp_mean") or model is None:
        raise InputError(
            "from_statsmodels takes the result of fitting a BinomialBayesMixedGLM or a PoissonBayesMixedGLM, "
            f"got {type(fit if model is None else model).__name__}. {_advice(model)}".strip()
        )
    names = list(model.fep_names)
    data = getattr(model.data, "frame", None)
    data = pd.DataFrame(model.exog, columns=names) if data is None else data.loc[model.data.row_labels]
    # Each variance component adds its variance times the sum of squares of a row's entries.
    squares = sparse.csc_array(model.exog_vc).power(2)
    slopes = [
        _slope_variable(name, squares[:, np.flatnonzero(model.ident == index)].sum(axis=1), data)
        for index, name in enumerate(model.vcp_names)
    ]
    variances = np.exp(2 * fit.vcp_mean)  # statsmodels estimates the log of each SD.
    covariance, warnings = np.asarray(fit.cov_params()), []
    if covariance.ndim == 1:
        covariance = np.diag(covariance)
        warnings.append("Variational Bayes takes the estimates as independent: its intervals are too narrow.")
    if fit.optim_retvals is not None and not fit.optim_retvals.get("success", True):
        warnings.append(f"The optimiser did not converge: {fit.optim_retvals.get('message', '')}")
    scale = np.concatenate([np.ones(len(names)), 2 * variances])
    arguments = {
        "beta": fit.fe_mean,
        "names": names,
        "random_cov": variances.tolist(),
        "random_names": [name or "Intercept" for name in slopes],
        "joint_cov": covariance[: len(scale), : len(scale)] * np.outer(scale, scale),
        "link": _LINKS.get(type(model.family.link).__name__, type(model.family.link).__name__.lower()),
        "warnings": warnings,
    }
    if hasattr(model.data, "frame"):
        built = _Patsy(getattr(model.data, "model_spec", None) or model.data.design_info, data, model.exog)
        random = [Constant(1) if name is None else built.number(name) for name in slopes]
        arguments["design"] = Recipe(built.columns(), random, built.levels)
    return arguments, {"X": data}


def _advice(model: Any) -> str:
    kinds = {kind.__name__ for kind in type(model).__mro__}
    return next((advice for kind, advice in _OTHER_FITS.items() if kind in kinds), "")


def _slope_variable(component: str, squares: FloatArray, data: Any) -> str | None:
    """Return the variable that a component's effects multiply, or None for an intercept."""
    if np.allclose(squares, 1):
        return None
    numbers = data.select_dtypes("number")
    found = [name for name, x in numbers.items() if np.allclose(squares, x.to_numpy(float) ** 2, atol=0)]
    if len(found) != 1:
        raise InputError(
            f"The variance component {component!r} is neither an intercept nor a slope on just one column of "
            "the data. Make its covariate a column, and refit."
        )
    return str(found[0])


class _Patsy:
    def __init__(self, design: Any, data: Any, fitted: FloatArray) -> None:
        if not hasattr(design, "factor_infos"):
            raise InputError("The formula was not built by Patsy. Refit with the formula engine 'patsy'.")
        self._design, self._data = design, data
        self._uses = {factor: _mentioned(factor.code, data.columns) for factor in design.factor_infos}
        self._labels: dict[str, Any] = {}
        for factor, info in design.factor_infos.items():
            for name in self._uses[factor]:
                present = data[name].drop_duplicates()
                if set(info.categories or ()) == set(present):
                    self._labels[name] = np.array(info.categories, object)
                elif data[name].dtype.kind not in "iuf":
                    self._labels.setdefault(name, present.to_numpy(object))
        self.levels = {name: list(map(str, labels)) for name, labels in self._labels.items()}
        self._last: tuple[Any, ...] = ()
        for row in {0, len(data) // 2, len(data) - 1}:
            if not np.allclose(self._build(data.iloc[[row]]), fitted[row], rtol=1e-9):
                raise InputError(
                    "The formula cannot be recomputed row by row, or the data have changed since the fit. "
                    "In place of x - x.mean() and the like, use center(x) or a column of the data."
                )

    def number(self, name: str) -> Expression:
        if name in self.levels:
            raise InputError(
                f"{name} is both a factor and a random slope. Copy it to another column, and refit."
            )
        return Covariate(name)

    def columns(self) -> list[Expression]:
        return [
            _Column(self, index, [name for factor in term.factors for name in self._uses[factor]])
            for term, places in self._design.term_slices.items()
            for index in range(places.start, places.stop)
        ]

    def matrices(self, values: VariableSource, along: str | None) -> Dual:
        """Return X and its derivative. All the columns ask in turn, so the last answer is kept."""
        last = self._last
        if last[:2] != (values, along):
            names = dict.fromkeys(name for used in self._uses.values() for name in used)
            data = {n: self._labels[n][values.of(n)] if n in self._labels else values.of(n) for n in names}
            last = self._last = (values, along, self._build(data), along and self._derivative(data, along))
        return last[2:]

    def _derivative(self, data: dict[str, Any], along: str) -> FloatArray:
        """Take a central difference, but stay within the data's range, where alone a B-spline has values."""
        x, least, most = data[along], self._data[along].min(), self._data[along].max()
        step = _RELATIVE_STEP * (np.clip(x, least, most - least) if least > 0 else most - least)
        low = np.where(x >= least, np.maximum(x - step, least), x - step)
        high = np.where(x <= most, np.minimum(x + step, most), x + step)
        return (self._build(data | {along: high}) - self._build(data | {along: low})) / (high - low)[:, None]

    def _build(self, data: Any) -> FloatArray:
        import pandas as pd
        import patsy

        try:
            frame = pd.DataFrame(data, index=None if len(data) else [0]).infer_objects()
            return np.asarray(patsy.build_design_matrices([self._design], frame, NA_action="raise")[0])
        except (patsy.PatsyError, NotImplementedError) as error:
            raise InputError(f"The formula has no value at these rows: {error}") from None


class _Column(Expression):
    def __init__(self, builder: _Patsy, index: int, variables: Sequence[str]) -> None:
        super().__init__(*map(Covariate, variables))
        self._builder, self._index = builder, index

    def at(self, values: VariableSource, along: str | None = None) -> Dual:
        X, dX = self._builder.matrices(values, along)
        return X[:, self._index], None if dX is None else dX[:, self._index]


def _mentioned(code: str, columns: Any) -> list[str]:
    """Return the data's columns that a factor of the formula names, bare or as Q("name")."""
    nodes = list(ast.walk(ast.parse(code.strip())))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    functions = [call.func for call in calls]
    names = [node.id for node in nodes if isinstance(node, ast.Name) and node not in functions]
    quoted = [getattr(call.args[0], "value", "") for call in calls if getattr(call.func, "id", "") == "Q"]
    return [name for name in dict.fromkeys(names + quoted) if name in columns]
