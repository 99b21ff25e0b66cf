"""Puts the user's source at the left of the workbench."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.state.session import Session
from inspector.ui.file_commands import FileCommands

if TYPE_CHECKING:
    from inspector.ui.panels.source import SourcePanel

_SHARE = 0.36
"""Of the window's width."""


class SourceSplitter(QSplitter):
    """Holds the workbench, and at its left the panel of Python source while that is open."""

    def __init__(
        self, parent: QWidget, session: Session, files: FileCommands, theme: Observable[Theme]
    ) -> None:
        super().__init__(
            Qt.Orientation.Horizontal, parent, childrenCollapsible=False, handleWidth=1
        )
        self._session = session
        self._files = files
        self._theme = theme
        session.source_browser.is_open.connect(lambda is_open: self.panel.setVisible(is_open))

    @cached_property
    def panel(self) -> SourcePanel:
        from inspector.ui.panels.source import SourcePanel

        panel = SourcePanel(self._session.source_browser, self._session.selection, self._theme)
        panel.folder_requested.connect(self._files.ask_for_source_folder)
        self.insertWidget(0, panel)
        self.setStretchFactor(1, 1)
        width = round(self.width() * _SHARE)
        self.setSizes([width, self.width() - width])
        return panel
