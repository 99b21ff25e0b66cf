"""Opening, pasting and dropping files, and the list of recent ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import ceil
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from inspector.errors import InspectorError
from inspector.files.bundled import is_shipped
from inspector.model.queries.opening import DocumentSource
from inspector.model.state.lesson_player import LessonPosition
from inspector.model.state.opener import Opened
from inspector.model.state.session import Session
from inspector.model.teaching.lesson_file import SUFFIX, is_lesson, shipped_lessons
from inspector.readers.folder import DumpedModule, Stage, graph_file, is_folder, list_folder
from inspector.ui.dialogs import Picker, PickerEntry
from inspector.ui.host import TabHost
from inspector.ui.preferences import Preferences

_Mode = QFileDialog.FileMode


class FileCommands:
    """The commands that open something, and the file dialogs that all commands use."""

    def __init__(
        self, parent: QWidget, session: Session, host: TabHost, preferences: Preferences
    ) -> None:
        self._parent = parent
        self._session = session
        self._host = host
        self._preferences = preferences
        session.source_browser.folder.set(preferences.source_folder)
        session.source_browser.folder.connect(partial(setattr, preferences, "source_folder"))
        session.opened.watch(self._remember_graph)
        session.workspaces.path.watch(self._remember)
        session.lesson.position.watch(self._remember_lesson)

    def open(self, path: Path) -> None:
        """Open a file in a tab of its own."""
        if is_folder(path := Path(graph_file(path))):
            self.pick_from_folder(path)
        elif is_lesson(path):
            self.session_for_lesson().lesson.open(path)
        elif not self._host.go_to_file(path):
            self._host.vacant_session().open(DocumentSource(str(path)))

    def session_for_lesson(self) -> Session:
        """One lesson takes the place of another, but not of the user's own graph."""
        return self._session if self._session.lesson.position.value else self._host.vacant_session()

    def ask_for_file(self) -> None:
        self.file_dialog("Open a graph or a workspace", self.open).open()

    def ask_for_folder(self) -> None:
        self.file_dialog("Open a dump folder or a SavedModel", self.open, _Mode.Directory).open()

    def ask_for_lesson(self) -> None:
        dialog = self.file_dialog(
            "Open a lesson", lambda p: self.session_for_lesson().lesson.open(p)
        )
        dialog.setNameFilter(f"Lessons (*{SUFFIX})")
        dialog.open()

    def ask_to_compare(self) -> None:
        def then(path: Path) -> None:
            self._session.comparison.compare_with(DocumentSource(str(path)))

        self.file_dialog("Compare with an earlier version", then).open()

    def ask_for_source_folder(self) -> None:
        then = self._session.source_browser.look_in
        self.file_dialog(
            "Choose the folder that contains the Python source", then, _Mode.Directory
        ).open()

    def paste(self) -> None:
        self.open_mime_data(QApplication.clipboard().mimeData(), "The clipboard")

    def open_mime_data(self, data: QMimeData | None, name: str) -> None:
        """Open the file that was pasted or dropped, or else read the text as a graph."""
        paths = [url.toLocalFile() for url in data.urls() if url.isLocalFile()] if data else []
        if paths:
            for path in paths:
                self.open(Path(path))
        elif data and data.text().strip():
            self._host.vacant_session().open(
                DocumentSource(name, data.text().encode(errors="replace"))
            )
        else:
            self._session.client.error.set(
                f"{name} contains no text. Copy a graph's text, or its file, first."
            )

    def pick_module(self) -> None:
        """Offer the file's other modules, or if it has none the other dumps in its folder."""
        if not (opened := self._session.opened.value):
            return
        modules = opened.contents.modules
        if len(modules) == 1 and opened.source.path:
            self.pick_from_folder(opened.source.path.parent, is_sibling=True)
            return
        entries = [
            PickerEntry(
                (str(index + 1), name, f"{ops:,}"), partial(self._session.open_module, index)
            )
            for index, (name, ops) in enumerate(modules)
        ]
        header = ("Number", "Module", "Ops")
        Picker(self._parent, "Pick a module", header, entries, opened.contents.module).open()

    def pick_from_folder(self, folder: Path, is_sibling: bool = False) -> None:
        """Offer a folder's dumps. A sibling of the open graph takes its place."""

        def choose(stage: Stage) -> None:
            session = self._session if is_sibling else self._host.vacant_session()
            session.open_sibling(DocumentSource(str(stage.path)))

        try:
            dumps = [(module, stage) for module in list_folder(folder) for stage in module.stages]
        except InspectorError as error:
            self._session.client.error.set(str(error))
            return
        entries = [
            PickerEntry(_cells(module, stage), partial(choose, stage), stage != module.stages[0])
            for module, stage in dumps
        ]
        paths, path = [stage.path.absolute() for _, stage in dumps], self._session.opened.path
        largest = max(dumps, key=lambda dump: dump[0].stages[0].size)[1].path.absolute()
        current = paths.index(path if path in paths else largest)
        header = ("Number", "Module", "Stage", "Size")
        Picker(
            self._parent, f"Pick a module or a stage from {folder.name}", header, entries, current
        ).open()

    def file_dialog(
        self, title: str, then: Callable[[Path], object], mode: _Mode = _Mode.ExistingFile
    ) -> QFileDialog:
        near = filter(None, [self._session.opened.path, *self._preferences.recent_files])
        folder = next((path.parent for path in near if not is_shipped(path)), Path.cwd())
        dialog = QFileDialog(self._parent, title, str(folder))
        dialog.setFileMode(mode)
        dialog.fileSelected.connect(lambda name: then(Path(name)))
        dialog.finished.connect(dialog.deleteLater)
        return dialog

    def save_dialog(self, title: str, then: Callable[[Path], object]) -> QFileDialog:
        dialog = self.file_dialog(title, then, _Mode.AnyFile)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        return dialog

    def _remember_lesson(self, position: LessonPosition | None) -> None:
        if position and position.number == 0 and position.lesson not in shipped_lessons().values():
            self._remember(position.lesson.path)

    def _remember_graph(self, opened: Opened | None) -> None:
        if opened and opened.source.edit is None:
            self._remember(opened.source.path)

    def _remember(self, path: Path | None) -> None:
        if path:
            self._preferences.note_opened(path)


def _cells(module: DumpedModule, stage: Stage) -> tuple[str, ...]:
    number = "" if module.number is None else str(module.number)
    return number, module.name, stage.title, f"{ceil(stage.size / 1000):,} kB"
