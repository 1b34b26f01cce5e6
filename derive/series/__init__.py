"""Series in the variance of the random effect, for any quantity, link and law.

The chain is `engine` (derive the exact terms), then `evaluation` (lambdify them) and `errors` (check them
against quadrature). `printing` writes them, and `series` is the object that users hold.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
