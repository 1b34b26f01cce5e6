"""Figures. Each function draws on `ax`, or on a new pyplot figure, and returns the Matplotlib axes."""

from derive.plot.divergence import orders
from derive.plot.effects import forest
from derive.plot.error_map import formula
from derive.plot.fitted_curves import average
from derive.plot.marginal import curves, quantity, slope

__all__ = ["average", "curves", "forest", "formula", "orders", "quantity", "slope"]
