"""What the other commands and the manual print."""

from pathlib import Path

import pytest

import derive
from derive.formula import ranking
from derive.formula.order.small_spread import Sampler
from derive.model import Model
from derive.quantity.definition import read_formula, resolve_quantity
from numeric.model.links import LINKS

LAWS = ["normal", "two-point", "uniform", "logistic", "laplace", "t(9)", "log-gamma(2)"]
LAWS += ["discrete(-1:0.75, 3:0.25)", "mixture(-1:0.5:0.75, 1:0.25:0.25)"]
MODELS = [(link, law) for link in LINKS for law in LAWS if (link, law) != ("log", "t(9)")]


@pytest.mark.parametrize(
    ("quantity", "link", "law"),
    [
        pytest.param(name, link, law, marks=[pytest.mark.exhaustive] * (name != "g" and law != "normal"))
        for name in ("m", "g", "slope")
        for link, law in MODELS
    ],
)
def test_every_series_is_read_with_its_remainder(quantity, link, law):
    series = derive.expand(quantity, 3, link=link, law=law)
    sampler = Sampler(Model(link, law), resolve_quantity(quantity).term, digits=20)
    for text in (series.text(), series.latex()):
        formula = read_formula(text, quantity=resolve_quantity(quantity))
        assert formula.remainder.power >= 7
        assert (
            sampler.compare(formula.tree, int(formula.remainder.power), (0.3,)).size
            == formula.remainder.power
        )


@pytest.mark.parametrize("form", ["text", "latex"])
@pytest.mark.parametrize(("quantity", "link"), [("g", "logit"), ("m", "cloglog")])
def test_the_whole_output_of_derive_series_is_checked(cli, quantity, link, form):
    printed = cli("series", quantity, "--order", 4, "--link", link, "--format", form).stdout
    result = cli("check", quantity, printed, "--link", link)
    assert result.exit_code == 0
    assert "right through v^4 (proved)" in result.stdout


@pytest.mark.parametrize("rows", [slice(3, 4), pytest.param(slice(None), marks=pytest.mark.exhaustive)])
def test_the_manual_holds_the_current_ranking(cli, monkeypatch, rows):
    monkeypatch.setattr(ranking, "APPROXIMATIONS", ranking.APPROXIMATIONS[rows])
    page = Path(__file__).parents[3] / "docs" / "approximations.md"
    lines = cli("rank").stdout.splitlines()
    assert len(lines) > 2 and set(lines) <= set(page.read_text("utf-8").splitlines())
