"""Reads which arguments a program may overwrite with its results."""

from __future__ import annotations

import re

from inspector.graph.instances import Instances
from inspector.graph.types import Leaf, leaf_paths

_INDEX = r"\{([\d, ]{0,99})\}"
_HLO_ALIAS = re.compile(rf"{_INDEX}:\s*\((\d{{1,9}}),\s*{_INDEX}")
_HLO_DONOR = re.compile(rf"\((\d{{1,9}}),\s*{_INDEX}")


def donors(graph: Instances) -> dict[int, int]:
    """By a result's position, the argument that is donated for it."""
    module, results = graph.module, graph.entry.results
    found: dict[int, int] = {}
    offered: list[int] = []
    for value in graph.entry.parameters:
        written = graph.op_of(value).attributes.written
        if position := re.match(r"\d{1,9}", written.get("tf.aliasing_output", "")):
            found[int(position[0])] = value
        elif written.get("jax.buffer_donor", "false") != "false":
            offered.append(value)
    aliases = _HLO_ALIAS.findall(module.attributes.get("input_output_alias", ""))
    listed = _HLO_DONOR.findall(module.attributes.get("buffer_donor", ""))
    if aliases or listed:
        argument_at = _arguments_by_index(graph)
        paths = (path for value in module.entry.results for path in leaf_paths(value.type))
        position_of = {path: position for position, path in enumerate(paths)}
        for output, number, index in aliases:
            key = (int(number), *_path(index))
            if key in argument_at and _path(output) in position_of:
                found[position_of[_path(output)]] = argument_at[key]
        keys = ((int(number), *_path(index)) for number, index in listed)
        offered += [argument_at[key] for key in keys if key in argument_at]
    by_type: dict[Leaf, list[int]] = {}
    for value in reversed(offered):
        by_type.setdefault(graph.types[value], []).append(value)
    for place, result in enumerate(results):
        if place not in found and (alike := by_type.get(graph.types[result])):
            found[place] = alike.pop()
    once = {value: place for place, value in found.items() if place < len(results)}
    return {place: value for value, place in once.items()}


def _arguments_by_index(graph: Instances) -> dict[tuple[int, ...], int]:
    """By a parameter's number and the path to one of its leaves."""
    numbers = {op: number for number, op in enumerate(graph.module.entry.parameters)}
    return {
        (numbers[graph.op_of(value)], *graph.written(value)[1]): value
        for value in graph.entry.parameters
    }


def _path(index: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", index)))
