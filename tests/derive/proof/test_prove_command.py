import json
import re

import pytest

from derive.proof import load, prove, write

HEADER = """
from sympy import *
from derive.proof import Theorem
x, y = symbols("x y", real=True)
"""


@pytest.fixture
def proof_file(tmp_path):
    def save(body, name="mine.py"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(HEADER + body, "utf-8")
        return path

    return save


def statuses(result):
    return {each["name"]: each["status"] for each in json.loads(result.stdout)["theorems"]}


def test_the_default_is_the_projects_own(cli):
    result = cli("prove", "--json")
    assert result.exit_code == 0
    assert json.loads(result.stdout)["passed"] is True
    assert statuses(result)["variance_identity"] == "proved"


def test_every_theorem_made_is_reported_and_prints_stay_off_stdout(cli, proof_file):
    path = proof_file(
        "from derive.proofs.variance import variance_identity\n"
        "print('noise')\n"
        "for c in (0, 1):\n"
        "    again = Theorem(f'at least {c}', claim=x**2 >= c)\n"
        "Theorem('unnamed', claim=1/x**2 > 0)\n"
    )
    result = cli("prove", path, "--json")
    assert result.exit_code == 1
    assert statuses(result) == {"at least 0": "proved", "at least 1": "refuted", "unnamed": "undecided"}
    assert json.loads(result.stdout)["passed"] is False


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("Theorem('t', Eq(x/x, 1))", "undecided"),
        ("Theorem('t', Eq(x/x, 1), assume=[x != 0])", "proved"),
        ("claim = Eq(x*y/x, y)\nTheorem('t', claim)", "undecided"),
        ("Theorem('t', exp(log(x)) == x)", "undecided"),
        ("Theorem('t', sqrt(x)**2 + 1 > x)", "undecided"),
        ("Theorem('t', (1/x > 0) | (1/x <= 0))", "undecided"),
        ("Theorem('t', Implies(x > 0, x/x == 1))", "proved"),
        ("Theorem('t', (x + 1)**2 == x**2 + 2*x + 1)", "proved"),
        ("Theorem('t', 0.1*x + 0.2*x == 0.3*x)", "proved"),
        ("Theorem('t', x + 1 + 1e-20 > x + 1)", "proved"),
        ("Theorem('t', 3*(1/3)*x == x)", "proved"),
        ("Theorem('t', x**2 < x, assume=[0 < x < 1])", "proved"),
        ("Theorem('t', x**2 < 0)", "refuted"),
        ("Theorem('t', [x**i >= 0 for i in range(5) if i % 2 == 0])", "proved"),
        ("if Symbol('p', positive=True) > 0 and x != y:\n    Theorem('t', exp(x) > 0)", "proved"),
    ],
)
def test_formulas_are_judged_as_written(proof_file, body, status):
    (topic,) = load(proof_file(body))
    assert prove(topic.theorems[0]).status == status


def test_a_folder_is_searched_and_its_files_may_import_each_other(cli, proof_file, tmp_path):
    for folder, bound in (("one", 0), ("two", 1)):
        proof_file(f"base = Theorem('base {folder}', x**2 + 1 > {bound})", f"{folder}/base.py")
        proof_file(
            f"from base import base\nTheorem('{folder}', y**2 > -1, steps=base.at({{x: y}}))",
            f"{folder}/next.py",
        )
    assert statuses(cli("prove", tmp_path, "--json")) == {
        "base one": "proved",
        "one": "proved",
        "base two": "refuted",
        "two": "undecided",
    }


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "defines no theorems"),
        ("Theorem('t', x > 0", "SyntaxError"),
        ("Theorem('t', x**2 >= 0)\n1/0", "line 6: ZeroDivisionError"),
        ("Theorem('t', x > 0)\nraise SystemExit(0)", "SystemExit"),
        ("Theorem(x > 0, 'name')", "its name"),
        ("Theorem('t', x > 0)\nTheorem('t', x**2 >= 0)", "2 theorems named 't'"),
    ],
)
def test_a_bad_file_gets_one_message(cli, proof_file, body, message):
    result = cli("prove", proof_file(body), "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_bad_options(cli, proof_file, tmp_path):
    path = proof_file("Theorem('t', x**2 >= 0)")
    for arguments in (
        [tmp_path / "absent.py"],
        [path, "--out", path, "--format", "latex"],
        [path, "--out", tmp_path / "absent" / "a.md"],
        [path, "--json", "--format", "latex"],
    ):
        assert cli("prove", *arguments).exit_code == 2
    assert "Theorem" in path.read_text("utf-8")


def test_an_appendix_gives_the_true_verdicts_and_keeps_text_as_text(cli, proof_file, tmp_path):
    path = proof_file(
        r"Theorem(r'\input{a} 5%', Symbol(r'\input{b}')**2 >= 0, about='<b>η</b>')" + "\nTheorem('no', x > 0)"
    )
    assert cli("prove", path, "--out", tmp_path / "a.tex").exit_code == 1
    latex = (tmp_path / "a.tex").read_text("ascii")
    assert r"\input" not in latex
    assert r"5\%" in latex
    assert latex.count("Proved.") == latex.count("Refuted:") == 1
    assert r"\<b\>η" in cli("prove", path, "--format", "markdown").stdout


def test_an_appendix_holds_only_what_pdflatex_can_set(proof_file):
    path = proof_file("Theorem('é ≈ 中', Function('f%')(x)**2 > Symbol('xscr') + Symbol('eta1'))")
    latex = write(load(path), "latex")
    assert r"é \ensuremath{\approx} {[}U+4E2D{]}" in latex
    assert r"\text{f\%}\left(x\right)^{2} > \eta_{1} + \text{xscr}" in latex


@pytest.mark.exhaustive
def test_the_projects_appendix_is_plain_balanced_latex():
    latex = write(load(), "latex")
    assert latex.isascii()
    assert r"\operatorname{E}\left[" in latex
    assert "Widder" in latex
    for block in re.sub(r"\\[{}]", "", latex).split("\n\n"):
        assert block.count("{") == block.count("}")
        assert block.count(r"\left") == len(re.findall(r"\\right(?!arrow)", block))
