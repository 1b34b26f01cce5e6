"""The theorems that `derive prove` checks, one topic a file."""

from pathlib import Path

# Imported first, so that a user's program gets ordinary SymPy expressions from it.
from derive.proofs import notation as notation

from derive.proof.loader import import_as_written

import_as_written(str(Path(__file__).parent))

# The order of the appendix. A file that is not listed is checked too, and comes last.
READING_ORDER = (
    "any_link",
    "variance",
    "signs",
    "series",
    "heat",
    "symmetry",
    "remainder",
    "approximation",
    "log_concave",
    "exact",
    "rates",
    "certified",
    "khb_any_confounder",
    "khb_collapses",
    "khb_decomposition",
    "khb_weighting",
    "khb_noncollapsibility",
    "khb_categories",
    "khb_category_tables",
    "counterexamples",
)
