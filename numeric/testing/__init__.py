"""Property-based tests for anyone's implementation of m, g, the slope or the attenuation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
