"""The log link: f(eta) = exp(eta). It needs no quadrature, since g = eta + log E exp(b)."""

import numpy as np

from numeric.model.links.link import Link

_exp = np.errstate(over="ignore")(lambda eta: np.exp(eta))

LOG = Link(
    _exp,
    _exp,
    np.errstate(divide="ignore", invalid="ignore")(lambda m: np.log(m)),
    name="log",
    bounds=(0.0, np.inf),
    mp_inverse=lambda mp, eta: mp.exp(eta),
    mp_derivative=lambda mp, eta: mp.exp(eta),
)
