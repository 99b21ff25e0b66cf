"""Puts the user's source at the left of the workbench."""

from __future__ import annotations

from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter

from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.state.session import Session
from inspector.ui.file_commands import FileCommands
from inspector.ui.frame.workbench import Workbench
from inspector.ui.panels.source import SourcePanel

_SHARE = 0.36
"""Of the window's width."""


class SourceSplitter(QSplitter):
    """While the source is open, it takes the place of the outline, to leave the graph room."""

    def __init__(
        self, session: Session, workbench: Workbench, files: FileCommands, theme: Observable[Theme]
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        self._session = session
        self._workbench = workbench
        self._files = files
        self._theme = theme
        self.addWidget(workbench)
        session.source_browser.is_open.connect(self._switch)
        workbench.details.source_requested.connect(session.source_browser.open)
        workbench.findings.source_requested.connect(session.source_browser.open)

    @cached_property
    def panel(self) -> SourcePanel:
        panel = SourcePanel(self._session.source_browser, self._session.selection, self._theme)
        panel.folder_requested.connect(self._files.ask_for_source_folder)
        self.insertWidget(0, panel)
        self.setStretchFactor(1, 1)
        width = round(self.width() * _SHARE)
        self.setSizes([width, self.width() - width])
        return panel

    def _switch(self, is_open: bool) -> None:
        self._workbench.borrow_outline_room(self, is_open)
        self.panel.setVisible(is_open)
