"""The rows of the table: their order, meanings and scales, and choosing among them."""

import re
from collections.abc import Iterable, Sequence

from numeric.errors import InputError
from numeric.listing import listed

# Each kind of row has a label for papers and figures, and a meaning.
KINDS = {
    "risk_unadjusted": ("Risk, unadjusted", "crude: the group with its own confounders"),
    "risk_adjusted": ("Risk, standardised", "the group given everyone's confounders"),
    "risk_ipw": ("Risk, IPW", "the group reweighted to everyone"),
    "marginal_unadjusted": ("Marginal, unadjusted", "crude: each group with its own confounders"),
    "marginal_adjusted": ("Marginal, adjusted", "both groups given everyone's confounders"),
    "marginal_difference": ("Marginal, difference", "unadjusted less adjusted"),
    "marginal_percent": ("Marginal, confounding", "part of the unadjusted due to confounding"),
    "marginal_share[": ("Marginal, difference due to ", "its part of marginal_difference"),
    "marginal_percent[": ("Marginal, confounding due to ", "its part of marginal_percent"),
    "ipw_unadjusted": ("IPW, unadjusted", "reweighted for all but the confounders"),
    "ipw_adjusted": ("IPW, adjusted", "both groups reweighted to everyone"),
    "ipw_difference": ("IPW, difference", "marginal unadjusted less IPW adjusted"),
    "ipw_percent": ("IPW, confounding", "part of the crude due to confounding"),
    "conditional_unadjusted": ("Conditional, unadjusted", "each group with its own confounders"),
    "conditional_adjusted": ("Conditional, adjusted", "between people with the same confounders"),
    "conditional_difference": ("Conditional, difference", "unadjusted less adjusted"),
    "conditional_percent": ("Conditional, confounding", "part of the unadjusted due to confounding"),
    "khb_reduced": ("KHB, reduced", "unadjusted, on the full model's scale"),
    "khb_full": ("KHB, full", "adjusted: the full model's coefficient"),
    "khb_difference": ("KHB, difference", "reduced less full"),
    "khb_percent": ("KHB, confounding", "part of the reduced due to confounding"),
    "khb_naive": ("KHB, naive", "the model without the confounders"),
    "khb_rescaling": ("KHB, rescaling", "reduced over naive: the change of scale"),
    "khb_share[": ("KHB, difference due to ", "its part of khb_difference"),
    "khb_percent[": ("KHB, confounding due to ", "its part of khb_percent"),
}
ORDER = {name: place for place, name in enumerate(KINDS)}
# With concomitants or other exposures, nothing is crude.
_MEANINGS_WHEN_KEPT = {
    "risk_unadjusted": "standardised for all but the confounders",
    "marginal_unadjusted": "standardised for all but the confounders",
    "ipw_difference": "unadjusted less adjusted",
    "ipw_percent": "part of the unadjusted due to confounding",
}
LOG_ODDS_RATIO = "log odds ratio"
SCALES = {"odds": LOG_ODDS_RATIO, "risk": "log risk ratio", "difference": "risk difference"}
LINKS = {"logit": LOG_ODDS_RATIO, "probit": "probit coefficient"}
RATIO_COLUMNS = {LOG_ODDS_RATIO: "odds_ratio", SCALES["risk"]: "risk_ratio"}  # They hold the exponentials.


def kind(name: str) -> str:
    return "".join(name.partition("[")[:2])


def family(name: str) -> str:
    return name.partition("_")[0]


def confounder(name: str) -> str:
    return name.partition("[")[2][:-1]


def label(name: str) -> str:
    return KINDS[kind(name)][0] + confounder(name)


def meaning(name: str, kept: bool) -> str:
    return (kept and _MEANINGS_WHEN_KEPT.get(name)) or KINDS[kind(name)][1]


def scale_of(name: str, scale: str, link: str) -> str:
    if "_percent" in kind(name):
        return "percent"
    if name == "khb_rescaling":
        return "ratio"
    own = {"risk": "risk", "conditional": LOG_ODDS_RATIO, "khb": LINKS[link]}
    return own.get(family(name), SCALES[scale])


def chosen(names: Iterable[str], patterns: Sequence[object]) -> set[str]:
    """Return the names that a pattern picks: a name, the start of some, "all", or one with * for any text.

    >>> sorted(chosen(["khb_full", "khb_share[a]", "ipw_adjusted", "risk_ipw"], ["khb", "*_adjusted"]))
    ['ipw_adjusted', 'khb_full', 'khb_share[a]']
    """
    known, picked = list(dict.fromkeys(names)), set()
    for pattern in map(str, patterns):
        whole = ".*".join(map(re.escape, re.split(r"\*+", "*" if pattern == "all" else pattern, maxsplit=2)))
        found = [name for name in known if re.fullmatch(whole, name, re.IGNORECASE | re.DOTALL)]
        found = found or [name for name in known if name.startswith((f"{pattern}_", f"{pattern}["))]
        if not found:
            raise InputError(f"No row is named {pattern!r:.60}. The rows are {listed(known, len(KINDS))}.")
        picked.update(found)
    return picked
