"""The named quantities and contrasts, in float64.

All broadcast like ufuncs, return a scalar for scalars, keep a pandas index and are thread-safe.
"""

from typing import Any, Protocol

from numpy.typing import ArrayLike

from numeric.float64 import contrast, evaluate
from numeric.model.laws import Law
from numeric.model.links import Link
from numeric.quantities import TABLE


class QuantityFunction(Protocol):
    __name__: str

    def __call__(
        self,
        eta: ArrayLike,
        *,
        sd: ArrayLike | None = None,
        var: ArrayLike | None = None,
        link: str | Link = "logit",
        law: str | Law = "normal",
    ) -> Any: ...


def _public(name: str, doc: str) -> QuantityFunction:
    def function(
        eta: ArrayLike,
        *,
        sd: ArrayLike | None = None,
        var: ArrayLike | None = None,
        link: str | Link = "logit",
        law: str | Law = "normal",
    ) -> Any:
        return evaluate(name, eta, sd=sd, var=var, link=link, law=law)

    function.__name__ = function.__qualname__ = TABLE[name].function
    function.__doc__ = doc
    return function


marginal_mean = _public(
    "m",
    """Return m(eta) = E f(eta + b), where f is the inverse link.

    >>> print(f"{marginal_mean(-1.5, var=25):.14f}")
    0.38876953623394
    """,
)
complement = _public(
    "complement",
    """Return 1 - m(eta). Stays accurate where m itself rounds to 1.

    >>> print(f"{complement(8, var=0.25, link='cloglog'):.10e}")
    1.4921967532e-31
    """,
)
marginal_predictor = _public(
    "g",
    """Return g(eta) = f^-1(m(eta)): the marginal log odds, under the logit link.

    Stays accurate where m itself underflows.

    >>> print(marginal_predictor(-5000, sd=1))
    -4999.5
    """,
)
marginal_slope = _public(
    "slope",
    """Return g'(eta), the factor that turns a conditional coefficient into a marginal slope.

    >>> marginal_slope([0, 2], sd=1).round(6)
    array([0.826484, 0.881671])
    """,
)
attenuation = _public(
    "attenuation",
    """Return 1 - g'(eta). Under the logit link it is Var(q) / (m (1 - m)), with q = expit(eta + b).

    Stays accurate where g' itself rounds to 1.

    >>> print(f"{attenuation(-40, sd=0.5):.3e}")
    1.367e-18
    """,
)
variance = _public(
    "variance",
    """Return Var q, the variance between clusters of the conditional mean q = f(eta + b).

    >>> print(f"{variance(0, sd=1e-9):.12e}")
    6.250000000000e-20
    """,
)
icc = _public(
    "icc",
    """Return Var q / (m (1 - m)), the correlation of two binary outcomes in one cluster.

    >>> print(f"{icc(0, sd=1, link='probit'):.12f}")
    0.333333333333
    """,
)


def marginal_contrast(
    eta0: ArrayLike,
    eta1: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return g(eta1) - g(eta0): the marginal log odds ratio, under the logit link.

    Stays accurate, and keeps its sign, for nearly equal arguments.

    >>> print(f"{marginal_contrast(-0.4, 0.6, var=0.16):.6f}")
    0.963564
    """
    return contrast(eta0, eta1, sd, var, link, law)


def conditional_predictor(
    g: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return the eta at which the marginal predictor equals g.

    >>> print(f"{conditional_predictor(1.6923844541208125, sd=1):.12f}")
    2.000000000000
    """
    return evaluate("inverse", g, sd=sd, var=var, link=link, law=law)
