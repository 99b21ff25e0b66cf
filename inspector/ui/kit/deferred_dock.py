"""Keeps a dock closed until it has something to show."""

from __future__ import annotations

from PySide6.QtWidgets import QDockWidget


class DeferredDock:
    """Holds a dock back until it is first needed. One that the user has closed stays closed."""

    def __init__(self, dock: QDockWidget) -> None:
        self._dock = dock
        self._is_needed = self._is_held = False
        dock.toggleViewAction().triggered.connect(self._on_chosen)

    def hold(self) -> None:
        if not (self._is_needed or self._dock.isHidden()):
            self._is_held = True
            self._dock.hide()

    def release(self) -> None:
        """Undo `hold`, as before the docks' arrangement is saved."""
        if self._is_held:
            self._is_held = False
            self._dock.show()

    def need(self) -> None:
        self._is_needed = True
        self.release()

    def _on_chosen(self) -> None:
        self._is_needed, self._is_held = True, False
