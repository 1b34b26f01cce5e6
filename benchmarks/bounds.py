"""Certified values and bounds. Sollya, which certifies functions of one variable, checks the edge sd = 0."""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator

import mpmath

import derive
from benchmarks.timing import Row, best_time, command_row
from derive.formula.ranking import APPROXIMATIONS, PROBITS

FORMULAS = {approximation.name: approximation.formula for approximation in APPROXIMATIONS}
IN_SOLLYA = {
    "One probit": "erfc(-x/(1702/1000)/sqrt(2))/2",
    "Mixture of eight probits": " + ".join(f"{w} * erfc(-{s} * x/sqrt(2))/2" for w, s in PROBITS),
}


def sollya(formula: str) -> tuple[float, float, float]:
    """Return Sollya's bracket on the largest error at sd = 0, and its time."""
    script = f"""prec = 120!; verbosity = 0!; display = decimal!;
        error_at = {formula} - 1/(1 + exp(-x));
        low = 0; high = 0;
        for k from -12 to 11 do {{
            model = taylorform(error_at, 26, k/2 + 1/4, [k/2; k/2 + 1/2], absolute);
            size = supnorm(0, model[0], [-1/4; 1/4], absolute, 2^-12);
            rest = sup(abs(model[2])) + 2^-90;
            low = max(low, inf(size) - rest); high = max(high, sup(size) + rest);
        }};
        print("bracket", low, high); quit;
    """
    start = time.perf_counter()
    printed = subprocess.run(["sollya"], input=script, capture_output=True, text=True, check=True).stdout
    low, high = map(float, re.findall(r"bracket (\S+) (\S+)", printed)[0])
    return low, high, time.perf_counter() - start


def edge_rows() -> Iterator[Row]:
    for name, formula in IN_SOLLYA.items():
        low, high, seconds = sollya(formula)
        start = time.perf_counter()
        bound = derive.check("m", FORMULAS[name], sd=(0, 0), certify=True).error_bound
        ours = time.perf_counter() - start
        if bound is None or not low <= bound <= 1.01 * high:
            raise RuntimeError(f"{name}: the bound {bound} disagrees with Sollya's [{low}, {high}].")
        note = f"bound {bound:.5g}; Sollya [{low:.5g}, {high:.5g}]"
        yield Row(f"`check`, certified at sd = 0: {name}", ours, "Sollya", seconds, note=note)


def by_mpmath(sd: int) -> mpmath.mpf:
    with mpmath.workdps(30):
        return mpmath.quad(lambda z: mpmath.npdf(z) / (1 + mpmath.exp(-1 - sd * z)), [-13, -1 / sd, 13])


def rows() -> Iterator[Row]:
    for name, sd in (("m", 1), ("m", 10), ("g", 10), ("slope", 10)):
        ours = best_time(lambda name=name, sd=sd: derive.enclose(name, 1, sd=sd))
        peer = best_time(lambda sd=sd: by_mpmath(sd))
        yield Row(
            f"`enclose`, {name} at sd = {sd}, 30 digits",
            ours,
            "mpmath.quad of m, unproved",
            peer,
            "under 20 ms",
        )
    yield command_row("check", "m", FORMULAS["tanh correction"], "--certify", target="within 3 s")
    yield command_row("check", "slope", "1 - v p(1 - p)", "--certify", target="within 3 s")
    row = command_row("check", "m", FORMULAS["Mixture of eight probits"], "--certify")
    yield Row(
        "`derive check --certify`, eight probits", row.ours, target="within 15 s, 500 MB", note=row.note
    )
    yield command_row("check", "slope", "1 - v/4", "--lower-bound")
    yield command_row("check", "g", "eta/sqrt(1 + v/2)", "--link", "cloglog", "--certify")
    if shutil.which("sollya"):
        yield from edge_rows()
