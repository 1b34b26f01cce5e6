"""Reading the JSON model file. Each version is frozen: a later one must leave its meaning as it is."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.inputs import texts

MODEL_FIELDS = (
    *("beta", "random_cov", "beta_cov", "joint_cov", "joint_scale", "link", "law"),
    *("names", "random_names", "factors", "by", "has_offset"),
)
ROW_FIELDS = ("X", "Z", "offset", "weights", "group")
_VERSION_1 = ("version", "joint_groups", *MODEL_FIELDS, *ROW_FIELDS)
_VERSION_2 = ("version", "joint_groups", *MODEL_FIELDS, "design", "warnings", "rows", "notes")

# Version 1 takes any other field for a note, unless it plainly changes the model.
_OTHER_WORDS = {"vcov": "beta_cov", "distribution": "law"}
_LINK_FIELD = re.compile("(inv|inverse)?link(function|func|fun|fn|name|type|inv)?")
_OTHER_PART = re.compile(
    "(zi|zeroinflation|zeroinflated|zeropart|inflate|hurdle|hu)(beta|coefs?|coefficients|formula|prob|model)?"
    "|(beta|coefs?)(zi|zero)|thresholds|cutpoints|cuts"
)
_OTHER_FAMILY = re.compile(
    r"\bzi(p|nb\d?|b)?\b|zero.?(one.?)?infl|hurdle|truncated|ordinal|cumulative|multinomial|categorical", re.I
)


@dataclass(frozen=True)
class ModelFile:
    """The arguments of `MixedModel`, and those of its `rows`. `absent` is a rows file that is not there."""

    arguments: dict[str, Any]
    sample: dict[str, Any] = field(default_factory=dict)
    absent: str | None = None


def read_model_file(path: Path) -> ModelFile:
    content = _object(path)
    version = content.get("version", 1)
    if str(version) not in ("1", "1.0", "2", "2.0"):
        raise InputError(f"Its version is {version!r:.40}, and this release reads versions 1 and 2.")
    first = float(version) == 1
    if first:
        _refuse_unread(content)
    elif unknown := [name for name in content if name not in _VERSION_2]:
        meant = _meant(unknown[0], _VERSION_2)
        advice = f"Did you mean {meant!r}?" if meant else "Notes go under notes, and rows in a data file."
        raise InputError(f"It has an unknown field {unknown[0]!r:.40}. {advice}")
    elif blank := [name for name in ("link", "law") if content.get(name, name) in (None, [], {})]:
        raise InputError(f"Its field {blank[0]} is empty. Name the {blank[0]}.")
    if missing := [name for name in ("beta", "random_cov") if name not in content]:
        raise InputError(f"It lacks the field {' and '.join(missing)}.")
    model = _filled(content, MODEL_FIELDS if first else (*MODEL_FIELDS, "design", "warnings"))
    model, sample = {"beta": [], "random_cov": None} | model, _filled(content, ROW_FIELDS)
    if "X" not in sample and sample.keys() - {"offset"}:
        raise InputError(f"It has {listed(sample)} but no X for them to go with.")
    if isinstance(sample.get("X"), list) and all(isinstance(row, dict) for row in sample["X"]):
        raise InputError("X must be a list of rows, each a list of numbers, or an object of named columns.")
    _fix_order(model, sample, content.get("joint_groups"))
    if first or (name := content.get("rows")) is None:
        return ModelFile(model, sample)
    if not isinstance(name, str) or not re.fullmatch(r"[^/\\\0]{1,200}\.json", name):
        raise InputError(f"rows must name a JSON file in the model's own folder, got {name!r:.60}.")
    if not path.with_name(name).exists():
        return ModelFile(model, absent=name)
    return ModelFile(model, _rows(path.with_name(name), model["beta"]))


def _rows(path: Path, beta: Any) -> dict[str, Any]:
    import pandas as pd

    try:
        content = _object(path)
        if content.get("beta") != beta:
            raise InputError("It holds the rows of another fit. Write both files again, or remove this one.")
        weights = content["weights"]
        return {"X": pd.DataFrame(content.get("columns", {}), range(1, len(weights) + 1)), "weights": weights}
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path.name} must hold columns and weights, all of one length.") from None


def _object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise InputError(f"Cannot read it: {error.strerror}.") from None
    except InputError:
        raise
    except RecursionError:
        raise InputError("It is nested too deeply to be a model file.") from None
    except ValueError as error:
        raise InputError(f"It is not JSON: {error}.") from None
    if not isinstance(content, dict):
        raise InputError("A model file holds one JSON object, with the fields beta and random_cov.")
    return content


def _filled(content: dict[str, Any], fields: tuple[str, ...]) -> dict[str, Any]:
    return {name: content[name] for name in fields if content.get(name) not in (None, [], {})}


def _fix_order(model: dict[str, Any], sample: dict[str, Any], groups: Any) -> None:
    """Let nothing rest on the order of an object's keys, which programs that handle JSON may change."""
    by_place = model.keys() & {"beta_cov", "joint_cov", "design"} or isinstance(sample.get("X"), list)
    if isinstance(model["beta"], dict) and by_place and "names" not in model:
        raise InputError("beta is an object, so names must give the order of the matrices' columns.")
    if isinstance(by_group := model["random_cov"], dict) and "joint_cov" in model:
        order = [] if groups is None else texts("joint_groups", groups)
        if sorted(order) != sorted(by_group):
            raise InputError(f"joint_groups must list {listed(by_group)}, in their order in joint_cov.")
        model["random_cov"] = {group: by_group[group] for group in order}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise InputError(f"It gives {listed(repeated)} more than once.")
    return dict(pairs)


def _meant(name: str, fields: tuple[str, ...]) -> str | None:
    spelt = {known.casefold(): known for known in fields}
    near = get_close_matches(name.strip().casefold(), spelt, n=1, cutoff=0.75)
    return spelt[near[0]] if near else _OTHER_WORDS.get(name.casefold())


def _refuse_unread(content: dict[str, Any]) -> None:
    if "family" in content and "link" not in content:
        raise InputError("It names a family but no link. Add the field link.")
    link = str(content.get("link") or "logit").casefold()
    for name, value in content.items():
        if name in _VERSION_1:
            continue
        if (meant := _meant(name, _VERSION_1)) and meant not in content:
            raise InputError(f"It has an unknown field {name!r:.40}. Did you mean {meant!r}?")
        word, said = re.sub("[^a-z]", "", name.casefold()), str(value).replace(" ", "").casefold()
        if not value or said in ("~0", "none", "no", "false"):
            continue
        if _LINK_FIELD.fullmatch(word) and said != link:
            raise InputError(
                f"Its field {name!r:.40} would be ignored. Give the link in the field link alone."
            )
        if _OTHER_PART.fullmatch(word) or (word == "family" and _OTHER_FAMILY.search(str(value))):
            raise InputError(
                f"Its field {name!r:.40} describes a zero-inflated, truncated or ordinal model, which is not "
                "covered. If it is only a note, move it under notes."
            )
        if word == "design" and isinstance(value, dict) and "X" in value:
            raise InputError('It has a design, which version 1 would ignore. Give it "version": 2.')
