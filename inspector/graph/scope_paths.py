"""Reads the scopes out of the name that a framework gave an op."""

from __future__ import annotations

import re

_PROGRAM = re.compile(r"^(?:(?:p?jit|pmap|xla_computation)\([^/]*\)(?:/|$))+")
_PARAMETERS = re.compile(r"\[\s*\w+=.*|;.*", re.DOTALL)
_TRANSFORM = re.compile(r"\w*+\(|\)")
_NOISE = frozenset({"", "main", "checkpoint", "closed_call"})
_DEEPEST = 24


def scope_path(folder: str) -> tuple[str, ...]:
    """The scopes in all but the last part of a name, outermost first.

    `jit(step)/transpose(jvp(layer_3))/mlp` is `backward`, `layer_3`, `mlp`: were the two passes of
    a layer one scope, every pair of layers would form a cycle.
    """
    folder = _PROGRAM.sub("", _PARAMETERS.sub("", folder), count=1)
    bare = _TRANSFORM.sub("", folder) if "(" in folder or ")" in folder else folder
    parts = [part for part in bare.split("/") if part not in _NOISE]
    if folder.count("jvp(") > 1 and parts and parts[0] in parts[1:]:
        # A custom derivative repeats the whole path of the op that it came from.
        parts = parts[: parts.index(parts[0], 1)]
    direction = ["backward"] if "transpose(" in folder else ["forward"] if "jvp(" in folder else []
    return (*direction, *parts[:_DEEPEST])
