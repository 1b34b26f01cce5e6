"""Runs the manual's own R lines on real fits."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from numeric import MixedModel, read_table

HERE = Path(__file__).parent
PAGE = HERE.parents[2] / "docs" / "average.md"
MISSING = 77


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lme4")
    lines = re.search(r'^```r title="write_model.R"\n(.*?)^```', PAGE.read_text("utf-8"), re.M | re.S)[1]
    (folder / "write_model.R").write_text(lines, "utf-8")
    shutil.copy(HERE / "lme4_fits.R", folder)
    script = f'for (p in c("lme4", "jsonlite")) if (!requireNamespace(p)) quit(status = {MISSING})'
    command = ["Rscript", "-e", script, "-e", 'source("lme4_fits.R")']
    run = shutil.which("Rscript") and subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not run or run.returncode == MISSING:
        stop = pytest.fail if os.environ.get("ATTENUATION_REQUIRE_TOOLS") else pytest.skip
        stop("needs R with lme4 and jsonlite")
    assert run.returncode == 0, run.stderr
    return folder


@pytest.mark.parametrize(
    ("name", "joint"),
    [("cbpp", True), ("blocks", True), ("offset", False), ("ordered", False), ("gamma", False)],
)
def test_the_file_gives_what_r_computes(fits, name, joint):
    model, truth = (
        MixedModel.load(fits / f"{name}.json"),
        json.loads((fits / f"{name}_truth.json").read_text()),
    )
    means, at = model.marginal_mean(), {variable: value for variable, (value,) in truth["at"].items()}
    assert_allclose(means.estimate, truth["means"], rtol=1e-9)
    assert_allclose(model.conditional_mean().estimate, truth["conditional"], rtol=1e-9)
    assert_allclose(model.conditional_mean(at=at).estimate, truth["changed"], rtol=1e-9)
    errors = np.linalg.norm(model.uncertainty.root[: len(model.beta)], axis=1)
    assert_allclose(errors, truth["beta_se"], rtol=1e-6)
    assert means.includes_variance_uncertainty is joint
    if joint:
        assert_allclose(means.se[0], truth["joint_se"], rtol=1e-6)


@pytest.mark.parametrize("name", ["cbpp", "blocks", "offset"])
def test_a_file_without_rows_rebuilds_them_from_the_data(fits, name):
    model, data = MixedModel.load(fits / f"{name}_bare.json"), read_table(fits / f"{name}.csv")
    means = model.marginal_mean(data, offset=np.log(data["time"]) if name == "offset" else None)
    assert not model.has_rows
    assert_allclose(means.estimate, json.loads((fits / f"{name}_truth.json").read_text())["means"], rtol=1e-9)


def test_the_cbpp_fit_gives_the_reference_means(fits):
    means = MixedModel.load(fits / "cbpp_bare.json").marginal_mean(at={"period": [1, 2, 3, 4]})
    assert_allclose(means.estimate, json.loads((HERE / "cbpp.json").read_text())["marginal_mean"], rtol=1e-3)
