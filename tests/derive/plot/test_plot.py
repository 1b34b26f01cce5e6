import math

import numpy as np
import pandas as pd
import pytest
import sympy
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.special import expit, ndtr

import derive
import numeric

# General Social Survey 2000 (NORC), as tabulated by Karlson, Popham and Holm.
COUNTS = pd.DataFrame(
    {
        "black": [0, 0, 0, 0, 1, 1, 1, 1],
        "college": [0, 0, 1, 1] * 2,
        "disagree": [0, 1] * 4,
        "n": [239, 24, 114, 8, 42, 16, 8, 4],
    }
)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def labelled(ax):
    return {line.get_label(): line.get_xydata().T for line in ax.lines if line.get_label()[0] != "_"}


def forest(counts, ax):
    derive.plot.forest(numeric.confounding(counts, "disagree", "college", ["black"], count="n"), ax=ax)
    figures = [label.get_text() for label in ax.child_axes[0].get_yticklabels()]
    return dict(zip([label.get_text() for label in ax.get_yticklabels()], figures, strict=True))


def test_curves_are_the_exact_probit_ones(ax):
    assert derive.plot.curves(var=[3, 8], link="probit", eta=(-4, 2), ax=ax) is ax
    lines = labelled(ax)
    for label, scale in {"conditional (v = 0)": 1, "v = 3": 2, "v = 8": 3}.items():
        np.testing.assert_allclose(lines[label][1], ndtr(lines[label][0] / scale), rtol=1e-12)
    assert ax.get_xlim() == (-4, 2)


def test_the_log_link_gets_a_log_scale_however_it_is_spelt(ax):
    assert derive.plot.curves(link="Log", ax=ax).get_yscale() == "log"


def test_a_law_with_its_own_spread_is_drawn_as_given(ax):
    x, y = labelled(derive.plot.curves(law="discrete(0:0.5, 4:0.5)", ax=ax))["σ = 2"]
    np.testing.assert_allclose(y, (expit(x) + expit(x + 4)) / 2, rtol=1e-12)


def test_a_formula_is_drawn_under_the_law_as_given(ax):
    derive.plot.quantity("E[b q] + m + m(inverse)", law="discrete(0:0.5, 4:0.5)", ax=ax)
    x, y = labelled(ax)["σ = 2"]
    np.testing.assert_allclose(y, 2.5 * expit(x + 4) + 1.5 * expit(x), rtol=1e-5)


def test_slope_under_the_bridge_law_is_flat(ax):
    _, y = labelled(derive.plot.slope(sd=math.pi, law="bridge", ax=ax))["σ = 3.14159"]
    np.testing.assert_allclose(y, 0.5, rtol=1e-12)


def test_a_slope_above_one_stays_in_view(ax):
    derive.plot.slope(sd=1, link=sympy.atan(derive.eta) / sympy.pi + sympy.S.Half, eta=(-3, 3), ax=ax)
    assert ax.get_ylim()[1] > labelled(ax)["σ = 1"][1].max() > 1


def test_orders_show_the_best_order_and_the_divergence(ax):
    _, errors = labelled(derive.plot.orders("g", 0.5, var=0.25, order=60, ax=ax))["v = 0.25: best order 19"]
    assert errors[19] == pytest.approx(9e-11, rel=0.06)
    assert errors[60] == pytest.approx(170, rel=0.03)


def test_a_series_that_ends_has_nothing_to_draw(ax):
    derive.plot.orders("g", 1, sd=1, order=3, link="log", ax=ax)
    assert list(labelled(ax)) == ["σ = 1: no error found at order 1"]
    assert all(tick == int(tick) for tick in ax.get_xticks())


def test_formula_map_marks_the_largest_error(ax):
    derive.plot.formula(derive.check("slope", "1 - v p(1-p)"), ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[0, 2]], atol=1e-4)
    assert "0.606" in ax.get_title("left")
    bands = ax.collections[0]
    assert bands.zmin == pytest.approx(-0.6057, abs=1e-4)
    assert (bands.levels[0], bands.levels[-1]) == (-1, 1)


