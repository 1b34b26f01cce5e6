"""Confounding measured from data: marginal, conditional, IPW and KHB odds ratios side by side."""

from numeric.confounding_analysis.analysis import confounding

__all__ = ["confounding"]
