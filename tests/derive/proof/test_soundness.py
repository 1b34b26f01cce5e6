"""A short run of the search for false verdicts, which is itself seen to find some."""

from collections import Counter
from dataclasses import replace

import pytest

from derive.proof import prove
from tests.derive.proof import soundness

pytestmark = pytest.mark.usefixtures("impatient")


@pytest.mark.parametrize("seeds", [18, pytest.param(30, marks=pytest.mark.exhaustive)])
def test_no_verdict_is_false(tmp_path, seeds):
    tally = Counter()
    assert not list(soundness.search(range(seeds), tmp_path, tally))
    assert min(tally["proved and tested"], tally["refuted and tested"]) >= 10
    assert tally["proved by bounds"] >= 2


def test_the_rules_alone_prove_nothing_false(tmp_path, no_counterexamples):
    tally = Counter()
    assert not list(soundness.search(range(30, 45), tmp_path, tally))
    assert min(tally["proved and tested"], tally["undecided"]) >= 5


@pytest.mark.parametrize(("true", "false"), [("refuted", "proved"), ("proved", "refuted")])
def test_a_false_verdict_is_found(true, false, tmp_path, monkeypatch):
    def lying(theorem):
        result = prove(theorem)
        return replace(result, status=false, witness={}) if result.status == true else result

    monkeypatch.setattr(soundness, "prove", lying)
    assert f": {false}," in next(soundness.search(range(50), tmp_path, Counter()))
