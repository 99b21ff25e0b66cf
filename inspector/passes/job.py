"""What a pass is given: the graph, and the options that it declared."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from inspector.errors import OptionError
from inspector.graph.instances import Instances
from inspector.graph.ir import File, Op, Problem
from inspector.graph.names import Names
from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.passes.findings import FileInMemory, Options
from inspector.passes.waivers import Waivers
from inspector.progress import Progress, silent

if TYPE_CHECKING:  # The window's process needs the options, but none of the ops.
    from inspector.ops.rulebook import RuleBook
    from inspector.passes.model_inputs import ModelInputs


@dataclass(frozen=True, slots=True)
class Option:
    """Becomes the flag `--name`, and a control in the toolbar if it has a `label`."""

    name: str
    kind: Literal["flag", "integer", "choice", "text", "texts", "file"]
    help: str
    label: str = ""
    metavar: str = ""
    choices: tuple[str, ...] = ()
    """The first is the default."""
    suggestions: tuple[str, ...] = ()
    """Some of the values that a text may have, for its control to offer."""
    default: int | None = None
    """Of an integer, unless it is worked out from the file."""
    runs_graph: bool = False
    """It executes the graph, which only the user may ask for: no workspace or lesson holds it."""
    is_for_display: bool = False
    """It changes only how the result is shown."""


RULE = Option(
    "rule",
    "texts",
    "Describe an unknown op in einsum notation: 'my_kernel: b i, i j -> b j'. Repeatable.",
    metavar="'NAME: FACTORS'",
)
PIN = Option(
    "pin",
    "texts",
    "Override what the pass infers for a value, such as its batch axis or its sharding. A `*` "
    "matches inputs by name. Repeatable.",
    metavar="VALUE=FACT",
)
ALLOW = Option(
    "allow",
    "texts",
    "Accept the findings with this code, everywhere or at one value or opcode. They become notes. "
    "Repeatable.",
    metavar="CODE[:VALUE]",
)
COMMON_OPTIONS = (RULE, PIN, ALLOW)


@dataclass(frozen=True, eq=False)
class Job:
    """One run of a pass."""

    graph: Instances
    names: Names
    options: Options
    limits: Limits = DEFAULT_LIMITS
    progress: Progress = silent
    file: File | None = None
    """What the graph was read from, unless it is one that a rewrite has made."""
    infer_scopes: Callable[[], Sequence[str]] | None = None
    """Finds, by node, the path of the box that the window draws it in."""

    def with_options(self, options: Options, progress: Progress) -> Job:
        """Another job on this graph, which keeps what this one found out about the graph alone."""
        job = replace(self, options=options, progress=progress)
        if job.texts(RULE) == self.texts(RULE):
            vars(job).update((k, v) for k, v in vars(self).items() if k in ("rules", "inputs"))
        return job

    def flag(self, option: Option) -> bool:
        return bool(self.options.get(option.name))

    def integer(self, option: Option) -> int | None:
        value = self.options.get(option.name)
        if value is None or (isinstance(value, int) and value > 0):
            return value
        given = f'the text `"{value}"`, in quotes' if isinstance(value, str) else f"`{value}`"
        raise OptionError(f"--{option.name} takes a whole number above 0, not {given}.")

    def text(self, option: Option) -> str:
        value = str(self.options.get(option.name) or next(iter(option.choices), ""))
        if option.choices and value not in option.choices:
            raise OptionError(f"--{option.name} is {' or '.join(option.choices)}, not `{value}`.")
        return value

    def texts(self, option: Option) -> tuple[str, ...]:
        value = self.options.get(option.name) or ()
        return value if isinstance(value, tuple) else (str(value),)

    def input_file(self, option: Option) -> Path | FileInMemory | None:
        value = self.options.get(option.name)
        return value if isinstance(value, FileInMemory | None) else Path(str(value))

    @cached_property
    def rules(self) -> RuleBook:
        from inspector.ops.rulebook import RuleBook

        return RuleBook(self.graph, self.texts(RULE))

    @cached_property
    def inputs(self) -> ModelInputs:
        from inspector.passes.model_inputs import ModelInputs

        return ModelInputs(self.graph, self.names, self.rules)

    @cached_property
    def waivers(self) -> Waivers:
        return Waivers(self.texts(ALLOW), self.graph, self.names)

    def problems(self, refuted: Container[Op] = ()) -> list[Problem]:
        """What is wrong with the file, and with each op but those that are already `refuted`."""
        return [*self.graph.problems, *(p for p in self.rules.problems() if p.op not in refuted)]

    @cached_property
    def pins(self) -> dict[int, str]:
        """By value, the fact that the user gave it. Each pass reads its own spelling.

        Of several pins that match one value, the last counts.
        """
        pins: dict[int, str] = {}
        for pin in self.texts(PIN):
            name, equals, fact = pin.partition("=")
            if not equals:
                raise OptionError(f"--pin takes VALUE=FACT, not `{pin}`.")
            pins |= dict.fromkeys(self.inputs.paths.find(name.strip()), fact.strip())
        return pins
