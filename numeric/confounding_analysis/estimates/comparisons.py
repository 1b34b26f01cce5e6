"""Every estimate for one exposure: each of its levels against the reference, for each event."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.estimates import standardisation
from numeric.confounding_analysis.estimates.arms import Arm, Risk, on_scale
from numeric.confounding_analysis.estimates.khb import Decomposition, KhbModels, exposure_coefficient
from numeric.confounding_analysis.estimates.stata import stata_variances
from numeric.confounding_analysis.estimates.weighting import weighted_risks
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.likelihoods import CUMULATIVE, MULTINOMIAL, Likelihood
from numeric.inference import Linearised
from numeric.outcomes import Event, events
from numeric.shapley import shapley_terms

_FEWER_SHARES = "Join some with --group NAME=A,B, or make some concomitants."
_RISKS = {
    "risk_unadjusted": "marginal_unadjusted",
    "risk_adjusted": "marginal_adjusted",
    "risk_ipw": "ipw_adjusted",
}


@dataclass(frozen=True)
class Methods:
    outcome_type: str
    link: str
    scale: str
    outcome_model: str
    propensity_model: str
    se: str
    replicates: int
    seed: int
    confidence: float
    shapley: bool

    @property
    def khb_likelihood(self) -> Likelihood:
        ordered = self.outcome_type == "ordered" or self.link != "logit"
        return CUMULATIVE[self.link] if ordered else MULTINOMIAL


@dataclass(frozen=True)
class Batch:
    """Estimates that belong together. A ratio is only taken of two in one batch."""

    level: int  # Of the exposure; 1 for an amount.
    category: int | None  # The first in the event, or None for a coefficient common to all cuts.
    estimates: dict[str, Linearised]
    variances: dict[str, float] = field(default_factory=dict)  # Those that a formula gives.


def batches(sample: Sample, methods: Methods) -> Iterator[Batch]:
    """Yield a few estimates at a time, since each holds a number for every row."""
    if sample.exposure.labels:
        yield from _averages(sample, methods)
    models = KhbModels(sample, methods.khb_likelihood)
    ordered = methods.outcome_type == "ordered"
    for level in sample.exposure.categories[1:] or [1]:
        empty = [k for k in (0, level) if sample.exposure.labels and not (sample.exposure.values == k).any()]
        for category in [1] if ordered else sample.outcome.categories[1:]:
            khb = Decomposition(models, level, category)
            estimates = khb.estimates()
            if empty:
                estimates = dict.fromkeys(
                    estimates, Linearised.withheld(diagnosis.no_one(sample.exposure, empty))
                )
            variances = stata_variances(khb, methods.se) if methods.se.startswith("stata") else {}
            yield Batch(level, None if ordered else category, estimates, variances)


def _averages(sample: Sample, methods: Methods) -> Iterator[Batch]:
    """Yield the risks, and the marginal, IPW and conditional contrasts."""
    arms = [Arm(sample, level) for level in sample.exposure.categories]
    every, form = events(len(sample.outcome.categories), methods.outcome_type), methods.outcome_model
    compared = [event for event in every if event.outside or methods.scale != "odds"]
    shares = _marginal_shares(arms, compared, methods) if methods.shapley else {}

    @cache  # A design is large, and the models of outcome and exposure mostly share one.
    def regressions(adjusted: bool, form: str) -> list[standardisation.Regression]:
        return standardisation.regressions(arms, sample.kept + (sample.confounders if adjusted else []), form)

    def weighted(adjusted: bool) -> list[Risk]:
        without_exposure = "saturated" if methods.propensity_model == "saturated" else "interaction"
        return weighted_risks(arms, regressions(adjusted, without_exposure)[0].design)

    models, short = standardisation.outcome_models(regressions(True, form)), regressions(False, form)
    risks = {
        "marginal_unadjusted": standardisation.standardised_risks(short),
        "marginal_adjusted": [arm.guarded(model.risk) for arm, model in zip(arms, models, strict=True)],
        "ipw_adjusted": weighted(True),
    }
    if sample.kept:
        risks["ipw_unadjusted"] = weighted(False)

    def measures(arm: Arm, event: Event) -> dict[str, Linearised]:
        at, size = arm.level, len(sample.outcome.categories)
        found = {name: on_scale(own[at], event, methods.scale, size) for name, own in risks.items()}
        if event.outside:
            gap = arm.lacks(event.inside) or arm.lacks(event.outside)
            pair = (Linearised.withheld(gap),) * 2 if gap else models[at].log_odds(event, short[at])
            found["conditional_unadjusted"], found["conditional_adjusted"] = pair
        return found

    for event in every:
        category = event.inside[0]
        for arm in arms:
            yield Batch(
                arm.level, category, {n: risks[of][arm.level](event.inside) for n, of in _RISKS.items()}
            )
            if event not in compared:
                continue
            if arm.level == 0:
                reference = measures(arm, event)
                continue
            found = {name: own - reference[name] for name, own in measures(arm, event).items()}
            if form == "main" and event == Event((category,), (0,)):
                # The coefficient can be finite where some log odds are not.
                coefficient = exposure_coefficient(models[0].fit, sample, arm.level, category)
                if not coefficient.is_withheld:
                    found["conditional_adjusted"] = coefficient
            for family in ("marginal", "ipw", "conditional"):
                if adjusted := found.get(f"{family}_adjusted"):
                    found[f"{family}_difference"] = found[unadjusted(family, found)] - adjusted
            found |= {f"marginal_share[{n}]": own for n, own in shares.pop((arm.level, event), {}).items()}
            yield Batch(arm.level, category, found)


def unadjusted(family: str, estimates: Mapping[str, object]) -> str:
    """Name a family's unadjusted estimate. With nothing kept, that of IPW is the marginal one."""
    name = "khb_reduced" if family == "khb" else f"{family}_unadjusted"
    return name if name in estimates else "marginal_unadjusted"


def _marginal_shares(
    arms: list[Arm], compared: list[Event], methods: Methods
) -> dict[tuple[int, Event], dict[str, Linearised]]:
    """Return each confounder's part of the marginal difference, by level and event."""
    sample, size = arms[0].sample, len(arms[0].sample.outcome.categories)
    groups, shares = sample.groups, dict[tuple[int, Event], dict[str, Linearised]]()
    for subset, weights in shapley_terms(list(groups), _FEWER_SHARES):
        covariates = sample.kept + [variable for name in subset for variable in groups[name]]
        risks = standardisation.standardised_risks(
            standardisation.regressions(arms, covariates, methods.outcome_model)
        )
        for event in compared:
            reference, *others = (on_scale(risk, event, methods.scale, size) for risk in risks)
            for level, measure in enumerate(others, 1):
                _add_term(shares.setdefault((level, event), {}), measure - reference, weights)
    return shares


def _add_term(shares: dict[str, Linearised], estimate: Linearised, weights: Mapping[str, Fraction]) -> None:
    for name, weight in weights.items():
        part = estimate * float(weight)
        if name not in shares:
            shares[name] = part
        elif not shares[name].is_withheld:  # The notes of the fullest model stand for the others'.
            shares[name] += part if part.is_withheld else replace(part, notes=())
