"""A lesson, as plain data: a graph, a pass, some captions and a what-if."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from inspector.errors import InspectorError
from inspector.model.worker.context import Run
from inspector.passes.exhibits import Devices, Exhibit
from inspector.passes.findings import Options


class LessonError(InspectorError):
    """A mistake in a lesson file, with its line."""

    def __init__(self, path: Path, line: int | None, message: str) -> None:
        super().__init__(f"{path.name}{f', line {line}' if line else ''}: {message}")


@dataclass(frozen=True, slots=True)
class CaptionPage:
    """A page of text. At most one of `step`, `after`, `conflict` and `select` sets the view."""

    line: int | None
    text: str
    step: int | None = None
    after: str | None = None
    conflict: int | None = None
    select: str | None = None
    figure: bool = False
    mesh: bool = False
    collective: bool = False
    run: Run | None = None
    """The page's own pass and options, if they are not the lesson's."""
    open: tuple[str, ...] | None = None
    """The scopes to open. All others are closed."""


@dataclass(frozen=True, slots=True)
class WhatIfPage:
    """A lesson's last page: a question, a change of options or text to try, and the answer."""

    line: int | None
    question: str
    answer: str
    options: Options
    replace: tuple[tuple[str, str], ...] = ()
    button: str = "Try it"
    select: str | None = None
    figure: bool = False
    mesh: bool = False
    collective: bool = False


def page_exhibits(
    page: CaptionPage | WhatIfPage, overview: Sequence[Exhibit], selected: Sequence[Exhibit]
) -> list[Exhibit]:
    """What a page shows under its text, of the result's exhibits and the selected node's."""
    meshes = [one for one in overview if page.mesh and isinstance(one, Devices)]
    played = [one for one in selected if page.collective and _is_collective(one)]
    figures = selected[:1] if page.figure and selected[:1] != played[:1] else ()
    return [*meshes[:1], *figures, *played[:1]]


def _is_collective(exhibit: Exhibit) -> bool:
    return isinstance(exhibit, Devices) and exhibit.collective is not None


@dataclass(frozen=True, slots=True)
class Lesson:
    """A lesson file that has been read."""

    path: Path
    title: str
    teaches: str
    graph: Path
    run: Run
    captions: tuple[CaptionPage, ...]
    what_if: WhatIfPage | None
    version: int | None = None
    """The version of the file's format. The first lesson files had none."""

    @property
    def uses_markdown(self) -> bool:
        return self.version is not None

    @property
    def page_count(self) -> int:
        """The what-if is the last page."""
        return len(self.captions) + (self.what_if is not None)

    def run_of(self, page: CaptionPage | WhatIfPage) -> Run:
        """What a page shows, before any what-if is tried."""
        return page.run if isinstance(page, CaptionPage) and page.run else self.run

    @property
    def tried_run(self) -> Run:
        changes = self.what_if.options if self.what_if else {}
        return self.run._replace(options={**self.run.options, **changes})
