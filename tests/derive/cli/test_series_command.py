import json
import subprocess
import sys

import pytest
import sympy


def test_text_is_factored_and_followed_by_its_range(cli):
    lines = cli("series", "g", "--order", 2).stdout.splitlines()
    assert lines[:4] == ["g = eta", "  + (1 - 2*p)*v/2", "  - p*(1 - p)*(1 - 2*p)*v^2", "  + O(v^3)"]
    assert lines[-3].startswith("#   below 0.001 for sigma up to 0.")
    assert lines[-2].startswith("#   below 1e-6 for sigma up to 0.")


def test_json(cli):
    result = json.loads(cli("series", "g", "--order", 2, "--link", "probit", "--json").stdout)
    assert list(map(sympy.sympify, result["coefficients"])) == sympy.sympify("[eta, -eta/2, 3*eta/8]")
    # The first term left out is 5/16 eta v^3, at eta = 10.
    assert result["usable_sd"][1] == {
        "tolerance": 1e-6,
        "sd": pytest.approx((1e-6 * 16 / 50) ** (1 / 6), rel=0.01),
    }


def test_report_at_a_point(cli):
    point = json.loads(cli("series", "m", "--order", 1, "--eta", -1.5, "--var", 25, "--json").stdout)["point"]
    assert (point["value"], point["exact"]) == (
        pytest.approx(1.37, abs=0.005),
        pytest.approx(0.388769536233938),
    )
    assert point["error"] < point["bound"]


def test_latex_notes_are_comments(cli):
    _, notes = cli("series", "slope", "--format", "latex", "--law", "symbolic").stdout.split(
        "\\end{aligned}\n\n"
    )
    assert "not measured" in notes and all(line.startswith("% ") for line in notes.splitlines())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("h", "Unknown quantity"),
        ("g --order -1", "from 0 to 300"),
        ("g --order 100000", "from 0 to 300"),
        ("g --format cobol", "cobol"),
        ("g --eta nan --sd 1", "finite"),
        ("g --eta 1 --sd 1 --var 1", "not both"),
        ("g --sd 1", "need --eta"),
        ("g --name f", "--format"),
        ("g --tolerance 0", "tolerance"),
        ("g --random-slope", "for the slope"),
        ("g --law bridge", "numeric only"),
    ],
)
def test_bad_input(cli, arguments, cause):
    result = cli("series", *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "") and cause in result.stderr


def test_a_printed_series_does_not_wait_for_numba():
    code = "import sys, derive; derive.expand('g', 1).usable_sd(1e-3); exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
