"""Finds the passes. Each is a package beside this file, whose `PASS` declares it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib import import_module

from inspector.errors import OptionError
from inspector.files.packages import subpackages
from inspector.passes import well_formed
from inspector.passes.findings import Code
from inspector.passes.job import ALLOW, PIN, Job, Option
from inspector.passes.result import Result
from inspector.passes.waivers import split_waiver

_HOW_TO_LIST_CODES = "Run `graph-inspector explain` to list the codes."


@dataclass(frozen=True, slots=True)
class Pass:
    """A pass's button, command, flags and manual all follow from this.

    Its package has a module `run` with a function `run(job) -> Result`, which is imported on first
    use so that no command pays for the passes that it does not run, and a module `codes`.
    """

    name: str
    question: str
    """What it answers, for `--help` and for its button's tooltip."""
    order: int
    """Its place in the toolbar, and its key."""
    options: tuple[Option, ...] = ()
    builds_on: str = ""
    """A pass whose pins mean the same. The window keeps those and their common options alike."""
    findings_title: str = "Conflicts"
    rejections_title: str = "Rejected propagations"
    """What the window calls its two lists. The second is empty if the pass propagates nothing."""

    @property
    def title(self) -> str:
        return self.name.capitalize()

    def load(self) -> Callable[[Job], Result]:
        """Import the pass's `run`."""
        run: Callable[[Job], Result] = import_module(f"{__package__}.{self.name}.run").run
        return run

    def run(self, job: Job) -> Result:
        for code, _ in map(split_waiver, job.texts(ALLOW)):
            code_named(code)
        return self.load()(job)


@cache
def passes() -> Mapping[str, Pass]:
    packages = map(import_module, subpackages(__package__))
    declared = (getattr(package, "PASS", None) for package in packages)
    return {one.name: one for one in sorted(filter(None, declared), key=lambda one: one.order)}


def pass_named(name: str) -> Pass:
    if name not in passes():
        raise OptionError(f"there is no pass `{name}`. Choose {', '.join(passes())}.")
    return passes()[name]


def shared_options(name: str) -> dict[str, list[str]]:
    """By pass that builds on this one, or that it builds on, the options that they share."""
    own = pass_named(name)
    return {
        other.name: [PIN.name, *(option.name for option in own.options if option in other.options)]
        for other in passes().values()
        if name == other.builds_on or other.name == own.builds_on
    }


@cache
def codes() -> Mapping[str, Code]:
    """Every code that a finding or a rejected propagation can have."""
    modules = [well_formed, *(import_module(f"{name}.codes") for name in subpackages(__package__))]
    found = (code for module in modules for code in vars(module).values())
    return {code.name: code for code in found if isinstance(code, Code)}


def code_named(name: str) -> Code:
    if name not in codes():
        close = [code for code in codes() if name in code][:3] or get_close_matches(
            name, codes(), 2
        )
        hint = f"Did you mean {' or '.join(close)}?" if close else _HOW_TO_LIST_CODES
        raise OptionError(f"there is no finding code `{name}`. {hint}")
    return codes()[name]
