"""Series in the variance of the random effect, for any link and law, with their error."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
