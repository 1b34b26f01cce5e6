from .columns import numeric_column as numeric_column
from .files import read_table as read_table
