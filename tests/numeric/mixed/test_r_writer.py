"""Runs `write_model` on real fits, in one R process for each installation, against the fitters' predictions.

ATTENUATION_RSCRIPTS lists the Rscript programs, separated as in PATH.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from numeric import InputError, MixedModel
from numeric.mixed.r_script import r_script

pytestmark = pytest.mark.exhaustive
HERE = Path(__file__).parent
MISSING = 77
REQUIRED = bool(os.environ.get("ATTENUATION_REQUIRE_TOOLS"))
ONLY_SOME = ["cs", "diag", "glmmTMB"]
WITH_MEANS = ["cbpp", "blocks", "gamma", "offset", "codings", "splines", "functions", "surface", *ONLY_SOME]


@pytest.fixture(scope="module", params=os.environ.get("ATTENUATION_RSCRIPTS", "Rscript").split(os.pathsep))
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")
    (folder / "write_model.R").write_text(r_script(), "utf-8")
    shutil.copy(HERE / "fits.R", folder)
    script = f'for (p in c("lme4", "jsonlite")) if (!requireNamespace(p)) quit(status = {MISSING})'
    command = [request.param, "-e", script, "-e", 'source("fits.R", encoding = "UTF-8")']
    run = shutil.which(request.param) and subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not run or run.returncode == MISSING:
        (pytest.fail if REQUIRED else pytest.skip)("needs R with lme4 and jsonlite")
    assert run.returncode == 0, run.stderr
    return folder


def fit(folder, name):
    truths = json.loads((folder / "truths.json").read_text())["fits"]
    if name in ONLY_SOME and name not in truths:
        pytest.skip("needs another fitter")
    return MixedModel.load(folder / f"{name}.json"), truths[name]


@pytest.mark.parametrize("name", [*WITH_MEANS, "centred", "thirds"])
def test_the_design_is_the_fitters_at_any_value(folder, name):
    model, truth = fit(folder, name)
    for rows, wanted in ((model.rows(), "linear"), (model.rows(at=truth["at"]), "changed")):
        assert_allclose(rows.X @ model.beta + rows.offset, truth[wanted], rtol=1e-9, atol=1e-9)
    if truth.get("slope"):
        slope = model.slope(next(iter(truth["at"])), estimand="conditional")
        assert_allclose(slope.estimate, truth["slope"], atol=1e-7)


@pytest.mark.parametrize("name", WITH_MEANS)
def test_means_and_their_errors_are_those_of_r(folder, name):
    model, truth = fit(folder, name)
    means = model.marginal_mean()
    assert_allclose(means.estimate, truth["means"], rtol=1e-8)
    assert_allclose(means.se[0], truth["se"], rtol=1e-5)
    assert means.includes_variance_uncertainty is truth["joint"]


def test_what_cannot_be_represented_is_refused_by_name(folder):
    refusals = json.loads((folder / "truths.json").read_text())["refusals"]
    assert len(refusals) >= 6
    for name, message in refusals.items():
        assert message.startswith("write_model: ") and name in message


def test_a_binomial_fit_is_standardised_over_trials(folder, cli):
    case = json.loads((HERE / "cbpp.json").read_text())
    result = json.loads(cli("average", folder / "cbpp.json", "--by", "period", "--json").stdout)
    means = [setting["means"]["standardised"]["estimate"] for setting in result["settings"]]
    assert_allclose(means, case["marginal_mean"], rtol=1e-3)
    overall = MixedModel.load(folder / "cbpp.json").standardised_mean().estimate
    assert overall == pytest.approx(np.average(means, weights=[278, 212, 197, 155]))
    assert "trials" in result["weights"]


def test_the_model_file_holds_no_rows(folder, tmp_path):
    assert not (folder / "bare.rows.json").exists()
    text = (folder / "blocks.json").read_text()
    subjects = json.loads((folder / "blocks.rows.json").read_text())["columns"]
    assert subjects.keys() == {"ok", "x"} and not any(f"{x:.8f}"[:-1] in text for x in subjects["x"])
    alone = MixedModel.load(shutil.copy(folder / "blocks.json", tmp_path))
    means = alone.marginal_mean(subjects).estimate
    assert_allclose(means, fit(folder, "blocks")[1]["means"], rtol=1e-8)
    with pytest.raises(InputError, match=r"blocks\.rows\.json, which is not beside"):
        alone.marginal_mean()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("aliased", ["--slope", "time"], None),
        ("aliased", ["--contrast", "visit=1,2"], None),
        ("bare", ["--at", "arm=b, c", "--contrast", "ok"], None),
        ("nested", ["--contrast", "ok"], "cannot estimate"),
        ("nested", ["--slope", "age"], "cannot estimate"),
        ("functions", ["--slope", "time"], "does not change smoothly"),
        ("functions", ["--at", "age=-1"], "has no value at"),
        ("codings", ["--at", "age=1e6"], "too far from the fitted data"),
        ("thirds", ["--at", "age=70"], "too far from the fitted data"),
        ("thirds", ["--by", "arm"], "give the data file"),
        ("codings", ["--at", "visit=3"], "no level '3'"),
    ],
)
def test_only_what_the_fit_determines_is_answered(folder, cli, name, arguments, message):
    result = cli("average", folder / f"{name}.json", *arguments)
    assert (result.exit_code == 2 and message in result.stderr) if message else result.exit_code == 0


def test_a_failure_to_converge_travels_with_the_file(folder):
    assert "converge" in repr(MixedModel.load(folder / "unfinished.json").standardised_mean())
    assert not MixedModel.load(folder / "cbpp.json").warnings
