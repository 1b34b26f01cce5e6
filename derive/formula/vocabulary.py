"""The fixed list of names that a formula may use."""

from sympy import Expr, S

from derive.symbols import eta, p, sigma, v


def _by_spelling(spellings: dict[str, str]) -> dict[str, str]:
    return {spelling: name for name, others in spellings.items() for spelling in (name, *others.split())}


VALUES: dict[str, Expr] = {
    "eta": eta,
    "p": p,
    **dict.fromkeys(
        ["v", "var", "variance", "sigma2", "sigmasq", "sigma_sq", "sigma_squared", "sd2", "sd_sq"], v
    ),
    **dict.fromkeys(["sigma", "sd", "SD"], sigma),
    **dict.fromkeys(["pi", "Pi", "PI", "_pi", "M_PI"], S.Pi),
    **dict.fromkeys(["e", "E"], S.Exp1),
    **dict.fromkeys(["TRUE", "True"], S.One),
    **dict.fromkeys(["FALSE", "False"], S.Zero),
}

# Names may be written in any case, except that phi is not Phi and one letter stands as it is.
FUNCTIONS = _by_spelling(
    {
        "exp": "",
        "expm1": "",
        "log": "ln",
        "log1p": "ln1p",
        "log2": "",
        "log10": "",
        "softplus": "log1pexp",
        "sqrt": "",
        "pow": "power",
        "square": "",
        "abs": "fabs absolute",
        "sign": "sgn",
        "max": "pmax maximum fmax",
        "min": "pmin minimum fmin",
        "expit": "plogis invlogit inv.logit inv_logit ilogit antilogit logistic sigmoid logistic.cdf Lambda",
        "logit": "qlogis logistic.ppf",
        "dlogis": "logistic.pdf logisticden",
        "Phi": "pnorm ndtr norm.cdf normal normcdf probnorm invprobit ncdf",
        "phi": "varphi dnorm norm.pdf normalden normpdf npdf",
        "probit": "qnorm ndtri norm.ppf invnormal norminv",
        "cloglog": "",
        "invcloglog": "inv_cloglog icloglog",
        "erf": "",
        "erfc": "",
        "erfinv": "",
        "sinh": "",
        "cosh": "",
        "tanh": "",
        "coth": "",
        "sech": "",
        "csch": "",
        "asinh": "arcsinh arsinh",
        "atanh": "arctanh artanh",
        "sin": "",
        "cos": "",
        "tan": "",
        "atan": "arctan",
        "gamma": "Gamma",
        "factorial": "",
        "zeta": "",
        "polygamma": "",
        "psi": "digamma",
        "trigamma": "",
        "f": "",
        "m": "",
        "g": "",
        "slope": "",
    }
)
INVERSES = {
    "expit": "logit",
    "Phi": "probit",
    "invcloglog": "cloglog",
    "exp": "log",
    "tanh": "atanh",
    "sinh": "asinh",
    "erf": "erfinv",
    "tan": "atan",
    "f": "link",
}
INVERSES |= {inverse: name for name, inverse in INVERSES.items()}
# Distribution functions, which take a location and a scale.
DISTRIBUTIONS = {"expit": "cdf", "Phi": "cdf", "dlogis": "density", "phi": "density"}
DISTRIBUTIONS |= {"logit": "quantile", "probit": "quantile"}
KEYWORDS = _by_spelling({"x": "q p", "location": "mean loc", "scale": "sd", "lower.tail": "", "base": ""})
ARGUMENT_COUNTS = {"pow": (2,), "max": (2,), "min": (2,), "polygamma": (2,), "zeta": (1, 2), "log": (1, 2)}
ARGUMENT_COUNTS |= dict.fromkeys(DISTRIBUTIONS, (1, 2, 3)) | dict.fromkeys(["m", "g", "slope"], (1, 2))

MAX_POLYGAMMA = 40

MARGINALS = {"m", "dm", "g", "slope"}
KINKED = {"abs", "sign", "max", "min"}
