"""The frozen file of version 2, against its probit closed form, and the tables and figure made from it."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.special import ndtr

import derive
from numeric import InputError, MixedModel
from numeric.mixed.expressions import OPERATIONS, read_expression

FILE = Path(__file__).with_name("version_2.json")
CONTENT = json.loads(FILE.read_text())
ARM, WEEK, DOSE, WEIGHTS = np.array([[1, -1, 1], [0, 3, 5], [1, 2, 4], [1, 3, 4]], float)


def means(arm=ARM, week=WEEK, beta=CONTENT["beta"], spread=1):
    t = (week - 4) / 2
    curve = np.where(week < 2, week, 4 + 2 * t + 2 * t * t - 1)
    eta = beta[0] + beta[1] * arm + beta[2] * curve + beta[3] * arm * np.log(DOSE) - week / 8
    return ndtr(eta / np.sqrt(1 + spread * (1 + 0.5 * week + 0.5 * week**2)))


def standardised(**changes):
    return np.average(means(**changes), weights=WEIGHTS)


def test_version_2_keeps_its_meaning():
    model = MixedModel.load(FILE)
    assert_allclose(model.marginal_mean().estimate, means(), rtol=1e-13)
    contrast = pickle.loads(pickle.dumps(model.effect("arm", ("ctl", "=trt, new"))))
    assert_allclose([mean.estimate for mean in contrast.means], [standardised(arm=1), standardised(arm=-1)])
    rise = (means(week=WEEK + 1e-6) - means(week=WEEK - 1e-6)) / 2e-6
    assert_allclose(model.slope("week", scale="response").estimate, rise, rtol=1e-7)
    for at, message in [({"week": 6}, "no value at week = 6"), ({"dose": 101}, "cannot estimate")]:
        with pytest.raises(InputError, match=message):
            model.marginal_mean(at=at)


def test_the_covariance_of_estimates():
    def both(beta):
        return np.append(means(beta=beta), standardised(week=1, beta=beta))

    model, steps = MixedModel.load(FILE), 1e-6 * np.eye(4)
    jacobian = np.array([both(model.beta + step) - both(model.beta - step) for step in steps]) / 2e-6
    found = model.marginal_mean().covariance(model.standardised_mean(at={"week": 1}))
    assert_allclose(found, jacobian.T @ CONTENT["beta_cov"] @ jacobian, rtol=1e-7)


def test_a_table_by_group_and_value(cli, tmp_path):
    arguments = ["average", FILE, "--by", "arm", "--at", "week=0,1", "--at", "WEEK=4"]
    settings = json.loads(cli(*arguments, "--json", "--out", tmp_path / "out.csv").stdout)["settings"]
    wanted = [
        np.average(means(week=week), weights=WEIGHTS * (arm == ARM)) for arm in (1, -1) for week in (0, 1, 4)
    ]
    assert_allclose([setting["means"]["standardised"]["estimate"] for setting in settings], wanted)
    table = pd.read_csv(tmp_path / "out.csv")
    assert table[["row", "arm", "week", "dose"]].iloc[-1].tolist() == [2, "'=trt, new", 4, 2]
    assert table["mean_population_averaged_estimate"].iloc[-1] == pytest.approx(means(week=4)[1])
    assert set(table["warnings"]) == {"Model failed to converge"}
    (line,) = [line for line in cli(*arguments).stdout.splitlines() if line.split()[:2] == ["ctl", "4"]]
    assert f"{wanted[2]:.3f} (" in line


def test_one_contrast_fits_on_a_screen_with_its_means_and_warnings(cli):
    text = cli("average", FILE, "--contrast", "arm=ctl,=trt, new").stdout
    assert len(text.splitlines()) <= 20 and "Warning: Model failed" in text
    assert f"{standardised(arm=-1):.3f} (" in text.partition("mean at =trt, new")[2].splitlines()[0]


def test_a_data_file_says_which_weights_and_rows_it_uses(cli, tmp_path):
    (data := tmp_path / "data.csv").write_text("arm,week,dose\nctl,0,1\nctl,3,2\nctl,99,7\nctl,5,4\n")
    result = json.loads(cli("average", FILE, data, "--missing", "week=99", "--json").stdout)
    assert result["weights"] == "equal, not the fit's own" and "1 of 4 rows" in result["warnings"][1]
    assert result["means"]["standardised"]["estimate"] == pytest.approx(means(arm=1).mean())


def test_the_figure_shows_both_curves_and_the_warning():
    ax = derive.plot.average(MixedModel.load(FILE), "week", at={"arm": "ctl"}, ax=Figure().add_subplot())
    for line, spread in zip(ax.lines, (1, 0), strict=True):
        assert_allclose(line.get_xdata()[[0, -1]], [0, 5])
        wanted = [standardised(arm=1, week=week, spread=spread) for week in line.get_xdata()]
        assert_allclose(line.get_ydata(), wanted)
    assert "failed to converge" in ax.get_title("left")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"link": None}, "link is empty"),
        ({"about": "x"}, "unknown field 'about'"),
        ({"X": [[1, 1, 1, 1]]}, "rows in a data file"),
        ({"beta": [1, 2, 3, 4]}, "rows of another fit"),
        ({"rows": "../version_2.rows.json"}, "own folder"),
        ({"version": 1}, "version 1 would ignore"),
        ({"design": {"X": [1], "Z": [1, 1]}}, "needs 4 columns"),
        ({"design": {"X": [{"op": "system", "of": ["ls"]}], "Z": []}}, "known operation"),
        ({"design": {"X": [{"op": "log", "of": [1, 2]}], "Z": []}}, "cannot take 2"),
        ({"design": {"X": [{"op": "log", "of": [1], "base": 2}], "Z": []}}, "known operation"),
        (
            {"design": {"X": [{"op": "curve", "of": [1], "breaks": [1, 0], "pieces": [[1]]}], "Z": []}},
            "rising",
        ),
        (
            {"design": json.loads('{"Z": [], "X": [' + '{"op": "-", "of": [' * 150 + "1" + "]}" * 151)},
            "nested",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(tmp_path, change, message):
    shutil.copy(FILE.with_suffix(".rows.json"), tmp_path)
    (path := tmp_path / "model.json").write_text(json.dumps(CONTENT | change))
    with pytest.raises(InputError, match=message):
        MixedModel.load(path)


@pytest.mark.parametrize("field", ["design", "warnings", "rows", "factors", "columns", "weights"])
def test_no_value_in_any_field_gives_a_traceback(cli, tmp_path, field):
    nodes = [{"op": op, "of": [1], key: [[1], None]} for op, key in (("lookup", "values"), ("log", "of"))]
    designs = [CONTENT["design"] | {"offset": node} for node in (*nodes, None, 10**400, {"op": [], "of": []})]
    for value in [None, 3, "a", [], ["a"], [[1], 2], [{}], {"a": None}, {"arm": [[1], {}, 1]}, *designs]:
        for file in (FILE, FILE.with_suffix(".rows.json")):
            content = json.loads(file.read_text())
            (tmp_path / file.name).write_text(
                json.dumps(content | ({field: value} if field in content else {}))
            )
        assert cli("average", tmp_path / FILE.name).exit_code in (0, 2), value


@pytest.mark.parametrize("name", [name for name, (_, *partials) in OPERATIONS.items() if any(partials)])
def test_each_operation_has_its_derivative(name):
    class At(dict):
        of = dict.__getitem__

    names = "abc"[: len(OPERATIONS[name]) - 1]
    point = At(a=np.array([0.7, 2.0]), b=np.array([1.3, 1.5]), c=np.array([3.0, 4.0]))
    expression = read_expression({"op": name, "of": [*names]})
    for along in names:
        up, down = (expression.at(At(point | {along: point[along] + step}))[0] for step in (1e-6, -1e-6))
        change = expression.at(point, along)[1]
        assert_allclose(0 if change is None else change, (up - down) / 2e-6, atol=1e-8)
