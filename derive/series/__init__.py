"""Series in the variance of the random effect, for any link and law, with their error."""

from derive.series.series import Series, expand

__all__ = ["Series", "expand"]
