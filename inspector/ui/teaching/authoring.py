"""The command that adds the current view to a lesson."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.files.bundled import is_shipped
from inspector.model.queries.lessons import PageTarget, view_keys
from inspector.model.state.lesson_player import LessonPosition
from inspector.model.state.session import Session
from inspector.model.teaching.lesson_file import SUFFIX, read_lesson
from inspector.model.worker.client import RequestSlot
from inspector.model.worker.context import Run
from inspector.ui.file_commands import FileCommands


class LessonAuthoring:
    """Writes the view as a page: its pass and options, its step or selection, and its scopes."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        files: FileCommands,
        notify: Callable[[str], object],
    ) -> None:
        self._parent = parent
        self._session = session
        self._files = files
        self._notify = notify
        self._request = RequestSlot(session.client)
        self._written: dict[Path, Path] = {}
        """By graph, the lesson that a page was last added to."""

    def ask_to_add_page(self) -> None:
        session = self._session
        graph, run, framed = (
            session.opened.path,
            session.analysis.shown,
            session.viewer.current.value,
        )
        if not (run and framed and session.source):
            return
        if graph is None or session.editor.draft.value is not None:
            session.client.error.set(
                "A lesson refers to a graph's file, and this text is not in that file. "
                "Save the text, open the saved file, and add the page from there."
            )
        elif (opened := session.opened.value) and opened.source.module is not None:
            session.client.error.set("A lesson cannot show a module that was picked from a file.")
        else:
            frame = session.replay.frame.value
            target = PageTarget(frame.position if frame else None, session.selection.place.value)
            then = partial(self._ask_for_caption, graph, run)
            self._request.send(then, view_keys, run, framed.drawing.state, target)

    def _ask_for_caption(self, graph: Path, run: Run, view: Mapping[str, object]) -> None:
        from inspector.ui.teaching.page_dialog import PageDialog

        details = self._session.selection.details.value
        figure = details.exhibits[0].title if details and details.exhibits else None
        write = partial(self._write, graph, run, view)
        PageDialog(self._parent, self._files, self._likely_lesson(graph), figure, write).open()

    def _likely_lesson(self, graph: Path) -> Path:
        position = self._session.lesson.position.value
        if position and not is_shipped(position.lesson.path):
            return position.lesson.path.absolute()
        folder = Path.cwd() if is_shipped(graph) else graph.parent
        return self._written.get(graph, folder / f"{graph.stem}{SUFFIX}")

    def _write(
        self, graph: Path, run: Run, view: Mapping[str, object], path: Path, text: str, figure: bool
    ) -> None:
        from inspector.model.teaching.lesson_writer import NewPage, add_page

        player, page = self._session.lesson, NewPage(graph, run, text, view)
        if figure:
            page = page._replace(view={**view, "figure": True})
        position = player.position.value
        if position and os.path.realpath(position.lesson.path) == os.path.realpath(path):
            number = add_page(path, page, after=position.number + 1)
            player.resume_at(LessonPosition(read_lesson(path), number))
        else:
            number = add_page(path, page)
        self._session.workspaces.mark_saved({run.pass_name: run.options})
        self._written[graph] = path
        self._notify(f"Added page {number + 1} to `{path}`.")
