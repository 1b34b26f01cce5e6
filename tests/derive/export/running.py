"""Compiles and runs exported functions."""

import os
import runpy
import shutil
import subprocess

import numpy as np
import pytest


def values_of(codes, language, points, folder):
    """Return each function's values at the points (eta, v), by name."""
    printed = RUNNERS[language](folder, codes, *np.array(points, float).T.tolist())
    return dict(zip(codes, np.array(list(map(float, printed))).reshape(len(codes), -1), strict=True))


def run(program, *arguments):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("ATTENUATION_REQUIRE_TOOLS") else pytest.skip)(
            f"{program} is not installed"
        )
    return subprocess.run(
        [program, *arguments], check=True, capture_output=True, text=True, timeout=60
    ).stdout.split()


def listed(numbers, write, infinity, nan):
    return ", ".join(map(write, numbers)).replace("inf", infinity).replace("nan", nan)


def run_python(folder, codes, etas, variances):
    (folder / "all.py").write_text("\n".join(codes.values()))
    functions = runpy.run_path(str(folder / "all.py"))
    return [value for name in codes for value in functions[name](etas, variances)]


def run_r(folder, codes, *columns):
    # R can misread the last digit of a decimal.
    etas, variances = (listed(column, float.hex, "Inf", "NaN") for column in columns)
    # Compiling a long function to bytecode would take longer than running it.
    start = [
        "invisible(compiler::enableJIT(0))",
        "options(warn = 2)",
        f"etas <- c({etas})",
        f"variances <- c({variances})",
    ]
    calls = [f'cat(sprintf("%.17g", {name}(etas, variances)), "\\n")' for name in codes]
    (folder / "all.R").write_text("\n".join([*start, *codes.values(), *calls]))
    return [text.replace("NA", "nan") for text in run("Rscript", "--vanilla", folder / "all.R")]


def run_c(folder, codes, *columns):
    etas, variances = (listed(column, repr, "INFINITY", "NAN") for column in columns)
    loop = f"for (int i = 0; i < {len(columns[0])}; i++)"
    calls = "\n".join(f'{loop} printf("%.17g\\n", {name}(etas[i], variances[i]));' for name in codes)
    main = (
        f"int main(void) {{\nconst double etas[] = {{{etas}}}, variances[] = {{{variances}}};\n{calls}\n}}\n"
    )
    (folder / "all.c").write_text("\n".join([*codes.values(), "#include <stdio.h>", main]))
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    run("cc", *strict, folder / "all.c", "-o", folder / "all", "-lm")
    return run(folder / "all")


def run_js(folder, codes, *columns):
    etas, variances = (listed(column, repr, "Infinity", "NaN") for column in columns)
    lines = [f"const etas = [{etas}], variances = [{variances}];"]
    for name, code in codes.items():
        (folder / f"{name}.mjs").write_text(code)
        lines += [
            f'import {{{name}}} from "./{name}.mjs";',
            f'console.log(etas.map((eta, i) => {name}(eta, variances[i])).join(" "));',
        ]
    (folder / "all.mjs").write_text("\n".join(lines))
    return run("node", folder / "all.mjs")


RUNNERS = {"python": run_python, "r": run_r, "c": run_c, "js": run_js}
