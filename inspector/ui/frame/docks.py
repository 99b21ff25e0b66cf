"""Which docks are shown round the canvas, and at what sizes."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QMainWindow

from inspector.model.events import Observable
from inspector.model.state.session import Session
from inspector.ui.kit.dock import Dock
from inspector.ui.teaching.presentation_style import screen_scale

_Area = Qt.DockWidgetArea
LEFT_WIDTH, RIGHT_WIDTH, BOTTOM_HEIGHT = 250, 390, 126
LESSON_WIDTH, PRESENTED_LESSON_WIDTH, EDITING_HEIGHT = 400, 420, 230
_LEFT_SHARE, _RIGHT_SHARE, _BOTTOM_SHARE = 0.17, 0.26, 0.14
"""In a small window the docks start smaller, at these shares of it."""
_PRESENTED_SHARE = 0.3
"""Of the window's width, for a side dock that is opened during a presentation."""
_LESSON_SHARE = 0.36
"""The most of the window's width that a lesson takes."""


class Docks:
    """Keeps the user's arrangement, and sets it aside for a lesson or a presentation."""

    def __init__(self, window: QMainWindow, session: Session, saved: QByteArray) -> None:
        """`saved` is an earlier `arrangement`, or empty."""
        self._window = window
        self._session = session
        window.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.left = Dock(window, "Outline and inputs", _Area.LeftDockWidgetArea)
        self.right = Dock(window, "Findings and selection", _Area.RightDockWidgetArea)
        self.bottom = Dock(window, "The file's text", _Area.BottomDockWidgetArea)
        self.closable = (self.left, self.right, self.bottom)
        self.lesson = Dock(window, "Lesson", _Area.LeftDockWidgetArea)
        self.lesson.hide()
        self.is_presenting = Observable(False)
        self.are_set_aside = Observable(False)
        self._mode = (False, False)
        """Whether the docks are arranged for a lesson, and whether for presenting."""
        self._saved: QByteArray | None = saved
        """The user's own arrangement, while it is not the one on the screen."""
        self._reading_height = 0
        """The bottom dock's height before it grew for editing."""
        self.is_presenting.connect(self._arrange)
        session.lesson.position.connect(self._arrange)
        session.editor.is_open.connect(self._make_room_to_edit)
        session.editor.draft.connect(self._show_text_if_edited)
        session.source_browser.is_open.connect(partial(self.left.hold, "source"))

    @property
    def has_text_to_show(self) -> bool:
        """Whether the text is being edited, or has an edit that should stay in sight."""
        editor = self._session.editor
        has_draft = editor.draft.value is not None
        return editor.is_open.value or (has_draft and not self.is_presenting.value)

    def arrangement(self) -> QByteArray:
        if self._saved is not None:
            return self._saved
        self._suspend_holding(True)
        state = self._window.saveState()
        self._suspend_holding(False)
        return state

    def restore(self) -> None:
        """Call this when the window is shown. Any sooner, the docks would be squeezed."""
        self._restore()
        self._arrange()

    def show(self, dock: Dock) -> None:
        """Show a side dock, wide enough for a presentation's text if need be."""
        dock.show()
        if self.is_presenting.value:
            self._resize(dock, self._window.width() * _PRESENTED_SHARE)

    def show_hits(self, words: str) -> None:
        """A search's hits are in the left dock, which is shown for as long as the search lasts."""
        self.left.lend(bool(words))
        if words:
            self.show(self.left)

    def size_lesson(self) -> None:
        presented = PRESENTED_LESSON_WIDTH * screen_scale(self._window)
        widest = presented if self.is_presenting.value else LESSON_WIDTH
        if not self.lesson.isHidden():
            self._resize(self.lesson, min(widest, self._window.width() * _LESSON_SHARE))

    def _restore(self) -> None:
        window = self._window
        if self._saved is None:
            return
        if not window.restoreState(self._saved):
            self._resize(self.left, min(LEFT_WIDTH, window.width() * _LEFT_SHARE))
            self._resize(self.right, min(RIGHT_WIDTH, window.width() * _RIGHT_SHARE))
            self._resize(self.bottom, min(BOTTOM_HEIGHT, window.height() * _BOTTOM_SHARE))
        self.lesson.hide()
        if layout := window.layout():
            layout.activate()  # A dock keeps only a size that it has had.
        self._suspend_holding(False)
        self._saved, self._mode = None, (False, False)

    def _arrange(self, _: object = None) -> None:
        """Hide the docks during a lesson, whose ending they would give away, or a presentation."""
        has_lesson = self._session.lesson.position.value is not None
        mode = has_lesson, self.is_presenting.value
        if mode == self._mode or not self._window.isVisible():
            return
        self._restore()
        if any(mode):
            self._suspend_holding(True)
            self._saved, self._mode = self._window.saveState(), mode
            self.left.hide()
            self.right.hide()
            self.bottom.setVisible(self.has_text_to_show)
            self.lesson.setVisible(has_lesson)
            self.size_lesson()
        self.are_set_aside.set(any(mode))

    def _suspend_holding(self, is_suspended: bool) -> None:
        for dock in self.closable:
            dock.suspend_holding(is_suspended)

    def _show_text_if_edited(self, _: object) -> None:
        if any(self._mode):
            self.bottom.setVisible(self.has_text_to_show)

    def _make_room_to_edit(self, is_open: bool) -> None:
        self._show_text_if_edited(None)
        if is_open:
            self.bottom.show()
            self._reading_height = self._reading_height or self.bottom.height()
            self._resize(self.bottom, max(self.bottom.height(), EDITING_HEIGHT))
        elif self._reading_height:
            self._resize(self.bottom, self._reading_height)
            self._reading_height = 0

    def _resize(self, dock: Dock, size: float) -> None:
        direction = Qt.Orientation.Vertical if dock is self.bottom else Qt.Orientation.Horizontal
        self._window.resizeDocks([dock], [round(size)], direction)
