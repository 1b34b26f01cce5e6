"""Ordered and multinomial outcomes and several exposure levels, against statsmodels and differences."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy.optimize import milp
from statsmodels.discrete.discrete_model import MNLogit, Probit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import numeric
from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.fitting import design, newton, prediction
from numeric.confounding_analysis.fitting.fit import Fit
from numeric.confounding_analysis.fitting.likelihoods import CUMULATIVE, MULTINOMIAL

NUMBERS = ["estimate", "se"]


def keyed(table, column="estimate"):
    return {
        (row.exposure, row.outcome, row.Index): getattr(row, column)
        for part in (table, table.risks)
        for row in part.itertuples()
    }


def withheld(table):
    return {key for key, value in keyed(table).items() if np.isnan(value)}


def matrix(frame, names):
    return np.column_stack([np.ones(len(frame)), pd.get_dummies(frame[names], drop_first=True, dtype=float)])


def multinomial(response, columns):
    return MNLogit(np.asarray(response), columns).fit(disp=0, tol=1e-12)


@pytest.mark.parametrize(
    ("outcome_type", "scale"),
    [("ordered", "odds"), ("multinomial", "odds"), ("ordered", "risk"), ("multinomial", "difference")],
)
def test_averages_with_a_concomitant_match_their_definitions(graded, compare, outcome_type, scale):
    found = keyed(compare(graded, outcome_type=outcome_type, scale=scale, concomitants="dose"))
    designs = {"unadjusted": matrix(graded, ["dose"]), "adjusted": matrix(graded, ["dose", "age", "group"])}
    scores = {name: multinomial(graded.x, own).predict() for name, own in designs.items()}
    arms = {}
    for place, x in enumerate("ABC"):
        own, short = (graded.x == x).to_numpy(), designs["unadjusted"]
        fitted = {name: multinomial(graded.y[own], d[own]).predict(d) for name, d in designs.items()}
        risks = {f"marginal_{name}": p.mean(axis=0) for name, p in fitted.items()}
        for name, score in scores.items():
            risks[f"ipw_{name}"] = np.average(np.eye(3)[graded.y], axis=0, weights=own / score[:, place])
        for k in (1, 2):
            top, bottom = (slice(k, 3), slice(k)) if outcome_type == "ordered" else ([k], [0])
            for name, p in risks.items():
                risk = p[top].sum()
                on = {"odds": np.log(risk / p[bottom].sum()), "risk": np.log(risk), "difference": risk}
                arms[x, str(k), name] = on[scale]
            assert found[x, str(k), "risk_adjusted"] == approx(risks["marginal_adjusted"][top].sum())
            assert found[x, str(k), "risk_ipw"] == approx(risks["ipw_adjusted"][top].sum())
            log_odds = np.log(fitted["adjusted"][:, top].sum(1) / fitted["adjusted"][:, bottom].sum(1))
            arms[x, str(k), "conditional_adjusted"] = log_odds.mean()
            line = np.linalg.lstsq(short[own], log_odds[own])[0]
            arms[x, str(k), "conditional_unadjusted"] = (short @ line).mean()
    expected = {key: value - arms["A", *key[1:]] for key, value in arms.items() if key[0] != "A"}
    assert {key: found[key] for key in expected} == approx(expected, abs=1e-8)


@pytest.mark.parametrize("model", ["logit", "probit", "multinomial"])
def test_khb_is_the_fit_on_residuals(graded, compare, model):
    short, full = matrix(graded, ["x"]), matrix(graded, ["age"])[:, 1:]
    options = {"outcome_type": model} if model == "multinomial" else {"link": model}
    table = compare(graded, "age", se="stata", **options)
    for name, age in {
        "khb_full": full,
        "khb_reduced": full - short @ np.linalg.lstsq(short, full)[0],
    }.items():
        if model == "multinomial":
            fit = multinomial(graded.y, np.c_[short, age])
            expected = np.c_[fit.params[1:3].ravel(), fit.bse[1:3].ravel()]
        else:
            ordered = OrderedModel(graded.y.to_numpy(), np.c_[short[:, 1:], age], distr=model)
            fit = ordered.fit([0.5, 0.5, 0.5, 0, 0], method="newton", disp=0)
            expected = np.c_[fit.params[:2], fit.bse[:2]]
        assert table.loc[name, NUMBERS].to_numpy() == approx(expected, rel=1e-5)


def test_a_binary_probit_has_no_odds_ratio(people, analyse):
    row = analyse(people, link="probit").loc["khb_full"]
    fit = Probit.from_formula("y ~ x + age + group", people).fit(disp=0, cov_type="HC0")
    assert [row.estimate, row.se, row.p_value] == approx([fit.params.x, fit.bse.x, fit.pvalues.x], rel=1e-4)
    assert np.isnan(row.odds_ratio)


def test_with_saturated_models_ipw_is_standardisation(graded, compare):
    table = compare(graded, ["sex", "group"], outcome_model="saturated", propensity_model="saturated")
    assert table.loc["ipw_adjusted", NUMBERS].to_numpy() == approx(
        table.loc["marginal_adjusted", NUMBERS].to_numpy(), rel=1e-5
    )


def test_without_confounders_concomitants_confound_nothing(people, analyse):
    table = analyse(people, [], concomitants=["age", "group"])
    assert table.estimate.filter(like="difference").tolist() == approx([0] * 4, abs=1e-9)
    main = analyse(people, concomitants="dose", outcome_model="main")[NUMBERS]
    assert main.loc["conditional_unadjusted"].tolist() == approx(main.loc["khb_reduced"].tolist())


def test_several_exposures_are_each_adjusted_for_the_others(graded, compare):
    table = compare(graded, exposure=["sex", "x", "dose"], reference=["m", "x=B"])
    for name, others, reference in ("sex", ["x", "dose"], "m"), ("x", ["sex", "dose"], "B"):
        alone = compare(graded, exposure=name, concomitants=others, reference=reference)
        assert table[table.variable == name][NUMBERS].to_numpy() == approx(
            alone[NUMBERS].to_numpy(), rel=1e-5
        )
    assert table[table.variable == "dose"].index.str.startswith("khb").all()


def test_shapley_shares_average_over_the_orders_of_entering(graded, analyse):
    frame = graded.assign(y=graded.y > 0, x=graded.x == "B", square=graded.age**2)
    players = {"years": ["age", "square"], "group": ["group"], "dose": ["dose"]}
    options = {"concomitants": "sex", "scale": "risk"}
    table = analyse(
        frame, ["age", "group", "square", "dose"], shapley=True, groups=players, **options
    ).estimate
    adjusted, shares = {}, dict.fromkeys(players, 0)
    for order in permutations(players):
        for place, name in enumerate(order):
            before, after = frozenset(order[:place]), frozenset(order[: place + 1])
            for entered in {before, after} - set(adjusted):
                columns = [column for own in entered for column in players[own]]
                adjusted[entered] = analyse(frame, columns, **options).estimate["marginal_adjusted"]
            shares[name] += (adjusted[before] - adjusted[after]) / 6
    assert {name: table[f"marginal_share[{name}]"] for name in players} == approx(shares)
    assert table.filter(like="marginal_share").sum() == approx(table["marginal_difference"], abs=1e-14)
    apart = analyse(frame, ["age", "group", "square", "dose"], **options).estimate
    assert table["khb_share[years]"] == approx(apart["khb_share[age]"] + apart["khb_share[square]"])


def test_the_ways_for_large_samples_change_nothing(graded, compare, monkeypatch):
    frame = graded[(graded.group != "c") | (graded.y < 2) | (graded.x != "B")]
    expected = compare(frame, concomitants="dose")
    for limit in (
        (newton, "_LEAST_PILOT_ROWS", 5),
        (design, "_BLOCK_ROWS", 128),
        (design, "_MOST_DENSE_LEVELS", 0),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(*limit)
            assert_frame_equal(compare(frame, concomitants="dose"), expected, obj=limit[1])


@pytest.mark.parametrize("likelihood", [MULTINOMIAL, *CUMULATIVE.values()])
def test_separated_rivals_are_those_that_linear_programming_finds(likelihood, raised_margins):
    found, problems = [], []
    for seed in range(25):
        random = np.random.default_rng(seed)
        size = random.integers(12, 40)
        a, group = random.normal(size=size).round(1), random.integers(4, size=size)
        latent = random.choice([1, 4, 12]) * (a + 2 * (group == 1)) + random.logistic(size=size)
        y = np.digitize(latent, np.quantile(latent, [0.3, 0.7]))
        terms = design.Design.of([Variable("a", a), Variable("g", 1.0 * group, list("wxyz"))], size)
        fit = Fit.of(terms, Variable("y", 1.0 * y, list("012")), np.full(size, 1 / size), None, likelihood)
        pairs = [(k, i) for i in range(size) for k in range(3) if k != y[i]]
        if likelihood is MULTINOMIAL:
            margins = [np.kron(np.eye(3)[y[i]] - np.eye(3)[k], terms.matrix[i]) for k, i in pairs]
        else:
            pairs = [(k, i) for k, i in pairs if abs(k - y[i]) == 1]
            margins = [(y[i] - k) * np.r_[np.eye(2)[min(k, y[i])], terms.matrix[i]] for k, i in pairs]
        found.append([fit.separated[pair] for pair in pairs])
        problems.append(np.array(margins))
    assert found == [expected.tolist() for expected in raised_margins(problems)]
    assert set(map(any, found)) == {False, True}


def test_predictions_go_to_the_limits_that_linear_programming_finds(monkeypatch):
    random = np.random.default_rng(30)
    a, x = random.normal(size=40).round(1), 1.0 * random.integers(3, size=40)
    y = Variable("y", 1.0 * np.digitize(8 * a + x + random.logistic(size=40), [0, 1]), list("012"))
    own, *targets = (
        design.Design.of([Variable("x", level, list("012")), Variable("a", a)], 40)
        for level in (x, *np.repeat([[0.0], [1.0], [2.0]], 40, axis=1))
    )
    fit, rows = Fit.of(own, y, np.full(40, 1 / 40)), np.vstack([target.matrix for target in targets])
    found = prediction.log_weights(fit, rows)

    def holds(cone, moves):
        margins = cone._margins
        return np.array([milp(0 * margins[0], constraints=(margins, x, x)).success for x in moves.T])

    monkeypatch.setattr(prediction._Cone, "holds", holds)
    np.testing.assert_array_equal(found, prediction.log_weights(fit, rows))
    assert np.isinf(found).any()


def test_a_category_that_one_group_lacks_withholds_only_its_own_ratios(graded, compare):
    frame = graded[~((graded.x == "C") & (graded.y == 2))]
    table = compare(frame, outcome_type="multinomial")
    assert {key[:2] for key in withheld(table)} == {("C", "2")}
    assert (
        keyed(table, "note")["C", "2", "marginal_adjusted"]
        == "Withheld. No one in the group x = C has y = 2."
    )
    found = keyed(compare(frame, outcome_type="multinomial", scale="difference"))
    assert found["C", "2", "marginal_adjusted"] == approx(-found["A", "2", "risk_adjusted"])
    assert sum(found["C", k, "marginal_adjusted"] for k in "012") == approx(0, abs=1e-12)


def test_a_stratum_that_lacks_a_category_leaves_the_limits_that_are_finite(graded, compare):
    gap = (graded.group == "c") & (graded.y == 2)
    table = compare(graded[~gap], outcome_type="multinomial")
    assert {key[1] for key in withheld(table)} == {"2"}
    assert ("B", "2", "conditional_adjusted") in withheld(table) and ("B", "2", "khb_full") not in withheld(
        table
    )
    nearly = compare(graded.assign(w=np.where(gap, 1e-8, 1)), outcome_type="multinomial", weights="w")
    stands = table.estimate.notna().to_numpy()
    assert table[NUMBERS][stands].to_numpy() == approx(nearly[NUMBERS][stands].to_numpy(), rel=1e-4)


def test_a_level_without_overlap_spares_the_other_levels(graded, compare):
    lost = withheld(compare(graded[~((graded.x == "C") & (graded.group == "b"))]))
    assert {key[0] for key in lost} == {"C"}
    assert {("C", "1", "ipw_adjusted"), ("C", "1", "marginal_adjusted")} <= lost
    assert not any(name.endswith("unadjusted") or name.startswith("khb") for *_, name in lost)


def test_a_listed_category_that_is_empty(graded, compare):
    table, expected = compare(graded, outcome_levels=[0, 1, 2, 3]), keyed(compare(graded))
    assert {key[1] for key in withheld(table)} == {"3"}
    assert {key: value for key, value in keyed(table).items() if key[1] != "3"} == approx(expected)


def test_the_order_of_levels_is_given_or_in_the_data(graded, compare):
    words = ["low", "mid", "high"]
    text, expected = np.array(words)[graded.y], compare(graded).estimate
    ordered = pd.Categorical(text, words, ordered=True)
    assert compare(graded.assign(y=ordered)).estimate.equals(expected)
    assert compare(graded.assign(y=text), outcome_levels=["LOW", *words[1:]]).estimate.equals(expected)
    flipped = compare(graded, outcome_levels=[2, 1, 0])
    assert flipped.estimate["khb_full"].tolist() == approx((-expected["khb_full"]).tolist())
    for y in text, pd.Categorical(text), graded.y.replace(2, 9):
        with pytest.raises(numeric.InputError, match="low to high in --outcome-levels"):
            compare(graded.assign(y=y))


@pytest.mark.parametrize(
    "product",
    [
        lambda f: f.x * f.age,
        lambda f: ((f.x + 1) * (50 + 10 * f.age)).round(2),
        lambda f: (f.x - 0.4) * (f.age - 3),
        lambda f: f.x * (f.group == "b"),
        lambda f: f.x * (f.group == "a"),
    ],
)
def test_a_product_with_the_exposure_is_refused(people, analyse, product):
    frame = people.assign(p=product(people))
    for many, roles in (1, {"confounders": ["age", "group", "p"]}), (8, {"concomitants": "p"}):
        rows = pd.concat([frame] * many).assign(w=np.arange(many * len(frame)) + 1)
        with pytest.raises(numeric.InputError, match="is a product of the exposure 'x'"):
            analyse(rows, outcome_model="main", weights="w", **roles)


def test_other_products_and_coincidences_pass(people, analyse):
    rare = people.index.isin(people.groupby("x").head(2).index)
    assert len(analyse(people.assign(rare=rare, p=rare * people.x), ["rare", "p"]))
    assert analyse(people.assign(p=people.age * people.dose), ["age", "dose", "p"]).estimate.notna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome_type": "binary"}, "Give --outcome-type ordered or multinomial"),
        ({"outcome_levels": [0, 1]}, "'2' is one of 3 values .* not in --outcome-levels"),
        ({"outcome_levels": [0, 1, 2, "1.0"]}, "lists '1' twice"),
        ({"outcome_level": 1}, "event of a binary outcome"),
        ({"outcome_type": "multinomial", "link": "probit"}, "logit link only"),
        ({"reference": None}, "--reference"),
        ({"reference": "D"}, "has no level 'D'"),
        ({"reference": ["A", "B"]}, "two references"),
        ({"reference": {"sex": "f"}}, "fits no exposure"),
        ({"exposure_level": "B"}, "Use --reference alone"),
        ({"exposure": "dose"}, "has no reference"),
        ({"exposure": "dose", "reference": None, "shapley": True}, "need an exposure with levels"),
        ({"exposure": "dose", "categorical": "dose"}, "may have 50 levels"),
        ({"groups": {"g": ["age", "dose"]}}, "list it in --confounders"),
        ({"groups": {"g": "age", "h": "age"}}, "grouped twice"),
        ({"groups": {"group": "age"}}, "Rename the group"),
        ({"by": "dose"}, "100 subgroups"),
        ({"by": "group"}, "named twice"),
        ({"rows": "khb_ful"}, "No row is named"),
        ({"out": "table.docx"}, "must end in"),
        ({"confounders": list(range(11)), "shapley": True}, "10 at most"),
    ],
)
def test_a_bad_request_is_explained(graded, compare, options, message):
    wide = graded.join(pd.DataFrame(np.random.default_rng(0).normal(size=(len(graded), 11))))
    with pytest.raises(numeric.InputError, match=message):
        compare(wide, **options)


@pytest.mark.parametrize("model", ["interaction", "main"])
def test_a_product_is_refused_though_its_other_factor_is_in_no_model(people, analyse, model):
    with pytest.raises(numeric.InputError, match="'p' is 0 for everyone in the group x = 0"):
        analyse(people.assign(p=people.x * people.dose), ["p"], outcome_model=model)
    rare = people.x * people.dose * (people.index < 12)
    assert analyse(people.assign(p=rare), ["p"], outcome_model=model).se["khb_full"] > 0


def test_a_reference_makes_codes_levels(graded, compare):
    coded = graded.assign(x=graded.x.map({"A": 3, "B": 1, "C": 2}))
    assert compare(coded, reference=3).estimate.tolist() == approx(compare(graded).estimate.tolist())
    with pytest.raises(numeric.InputError, match="has no reference"):
        compare(coded, reference=3, numeric="x")
