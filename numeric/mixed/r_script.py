"""The R source of `write_model`."""

from importlib.resources import files

_HEADING = """\
# write_model(fit, path, rows = TRUE, data = NULL) saves a glmer or glmmTMB fit for `derive average`.
# `path` gets the estimates and the design. The fitted rows go into NAME.rows.json beside it, unless
# rows = FALSE. Pass `data` if the fit's own cannot be found or have changed. It needs the package jsonlite.
"""


def r_script() -> str:
    """Return an R file that defines `write_model`, and no other name."""
    folder = files("numeric.mixed") / "r"
    parts = [
        (folder / f"{name}.R").read_text("utf-8") for name in ("expressions", "design", "fitters", "write")
    ]
    # Looking names up in stats and base first keeps the user's own t or c from standing in for them.
    opening = 'write_model <- local(envir = new.env(parent = asNamespace("stats")), {\n'
    return "\n".join([_HEADING, opening, *parts, "})"])
