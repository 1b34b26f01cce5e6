"""A long run on random input: only clear errors, no hangs, and verdicts that agree with each other.

The ordinary test command does not collect this file. Run `pytest -s tests/derive/formula/fuzz.py`;
FUZZ_SCALE multiplies the number of inputs, and `--hypothesis-seed` repeats a run.
"""

import json
import math
import os
import time
from collections import Counter
from contextlib import contextmanager

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import derive
from derive.cli import main
from derive.formula.ranking import APPROXIMATIONS
from derive.quantity.definition import read_formula, resolve_quantity
from derive.quantity.names import NAMED
from derive.reading.printer import show
from derive.reading.vocabulary import FUNCTIONS, VALUES
from numeric.errors import InputError
from numeric.model.links import LINKS

# CPU seconds, so that a busy machine raises no alarm.
READING_SECONDS, CHECKING_SECONDS = 1, 10
COUNTS = Counter()
pytestmark = pytest.mark.filterwarnings("ignore:Generating overly large repr")

FRAGMENTS = r"""eta v p σ σ2 e π 0 1 2 .5 10 1e300 1e-300 + - * · / ^ ** ( ) { } [ ]
\{ \} | , ; = <- ≈ ! ' _ _b
² ⁻¹ ½ √ ... O o f m g exp log pnorm sd= log=T \frac \sqrt \left \right \over \tanh \\ \boxed
\hat \cdot ~ [i] d$ \text \label \[ \] % # // /// ` $ where return gen u= Var(b) E[Y] \to 1/2"""
SOUP = st.lists(st.sampled_from([*FRAGMENTS.split(), *FUNCTIONS, " ", " ", "\n"]), max_size=14).map("".join)
LEAVES = [
    *(name for name, value in VALUES.items() if not value.is_random),
    *NAMED,
    *["eta", "v", "sigma", "p"] * 6,
    "0",
    "1",
    "2",
    "0.346",
    "1e-30",
    "1e30",
    "(1+v)",
    "(-eta)",
]
SHAPES = """{0}+{1} {0}-({1}) ({0})*({1}) ({0})({1}) ({0})/({1}) \\frac{{{0}}}{{{1}}} ({0})^({1}) ({0})^2
({0})^(-3/2) e^{{{0}}} |{0}| max({0},{1}) f''({0}) m'({0}) f^-1({0}) pnorm({0},{1},2) ({0})!
E[q*({0})] Var(b*({0}))"""
FORMULAS = st.recursive(
    st.sampled_from(LEAVES),
    lambda parts: (
        st.builds(str.format, st.sampled_from(SHAPES.split()), parts, parts)
        | st.builds("{}({})".format, st.sampled_from(sorted(set(FUNCTIONS.values()))), parts)
    ),
    max_leaves=10,
)
KNOWN = st.sampled_from([formula for _, formula, *_ in APPROXIMATIONS])
LAWS = ["normal"] * 8 + [
    "two-point",
    "uniform",
    "logistic",
    "laplace",
    "t(3)",
    "t(9)",
    "log-gamma(2)",
    "bridge",
]
LAWS += ["discrete(-1:0.75, 3:0.25)", "mixture(-1:0.5:0.5, 1:0.5:0.5)"]
QUANTITIES = st.sampled_from(list(NAMED))
MODELS = st.fixed_dictionaries({"link": st.sampled_from(list(LINKS)), "law": st.sampled_from(LAWS)})
RANGES = st.fixed_dictionaries(
    {},
    optional={
        "eta": st.sampled_from([0, (-800, 800), (30, 40), (-1e4, 1e4)]),
        "sd": st.sampled_from([0, 1, (0, 1e-8), (0, 50), (0, 1e4)]),
    },
)


@st.composite
def mistyped(draw):
    text = draw(KNOWN | FORMULAS)
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(SOUP | st.text(max_size=2)) + text[start + draw(st.integers(0, 3)) :]


def examples(count):
    return settings(
        max_examples=math.ceil(count * float(os.environ.get("FUZZ_SCALE", 1))),
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )


@contextmanager
def answered(job, seconds):
    """Allow a result or an InputError, in time."""
    start = time.process_time()
    try:
        yield
        COUNTS[job, "answered"] += 1
    except InputError:
        COUNTS[job, "refused"] += 1
    assert time.process_time() - start < seconds


@pytest.fixture(scope="module", autouse=True)
def _report():
    derive.check("g", "eta")  # imports and compiles outside the timed part
    yield
    print("", *(f"{job}: {count:,} {outcome}" for (job, outcome), count in sorted(COUNTS.items())), sep="\n")


@examples(20_000)
@given(SOUP | mistyped() | FORMULAS | st.text(max_size=30), st.none() | SOUP.map("u={}".format), QUANTITIES)
def test_any_text_is_read_or_refused(text, where, quantity):
    echo = None
    with answered("reading", READING_SECONDS):
        echo = show(read_formula(text, where, resolve_quantity(quantity), "logit").tree)
    assert echo is None or show(read_formula(echo).tree) == echo


@examples(150)
@given(SOUP.filter(bool), st.sampled_from([300, 5_000, 100_000]), SOUP)
def test_repeated_text_takes_no_longer_than_its_length(piece, length, ending):
    with answered("long reading", CHECKING_SECONDS):
        read_formula(piece * (length // len(piece)) + ending)


@examples(500)
@given(QUANTITIES, FORMULAS | st.builds("{} + v^2*({})".format, KNOWN, FORMULAS), MODELS, RANGES)
def test_any_formula_gets_a_consistent_verdict(quantity, text, model, ranges):
    with answered("checking", CHECKING_SECONDS):
        verdict = derive.check(quantity, text, **model, **ranges, exact=True, through=1, within=0.1)
        exact, through, within = (claim.holds for claim in verdict.claims)
        assert exact is verdict.exact
        assert not exact or (through and within and str(verdict))
        assert not (through and not exact and verdict.agrees_through < 1)
        assert not (within and verdict.max_error > 0.1)
        assert verdict.parsed in str(verdict)


@examples(200)
@given(QUANTITIES, FORMULAS, st.sampled_from(list(LINKS)))
def test_an_added_term_is_never_passed(quantity, factor, link):
    """The term is positive wherever it is a number, so it spoils the coefficient of v."""
    with answered("spoiling", CHECKING_SECONDS):
        text = f"{quantity}(eta) + v*(1e-20 + ({factor})^2)"
        verdict = derive.check(quantity, text, link=link, through=1)
        assert not verdict.exact
        assert not verdict.passed


@examples(100)
@given(QUANTITIES, mistyped())
def test_the_command_prints_json_or_one_message(quantity, text):
    result = CliRunner().invoke(main, ["check", "--json", quantity, f" {text}"], catch_exceptions=False)
    COUNTS["command", "refused" if result.exit_code == 2 else "answered"] += 1
    assert (
        result.stderr.startswith("Error: ") if result.exit_code == 2 else json.loads(result.stdout)["parsed"]
    )
