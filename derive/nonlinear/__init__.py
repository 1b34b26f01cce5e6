"""The population mean of a nonlinear mixed model, as a series in the covariance of its effects."""

from derive.nonlinear.expansion import MeanSeries, expand_mean

__all__ = ["MeanSeries", "expand_mean"]
