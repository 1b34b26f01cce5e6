"""Confounding measured from data: marginal, conditional, IPW and KHB odds ratios side by side."""

from numeric.adjustment.analysis import confounding

__all__ = ["confounding"]
