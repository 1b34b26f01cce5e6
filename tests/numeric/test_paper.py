import os
import shutil
import subprocess

import pytest

from numeric.paper import PaperTable, latex, markdown

MODEL = """{"beta": {"(Intercept)": 0, "armb_1": -1}, "random_cov": 1, "factors": {"arm": ["a&", "b_1"]},
    "version": 2, "warnings": ["5% lost"]}"""
LINES = [line for k in range(4) for line in [[f"part {k}"], *[[r"[a] \x & 1-2 ≥ é", "-1 (-2, 1e-9)"]] * 14]]
TABLE = PaperTable(["", "95% interval", "p"], LINES)


def test_a_long_table_is_cut_before_a_heading_and_only_signs_become_minus():
    pages = latex([TABLE], []).split("\n\n")
    assert [page.count("part") for page in pages] == [2, 2] and pages[1].count("1e-9") == 28
    assert pages[0].count(r"\ensuremath{-}") == 56 and "1-2" in pages[0]


def test_short_lines_are_filled_in_markdown():
    assert {line.count("|") for line in markdown([TABLE], []).splitlines()} == {4}


@pytest.mark.skipif(
    not (shutil.which("pdflatex") or os.environ.get("ATTENUATION_REQUIRE_TOOLS")), reason="needs pdflatex"
)
def test_latex_compiles_without_packages(tmp_path):
    body = latex([TABLE], ["#1: 5% of $x_1$"])
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0 and b"Overfull" not in run.stdout


@pytest.mark.parametrize(
    ("name", "cell"), [("a.md", r"| mean at a\& | 0.5000 |"), ("a.tex", r"mean at a\& & 0.5000 &")]
)
def test_average_writes_its_tables_and_warnings(cli, tmp_path, name, cell):
    (tmp_path / "m.json").write_text(MODEL)
    cli("average", tmp_path / "m.json", "--contrast", "arm", "--out", tmp_path / name)
    text = (tmp_path / name).read_text("utf-8")
    assert cell in text and r"b\_1 against" in text and " lost" in text
