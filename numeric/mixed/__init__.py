"""Population-averaged effects of a fitted mixed model."""

from numeric.mixed.model import MixedModel
from numeric.mixed.results import Contrast, Estimate
from numeric.mixed.rows import Rows

__all__ = ["Contrast", "Estimate", "MixedModel", "Rows"]
