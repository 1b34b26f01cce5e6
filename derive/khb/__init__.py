"""Marginal and conditional confounding in a table, after Karlson, Popham and Holm."""

from derive.khb.cells import UndefinedError
from derive.khb.table import QUANTITIES, Table

__all__ = ["QUANTITIES", "Table", "UndefinedError"]
