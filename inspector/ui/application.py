"""Runs Qt's event loop for the window that `launch` opens."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QBuffer, QEventLoop, QLoggingCategory, QTimer, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from inspector.errors import InspectorError, explain
from inspector.files.saving import save
from inspector.model.state.session import Session
from inspector.ui.dialogs import UnsavedEdit, UnsavedPins
from inspector.ui.frame.window import DEFAULT_SIZE, Window
from inspector.ui.kit.styling import ThemeManager
from inspector.ui.preferences import Preferences
from inspector.ui.system import OFFSCREEN, install_advice, wanted_platforms

_ASKING = (
    "The window is asking about unsaved work. Press Ctrl+C again to quit now; you can restore "
    "that work at the next start."
)
PNG_QUALITY = 80
"""PNG loses nothing. A higher quality is a larger file that is written sooner."""
LAYOUT_ROUNDS = 4
"""Panels size themselves to their contents in a few turns of the event loop."""


def run(sessions: Sequence[Session], folders: Sequence[Path | None], present: bool) -> int:
    """Show a window with a tab for each session, and a picker for any dump folder."""
    application, preferences = _application(needs_display=True), Preferences()
    window = Window(sessions[0], ThemeManager(application, preferences), preferences)
    for session in sessions[1:]:
        window.add_tab(session)
    window.show_restored()
    if present:
        window.present(True)
    for tab, folder in zip(window.tabs, folders, strict=True):
        if folder:
            tab.files.pick_from_folder(folder)
    window.offer_recovery()
    with _errors_shown(window), _closing_on_interrupt(window) as interrupts:
        status = application.exec()
    if interrupts:
        raise KeyboardInterrupt
    return status


@contextmanager
def _closing_on_interrupt(window: Window) -> Iterator[list[int]]:
    """Have Ctrl+C in the terminal close the window, which asks about unsaved work.

    Python runs the handler when Qt next calls into it, which each tab's timer sees to.
    """
    interrupts: list[int] = []

    def close() -> None:
        is_asking = bool(window.findChildren(UnsavedEdit) or window.findChildren(UnsavedPins))
        for tab in window.tabs:
            tab.autosave.write()
        if is_asking or window.close():
            QApplication.exit()
        else:
            interrupts.clear()
            window.activateWindow()
            print(_ASKING, file=sys.stderr)

    def handle(number: int, _: object) -> None:
        interrupts.append(number)
        QTimer.singleShot(0, close)

    before = signal.signal(signal.SIGINT, handle)
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, before)


def take_screenshot(session: Session, path: Path) -> None:
    """Save a picture of a window. The user's preferences are neither read nor changed."""
    # The offscreen platform warns of each window manager's service that it lacks.
    QLoggingCategory.setFilterRules("default.warning=false")
    application = _application(needs_display=False)
    with TemporaryDirectory() as folder:
        preferences = Preferences(Path(folder) / "preferences.ini")
        window = Window(session, ThemeManager(application, preferences), preferences)
        try:
            window.resize(DEFAULT_SIZE)
            window.setUpdatesEnabled(False)  # Only the finished picture needs to be painted.
            window.show()
            with _errors_shown(window):
                _wait_until_idle(application, session)
            window.setUpdatesEnabled(True)
            _save(window, path)
        finally:
            window.close()


def _application(needs_display: bool) -> QApplication:
    if isinstance(existing := QApplication.instance(), QApplication):
        return existing
    platforms = wanted_platforms()
    messages: list[str] = []
    before = qInstallMessageHandler(lambda _, __, message: messages.append(message))
    # Qt aborts the process if no platform starts, so the last is one that always does.
    application = QApplication(["graph-inspector", "-platform", ";".join([*platforms, OFFSCREEN])])
    qInstallMessageHandler(before)
    application.setApplicationName("Graph Inspector")
    if needs_display and application.platformName() == OFFSCREEN and OFFSCREEN not in platforms:
        cause = next(iter(messages), "no platform would start").strip().rstrip(".")
        advice = "" if "connect to display" in cause else f" {install_advice()}"
        raise InspectorError(f"Qt cannot open a window: {cause}.{advice}")
    return application


@contextmanager
def _errors_shown(window: Window) -> Iterator[None]:
    """Show exceptions that reach the event loop, which Qt would only print."""

    def show(_: object, error: BaseException, __: object) -> None:
        window.session.client.error.set(explain(error))

    before, sys.excepthook = sys.excepthook, show
    try:
        yield
    finally:
        sys.excepthook = before


def _wait_until_idle(application: QApplication, session: Session) -> None:
    quiet_rounds = 0
    while quiet_rounds < LAYOUT_ROUNDS:
        if error := session.client.error.value:
            raise InspectorError(error)
        if session.client.is_idle:
            quiet_rounds += 1
            application.processEvents()
        else:
            quiet_rounds = 0
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def _save(window: Window, path: Path) -> None:
    png = QBuffer()
    if not window.grab().save(png, "PNG", PNG_QUALITY):
        raise InspectorError(f"Qt could not make the picture for {path}.")
    save(path, bytes(png.data().data()))
