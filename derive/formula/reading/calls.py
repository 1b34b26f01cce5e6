"""Rewrites a call, with its options, in terms of the functions that trees hold."""

from sympy import Expr, S

from derive.formula.reading.names import Function
from derive.formula.tree import call, negated, plus, raised, times
from derive.formula.vocabulary import ARGUMENT_COUNTS, DISTRIBUTIONS, MAX_POLYGAMMA, WITH_SCALE
from derive.symbols import sigma, v
from numeric.errors import InputError


def build_call(function: Function, arguments: list[tuple[str | None, Expr]]) -> Expr:
    name, derivative = function.name, function.derivative
    if derivative:
        name = {"m": "dm", "g": "slope", "Phi": "phi"}.get(name, name)
    if name in DISTRIBUTIONS:
        if len(arguments) > 1 and not WITH_SCALE.fullmatch(function.spelling):
            raise InputError(f"Ambiguous: give {function.spelling} one argument, as in (x - mean)/sd.")
        return _distribution(name, arguments)
    counts = ARGUMENT_COUNTS.get(function.name, (1,))
    if len(arguments) not in counts:
        raise InputError(f"{name} takes {' or '.join(map(str, counts))} argument{'s' * (counts != (1,))}.")
    given = _bound(name, arguments, ("x", "base" if name == "log" else "second", "third"))
    x, second = given["x"], given.get("second")
    if function.name in ("m", "g", "slope"):
        if second not in (None, v, sigma, raised(sigma, 2)):
            raise InputError(f"{function.name} can be taken at another eta, but only at the same spread.")
        return call(name, x)
    if (
        name == "log"
        and x.is_Rational
        and len(arguments) == 2
        and not any(keyword for keyword, _ in arguments)
    ):
        raise InputError("Ambiguous: some languages put the base first. Write base= before it.")
    if base := given.get("base", {"log2": S(2), "log10": S(10)}.get(name)):
        return times(call("log", x), raised(call("log", base), -1))
    if name in ("psi", "trigamma"):
        name, x, second = "polygamma", S(derivative if name == "psi" else 1), x
    if name in ("polygamma", "zeta") and not (x.is_Integer and x <= MAX_POLYGAMMA):
        raise InputError(f"The first argument of {name} must be a whole number up to {MAX_POLYGAMMA}.")
    match name:
        case "f":
            return call("f", x, derivative)
        case "square":
            return raised(x, 2)
        case "hypot":
            return call("sqrt", plus(raised(x, 2), raised(second, 2)))
        case "logaddexp":
            return call("log", plus(call("exp", x), call("exp", second)))
        case "log_expit" | "log_ndtr":
            return call("log", call("expit" if name == "log_expit" else "Phi", x))
        case "norm_sf":
            return call("Phi", negated(x))
        case "clip":
            return call("min", call("max", x, second), given["third"])
        case "factorial":
            return call("gamma", plus(x, S.One))
        case "pow":
            raise InputError("pow takes no named arguments.")
    return call(name, x) if second is None else call(name, x, second)


def _bound(name: str, arguments: list[tuple[str | None, Expr]], slots: tuple[str, ...]) -> dict[str, Expr]:
    """Match arguments to slots as R does: the named ones first, then the rest in order."""
    given = {keyword: tree for keyword, tree in arguments if keyword in slots}
    free = [slot for slot in slots if slot not in given]
    given |= dict(zip(free, (tree for keyword, tree in arguments if keyword is None), strict=False))
    if len(given) < len(arguments) or "x" not in given:
        raise InputError(f"These are not the arguments that {name} takes.")
    return given


def _distribution(name: str, arguments: list[tuple[str | None, Expr]]) -> Expr:
    kind = DISTRIBUTIONS[name]
    switches = {"cdf": ("lower.tail", "log"), "density": ("log",), "quantile": ("lower.tail",)}[kind]
    given = _bound(name, arguments, ("x", "location", "scale", *switches))
    x, location, scale = given["x"], given.get("location"), given.get("scale")
    lower, logged = given.get("lower.tail", S.One), given.get("log", S.Zero)
    if not {lower, logged} <= {S.Zero, S.One}:
        raise InputError(f"These are not the arguments that {name} takes.")
    if kind == "quantile":
        x = call(name, x) if lower else negated(call(name, x))
        x = x if scale is None else times(scale, x)
        return plus(location, x) if location else x
    x = plus(x, negated(location)) if location else x
    per_scale = [] if scale is None else [raised(scale, -1)]
    x = times(x, *per_scale)
    value = times(call(name, x if lower else negated(x)), *(per_scale if kind == "density" else []))
    return call("log", value) if logged else value
