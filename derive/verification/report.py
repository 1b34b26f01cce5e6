"""The outcome of a verification."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """One line of the report: what was checked, whether it held, and the evidence or counterexample."""

    group: str
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Report:
    """Every check that was run. It is true when they all passed."""

    checks: tuple[Check, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed
