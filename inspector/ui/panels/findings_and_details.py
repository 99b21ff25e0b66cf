"""The right dock."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter

from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.state.session import Session
from inspector.ui.panels.details import DetailsPanel
from inspector.ui.panels.findings import FindingsPanel


class FindingsAndDetails(QSplitter):
    """Gives the findings the height that they need, until the user drags the line.

    They get no more than half, unless that would cut off the first card, with its buttons.
    With no pass and no comparison, the details have the dock to themselves.
    """

    def __init__(
        self, session: Session, theme: Observable[Theme], device: EventEmitter[int | None]
    ) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.findings = FindingsPanel(session, theme)
        self.details = DetailsPanel(session.selection, session.viewer, theme, device)
        self._dragged_height: int | None = None
        for panel in (self.findings, self.details):
            self.addWidget(panel)
            panel.source_requested.connect(session.source_browser.open)
        self.findings.resized.connect(self._distribute)
        self.splitterMoved.connect(self._on_dragged)
        for state in (session.analysis.outcome, session.comparison.changes):
            state.watch(lambda _: self.findings.setVisible(self.findings.has_tabs))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._distribute()

    def _on_dragged(self) -> None:
        self._dragged_height = self.findings.height()

    def _distribute(self) -> None:
        most = min(self.findings.first_card_height(), self.height() * 3 // 4)
        wanted = min(self.findings.sizeHint().height(), max(most, self.height() // 2))
        if self._dragged_height is not None and not self.findings.is_empty:
            wanted = self._dragged_height
        self.setSizes([wanted, self.height() - wanted])
