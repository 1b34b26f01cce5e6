"""Writes the reference page from the code: `python -m docs.reference`. A test keeps the page current."""

import importlib
import inspect
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click

import numeric
from derive.cli import main

PAGE = Path(__file__).with_suffix(".md")
MODULES = [
    *("derive", "derive.khb", "derive.proof", "derive.audit", "derive.plot"),
    *("numeric", "numeric.reference", "numeric.testing", "numeric.testing.strategies"),
]
INTRODUCTION = """# Reference

Every command and public name, generated from the code. `--help` and `help()` describe each option and member.
Anything not listed here is internal, and may change.
"""
# Values have no docstring of their own.
VALUES = {
    "derive.eta": "The SymPy symbol of the conditional linear predictor.",
    "derive.p": "The SymPy symbol that stands for f(eta).",
    "derive.sigma": "The SymPy symbol of the standard deviation of b.",
    "derive.v": "The SymPy symbol of the variance of b.",
    "derive.khb.QUANTITIES": "The names that `Table.lambdify` takes.",
    "derive.proof.LEMMAS": "The standard lemmas: each one's name and statement.",
    "derive.proof.Phi": "The normal distribution function: the inverse probit link.",
    "derive.proof.cauchy": "The inverse cauchit link.",
    "derive.proof.expit": "The inverse logit link.",
    "derive.proof.gompertz": "The inverse cloglog link.",
    "derive.proof.logit": "The logit link.",
    "numeric.reference.MAX_DIGITS": "The most digits that can be asked for.",
}


def summary(thing: Any) -> str:
    return " ".join(inspect.cleandoc(thing.__doc__ or "").split("\n\n")[0].split())


def call(name: str, thing: Any) -> str:
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        return name
    kept = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(thing).parameters.values()
        if parameter.name not in ("self", "cls") and not parameter.name.startswith("_")
    ]
    return f"{name}{inspect.Signature(kept)}"


def members(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        is_value = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_value or inspect.isroutine(member)) and member.__doc__:
            yield f"`.{name if is_value else call(name, getattr(owner, name))}`"


def is_twin(name: str, thing: Any) -> bool:
    """Whether a function is called as its namesake in `numeric` is, but for `digits`."""
    twin = getattr(numeric, name, None)
    return inspect.isfunction(twin) and call(name, thing) == call(name, twin)[:-1] + ", digits=30)"


def names(module_name: str) -> Iterator[str]:
    module = importlib.import_module(module_name)
    yield f"\n## `{module_name}`\n\n{summary(module)}\n"
    own = [name for name, thing in vars(module).items() if getattr(thing, "__module__", "") == module_name]
    twins = []
    for name in sorted(getattr(module, "__all__", [name for name in own if name[0] != "_"]), key=str.lower):
        thing = getattr(module, name)
        if inspect.ismodule(thing):
            continue
        if meaning := VALUES.get(f"{module_name}.{name}"):
            yield f"- `{name}`: {meaning}"
        elif is_twin(name, thing):
            twins.append(f"`{name}`")
        else:
            yield f"- `{call(name, thing)}`: {summary(thing)}"
            if inspect.isclass(thing) and (listed := ", ".join(members(thing))):
                yield f"  - {listed}"
    if twins:
        yield f"- {', '.join(twins)}: As in `numeric`, for one point, with `digits=30`."


def commands(command: click.Command, path: str) -> Iterator[str]:
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")
        return
    arguments = [
        p.human_readable_name if p.required else f"[{p.human_readable_name}]"
        for p in command.params
        if isinstance(p, click.Argument)
    ]
    options = " ".join(f"`{p.opts[0]}`" for p in command.params if isinstance(p, click.Option))
    job = " ".join(inspect.cleandoc(command.help).split("\n\n")[0].split())
    yield f"| `{' '.join([path, *arguments])}` | {job} | {options} |"


def page() -> str:
    lines = [INTRODUCTION, "## Commands\n", "| Command | Job | Options |", "|---|---|---|"]
    lines += commands(main, "derive")
    for module_name in MODULES:
        lines += names(module_name)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
