"""The KHB chain, on sampled tables. `direct` judges the claims of `binary` and `categories`."""

from collections.abc import Iterator

from derive.verification.khb import binary, categories
from derive.verification.report import Check


def checks() -> Iterator[Check]:
    yield from binary.CLAIMS.checks()
    yield from categories.CLAIMS.checks()
    yield from map(categories.check_figures, categories.FIGURES)
