"""The model file, and the command that reads it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special

from numeric import InputError, MixedModel

CBPP, VERSION_1 = (Path(__file__).with_name(name) for name in ("cbpp.json", "version_1.json"))
CASE = json.loads(CBPP.read_text())


def test_version_1_keeps_its_meaning():
    def mean(theta):
        total = 0
        for x, offset, weight, (a, b, c, d) in [(0, 0.25, 0.25, theta[3:7]), (1, -0.5, 0.75, theta[7:])]:
            week = 2 + x
            eta, sd = theta[:3] @ [1, x, week] + offset, np.linalg.norm([a + b * week, c * week, d])
            z = np.linspace(-9, 9, 301)
            total += weight * integrate.trapezoid(special.expit(eta + sd * z) * np.exp(-z * z / 2), z)
        return total / np.sqrt(2 * np.pi)

    theta = np.array([-2, 0.75, 0.5, 1, 0.25, 0.1875**0.5, 0.3, 2, -0.25, 0.25, 0.5])
    gradient = np.array([mean(theta + step) - mean(theta - step) for step in 1e-5 * np.eye(11)]) / 2e-5
    result = MixedModel.load(VERSION_1).standardised_mean()
    assert result.estimate == pytest.approx(mean(theta), rel=1e-12)
    assert result.se**2 == pytest.approx(gradient @ json.loads(VERSION_1.read_text())["joint_cov"] @ gradient)


def test_the_order_of_keys_means_nothing(tmp_path):
    path, content = tmp_path / "sorted.json", json.loads(VERSION_1.read_text())
    content["beta"] = dict(zip(content["names"], content["beta"], strict=True))
    path.write_text(json.dumps(content, sort_keys=True))
    assert_allclose(*(MixedModel.load(own).marginal_mean().se for own in (path, VERSION_1)))
    for field in ("joint_groups", "names"):
        path.write_text(json.dumps(content | {field: None}))
        with pytest.raises(InputError, match=f"{field} must"):
            MixedModel.load(path)


def test_a_file_without_a_version_opens(cli):
    result = json.loads(cli("average", CBPP, "--against", 1, "--coefficients", "--json").stdout)
    means = np.array(CASE["marginal_mean"])
    assert_allclose(result["means"]["population_averaged"]["estimate"], means, rtol=1e-12)
    assert result["means"]["standardised"]["estimate"] == pytest.approx(means.mean(), rel=1e-12)
    assert_allclose(result["contrasts"][0]["risk_ratio"]["population_averaged"]["estimate"], means / means[0])
    g = special.logit(means)
    assert_allclose(result["coefficients"]["population_averaged"]["estimate"], [g[0], *(g[1:] - g[0])])
    assert result["includes_variance_uncertainty"] is False


def test_the_command_reads_data_as_saved_and_writes_every_row(cli, tmp_path):
    model, data, out = (tmp_path / name for name in ("model.json", "herds.csv", "out.csv"))
    model.write_text(json.dumps(CASE | {"factors": {"period": [1, 2, 3, 4]}}), "utf-8-sig")
    data.write_text("Herds\n\nPeriod;share\n" + "4;0,5\n1;1,5\n" * 6)
    result = cli("average", model, data, "--weights", "share", "--contrast", "period", "--out", out)
    assert "period: 4 against 1" in result.stdout and "Weights: the column share" in result.stdout
    assert "10 repeats" in cli("average", model, data).stdout
    table, (first, *_, last) = pd.read_csv(out), CASE["marginal_mean"]
    assert_allclose(table["mean_population_averaged_estimate"], [last, first] * 6)
    assert_allclose(table["mean_standardised_estimate"], (3 * first + last) / 4)
    assert_allclose(table["table4_difference_standardised_estimate"], last - first)
    assert "overwrite" in cli("average", model, data, "--out", data).stderr


def test_the_command_claims_no_attenuation_across_groups(cli):
    result = cli("average", VERSION_1, "--contrast", "arm", "--slope", "week").stdout
    assert "No attenuation is claimed" in result and "and the variance parameters" in result


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not JSON"),
        ("[1]", "one JSON object"),
        ("[" * 100_000, "nested too deeply"),
        ('{"beta": [1], "beta": [2], "random_cov": 1}', "'beta' more than once"),
        ('{"beta": [1]}', "lacks the field random_cov"),
        ('{"beta": [1], "random_cov": 1, "weights": [1]}', "no X"),
        ({"version": 3}, "reads versions 1 and 2"),
        ({"version": 2}, "unknown field 'about'"),
        ({"Link": "probit"}, "Did you mean 'link'"),
        ({"family": "poisson"}, "no link"),
        ({"link_function": "probit"}, "would be ignored"),
        ({"zi": [1.1, -1.7]}, "zero-inflated"),
        ({"link": "log", "family": "truncated_poisson"}, "truncated"),
        ({"thresholds": [0, 1]}, "ordinal"),
        ({"beta": [1, None, 0, 0]}, "missing"),
        ({"random_cov": [[-1]]}, "not positive semi-definite"),
        ({"Z": [[1], [1]]}, "X has 4 rows and Z has 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(cli, tmp_path, content, message):
    path = tmp_path / "model.json"
    path.write_text(content if isinstance(content, str) else json.dumps(CASE | content))
    result = cli("average", path)
    assert result.exit_code == 2 and message in result.stderr and "model.json" in result.stderr


@pytest.mark.parametrize("field", json.loads(VERSION_1.read_text()))
def test_no_value_in_any_field_gives_a_traceback(cli, tmp_path, field):
    path = tmp_path / "model.json"
    for value in [
        None,
        True,
        3,
        10**400,
        "a",
        [],
        ["a"],
        [[]],
        [[1], 2],
        [[[[1]]]],
        [{}],
        {"a": None},
        {"a": [[1]]},
    ]:
        for base in (CASE, json.loads(VERSION_1.read_text())):
            path.write_text(json.dumps(base | {field: value}))
            assert cli("average", path, "--json").exit_code in (0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--at", "week"], "VAR=VALUE"),
        (["--at", "week=soon"], "week must be real numbers"),
        (["--contrast", "arm=a,b,c"], "VAR=A,B"),
        (["--contrast", "arm=placebo,pill"], "no level 'pill'"),
        (["--against", 3], "no row 3"),
        (["absent.csv"], "Cannot read absent.csv"),
    ],
)
def test_bad_options(cli, arguments, message):
    result = cli("average", VERSION_1, *arguments)
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


def test_an_unnamed_random_slope_is_not_taken_for_an_intercept(tmp_path):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(CASE | {"Z": [1, 2, 3, 4]}))
    with pytest.raises(InputError, match="Give Z"):
        MixedModel.load(path).marginal_mean([1, 0, 0, 0])


def test_version_1_keeps_its_notes(tmp_path):
    notes = {
        "link_function": "logit",
        "zi": None,
        "ziformula": "~0",
        "zip_code": 1,
        "design": "cohort",
        "rows": 56,
    }
    (path := tmp_path / "model.json").write_text(json.dumps(CASE | notes))
    assert_allclose(MixedModel.load(path).marginal_mean().estimate, CASE["marginal_mean"])


def test_a_count_model_prints_a_rate_ratio_and_no_odds(cli, tmp_path):
    (path := tmp_path / "model.json").write_text('{"beta": {"1": 2, "x": 1}, "random_cov": 1, "link": "log"}')
    text = cli("average", path, "--contrast", "x").stdout
    assert "rate ratio  2.718" in text and "odds" not in text and "undefined" not in text


def test_a_bare_contrast_needs_codes_0_and_1(cli, tmp_path):
    (path := tmp_path / "model.json").write_text(
        '{"beta": {"sex": 1}, "random_cov": 1, "X": {"sex": [1, 2]}}'
    )
    assert "takes the values 1 and 2" in cli("average", path, "--contrast", "sex").stderr
