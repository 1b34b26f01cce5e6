import json

import pytest

PROGRAM = """
from derive.audit import Figure
print("a note")
figures = [Figure("third", "{}", 1 / 3)]
"""


def test_of_the_published_figures_only_the_two_misprints_are_flagged(cli):
    result = cli("audit", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["passed"]) == (0, True)
    others = {each["printed"]: each for each in report["figures"] if each["status"] != "consistent"}
    assert {printed: each["status"] for printed, each in others.items()} == {
        "2.78": "flagged",
        "42.2": "flagged",
    }
    assert others["2.78"]["low"] == pytest.approx(2.7857, abs=5e-5)
    assert (others["42.2"]["low"], others["42.2"]["high"]) == pytest.approx((42.26, 42.81), abs=5e-3)
    # A range wide enough to hold anything would make "consistent" empty.
    assert all(each["high"] - each["low"] < 1 for each in report["figures"])


@pytest.mark.parametrize(("printed", "exit_code"), [("0.33", 0), ("0.34", 1)])
def test_a_users_file_sets_the_exit_status(cli, tmp_path, printed, exit_code):
    (path := tmp_path / "figures.py").write_text(PROGRAM.format(printed))
    result = cli("audit", path, "--json")
    assert (result.exit_code, json.loads(result.stdout)["passed"]) == (exit_code, not exit_code)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("", "must define `figures`"),
        ("figures = [", "SyntaxError"),
        ("figures = [1]", "Only a Figure"),
        (PROGRAM.format("a third"), "decimal number"),
    ],
)
def test_a_bad_file_gets_one_message(cli, tmp_path, program, cause):
    (path := tmp_path / "figures.py").write_text(program)
    result = cli("audit", path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
