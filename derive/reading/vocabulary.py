"""The fixed list of names that a formula may use."""

import re

from derive.algebra.terms import ONE, PI, ZERO, Term, call
from derive.algebra.variables import ETA, SIGMA, B, P, Q, V

EULER = call("exp", 1)


def _by_spelling(spellings: dict[str, str]) -> dict[str, str]:
    return {spelling: name for name, others in spellings.items() for spelling in (name, *others.split())}


VALUES: dict[str, Term] = {
    "eta": ETA,
    "p": P,
    "b": B,
    "q": Q,
    **dict.fromkeys(
        ["v", "var", "variance", "sigma2", "sigmasq", "sigma_sq", "sigma_squared", "sd2", "sd_sq"], V
    ),
    **dict.fromkeys(["sigma", "sd", "SD", "std"], SIGMA),
    **dict.fromkeys(["pi", "Pi", "PI", "_pi", "M_PI"], PI),
    **dict.fromkeys(["e", "E"], EULER),
    **dict.fromkeys(["TRUE", "True"], ONE),
    **dict.fromkeys(["FALSE", "False"], ZERO),
}
# The subscripts that only label a variable, and are dropped.
SUBSCRIPT = re.compile("_(?!sq)(00?|[a-zA-Z]{1,2}(_?0)?|i,j|hat|alpha|gamma|delta|nu)")

_SPELT_ONE_WAY = """exp expm1 log2 log10 logaddexp sqrt hypot square norm_sf cloglog erf erfc erfinv sinh
cosh tanh coth sech csch sin cos tan factorial zeta polygamma trigamma f"""
# Names may be written in any case, except that phi is not Phi and one letter stands as it is.
FUNCTIONS = {name: name for name in _SPELT_ONE_WAY.split()} | _by_spelling(
    {
        "log": "ln",
        "log1p": "ln1p",
        "softplus": "log1pexp",
        "pow": "power",
        "abs": "fabs absolute",
        "sign": "sgn",
        "max": "pmax maximum fmax",
        "min": "pmin minimum fmin",
        "clip": "clamp",
        "expit": "plogis invlogit inv.logit inv_logit ilogit antilogit logistic sigmoid logistic.cdf Lambda",
        "log_expit": "log_sigmoid logsigmoid",
        "logit": "qlogis logistic.ppf",
        "dlogis": "logistic.pdf logisticden",
        "Phi": "varPhi pnorm ndtr norm.cdf normal normcdf probnorm invprobit ncdf normsdist",
        "log_ndtr": "norm.logcdf",
        "phi": "varphi dnorm norm.pdf normalden normpdf npdf",
        "probit": "qnorm ndtri norm.ppf invnormal norminv",
        "invcloglog": "inv_cloglog icloglog",
        "asinh": "arcsinh arsinh",
        "acosh": "arccosh arcosh",
        "atanh": "arctanh artanh",
        "asin": "arcsin",
        "acos": "arccos",
        "atan": "arctan",
        "gamma": "Gamma",
        "psi": "digamma",
    }
)
AVERAGES = _by_spelling(
    {"E": "Expectation", "Var": "var VAR variance Variance V", "Cov": "cov COV Covariance"}
)
# The functions whose derivative has a name of its own.
DERIVATIVES = {"g": "slope", "Phi": "phi"}
INVERSES = {
    "expit": "logit",
    "Phi": "probit",
    "invcloglog": "cloglog",
    "exp": "log",
    "tanh": "atanh",
    "sinh": "asinh",
    "erf": "erfinv",
    "cosh": "acosh",
    "sin": "asin",
    "cos": "acos",
    "tan": "atan",
    "f": "link",
}
INVERSES |= {inverse: name for name, inverse in INVERSES.items()}
# Distribution functions, which take a location and a scale.
DISTRIBUTIONS = {"expit": "cdf", "Phi": "cdf", "dlogis": "density", "phi": "density"}
DISTRIBUTIONS |= {"logit": "quantile", "probit": "quantile"}
# Only these spellings do. The others differ by language in the order, or in taking a variance.
WITH_SCALE = re.compile(r"[pqd](norm|logis)|(norm|logistic)\.(cdf|pdf|ppf)|n[cp]df")
KEYWORDS = _by_spelling(
    {"x": "q p", "location": "mean loc", "scale": "sd", "lower.tail": "lower", "log": "log_p", "base": ""}
)
ARGUMENT_COUNTS: dict[str, tuple[int, ...]]
ARGUMENT_COUNTS = dict.fromkeys(["pow", "max", "min", "polygamma", "logaddexp", "hypot", "Cov"], (2,))
ARGUMENT_COUNTS |= dict.fromkeys(["zeta", "log"], (1, 2)) | {"clip": (3,)}

MAX_POLYGAMMA = 40
