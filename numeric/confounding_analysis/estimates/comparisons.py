"""Every estimate for one exposure: each of its levels against the reference, for each event."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from numeric.confounding_analysis.data.groups import grouped
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.estimates.arms import Arm
from numeric.confounding_analysis.estimates.events import Event, events, on_scale
from numeric.confounding_analysis.estimates.khb import Decomposition, KhbModels, exposure_coefficient
from numeric.confounding_analysis.estimates.shapley import shapley_shares
from numeric.confounding_analysis.estimates.standardisation import (
    outcome_models,
    regressions,
    standardised_risks,
)
from numeric.confounding_analysis.estimates.stata import stata_variances
from numeric.confounding_analysis.estimates.weighting import weighted_risks
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.likelihoods import CUMULATIVE, MULTINOMIAL, Likelihood
from numeric.inference import Linearised

_RISKS = {"marginal_unadjusted": "risk_unadjusted", "marginal_adjusted": "risk_adjusted"}
_RISKS["ipw_adjusted"] = "risk_ipw"


@dataclass(frozen=True)
class Methods:
    outcome_type: str
    link: str
    scale: str
    outcome_model: str
    propensity_model: str
    se: str
    shapley: bool
    owners: Mapping[str, str]  # The group of each grouped confounder.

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
    models = KhbModels(sample, methods.khb_likelihood, methods.owners)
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
    kept, covariates, form = sample.kept, sample.kept + sample.confounders, methods.outcome_model
    models, short = outcome_models(arms, covariates, form), regressions(arms, kept, form)
    risks = {
        "marginal_unadjusted": standardised_risks(arms, kept, form),
        "marginal_adjusted": [arm.guarded(model.risk) for arm, model in zip(arms, models, strict=True)],
        "ipw_adjusted": weighted_risks(arms, covariates, methods.propensity_model),
    }
    if kept:
        risks["ipw_unadjusted"] = weighted_risks(arms, kept, methods.propensity_model)
    every = events(sample.outcome, methods.outcome_type)
    compared = [event for event in every if event.outside or methods.scale != "odds"]
    shares = _marginal_shares(arms, compared, methods) if methods.shapley else {}

    def measures(arm: Arm, event: Event) -> dict[str, Linearised]:
        at = arm.level
        found = {name: on_scale(own[at], event, methods.scale, sample.outcome) for name, own in risks.items()}
        if event.outside:
            gap = arm.lacks(event.inside) or arm.lacks(event.outside)
            pair = (Linearised.withheld(gap),) * 2 if gap else models[at].log_odds(event, short[at])
            found["conditional_unadjusted"], found["conditional_adjusted"] = pair
        return found

    for event in every:
        category = event.inside[0]
        for arm in arms:
            yield Batch(arm.level, category, {_RISKS[n]: risks[n][arm.level](event.inside) for n in _RISKS})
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
    sample = arms[0].sample
    groups = grouped(sample.confounders, methods.owners)

    def adjusted_for(names: tuple[str, ...]) -> dict[tuple[int, Event], Linearised]:
        covariates = sample.kept + [variable for name in names for variable in groups[name]]
        risks = standardised_risks(arms, covariates, methods.outcome_model)
        found: dict[tuple[int, Event], Linearised] = {}
        for event in compared:
            reference, *others = (on_scale(risk, event, methods.scale, sample.outcome) for risk in risks)
            found |= {(level, event): own - reference for level, own in enumerate(others, 1)}
        return found

    return shapley_shares(list(groups), adjusted_for)
