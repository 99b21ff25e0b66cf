"""Keeps each tab's unsaved work on disk, and offers it back after a crash.

A tab with unsaved work has a folder of its own, with a lock in it. A folder whose lock can be
taken belongs to a process that has ended without closing its window.
"""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QLockFile, QObject, QTimer
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from inspector.errors import InspectorError
from inspector.model.queries.opening import DocumentSource
from inspector.model.state.session import Session
from inspector.model.state.unsaved_work import UnsavedWork, read_work, write_work
from inspector.ui.dialogs import Dialog
from inspector.ui.kit import markup
from inspector.ui.kit.widgets import add, label

INTERVAL_MS = 1000


class _LockedFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = QLockFile(str(path / "lock"))
        self.lock.setStaleLockTime(0)  # Stale only when its process has ended, however old.
        self.is_ours = self.lock.tryLock(0)

    def remove(self) -> None:
        self.lock.unlock()
        shutil.rmtree(self.path, ignore_errors=True)


class AbandonedWork(NamedTuple):
    """What one tab of an earlier run left behind."""

    folder: _LockedFolder
    work: UnsavedWork


class Autosave(QObject):
    """Writes a session's unsaved work a moment after each change, and removes it once saved."""

    def __init__(self, parent: QObject, session: Session, root: Path) -> None:
        super().__init__(parent)
        self._session = session
        self._root = root
        self._folder: _LockedFolder | None = None
        self._resumed: DocumentSource | None = None
        self._latest: UnsavedWork | None = None
        self._written: UnsavedWork | None = None
        self._timer = QTimer(self, interval=INTERVAL_MS)
        self._timer.timeout.connect(self.write)
        self._timer.start()

    @property
    def is_in_use(self) -> bool:
        return self._folder is not None

    def resume(self, abandoned: AbandonedWork) -> None:
        """Take over a folder. If its graph does not open, it stays, to be offered again."""
        self._folder, self._resumed = abandoned.folder, abandoned.work.source
        self._session.resume(abandoned.work)

    def write(self) -> None:
        if (work := self._session.unsaved_work()) == self._latest:
            return
        self._latest = work
        if work is None:
            self._remove()
            return
        before, self._written = self._written, None
        try:
            write_work(self._folder_for(work), work, before)
            self._written = work
        except (OSError, InspectorError) as error:
            self._session.client.error.set(f"your work could not be autosaved: {error}")

    def stop(self) -> None:
        """The user has saved the work, or has chosen to discard it."""
        self._timer.stop()
        if self._latest:
            self._remove()
        elif self._folder:
            self._folder.lock.unlock()

    def _folder_for(self, work: UnsavedWork) -> Path:
        if self._resumed not in (None, work.source):  # That graph did not open.
            self._folder = None
        self._resumed = None
        if self._folder is None:
            self._root.mkdir(parents=True, exist_ok=True)
            self._folder = _LockedFolder(Path(tempfile.mkdtemp(dir=self._root)))
        return self._folder.path

    def _remove(self) -> None:
        if self._folder:
            self._folder.remove()
        self._folder = self._written = None


def abandoned_work(root: Path) -> list[AbandonedWork]:
    """Lock and read the folders of ended processes. Any that cannot be read are left alone."""
    found = []
    for path in sorted(root.glob("*/")):
        if (folder := _LockedFolder(path)).is_ours:
            with suppress(OSError, InspectorError):
                found.append(AbandonedWork(folder, read_work(path)))
    return found


class RecoveryDialog(Dialog):
    """Asks whether to restore abandoned work. If it is put off, the next run asks again."""

    def __init__(
        self,
        parent: QWidget,
        found: Sequence[AbandonedWork],
        restore: Callable[[AbandonedWork], object],
    ) -> None:
        super().__init__(parent, "Unsaved work", "Restore")
        self.setMinimumWidth(480)
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setText("Not now")
        add(self.body, label("<b>Graph Inspector closed before this work was saved.</b>"))
        add(self.body, *(label(markup.sentence(_describe(one.work))) for one in found))
        place = f"Until you save or discard it, it is kept in `{found[0].folder.path.parent}`."
        add(self.body, label(markup.sentence(place), "muted"))
        for one in found:
            self.accepted.connect(partial(restore, one))
            self.rejected.connect(one.folder.lock.unlock)
        self.offer_to_discard(partial(_discard, found))


def _discard(found: Sequence[AbandonedWork]) -> None:
    for one in found:
        one.folder.remove()


def _describe(work: UnsavedWork) -> str:
    parts = {
        "an edit of the text": work.draft is not None,
        "pins and options": work.workspace.options,
    }
    return f"`{work.source.title}`: {', and '.join(part for part, has in parts.items() if has)}"
