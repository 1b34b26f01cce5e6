import pytest

from derive.algebra.growth import BOUNDED, EXPONENTIAL, GAUSSIAN, Growth, growth, is_never_zero
from derive.model import Model
from derive.quantity.definition import resolve_quantity


def integrand(text, link="logit"):
    return Model(link).concrete(resolve_quantity(f"E[{text}]").definition.args[0])


@pytest.mark.parametrize(
    ("text", "link", "expected"),
    [
        ("q (1 - q) + exp(-b^2) + 1/(1 + v b^2)", "logit", BOUNDED),
        ("b^2 log(1 - q)", "logit", Growth(0, 3)),
        ("sqrt(1 + b^2)/eta", "logit", Growth(0, 1)),
        ("q/(1 - q)", "logit", EXPONENTIAL),
        ("log(q)", "probit", Growth(0, 2)),
        ("1/q", "probit", GAUSSIAN),
        ("log(1 - q)", "cloglog", EXPONENTIAL),
        ("1/(1 - q)", "cloglog", Growth(2, 1)),
    ],
)
def test_growth(text, link, expected):
    assert growth(integrand(text, link)) == expected


@pytest.mark.parametrize(
    "text", ["1/b^2", "log(b^2)", "sqrt(b)", "1/(1 - 2q)", "1/(eta + b^2)", "tan(b)", "b^b"]
)
def test_what_may_be_undefined_has_none(text):
    assert growth(integrand(text)) is None


def test_signs():
    assert all(is_never_zero(integrand(text)) for text in ["1 + eta^2", "1 - Phi(eta)", "exp(exp(eta)) - 1"])
    assert not any(
        is_never_zero(integrand(text)) for text in ["eta^2", "1 - 2p", "exp(|eta|) - 1", "1 + sin(eta)"]
    )
