"""Marginal and conditional confounding in a table, after Karlson, Popham and Holm."""

from derive.khb.cells import UndefinedError
from derive.khb.comparison import QUANTITIES, TableComparison
from derive.khb.table import Table

__all__ = ["QUANTITIES", "Table", "TableComparison", "UndefinedError"]
