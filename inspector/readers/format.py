"""Finds the formats. Each is a package beside this file, whose `FORMAT` declares it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from inspector.files.packages import subpackages
from inspector.files.wire import Buffer
from inspector.graph.ir import File
from inspector.limits import Limits
from inspector.progress import Progress


@dataclass(frozen=True, slots=True)
class Format:
    """How to tell a format by its content, and how to read it.

    Its package has a module `read`, imported on first use, with `read_text` if there is a
    `signature` and `read_binary` if there is an `is_binary`. Each takes what the method of the
    same name takes, and raises `ReadError` if it can read nothing at all.
    """

    package: str
    """The `__name__` of the package that declares it."""
    title: str
    """What a message calls it: `HLO text`."""
    signature: str | None = None
    """A pattern for how a line that only this format has starts, after any indentation.

    The format with the earliest such line reads the whole text, so it must pass over a log's
    lines before and after its modules. Matching one line must take linear time.
    """
    is_binary: Callable[[Buffer], bool] | None = None
    """Whether the bytes are this format's binary form, whole or cut short. It must be quick."""

    def read_text(self, text: str, name: str, limits: Limits, progress: Progress) -> File:
        """`text` has only `\\n` line ends, and no log prefixes."""
        file: File = import_module(f"{self.package}.read").read_text(text, name, limits, progress)
        return file

    def read_binary(self, data: Buffer, name: str, limits: Limits, progress: Progress) -> File:
        file: File = import_module(f"{self.package}.read").read_binary(data, name, limits, progress)
        return file


@cache
def formats() -> tuple[Format, ...]:
    packages = map(import_module, subpackages(__package__))
    return tuple(package.FORMAT for package in packages if hasattr(package, "FORMAT"))
