"""Population-averaged effects of a fitted mixed model."""

from numeric.mixed.model import MixedModel
from numeric.mixed.results import Clustering, Contrast, Estimate
from numeric.mixed.rows import Rows

__all__ = ["Clustering", "Contrast", "Estimate", "MixedModel", "Rows"]
