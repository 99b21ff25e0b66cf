"""Compares two versions of a graph by their ops alone, with no pass."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inspector.graph.attributes import Literal
from inspector.graph.instances import Instances
from inspector.graph.ir import Op
from inspector.graph.matching.matcher import Matching, match
from inspector.progress import REPORT_EVERY, Progress, silent

_ANNOTATION = "sharding"
"""In the name of each attribute that places a value on devices, whatever the format."""
_ABSENT = "none"


class Edit(NamedTuple):
    """One thing about an op that differs, with its earlier and its later value."""

    subject: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class StructureDifference:
    """The ops that were added, removed and changed."""

    matching: Matching
    added: Sequence[int]
    """Nodes of the later version."""
    removed: Sequence[int]
    """Nodes of the earlier version."""
    changed: Mapping[int, Sequence[Edit]]
    """By node of the later version, how it differs from its partner."""


def compare_structure(
    before: Instances, after: Instances, progress: Progress = silent
) -> StructureDifference:
    matching, changed = match(before, after, progress), {}
    for new, old in enumerate(matching.backwards):
        if new % REPORT_EVERY == 0:
            progress("Comparing", new / len(after.ops))
        if old is not None:
            differences = [*_op_differences(before.ops[old], after.ops[new])]
            differences += _rewirings(before, after, old, new, matching)
            if differences:
                changed[new] = differences
    return StructureDifference(matching, matching.added, matching.removed, changed)


def _op_differences(old: Op, new: Op) -> Iterator[Edit]:
    first, second = _settings(old), _settings(new)
    for name in dict.fromkeys([*first, *second]):
        if first.get(name) != second.get(name):
            yield Edit(name, first.get(name, _ABSENT), second.get(name, _ABSENT))
    types = [[result.type for result in op.results] for op in (old, new)]
    if types[0] != types[1]:
        yield Edit("type", *(", ".join(map(str, side)) for side in types))


def _settings(op: Op) -> dict[str, str]:
    """What the attributes mean. As written, they also hold names that every export renumbers."""
    attributes = op.attributes
    meant = {name: _format(value) for name, value in attributes.items() if _ANNOTATION not in name}
    return meant | {name: text for name, text in attributes.written.items() if _ANNOTATION in name}


def _format(value: object) -> str:
    if type(value) is tuple:
        return f"[{','.join(map(_format, value))}]"
    return value.text if isinstance(value, Literal) else str(value)


def _rewirings(
    before: Instances, after: Instances, old: int, new: int, matching: Matching
) -> Iterator[Edit]:
    """Operands that now come from elsewhere, unless an added or removed op explains that."""
    first, second = before.inputs[old], after.inputs[new]
    if len(first) != len(second):
        yield Edit("operands", str(len(first)), str(len(second)))
        return
    for position, (old_value, new_value) in enumerate(zip(first, second, strict=True)):
        expected, actual = matching.forwards[before.producer[old_value]], after.producer[new_value]
        if expected not in (None, actual) and matching.backwards[actual] is not None:
            sources = before.op_of(old_value), after.op_of(new_value)
            yield Edit(f"operand {position}", *map(_format_source, sources))


def _format_source(op: Op) -> str:
    return f"from {op.short_opcode} {op.results[0].name}"
