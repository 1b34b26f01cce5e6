"""Names, frames and bad input."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from numeric import InputError, MixedModel

NAMES = ["(Intercept)", "armb", "armc", "week", "armc:week"]
MODEL = MixedModel(
    [-1, 0.5, 1, 0.1, 0.2],
    np.eye(2),
    names=NAMES,
    random_names=["(Intercept)", "week"],
    factors={"arm": [*"abc"]},
)
FRAME = pd.DataFrame({"other": ["?", None], " Week": [2, 3], "ARM": ["C ", "a"]}, index=[7, 8])
X = [[1, 0, 1, 2, 2], [1, 0, 0, 3, 0]]


def named(*names, **arguments):
    return MixedModel(np.ones(len(names)), 1.0, names=names, **arguments)


@pytest.mark.parametrize(
    "data", [FRAME, FRAME.to_dict("list"), pd.DataFrame(X, columns=NAMES).iloc[:, ::-1], X]
)
def test_columns_are_matched_by_name(data):
    rows = MODEL.rows(data)
    assert_array_equal(rows.X, X)
    assert_array_equal(rows.Z, [[1, 2], [1, 3]])


@pytest.mark.parametrize("data", [FRAME, X])
def test_setting_a_variable_rebuilds_what_it_enters(data):
    assert_array_equal(MODEL.rows(data, at={"arm": "c"}).X, [[1, 0, 1, 2, 2], [1, 0, 1, 3, 3]])
    rows = MODEL.rows(data, at={"week": 5})
    assert_array_equal(rows.X, [[1, 0, 1, 5, 5], [1, 0, 0, 5, 0]])
    assert_array_equal(rows.Z, [[1, 5], [1, 5]])


@pytest.mark.parametrize(
    ("names", "factors", "data", "row"),
    [
        (["Intercept", "C(k)[T.2]", "I(x ** 3)"], {"C(k)": [1, 2]}, {"k": 2.0, "x": 2}, [1, 1, 8]),
        (["time10:30:`my x`"], {"time": ["9:00", "10:30"]}, {"time": "10:30", "my x": 4}, [4]),
        (["okTRUE", "splines::ns(x)"], {"ok": ["FALSE", "TRUE"]}, {"ok": True, "splines::ns(x)": 3}, [1, 3]),
        (["towne\u0301"], {"town": ["a", "e\u0301"]}, {"town": "\u00e9"}, [1]),
        (["const", "dose2", "dose1"], {"dose": [1, 2]}, {"dose": 1, "dose1": 7}, [1, 0, 7]),
        (["__import__('os')"], {}, pd.Series({"__import__('os')": 2}), [2]),
    ],
)
def test_names_as_other_tools_write_them(names, factors, data, row):
    assert_array_equal(named(*names, factors=factors).rows(data).X, [row])


def test_labelled_estimates_are_aligned():
    beta = pd.Series({"x": 0.5, "const": -2})
    cov = pd.DataFrame([[0.04, 0], [0, 0.01]], index=["const", "x"], columns=["const", "x"])
    omega = pd.DataFrame([[0.25, 0.25], [0.25, 1]], index=["x", "const"], columns=["x", "const"])
    means = MixedModel(beta, omega, cov).means(pd.DataFrame({"x": [2]}, index=["id"]))
    assert means.loc["id", ("population-averaged", "estimate")] == pytest.approx(0.340428552385082)
    assert means.loc["id", ("conditional", "se")] == pytest.approx(0.08**0.5 / (2 + 2 * np.cosh(1)))


def test_blocks_of_z_may_come_apart():
    model = MixedModel([-1], [[[0.5, 0.25], [0.25, 0.25]], 0.5])
    assert_allclose(
        model.marginal_mean([1], [np.array([[1, 2]]), np.ones((1, 1))]).estimate, 0.340428552385082
    )


def test_one_dummy_of_an_undeclared_factor_is_not_set_alone():
    model, rows = named("const", "armb", "armc"), [[1, 0, 0], [1, 1, 0], [1, 0, 1]]
    with pytest.raises(InputError, match="armb and armc look like levels of one factor"):
        model.effect("armb", (0, 1), rows)
    assert model.effect("armb", (0, 1), rows, at={"armc": 0}).attenuated


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"beta": []}, "flat list"),
        ({"beta": [[1, 2]]}, "flat list"),
        ({"beta": [1, np.nan]}, "beta has a missing"),
        ({"random_cov": -1}, "not positive semi-definite"),
        ({"random_cov": [1, [[1, 2], [2, 1]]]}, r"random_cov\[1\] is not positive semi-definite"),
        ({"random_cov": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"random_cov": [[1, 0.5]]}, "square"),
        ({"random_cov": [[1, 0.5], [1]]}, "real numbers"),
        ({"random_cov": []}, "square"),
        ({"random_cov": None}, "random_cov is missing"),
        ({"random_cov": {}}, "at least one"),
        ({"random_cov": {"a": 1, "b": np.eye(2)}}, "same number"),
        ({"random_cov": {"a": 1}, "law": {"b": "normal"}}, "same groups"),
        ({"random_cov": np.eye(2), "law": "t(5)"}, "one random intercept"),
        ({"law": "discrete(-1:0.5, 1:0.5)"}, "its own spread"),
        ({"beta_cov": np.eye(3)}, "must be 2 × 2"),
        ({"beta_cov": [[1, 3], [3, 1]]}, "beta_cov is not positive semi-definite"),
        ({"joint_cov": np.eye(2)}, "must be 3 × 3"),
        ({"joint_cov": np.eye(3), "beta_cov": np.eye(2)}, "not both"),
        ({"joint_cov": np.eye(3), "joint_scale": "sd"}, "joint_scale"),
        ({"joint_cov": np.eye(3), "joint_scale": "cholesky", "random_cov": 0}, "singular"),
        ({"names": ["a"]}, "1 names for the 2"),
        ({"names": ["a", "a"]}, "more than once"),
        ({"random_names": ["a", "b"]}, "2 names for 1"),
        ({"by": "arm"}, "maps groups"),
        ({"link": "identity"}, "Unknown link"),
    ],
)
def test_bad_models(arguments, message):
    with pytest.raises(InputError, match=message):
        MixedModel(**{"beta": [0, 1], "random_cov": 1, **arguments})


PLAIN = MixedModel([0, 1], np.eye(2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PLAIN.marginal_mean([[1, 2, 3]], [[1, 2]]), "X must have 2 columns"),
        (lambda: PLAIN.marginal_mean([[1, 2]], [[1]]), "Z must have 2 columns"),
        (lambda: PLAIN.marginal_mean(np.ones((3, 2)), np.ones((2, 2))), "X has 3 rows and Z has 2"),
        (lambda: PLAIN.marginal_mean([[1, 2], [1, np.nan]], [1, 2]), "row 2, column 2"),
        (lambda: PLAIN.marginal_mean(np.ones((0, 2)), np.ones((0, 2))), "no rows"),
        (lambda: PLAIN.marginal_mean([1, 2]), "Give Z"),
        (lambda: PLAIN.marginal_mean([1, 2], [1, 1e200]), "overflows"),
        (lambda: PLAIN.marginal_mean([1, 2], [1, 2], confidence=95), "confidence must lie"),
        (lambda: PLAIN.marginal_mean([1, 2], [1, 2], group="a"), "differs by group"),
        (lambda: PLAIN.slope("x1", [1, 2], [1, 2]), "names and random_names"),
        (lambda: MODEL.marginal_mean(FRAME.drop(columns="ARM")), "needs a column 'arm'"),
        (lambda: MODEL.marginal_mean(FRAME.assign(ARM=["a", "d"])), "row 8: 'd' is not one of"),
        (lambda: MODEL.marginal_mean(FRAME.assign(ARM=["a", None])), "row 8: an empty cell"),
        (lambda: MODEL.marginal_mean(FRAME.assign(week=[1, "soon"])), "row 8: 'soon' is not a number"),
        (lambda: MODEL.marginal_mean(FRAME, offset=[1, 2, 3]), "one value or 2"),
        (lambda: MODEL.standardised_mean(FRAME, weights=[1, -1]), "0 or more"),
        (lambda: MODEL.marginal_mean(FRAME, at={"age": 1}), "no variable 'age'"),
        (lambda: MODEL.marginal_mean(FRAME, at={"armb": 1}), "Use arm itself"),
        (lambda: MODEL.marginal_mean(MODEL.rows(FRAME), offset=1), "already made"),
        (lambda: MODEL.slope("arm", FRAME), "no slope"),
        (lambda: MODEL.slope("week", FRAME, b=[0, 0]), "conditional estimand"),
        (lambda: MODEL.slope("week", FRAME, estimand="typical"), "Unknown estimand"),
        (lambda: named("x", "log(x)").slope("x", [1, 0]), r"enters through log\(x\)"),
        (lambda: named("t", "T").marginal_mean({"t": 1}), "needs a column 'T'"),
        (lambda: named("x", has_offset=True).marginal_mean([1]), "has an offset"),
        (lambda: named("x", law="laplace").marginal_mean([1], [2]), "Z must be all 1"),
        (lambda: MixedModel([1], {"a": 1, "b": 2}).marginal_mean([1]), "differ by group"),
    ],
)
def test_bad_rows(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    "other",
    ["week^2", "c.week#c.week", "week_sq", "week2", "logweek", "sqrt(Week + week)", "week_x_arm", "arm*week"],
)
def test_a_variable_is_not_varied_beside_a_name_that_may_follow_from_it(other):
    model = named("week", "arm", other)
    for call in (lambda: model.slope("week", [4, 1, 16]), lambda: model.effect("week", (0, 1), [4, 1, 16])):
        with pytest.raises(InputError, match="week enters through"):
            call()
    assert_array_equal(model.rows(at={"week": 3, "arm": 0, other: 9}).X, [[3, 0, 9]])


@pytest.mark.parametrize("names", [("age", "stage"), ("age", "age_mother"), ("x1", "x12"), ("c", "c(z)")])
def test_a_likeness_of_names_is_no_doubt(names):
    assert_array_equal(named(*names).rows([1, 2], at={names[0]: 5}).X, [[5, 2]])


@pytest.mark.parametrize(
    ("names", "rows", "value"),
    [
        (["arm1"], [[1], [-1]], 0),
        (["arm1", "arm2"], [[1, 0], [0, 1], [-1, -1]], 1),
        (["dose.L", "dose.Q"], [[-0.7, 0.4], [0, -0.8], [0.7, 0.4]], 0.7),
    ],
)
def test_a_code_of_a_factor_is_not_moved_off_its_levels(names, rows, value):
    with pytest.raises(InputError, match="belong to no level"):
        named(*names).rows(rows, at={names[0]: value})


def test_crossed_codes_and_whole_numbers_can_be_set():
    assert (named("x1", "x2").rows([[1, 1], [1, -1], [-1, 1], [-1, -1]], at={"x1": 1}).X[:, 0] == 1).all()
    assert (named("x1").rows([[-1], [0], [1], [4]], at={"x1": 0.5}).X == 0.5).all()


def test_columns_with_headings_are_not_matched_by_place():
    with pytest.raises(InputError, match="has no names"):
        MixedModel([-2, 0.3], 1).marginal_mean({"id": [5], "dose": [1]})


def test_an_offset_that_is_a_variable_moves_with_it():
    assert named("x").slope("x", {"x": [2]}, offset="x", estimand="conditional").estimate == [2]
