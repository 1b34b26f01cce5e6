import ast
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from numeric import InputError, marginal_mean
from numeric.quantities import TABLE
from numeric.testing import judge_answers, write_vectors


def exact_numbers(column):
    """Older pandas drops digits when it parses a float itself."""
    return column if column.name in ("link", "law") else column.map(ast.literal_eval)


@pytest.fixture(scope="module")
def vectors():
    text = io.StringIO()
    write_vectors(text, scattered=16)
    return pd.read_csv(io.StringIO(text.getvalue()), dtype=str).apply(exact_numbers)


@pytest.fixture
def judge(cli, tmp_path):
    def run(content, *options):
        path = tmp_path / "answers.csv"
        path.write_text(content if isinstance(content, str) else content.to_csv(index=False))
        return cli("vectors", "judge", path, *options)

    return run


def test_the_vectors_hold_hard_points_with_published_values(vectors):
    true = vectors.set_index(["eta", "sd"])
    assert true.loc[(3, 20), "true_m"] == pytest.approx(0.559376416876270, rel=1e-14, abs=0)
    assert true.loc[(5, 0.01), "true_m"] == pytest.approx(0.993306821114782, rel=1e-14, abs=0)
    assert true.loc[(-5000, 1), "true_g"] == -4999.5
    assert true.index.is_unique


def test_right_answers_pass_shuffled_and_rounded_to_15_digits(vectors, judge):
    answers = vectors.rename(columns=lambda name: name.removeprefix("true_")).sample(frac=1, random_state=0)
    result = judge(answers.to_csv(float_format="%.15g"), "--rtol", 0, "--json")
    verdict = json.loads(result.stdout)
    assert (result.exit_code, verdict["passed"], verdict["points"]) == (0, True, len(vectors))
    assert [judgement["quantity"] for judgement in verdict["judgements"]] == list(TABLE)


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ('"","eta","sd","m"\n"1",5,0.01,0.993306821114782\n"2",0,1e-06,{}\n', "NA"),
        ('"";"eta";"sd";"m"\n"1";5;0,01;0,993306821114782\n"2";0;1e-06;{}\n', "NA"),
        ("eta,sd,m\n5,.01,.993306821114782\n0,1.00000000000e-06,{}\n", "."),
        ("eta,sd,m\n5.0,0.01,0.993306821114782\n0.0,1.0e-6,{}\n", "NaN"),
        ("M,Var,Eta\n0.993306821114782,1e-4,5\n{},1e-12,0\n", "Inf"),
    ],
    ids=["R", "R with decimal commas", "Stata", "Julia", "by hand"],
)
def test_files_as_other_programs_write_them(judge, text, missing):
    assert judge(text.format("0,5" if ";" in text else "0.5")).exit_code == 0
    result = judge(text.format(missing))
    assert result.exit_code == 1
    assert "finite result, at eta=0.0, sd=1e-06" in result.stdout


def test_wrong_answers_name_the_laws(vectors, judge):
    result = judge(vectors.assign(m=expit(vectors.eta * (1 + vectors.sd))))
    assert result.exit_code == 1
    assert "attenuation, at" in result.stdout
    assert "true value, at" in result.stdout


def test_a_variance_taken_for_an_sd(vectors):
    verdict = judge_answers(vectors.assign(y=marginal_mean(vectors.eta, var=vectors.sd)), "m", column="y")
    assert not verdict
    assert "take a variance" in verdict.judgements[0].hint


def test_one_wrong_row_is_counted_and_located(vectors):
    answers = vectors.assign(g=vectors.true_g + 1e-3 * ((vectors.eta == -300) & (vectors.sd == 10)))
    (judgement,) = judge_answers(answers).judgements
    assert (judgement.wrong, judgement.at_eta, judgement.at_sd) == (1, -300, 10)


@pytest.mark.parametrize("answers", [[0.5, 0.6], [0.6, 0.5], [np.nan, 0.5], [0.5, np.nan]])
def test_a_right_row_does_not_hide_a_wrong_one_at_the_same_point(answers):
    assert not judge_answers(pd.DataFrame({"eta": 0, "sd": 1, "m": answers}))


def test_dropped_rows_fail(vectors, judge):
    result = judge(vectors.assign(m=vectors.true_m)[3:])
    assert result.exit_code == 1
    assert "3 of the cases" in result.stdout


def test_true_values_in_the_file_are_not_trusted(vectors):
    assert not judge_answers(vectors.assign(true_m=0.5, m=0.5))


def test_the_link_and_law_travel_with_the_file(cli, judge, tmp_path):
    path, model = tmp_path / "vectors.csv", ["--link", "probit", "--law", "discrete(-1:0.75, 3:0.25)"]
    assert (
        cli("vectors", "write", path, *model, "--eta", -2, 2, "--sd", 1, 1, "--scattered", 0).exit_code == 0
    )
    frame = pd.read_csv(path).rename(columns={"true_g": "g"})
    assert frame.eta.abs().max() == 2
    assert judge(frame).exit_code == 0
    assert judge(frame.drop(columns="law")).exit_code == 1
    assert judge(frame.drop(columns=["link", "law"]), *model).exit_code == 0
    assert "probit, but logit was asked for" in judge(frame, "--link", "logit").stderr


