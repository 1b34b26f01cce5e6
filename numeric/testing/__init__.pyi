from . import strategies as strategies
from .answers import judge_answers as judge_answers
from .functions import PropertyFailure as PropertyFailure
from .functions import check as check
from .vectors import write_vectors as write_vectors
