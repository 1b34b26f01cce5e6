from fractions import Fraction

import pytest

from derive.verification import khb
from numeric.testing.strategies import ConfoundingTable

WITH_INTERACTION = ConfoundingTable([[1, 2, 5], [3, 1, 8]], [[9, 4, 7], [5, 6, 11]]), Fraction(3)


def test_every_check_passes():
    checks = list(khb.checks())
    assert len(checks) == len(khb.PROPERTIES)
    assert [check for check in checks if not check.passed] == []


@pytest.mark.parametrize("name", khb.PROPERTIES)
def test_every_property_rejects_faulty_functions(name, monkeypatch):
    for source in ("_general", "_without_interaction"):
        right = getattr(khb, source)

        def faulty(quantity, right=right):
            return lambda **entries: right(quantity)(**entries) + len(quantity) * entries["n00"]

        monkeypatch.setattr(khb, source, faulty)
    judge, _ = khb.PROPERTIES[name]
    assert judge(WITH_INTERACTION)


def test_a_failure_shows_its_table(monkeypatch):
    name = "adjusted equals unadjusted when X is independent of Z"
    monkeypatch.setitem(khb.PROPERTIES, name, (khb.PROPERTIES[name][0], False))
    check = khb.check_property(name)
    assert not check.passed
    assert "events=" in check.detail