def test_vectors_go_to_a_path_from_python(tmp_path):
    path = str(tmp_path / "vectors.csv")
    assert write_vectors(path, link="log", eta=(0, 0), sd=(2, 2)) == 1
    with pytest.raises(ValueError, match="force=True"):
        write_vectors(path)
    assert pd.read_csv(path).true_g.tolist() == [2]


FORMAT_1 = Path(__file__).with_name("vectors_format_1.csv")


def test_a_file_of_format_1_opens_whole(judge):
    answers = pd.read_csv(FORMAT_1, dtype=str).rename(columns=lambda name: name.removeprefix("true_"))
    # Someone's own column for sd² was never an answer.
    answers["variance"] = answers.sd.astype(float) ** 2
    verdict = json.loads(judge(answers, "--rtol", 0, "--json").stdout)
    assert (verdict["passed"], verdict["points"], verdict["link"]) == (True, 33, "probit")
    assert [found["quantity"] for found in verdict["judgements"]] == ["m", "g", "slope", "attenuation"]
    assert judge(answers[1:]).exit_code == 1


def test_new_vectors_begin_with_the_rows_and_columns_of_format_1():
    old, text = pd.read_csv(FORMAT_1).drop(columns="cases"), io.StringIO()
    write_vectors(text, link="probit", law=old.law[0], eta=(-3, 3), sd=(0.3, 2), scattered=4)
    new = pd.read_csv(io.StringIO(text.getvalue())).drop(columns="cases")
    pd.testing.assert_frame_equal(new.iloc[: len(old), : old.shape[1]], old, rtol=1e-14, atol=0)


def test_the_further_quantities_have_their_known_values(cli):
    text = cli("vectors", "write", "--link", "probit", "--eta", 0, 0, "--sd", 1, 1).stdout
    row = pd.read_csv(io.StringIO(text)).iloc[0]
    found = [row.true_complement, row.true_variance, row.true_icc, row.true_inverse]
    assert found == pytest.approx([1 / 2, 1 / 12, 1 / 3, 0], rel=1e-14, abs=0)
    assert (
        cli("vectors", "write", "--quantity", "icc", "--sd", 0, 0).stdout.split()[0].endswith("sd,true_icc")
    )


@pytest.mark.parametrize("name", TABLE)
def test_each_quantity_is_judged(vectors, name):
    some = vectors[vectors.sd == 2].drop(columns="cases")
    assert judge_answers(some, name, column=f"true_{name}")
    assert not judge_answers(some.assign(**{name: some[f"true_{name}"] * 0.9999}))


def test_a_row_with_an_infinite_variance_keeps_its_mean(cli, judge):
    model = ["--link", "log", "--law", "laplace", "--eta", 0, 0, "--sd", 0.3, 1, "--scattered", 0]
    frame = pd.read_csv(io.StringIO(cli("vectors", "write", *model).stdout)).set_index("sd")
    assert "true_icc" not in frame
    assert (frame.true_m[1], np.isnan(frame.true_variance[1])) == (2, True)
    assert judge(frame.assign(variance=frame.true_variance.fillna(7)).reset_index()).exit_code == 0
    assert judge(frame.assign(variance=np.nan).reset_index()).exit_code == 1


def test_an_existing_file_is_kept_unless_forced(cli, tmp_path):
    path, small = tmp_path / "vectors.csv", ["--eta", 1, 1, "--sd", 1, 1]
    path.write_text("answers")
    assert cli("vectors", "write", path, *small).exit_code == 2
    assert path.read_text() == "answers"
    assert cli("vectors", "write", path, *small, "--force").exit_code == 0
    assert path.read_text() == cli("vectors", "write", *small).stdout


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("eta,sd,true_m\n0,1,0.5\n", [], "no answers"),
        ("eta,sd,y\n0,1,0.5\n", ["--column", "y"], "which quantity"),
        ("eta,sd,m\n0,1,0.5\n", ["--quantity", "g"], "No column is named 'g'"),
        ("eta,m\n0,0.5\n", [], "No column is named 'sd'"),
        ("eta,sd,m\n0,1,0.5\n0,-1,0.5\n", [], "row 3: '-1' is negative"),
        ("eta,sd,m\n0,1,0.5\nInf,1,1\n", [], "not finite"),
        ("eta,sd,m\n0,1,0.5\n1,1,oops\n", [], "'oops' is not a number"),
        ("eta,sd,m\n0,1,0.5\n", ["--rtol", "nan"], "rtol must be"),
        ("eta,sd,m\n0,2,1\n", ["--link", "log", "--law", "laplace"], "Row 2 has no true m"),
    ],
)
def test_bad_tables(judge, text, options, message):
    result = judge(text, *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_an_empty_table_does_not_pass():
    with pytest.raises(InputError, match="no rows"):
        judge_answers(pd.DataFrame({"eta": [], "sd": [], "m": []}))
