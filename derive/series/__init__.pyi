from .errors.pointwise import best_order as best_order
from .random_slope import expand_random_slope as expand_random_slope
from .series import Series as Series
from .series import expand as expand
