"""Symbols: series, identities, proofs and verdicts on formulas.

Everything starts from a quantity (`quantity`: a name, or a formula in E[...], parsed by `reading`) and a
model (`model`: a link and a law). Then comes one chain:

    derive      `expand` gives an exact series (`series.engine`), `approximate` a form for any sigma
    lambdify    their `.lambdify()` and `.code()` make it a function (`floating`, `export`)
    check       `verify` compares those with the quadrature of `numeric`, which shares no method with them

`check` judges anyone's formula (`formula`), `enclose` certifies a value (`bounds`), and `proof` checks
theorems. All three work on the terms of `algebra`. The public names are in `__init__.pyi`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
