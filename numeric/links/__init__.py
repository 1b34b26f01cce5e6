"""Links, described by their values."""

import numpy as np

from numeric.errors import InputError
from numeric.links.link import Link


def _special(name):
    def call(x):
        from scipy import special

        return getattr(special, name)(x)

    return call


_expit = _special("expit")
LINKS = {
    "logit": Link(
        _expit,
        lambda x: _expit(x) * _expit(-x),
        _special("logit"),
        name="logit",
        symmetric=True,
        attenuates=True,
    ),
    "probit": Link(
        _special("ndtr"),
        lambda x: np.exp(-x * x / 2) / np.sqrt(2 * np.pi),
        _special("ndtri"),
        name="probit",
        symmetric=True,
        attenuates=True,
    ),
    "cloglog": Link(
        lambda x: -np.expm1(-np.exp(np.minimum(x, 700))),
        lambda x: np.exp(np.minimum(x, 700) - np.exp(np.minimum(x, 700))),
        lambda m: np.log(-np.log1p(-m)),
        name="cloglog",
        attenuates=True,
    ),
    "log": Link(np.exp, np.exp, np.log, name="log", bounds=(0.0, np.inf)),
}


def resolve_link(link: str | Link) -> Link:
    """Return the link that a name stands for; a Link is returned as it is."""
    if isinstance(link, Link):
        return link
    if isinstance(link, str) and (known := LINKS.get(link.strip().lower())):
        return known
    raise InputError(f"Unknown link {link!r:.60}. Choose from {', '.join(LINKS)}, or pass a numeric.Link.")
