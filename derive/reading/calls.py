"""Rewrites a call, with its options, in terms of the functions that trees hold."""

from derive.algebra.terms import ONE, ZERO, Term, call, negated, number, plus, raised, times
from derive.algebra.variables import SIGMA, B, V
from derive.reading.names import Callee
from derive.reading.vocabulary import ARGUMENT_COUNTS, DERIVATIVES, DISTRIBUTIONS, MAX_POLYGAMMA, WITH_SCALE
from numeric.errors import InputError


def build_call(function: Callee, arguments: list[tuple[str | None, Term]]) -> Term:
    name, derivative = function.name, function.derivative
    if derivative and name in DERIVATIVES:
        name, derivative = DERIVATIVES[name], 0
    if name in DISTRIBUTIONS:
        if len(arguments) > 1 and not WITH_SCALE.fullmatch(function.spelling):
            raise InputError(f"Ambiguous: give {function.spelling} one argument, as in (x - mean)/sd.")
        return _distribution(name, arguments)
    counts = (1, 2) if function.is_named else ARGUMENT_COUNTS.get(function.name, (1,))
    if len(arguments) not in counts:
        raise InputError(f"{name} takes {' or '.join(map(str, counts))} argument{'s' * (counts != (1,))}.")
    given = _bound(name, arguments, ("x", "base" if name == "log" else "second", "third"))
    x, second = given["x"], given.get("second")
    if function.is_named:
        if second not in (None, V, SIGMA, raised(SIGMA, 2)):
            raise InputError(f"{function.name} can be taken at another eta, but only at the same spread.")
        if x.is_random:
            raise InputError(f"{name} has already averaged over b. For a product, write {name}*(...).")
        return call("E", call("f", plus(x, B), derivative)) if derivative else call(name, x)
    if name == "log" and x.head == "number" and [keyword for keyword, _ in arguments] == [None, None]:
        raise InputError("Ambiguous: some languages put the base first. Write base= before it.")
    if base := given.get("base", {"log2": number(2), "log10": number(10)}.get(name)):
        return times(call("log", x), raised(call("log", base), -1))
    if name in ("psi", "trigamma"):
        name, x, second = "polygamma", number(derivative if name == "psi" else 1), x
    if name in ("polygamma", "zeta") and not (x.integer is not None and x.integer <= MAX_POLYGAMMA):
        raise InputError(f"The first argument of {name} must be a whole number up to {MAX_POLYGAMMA}.")
    match name:
        case "f":
            return call("f", x, derivative)
        case "square":
            return raised(x, 2)
        case "hypot":
            return call("sqrt", plus(raised(x, 2), raised(given["second"], 2)))
        case "logaddexp":
            return call("log", plus(call("exp", x), call("exp", given["second"])))
        case "log_expit" | "log_ndtr":
            return call("log", call("expit" if name == "log_expit" else "Phi", x))
        case "norm_sf":
            return call("Phi", negated(x))
        case "clip":
            return call("min", call("max", x, given["second"]), given["third"])
        case "factorial":
            return call("gamma", plus(x, ONE))
        case "pow":
            raise InputError("pow takes no named arguments.")
    return call(name, x) if second is None else call(name, x, second)


def _bound(name: str, arguments: list[tuple[str | None, Term]], slots: tuple[str, ...]) -> dict[str, Term]:
    """Match arguments to slots as R does: the named ones first, then the rest in order."""
    given = {keyword: tree for keyword, tree in arguments if keyword in slots}
    free = [slot for slot in slots if slot not in given]
    given |= dict(zip(free, (tree for keyword, tree in arguments if keyword is None), strict=False))
    if len(given) < len(arguments) or "x" not in given:
        raise InputError(f"These are not the arguments that {name} takes.")
    return given


def _distribution(name: str, arguments: list[tuple[str | None, Term]]) -> Term:
    kind = DISTRIBUTIONS[name]
    switches = {"cdf": ("lower.tail", "log"), "density": ("log",), "quantile": ("lower.tail",)}[kind]
    given = _bound(name, arguments, ("x", "location", "scale", *switches))
    x, location, scale = given["x"], given.get("location", ZERO), given.get("scale")
    lower, logged = given.get("lower.tail", ONE), given.get("log", ZERO)
    if not {lower, logged} <= {ZERO, ONE}:
        raise InputError(f"These are not the arguments that {name} takes.")
    if kind == "quantile":
        x = call(name, x) if lower is ONE else negated(call(name, x))
        x = x if scale is None else times(scale, x)
        return plus(location, x) if location is not ZERO else x
    x = plus(x, negated(location)) if location is not ZERO else x
    per_scale = [] if scale is None else [raised(scale, -1)]
    x = times(x, *per_scale)
    value = times(call(name, x if lower is ONE else negated(x)), *(per_scale if kind == "density" else []))
    return call("log", value) if logged is ONE else value
