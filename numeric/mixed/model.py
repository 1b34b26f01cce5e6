"""A fitted mixed model, and the questions that it answers."""

from collections.abc import Mapping, Sequence, Sized
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.design import MixedDesign
from numeric.mixed.draws import read_draws
from numeric.mixed.effects import RandomEffects
from numeric.mixed.estimator import Estimator, held_effects
from numeric.mixed.inputs import fixed_effects, texts
from numeric.mixed.model_file import read_model_file
from numeric.mixed.results import ESTIMANDS, NUMBERS, Clustering, Contrast, Estimate, resolve_estimand
from numeric.mixed.rows import RowOptions, Rows
from numeric.mixed.statsmodels_fit import read_statsmodels
from numeric.mixed.uncertainty import DeltaMethod, Parameters, Posterior, Uncertainty
from numeric.model.links import Link, resolve_link


class MixedModel:
    """A model with conditional mean f(x′β + offset + z′b), where b has mean 0 and covariance Ω.

    >>> model = MixedModel([-2, 0.5], [[1, 0.25], [0.25, 0.25]])
    >>> print(model.marginal_mean([[1, 2]], [[1, 2]]).estimate.round(9))
    [0.34042855]

    - `beta`: the fixed effects. A dict or Series also gives their `names`.
    - `random_cov`: Ω, as a variance, a matrix, or a list of independent blocks. It may be singular.
    - `beta_cov`: the covariance of `beta`, for intervals that take Ω as known.
    - `joint_cov`: instead, the covariance of `beta` followed by each block's lower triangle, column by
      column. With `joint_scale="cholesky"` those are the entries of the block's Cholesky factor.
    - `law`: the law of b. Any but the normal describes one random intercept.
    - `names`, `random_names`: the columns of X and Z. `factors`: the levels of each dummy-coded factor.
    - `by`: where `random_cov` or `law` maps groups to their own, the variable that holds a row's group.
    - `has_offset`: refuse rows that come without an offset.
    - `design`: the columns as the fitter built them, in place of reading the names.
    - `warnings`: the fitter's own, which go with every result.

    Every method takes the arguments of `rows`, or its result in place of X.
    """

    def __init__(
        self,
        beta: Any,
        random_cov: Any,
        beta_cov: Any = None,
        link: str | Link = "logit",
        *,
        law: Any = "normal",
        joint_cov: Any = None,
        joint_scale: str = "covariance",
        names: Sequence[str] | None = None,
        random_names: Sequence[Any] | None = None,
        factors: Mapping[str, Sequence[Any]] | None = None,
        by: str | None = None,
        has_offset: bool = False,
        design: Any = None,
        warnings: Sequence[str] = (),
    ) -> None:
        self.beta, labels = fixed_effects(beta, names)
        self.link = resolve_link(link)
        if self.link.bounds[0] < 0:
            raise InputError(
                f"A mixed model's means must be positive, and the {self.link.name} link's are not."
            )
        self.effects = RandomEffects(random_cov, law, random_names)
        self.design = MixedDesign(len(self.beta), labels, self.effects, factors or {}, by, design, has_offset)
        self._fit = Parameters(self.beta, self.effects)
        self.uncertainty: Uncertainty = DeltaMethod(self._fit, labels, beta_cov, joint_cov, joint_scale)
        self.warnings = tuple(texts("warnings", warnings, distinct=False))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "MixedModel":
        """Read a model file. The fitted rows, if it has them, are used wherever X is left out."""
        try:
            file = read_model_file(Path(path))
            model = cls(**file.arguments)
            model.design.remember(file.sample, file.absent)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return model

    @classmethod
    def from_statsmodels(cls, fit: Any) -> "MixedModel":
        """Take a fitted `BinomialBayesMixedGLM` or `PoissonBayesMixedGLM`, with its formula and its rows."""
        arguments, sample = read_statsmodels(fit)
        model = cls(**arguments)
        model.design.remember(sample)
        return model

    @classmethod
    def from_draws(cls, beta: Any, *, sd: Any = None, random_cov: Any = None, **model: Any) -> "MixedModel":
        """Take posterior draws. Each result is then a posterior median, SD and central interval.

        `beta` has one row a draw, or is a frame or dict of draws by name; an axis of chains may come first.
        `sd` has the draws of one SD, or of several independent ones. `random_cov` instead has variances or
        matrices, or is a list of such arrays, one a block. Other keywords are those of the constructor.

        >>> model = MixedModel.from_draws({"const": [-1, 0, 1]}, sd=[1, 2, 3])
        >>> print(model.marginal_mean().estimate.round(9))
        [0.5]
        """
        if estimated := model.keys() & {"beta_cov", "joint_cov"}:
            raise InputError(f"Draws carry their own uncertainty. Leave out {listed(estimated)}.")
        draws, names, blocks = read_draws(beta, sd, random_cov)
        if names and list(model.setdefault("names", names)) != names:
            raise InputError(f"beta is labelled {listed(names)}. Leave out names.")
        result = cls(draws.mean(axis=0), [block.mean(axis=0) for block in blocks], **model)
        effects = (
            RandomEffects(list(own), model.get("law", "normal"), None) for own in zip(*blocks, strict=True)
        )
        result.uncertainty = Posterior(list(map(Parameters, draws, effects)))
        return result

    def fitted_rows(self) -> Any:
        """Return the rows that are used wherever X is left out, as a frame numbered from 1."""
        return self.design.fitted_rows()

    def rows(self, X: Any = None, Z: Any = None, **options: Unpack[RowOptions]) -> Rows:
        """Return checked rows of the design.

        X is an array with one column a fixed effect, or a frame or dict that is matched by name. Z may be
        left out for a random intercept, or where the random effects have names. `at` sets variables in every
        row, and rebuilds the interactions, powers and random slopes that they enter.

        >>> model = MixedModel({"(Intercept)": -1, "x": 0.5, "I(x^2)": 0.1}, 1.0)
        >>> model.rows(at={"x": [2, 3]}).X
        array([[1., 2., 4.],
               [1., 3., 9.]])
        """
        return self.design.rows(X, Z, options)

    def conditional_mean(
        self,
        X: Any = None,
        Z: Any = None,
        *,
        b: Any = None,
        confidence: float = 0.95,
        **options: Unpack[RowOptions],
    ) -> Estimate:
        """Return f(x′β + z′b) for each row, with the random effects held at `b` (by default 0)."""
        return self.estimator("conditional", confidence, b).mean(self.rows(X, Z, **options))

    def marginal_mean(
        self, X: Any = None, Z: Any = None, *, confidence: float = 0.95, **options: Unpack[RowOptions]
    ) -> Estimate:
        """Return the population-averaged mean E f(x′β + z′b) of each row."""
        return self.estimator("population-averaged", confidence).mean(self.rows(X, Z, **options))

    def standardised_mean(
        self, X: Any = None, Z: Any = None, *, confidence: float = 0.95, **options: Unpack[RowOptions]
    ) -> Estimate:
        """Return the population-averaged mean, averaged over the rows with their weights."""
        return self.estimator("standardised", confidence).mean(self.rows(X, Z, **options))

    def means(
        self, X: Any = None, Z: Any = None, *, confidence: float = 0.95, **options: Unpack[RowOptions]
    ) -> Any:
        """Return a frame of the three means side by side. `attrs` says what the intervals cover.

        >>> MixedModel([-1, 2], 4.0).means([[1, 0], [1, 1]]).xs("estimate", axis=1, level=1).round(3)
           conditional  population-averaged  standardised
        0        0.269                0.352           0.5
        1        0.731                0.648           0.5
        """
        import pandas as pd

        rows = self.rows(X, Z, **options)
        means = [self.estimator(estimand, confidence).mean(rows) for estimand in ESTIMANDS]
        columns = {(mean.estimand, name): getattr(mean, name) for mean in means for name in NUMBERS}
        frame = pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)
        frame.attrs.update(confidence=confidence, uncertainty=self.uncertainty.label)
        return frame

    def contrast(
        self,
        X0: Any,
        X1: Any,
        Z0: Any = None,
        Z1: Any = None,
        *,
        estimand: str = "population-averaged",
        b: Any = None,
        confidence: float = 0.95,
        **options: Unpack[RowOptions],
    ) -> Contrast:
        """Compare the means at X1 with those at X0, row by row or, if standardised, as two averages.

        >>> contrast = MixedModel([-0.4, 1], 0.16).contrast([1, 0], [1, 1])
        >>> print(contrast.link_scale.estimate.round(6), contrast.attenuated)
        [0.963564] True
        """
        estimator = self.estimator(estimand, confidence, b)
        return estimator.contrast(self.rows(X0, Z0, **options), self.rows(X1, Z1, **options))

    def effect(
        self,
        variable: str,
        values: Sequence[Any],
        X: Any = None,
        Z: Any = None,
        *,
        estimand: str = "standardised",
        b: Any = None,
        confidence: float = 0.95,
        **options: Unpack[RowOptions],
    ) -> Contrast:
        """Return the contrast of setting a variable to the second of two `values` rather than the first.

        >>> model = MixedModel({"(Intercept)": -1, "treated": 1, "age": 0.02}, 2.0)
        >>> print(f"{model.effect('treated', (0, 1), {'age': [30, 50]}).odds_ratio.estimate:.3f}")
        2.066
        """
        if isinstance(values, str) or not isinstance(values, Sized) or len(values) != 2:
            raise InputError(f"Give the two values of {variable} to compare, got {values!r:.60}.")
        at = options.pop("at", None) or {}
        sides: list[RowOptions] = [{**options, "at": {**at, variable: value}} for value in values]
        first, second = (self.rows(X, Z, **side) for side in sides)
        return self.contrast(first, second, estimand=estimand, b=b, confidence=confidence)

    def slope(
        self,
        variable: Any,
        X: Any = None,
        Z: Any = None,
        *,
        estimand: str = "population-averaged",
        scale: str = "link",
        b: Any = None,
        confidence: float = 0.95,
        **options: Unpack[RowOptions],
    ) -> Estimate:
        """Return dg/dx = g′(η) dη/dx + (∂g/∂v) dv/dx at each row, or dm/dx with `scale="response"`.

        `variable` is a name, or the pair (dX, dZ) of the rows' derivatives. A standardised slope is that of
        the standardised mean when x rises alike in every row.

        >>> print(MixedModel({"(Intercept)": 0, "x": 0.8}, 0.2).slope("x", at={"x": 0}).estimate.round(5))
        [0.76352]
        """
        rows = self.design.varying(self.rows(X, Z, **options), variable)
        return self.estimator(estimand, confidence, b).slope(rows, scale)

    def clustering(
        self, X: Any = None, Z: Any = None, *, confidence: float = 0.95, **options: Unpack[RowOptions]
    ) -> Clustering:
        """Return each row's intraclass correlation, on the latent and response scales, and median odds ratio.

        They have intervals only if the model has the uncertainty of its variances.

        >>> print(MixedModel([0], 1.0).clustering([1]).median_ratio.estimate.round(4))
        [2.5957]
        """
        return self.estimator("population-averaged", confidence).clustering(self.rows(X, Z, **options))

    def marginal_coefficients(
        self, X: Any = None, Z: Any = None, *, confidence: float = 0.95, **options: Unpack[RowOptions]
    ) -> Estimate:
        """Return the weighted least-squares coefficients on X of g less the offset.

        >>> model = MixedModel([-1, 2], 3.0, link="probit")
        >>> print(model.marginal_coefficients([[1, 0], [1, 1], [1, 5]]).estimate.round(12))
        [-0.5  1. ]
        """
        rows = self.rows(X, Z, **options)
        return self.estimator("population-averaged", confidence).coefficients(rows, self.design.names)

    def estimator(self, estimand: str, confidence: float, b: Any = None) -> Estimator:
        """Return what answers questions about checked rows, under one estimand."""
        estimand = resolve_estimand(estimand)
        held = held_effects(estimand, b, self.effects.size)
        return Estimator(estimand, held, self._fit, self.link, self.uncertainty, confidence, self.warnings)
