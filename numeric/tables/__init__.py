"""Users' tables: reading a file as it was saved, and taking columns from it with errors that name the row."""

from numeric.tables.columns import find_column, numeric_column
from numeric.tables.files import read_table

__all__ = ["find_column", "numeric_column", "read_table"]
