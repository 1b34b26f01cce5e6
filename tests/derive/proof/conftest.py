import pytest

from derive.proof.kernel.checker import Proof


@pytest.fixture
def no_counterexamples(monkeypatch):
    """A witness found early would hide a rule that proves too much."""
    find = Proof.find
    monkeypatch.setattr(Proof, "find", lambda self, **kind: None if kind["refuting"] else find(self, **kind))
