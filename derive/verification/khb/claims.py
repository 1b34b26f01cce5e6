"""Claims about tables of counts, and trying them on sampled ones."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from hypothesis.strategies import SearchStrategy

from derive.verification.report import Check
from numeric.testing.search import counterexample, sample, whole_numbers
from numeric.testing.strategies import CountTable, count_tables


class TableClaim(NamedTuple):
    """`objection` is None for a table that meets it. If `independent`, it is for X independent of Z."""

    objection: Callable[[CountTable], str | None]
    independent: bool = False


@dataclass(frozen=True)
class SampledClaims:
    """`shape` counts the levels of X, Z and Y."""

    by_name: Mapping[str, TableClaim]
    shape: tuple[int, int, int]
    max_count: int
    examples: int
    description: str

    def checks(self) -> Iterator[Check]:
        drawn = cache(lambda independent: sample(self._tables(independent), self.examples))
        for name, claim in self.by_name.items():
            if not (broken := next(filter(claim.objection, drawn(claim.independent)), None)):
                yield Check("KHB", name, True, f"{self.examples} sampled tables, {self.description}")
                continue
            table = self._simplest(claim) or broken
            yield Check("KHB", name, False, f"{claim.objection(table)}, for {table}")

    def _tables(self, independent: bool) -> SearchStrategy[CountTable]:
        return count_tables(whole_numbers, self.shape, self.max_count, independent)

    def _simplest(self, claim: TableClaim) -> CountTable | None:
        tables = self._tables(claim.independent)
        return counterexample(tables, lambda x: x if claim.objection(x) else None, examples=self.examples)
