import pytest

from derive.proof.kernel.checker import Proof
from derive.proof.search import effort


@pytest.fixture
def impatient(monkeypatch):
    """Give z3 and the bounds less room to flounder on what is false."""
    monkeypatch.setattr(effort, "TRIES", [("qfnra-nlsat", 20_000), ("smt", 20_000), ("qfnra-nlsat", 100_000)])
    monkeypatch.setattr(effort, "MOST_SECONDS", 0.15)
    for name in ("kernel.facts.STEPS_UNASKED", "search.regions.STEPS_UNASKED", "kernel.lemmas.STEPS"):
        monkeypatch.setattr(f"derive.proof.{name}", 2e5)
    monkeypatch.setattr("derive.proof.kernel.bounding.MEAN_STEPS", 5e4)


@pytest.fixture
def no_counterexamples(monkeypatch):
    """A witness found early would hide a rule that proves too much."""
    find = Proof.find
    monkeypatch.setattr(Proof, "find", lambda self, **kind: None if kind["refuting"] else find(self, **kind))
