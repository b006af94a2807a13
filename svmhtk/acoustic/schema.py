"""What each field of a model file's description may hold, and what each array must be."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.errors import mismatch
from svmhtk.frontend.settings import FrontEnd, valid_range
from svmhtk.hmm.word_weights import NETWORK_KINDS
from svmhtk.storage.store import Arrays


class Value(NamedTuple):
    """A test for a single value."""

    wording: str
    accepts: Callable[[Any], bool]


class Each(NamedTuple):
    """A list or a dict, all of whose members have one form."""

    container: type
    member: "Form"


# A dict gives the form of each field. Which fields must be there is for the reader to find out.
Form = Value | Each | dict[str, "Form"]


def _number(low: float = -math.inf, high: float = math.inf, *, whole: bool = False) -> Value:
    kinds, noun = ((int,), "a whole number") if whole else ((int, float), "a finite number")
    wording = noun if math.isinf(low) else f"{noun} from {low:g} to {high:g}"
    return Value(
        wording, lambda value: type(value) in kinds and low <= value <= high and abs(value) < 1e300
    )


_TEXT = Value("text", lambda value: isinstance(value, str))
_TRUTH = Value("true or false", lambda value: isinstance(value, bool))
_NUMBER = _number()
_LABEL = _number(-(2**31), 2**31, whole=True)
_COUNT = _number(0, 2**31, whole=True)


def _front_end_form(name: str, default: object) -> Form:
    if name == "targetkind":
        return _TEXT
    if isinstance(default, bool):
        return _TRUTH
    if isinstance(default, tuple):
        return Each(list, _NUMBER)
    return _number(*valid_range(name), whole=isinstance(default, int))


_CHOSEN = Value("null, or a finite number", lambda value: value is None or _NUMBER.accepts(value))
_ONE_PAIR: Form = {"penalty": _NUMBER, "grammar_scale": _NUMBER}  # "decoding" before format 3
_DESCRIPTION: dict[str, Form] = {
    "classes": Each(list, _TEXT),
    "class_labels": Each(list, _LABEL),
    "machine": {
        "type": _TEXT,
        "kernel": {"name": _TEXT, "gamma": _number(0, 1e300), "coef0": _NUMBER, "degree": _COUNT},
        "labels": Each(list, _LABEL),
        "class_sizes": Each(list, _COUNT),
        "beta": _NUMBER,
        "single_precision": _TRUTH,
        "breaks_ties": _TRUTH,
        "vote_slopes": Each(list, _NUMBER),
        "vote_intercepts": Each(list, _NUMBER),
        "kind": _TEXT,
        "splicing": Each(list, Each(list, _LABEL)),
    },
    "boundaries": {"notation": _TEXT, "phones": Each(list, _TEXT)},
    "normalisation": _TEXT,
    "splicing": Each(list, _LABEL),
    "hmms": Each(
        dict,
        {"columns": Each(list, _COUNT), "transitions": Each(list, Each(list, _number(0, 1.01)))},
    ),
    "hmm_list": Each(dict, _TEXT),
    "context_keys": Each(dict, _TRUTH),
    "front_end": {key.name: _front_end_form(key.name, key.default) for key in fields(FrontEnd)},
    "frame_period": Value(
        "null, or a period in 100 ns",
        lambda value: value is None or _number(1, 1e6, whole=True).accepts(value),
    ),
    "first_index": _number(0, 1, whole=True),
    "feature_names": Each(list, _TEXT),
    "scoring": {
        option.name: _TEXT if isinstance(option.default, str) else _NUMBER
        for option in fields(ScoringOptions)
    },
    "decoding": {kind: {"penalty": _CHOSEN, "grammar_scale": _CHOSEN} for kind in NETWORK_KINDS},
}


def require_valid(description: object, arrays: Arrays, path: str, *, version: int) -> None:
    """Refuse a field of the wrong form, and an array that is not all finite numbers."""
    form = _DESCRIPTION if version >= 3 else _DESCRIPTION | {"decoding": _ONE_PAIR}
    _require_form(description, form, f"{path}: model")
    for name, values in arrays.items():
        if values.dtype.kind not in "fiu" or not np.isfinite(values).all():
            raise mismatch(f"{path}: array {name}", "finite numbers", "something else")


def _require_form(value: Any, form: Form, place: str) -> None:
    if isinstance(form, Value):
        if not form.accepts(value):
            raise mismatch(place, form.wording, repr(value)[:60])
        return
    container = form.container if isinstance(form, Each) else dict
    if not isinstance(value, container):
        raise mismatch(place, "a list" if container is list else "an object", repr(value)[:60])
    members: Any = value
    for key, member in members.items() if container is dict else enumerate(members):
        if isinstance(form, dict) and key not in form:
            if "type" in members and "type" in form:
                continue  # a new kind of machine checks its own fields
            raise mismatch(place, "known fields", f"{key!r} (upgrade svmhtk?)")
        _require_form(
            member, form.member if isinstance(form, Each) else form[str(key)], f"{place}.{key}"
        )