def test_forest_shows_the_published_odds_ratios(ax):
    shown = [text.split()[0] for text in forest(COUNTS, ax).values()]
    published = [0.691, 0.879, 0.879, 0.655, 0.770, 0.722, 0.824]
    assert shown == ["0.69", "0.88", "0.88", "0.65", "0.77", "0.72", "0.82"]
    points = [line.get_xdata()[0] for line in ax.lines if line.get_marker() != "None"]
    assert points == pytest.approx(published, abs=5e-4)


def test_forest_says_what_is_withheld(ax):
    assert forest(COUNTS.iloc[:-1], ax)["Conditional, adjusted"] == "withheld [2]"
    assert "[2] Withheld. Separation" in ax.texts[0].get_text()


def test_forest_keeps_the_notes_on_the_whole_table(ax):
    forest(COUNTS.assign(black=COUNTS.black.where(COUNTS.n != 8)), ax)
    assert "Dropped 2 rows" in ax.texts[0].get_text()


def test_forest_names_each_comparison_and_draws_one_scale(ax):
    counts = pd.concat([COUNTS.assign(wave="$1$"), COUNTS.assign(wave="later", n=COUNTS.n + 5)])
    options = {"count": "n", "by": "wave", "scale": "difference"}
    table = numeric.confounding(counts, "disagree", "college", ["black"], **options)
    derive.plot.forest(table, ax=ax)
    assert [label.get_text().split("\n")[0] for label in ax.get_yticklabels()] == [
        "wave = $1$",
        "wave = later",
    ]
    key = [text.get_text() for text in ax.get_legend().get_texts()]
    assert key == ["Marginal, unadjusted", "Marginal, adjusted", "IPW, adjusted"]
    points = [line.get_xdata()[0] for line in ax.lines if line.get_marker() != "None"]
    assert points[0] == pytest.approx(12 / 134 - 40 / 321) and len(points) == 6
    assert ax.get_xscale() == "linear" and "not drawn: khb" in ax.texts[0].get_text()


def test_without_axes_a_pyplot_figure_is_made():
    figure = derive.plot.slope().figure
    assert pyplot.fignum_exists(figure.number)
    pyplot.close(figure)


@pytest.mark.parametrize(
    ("arguments", "name", "start"),
    [
        (["curves", "--sd", "1,2", "--sd", "3"], "a.png", b"\x89PNG"),
        (["slope", "--link", "cloglog", "--law", "uniform"], "a.PDF", b"%PDF"),
        (["orders", "m", "--order", "6"], "a.svg", b"<?xml"),
        (["formula", "g", "-v + v + eta/sqrt(1 + v)", "--link", "probit"], "a.svg", b"<?xml"),
        (["formula", "g", "log(eta)"], "a.svg", b"<?xml"),
        (
            ["forest", "x.csv", "--outcome=$\\y$", "--exposure=college", "--confounders=black", "--count=n"],
            "a.svg",
            b"<?xml",
        ),
    ],
)
def test_command_writes_each_kind(cli, tmp_path, monkeypatch, arguments, name, start):
    monkeypatch.chdir(tmp_path)
    COUNTS.rename(columns={"disagree": "$\\y$"}).to_csv("x.csv", index=False)
    assert cli("plot", *arguments, "--out", name).exit_code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["curves", "--out", "a.gif"], "must end in"),
        (["curves", "--out", "missing/a.png"], "Cannot write"),
        (["curves", "--sd", "-1", "--out", "a.png"], "0 or more"),
        (["curves", "--sd", "nan", "--out", "a.png"], "must be finite"),
        (["curves", "--sd", "1", "--var", "1", "--out", "a.png"], "not both"),
        (["slope", "--sd", "1,2,3,4,5,6,7", "--out", "a.png"], "1 to 6 values"),
        (["slope", "--eta", "2", "1", "--out", "a.png"], "must rise"),
        (["slope", "--eta", "1", "1", "--out", "a.png"], "wider than one point"),
    ],
)
def test_bad_input_leaves_an_earlier_file_alone(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_text("earlier")
    result = cli("plot", *arguments, "--force")
    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_map_takes_no_claim_and_names_a_relative_error(cli, tmp_path):
    result = cli("plot", "formula", "m", "0", "--upper-bound", "--out", tmp_path / "a.svg")
    assert result.exit_code == 2 and "--upper-bound" in result.stderr
    ax = derive.plot.formula(derive.check("m", "0", relative=True), ax=Figure().subplots())
    assert "largest relative error found 1 " in ax.get_title("left")
