"""The outcome of a verification."""

from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class Check:
    """One line of the report: what was checked, whether it held, and the evidence or counterexample."""

    group: str
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True, repr=False)
class Report:
    """Every check that was run. It is true when they all passed, and prints as a table.

    `order` is None under a law that has no series.
    """

    link: str
    law: str
    order: int | None
    checks: tuple[Check, ...]

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        reach = "no series (the law is numeric only)" if self.order is None else f"order {self.order}"
        lines = [f"{self.link} link, {self.law} law, {reach}"]
        for group, members in groupby(self.checks, key=lambda check: check.group):
            checks = list(members)
            width = max(len(check.name) for check in checks)
            lines += ["", group]
            lines += [f"  {'ok  ' if c.passed else 'FAIL'}  {c.name:{width}}  {c.detail}" for c in checks]
        failed, total = sum(not check.passed for check in self.checks), len(self.checks)
        verdict = f"FAILED: {failed} of {total} checks." if failed else f"All {total} checks passed."
        return "\n".join([*lines, "", verdict])
