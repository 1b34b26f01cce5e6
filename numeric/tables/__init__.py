"""Users' tables: reading a file as it was saved, and taking columns from it with errors that name the row.

The names are loaded when first used, so that `cells` can be used without pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
