import pytest

from derive.proof.kernel.checker import Proof


@pytest.fixture
def impatient(monkeypatch):
    """Give z3 less room to flounder on what is false."""
    monkeypatch.setattr(
        "derive.proof.effort.TRIES", [("qfnra-nlsat", 20_000), ("smt", 20_000), ("qfnra-nlsat", 100_000)]
    )
    monkeypatch.setattr("derive.proof.effort.MOST_SECONDS", 0.15)


@pytest.fixture
def no_counterexamples(monkeypatch):
    """A witness found early would hide a rule that proves too much."""
    find = Proof.find
    monkeypatch.setattr(Proof, "find", lambda self, **kind: None if kind["refuting"] else find(self, **kind))
