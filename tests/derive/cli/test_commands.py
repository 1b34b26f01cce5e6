"""What all the commands have in common."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.special import expit, logit

from derive.cli import main
from derive.formula import ranking


@pytest.mark.parametrize("group", [[], ["plot"], ["vectors"]])
def test_no_summary_is_cut_short(cli, group):
    _, summaries = cli(*group, "--help").stdout.split("Commands:")
    assert "..." not in summaries


@pytest.mark.parametrize(
    "command",
    ["audit", "average", "prove", "vectors judge", "confounding --outcome y --exposure x --confounders z"],
)
def test_a_missing_file_gets_one_line(cli, command, tmp_path):
    result = cli(*command.split(), tmp_path / "absent")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 2 and line.startswith("Error: ") and "absent" in line


def test_plot_reads_a_formula_from_stdin_as_check_does(tmp_path):
    arguments = ["plot", "formula", "g", "-", "--out", str(tmp_path / "a.svg")]
    result = CliRunner().invoke(main, arguments, input="eta + 1/2v")
    assert result.exit_code == 2 and "eta + 1/2v" in result.stderr


def test_rank_as_json(cli, monkeypatch):
    monkeypatch.setattr(ranking, "APPROXIMATIONS", ranking.APPROXIMATIONS[:1])
    (plug_in,) = json.loads(cli("rank", "--json").stdout)["approximations"]
    assert (plug_in["formula"], plug_in["agrees_through"], plug_in["at_sd"]) == ("p", 0, 2)
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    in_g = 6 - logit(expit(6 + 2 * z) @ weights / weights.sum())
    assert in_g <= plug_in["error_bound_in_g"] <= 1.01 * in_g
