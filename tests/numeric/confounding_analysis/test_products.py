"""Products with an exposure that is not coded 0 and 1, whose other factor is in no model."""

import numpy as np
import pandas as pd
import pytest

import numeric
from numeric.tables.codes import labelled


@pytest.fixture
def coded(people):
    def call(low, high):
        years = (40 + 8 * people.dose).round()
        return people[["y", "age", "dose"]].assign(x=np.where(people.x, high, low), years=years)

    return call


@pytest.mark.parametrize(
    ("codes", "product"),
    [
        ((1, 2), lambda f: f.x * f.dose),
        ((1, 2), lambda f: (f.x * f.dose).round(3)),
        ((2, 5), lambda f: f.x * (f.dose - 3) / 7 + 1),
        ((0, 1), lambda f: (f.x - f.x.mean()) * (f.dose - f.dose.mean())),
        ((10, 11), lambda f: f.x * f.dose),
    ],
)
def test_the_other_factor_is_found_in_the_frame(coded, analyse, codes, product):
    frame = coded(*codes).assign(p=product, gaps=np.nan, wild=np.inf, text="a")
    frame.loc[::7, "age"] = np.nan
    with pytest.raises(numeric.InputError, match="'p' is a product of the exposure 'x' and 'dose'"):
        analyse(frame, ["age", "p"])


def test_value_labels_and_three_levels_go_by_their_codes(graded, compare):
    codes = graded.x.map({"A": 1, "B": 2, "C": 3}).to_numpy()
    frame = graded.assign(x=labelled(codes, {1: "A", 2: "B", 3: "C"}), p=codes * graded.dose)
    with pytest.raises(numeric.InputError, match="'p' is a product of the exposure 'x' and 'dose'"):
        compare(frame, ["p"], reference="B")


@pytest.mark.parametrize(
    ("codes", "factor", "pattern"),
    [
        ((1, 2), lambda f: f.years, "a multiple of 2 for everyone in the group x = 2"),
        ((1, 2), lambda f: f.dose > 0, "a multiple of 2 for everyone in the group x = 2"),
        ((2, 3), lambda f: f.dose.round(2), "a multiple of 0.03 for everyone in the group x = 3"),
        ((-0.5, 0.5), lambda f: np.exp(f.dose), "0 or less for everyone in the group x = -0.5"),
    ],
)
def test_the_values_betray_a_factor_that_is_nowhere(coded, analyse, codes, factor, pattern):
    frame = coded(*codes).assign(p=lambda f: f.x * factor(f))[["y", "x", "p"]]
    with pytest.raises(numeric.InputError, match=pattern):
        analyse(frame, ["p"])
    assert analyse(frame.assign(x=np.where(frame.x == codes[0], "a", "b")), ["p"]).se["khb_full"] > 0


def test_a_product_with_an_amount_is_refused_if_its_factor_is_in_the_model(coded, analyse):
    frame = coded(0, 1).assign(p=lambda f: f.age * f.dose)
    with pytest.raises(numeric.InputError, match="'p' is a product of the exposure 'age' and 'dose'"):
        analyse(frame, ["dose", "p"], exposure="age")
    assert analyse(frame, ["p"], exposure="age").se["khb_full"] > 0


@pytest.mark.parametrize("codes", [(0, 1), (1, 2), (-1, 1), (2, 3)])
def test_an_honest_covariate_passes_beside_columns_made_from_it(coded, analyse, codes):
    frame, honest = coded(*codes), ["dose", "years", "age"]
    expected = analyse(frame, honest).estimate
    made = frame.assign(
        product=frame.x * frame.dose,
        whole_product=frame.x * frame.years,
        centred=(frame.x - frame.x.mean()) * frame.dose,
        score=frame.groupby("x").dose.transform(lambda own: (own - own.mean()) / own.std()),
        copy=frame.dose,
        per_head=frame.years / frame.x.replace(0, 1),
        rounded=(frame.years / frame.x.replace(0, 1)).round(2),
    )
    pd.testing.assert_series_equal(analyse(made, honest).estimate, expected)


@pytest.mark.parametrize("codes", [(1, 2), (1, 3)])
def test_an_income_in_hundreds_passes_beside_the_income_per_head(coded, analyse, codes):
    frame = coded(*codes).assign(income=lambda f: (3e4 * np.exp(f.dose)).round(-2))
    assert analyse(frame.assign(per_head=(frame.income / frame.x).round()), ["income"]).se["khb_full"] > 0


def test_one_wild_row_in_each_group_neither_makes_a_product_nor_hides_one(coded, analyse):
    frame = coded(0, 1)
    frame.loc[frame.groupby("x").head(1).sort_values("x").index, ["age", "dose"]] = [[1e5, 1e5], [1e5, 0]]
    assert "khb_full" in analyse(frame, ["age", "dose"]).index
    with pytest.raises(numeric.InputError, match="'p' is a product of the exposure 'x' and 'age'"):
        analyse(frame.assign(p=(frame.x + 1) * frame.age), ["age", "p"])


def test_a_count_that_one_group_lacks_has_a_way_in(coded, analyse):
    frame = coded(0, 1).assign(births=lambda f: f.x * (f.years % 3))
    with pytest.raises(numeric.InputError, match=r"If it is no product.*--categorical"):
        analyse(frame, ["births"])
    table = analyse(frame, ["births"], categorical="births")
    assert table.se["khb_full"] > 0 and np.isnan(table.estimate["marginal_adjusted"])


def test_a_dose_in_tens_does_not_pass_its_product_off_as_a_dividend(coded, analyse):
    frame = coded(0, 1).assign(mg=lambda f: 10 * (20 + 4 * f.age).round(), p=lambda f: f.mg * f.years)
    with pytest.raises(numeric.InputError, match="'p' is a product of the exposure 'mg' and 'years'"):
        analyse(frame, ["years", "p"], exposure="mg")
