"""Postpones a window's painting while an answer that will change it is on its way."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

_LONGEST_MS = 80


class PaintDelay(QObject):
    """Lets changes gather for a moment, so that they are painted once and together.

    `setUpdatesEnabled` would do that too, but then repaints everything, changed or not.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._is_waiting = False
        self._timer = QTimer(self, singleShot=True, interval=_LONGEST_MS)
        self._timer.timeout.connect(self._resume)

    def set_waiting(self, is_waiting: bool) -> None:
        if is_waiting and not self._is_waiting:
            self._window.installEventFilter(self)
            self._timer.start()
        elif not is_waiting and self._timer.isActive():
            self._resume()
        self._is_waiting = is_waiting

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.UpdateRequest

    def _resume(self) -> None:
        self._timer.stop()
        self._window.removeEventFilter(self)
        # After the layout requests, as Qt posts its own.
        QApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest), -1)
