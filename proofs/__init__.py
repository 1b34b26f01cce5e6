"""The theorems that `derive prove` checks, one topic a file."""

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
