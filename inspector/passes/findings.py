"""The diagnostics of a pass: findings, rejected propagations and steps.

In every sentence here, names and types from the graph stand between backticks. Views may style
those spans, but must show all text as text.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeAlias


@dataclass(frozen=True, slots=True)
class FileInMemory:
    """What a program gives in place of a path, to an option that takes a file."""

    name: str
    content: bytes = field(repr=False)


OptionValue: TypeAlias = bool | int | str | tuple[str, ...] | FileInMemory | None
Options: TypeAlias = Mapping[str, OptionValue]
"""By `Option.name`. A repeatable option's value is a tuple of its texts."""


class Verdict(StrEnum):
    """A pass's answer for the whole graph."""

    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNDECIDED = "undecided"


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


@dataclass(frozen=True, slots=True)
class Code:
    """A kind of finding or of rejected propagation, with all that the manual says of it."""

    name: str
    """Stable, since scripts match on it: `batch-axis-reduced`."""
    title: str
    meaning: str
    example: str = ""
    fix: str = ""


@dataclass(frozen=True, slots=True)
class Choice:
    """A change of options that the user can make with one click."""

    label: str
    options: Options


@dataclass(frozen=True, slots=True)
class Finding:
    """An error, a warning or a note, at one node."""

    code: Code
    severity: Severity
    node: int | None
    message: str
    help: str = ""
    path: Sequence[int] = ()
    """The values that lead to it, from their origin to the op at fault."""
    other_path: Sequence[int] = ()
    """In a conflict, the values that lead to the other side."""
    consequence: str = ""
    """What follows from it: "12 later values and output 0 follow from it."."""
    value: int | None = None
    """Which of the node's outputs, if not the first."""
    line: int | None = None
    """The file's line, if not the node's."""
    undecided: bool = False
    """The pass did not understand something here, so it cannot accept the graph."""
    remedy: Choice | None = None
    gist: str = ""
    """The message in one clause, for a summary or a list."""
    copies: Sequence[int] = ()
    """The other nodes that it stands for."""
    shares_fix: bool = False
    """One change fixes all such findings, so a report need show only the first in full."""
    is_waived: bool = False
    """It is a note only because of `--allow`."""
    draft_rule: str = ""
    """For an op that has no rule, the text of a `--rule` to start from."""


class Rejection(NamedTuple):
    """An edge that a fact did not cross. `Result.explain` makes the sentence, when it is shown."""

    source: int
    """A value."""
    target: int
    """A node."""
    code: Code
    detail: object = None
    """Whatever else the pass needs for that sentence."""


class Step(NamedTuple):
    """One link of a chain of causes: how `value` came by its fact."""

    value: int
    message: str
    source: int | None = None
    """The value that the fact came from; None at its origin."""
    routine: bool = False
    """The fact passed unchanged, so a view may fold a run of such steps into one line."""
    through: int | None = None
    """The node whose rule carried the fact, if it may not be the one that makes `value`."""


def main_reason(findings: Sequence[Finding]) -> str:
    """What the worst finding says, and how many errors there are if it is not the only one."""
    errors = sum(finding.severity is Severity.ERROR for finding in findings)
    first = findings[0].message
    return f"There are {errors:,} errors. The first is: {first}" if errors > 1 else first
