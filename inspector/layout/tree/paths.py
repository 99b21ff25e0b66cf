"""Shortens the names that frameworks give to weights and values."""

from __future__ import annotations

import re

_FIRST_OUTPUT = re.compile(r"(_output_0|:0)$")
_SUBSCRIPT = re.compile(r"\[\\?['\"]?(.*?)\\?['\"]?\]")
_GENERATED_NAME = re.compile(
    r"%?(c|cst|const|constant|val|onnx::\w+|p|param|parameter|args?|input|state)?[_.\d]*",
    re.IGNORECASE,
)
"""The names that exporters give to constants, and to inputs that have none."""
_GENERIC_WEIGHT = re.compile(r"params|weight|kernel|bias|scale|embedding|gamma|beta|value|[wb]|\d+")


def is_generated(name: str) -> bool:
    return _GENERATED_NAME.fullmatch(name) is not None


def weight_name(name: str) -> str:
    """`params['layers'][0]['wq']` as `wq`, and `model.fc1.bias` as `fc1.bias`.

    The scope of its user says the rest. An optimizer's `mu.fc1.bias` is `mu…fc1.bias`.
    """
    dotted = _SUBSCRIPT.sub(r".\1", name)
    first, *rest = dotted.split(".")
    if not rest or rest[-1].isdigit():
        return dotted
    end = rest[-2:] if _GENERIC_WEIGHT.fullmatch(rest[-1]) else rest[-1:]
    if first in ("params", "model"):
        return ".".join(end)
    return dotted if end == rest else f"{first}…{'.'.join(end)}"


def weight_owner(name: str) -> str:
    """The layer that a weight's name gives: `fc1` for `model.fc1.bias`. Empty if it gives none."""
    dotted = _SUBSCRIPT.sub(r".\1", name)
    is_tuple_element = name.endswith("}")
    parts = [] if is_generated(dotted) or is_tuple_element or "/" in name else dotted.split(".")
    telling = [at for at, part in enumerate(parts) if not _GENERIC_WEIGHT.fullmatch(part)]
    if not telling:
        return parts[-1] if parts else ""
    owner, *rest = parts[telling[-1] :]
    return ".".join([owner, *filter(str.isdigit, rest)])


def end_of_path(name: str, scope: str = "") -> str:
    """`/encoder/norm/Add_output_0` as `norm/Add`, or as `Add` inside the scope `norm`."""
    if "/" not in name:
        return name
    *_, folder, last = _FIRST_OUTPUT.sub("", name).split("/")
    is_known = folder in ("", scope.rpartition("/")[2])
    return (last if is_known else f"{folder}/{last}") or name
