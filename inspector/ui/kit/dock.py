"""A dock that the window can hide or show for a while without overruling the user."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from inspector.ui.kit.widgets import column


class Dock(QDockWidget):
    """It is hidden while there is a reason to hold it back, unless the user asks for it."""

    def __init__(self, window: QMainWindow, title: str, area: Qt.DockWidgetArea) -> None:
        super().__init__(title, window)
        self.setObjectName(title)
        self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
        self.setTitleBarWidget(QWidget(self))
        self.setWidget(inside := QWidget(self))
        self.body = column(inside)
        window.addDockWidget(area, self)
        self._reasons: set[str] = set()
        self._is_held = False
        """It is hidden only for those reasons. One that the user has closed stays closed."""
        self._is_overruled = False
        self._is_suspended = True
        self._is_lent = False
        """It is shown only for as long as something needs it."""
        self.toggleViewAction().triggered.connect(self._on_chosen)

    def hold(self, reason: str, applies: bool) -> None:
        if applies != (reason in self._reasons):
            self._reasons ^= {reason}
            self._is_overruled = self._is_overruled and bool(self._reasons)
            self._update()

    def lend(self, is_needed: bool) -> None:
        """Show it while it is needed, and afterwards leave it as it would have been."""
        if is_needed and self.isHidden():
            self._is_lent = True
            self.show()
        elif self._is_lent and not is_needed:
            self._is_lent = False
            self.hide()
            self._update()

    def suspend_holding(self, is_suspended: bool) -> None:
        """While it is suspended, the dock is as the user left it, as when that is to be saved."""
        self.lend(False)
        self._is_suspended = is_suspended
        self._update()

    def _update(self) -> None:
        if self._is_lent:
            return
        if self._reasons and not (self._is_suspended or self._is_overruled):
            self._is_held = self._is_held or not self.isHidden()
            self.hide()
        elif self._is_held:
            self._is_held = False
            self.show()

    def _on_chosen(self) -> None:
        self._is_held, self._is_lent, self._is_overruled = False, False, bool(self._reasons)
