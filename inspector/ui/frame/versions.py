"""Shows an earlier version beside the graph, and moves the two together."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from inspector.drawing.emphasis import Change
from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.changes import Changes
from inspector.model.state.session import Session
from inspector.model.state.side_by_side import SideBySide, corresponding_point, marks
from inspector.ui.canvas.camera import Viewport
from inspector.ui.frame.graph_pane import GraphPane
from inspector.ui.frame.replies import ReplyDelivery
from inspector.ui.kit import markup
from inspector.ui.kit.strip import GAP, Strip
from inspector.ui.kit.widgets import column, label


class VersionSplitter(QSplitter):
    """Holds the graph's pane, and during a comparison the earlier version's at its left."""

    toggled = Signal(bool)

    def __init__(self, session: Session, graph: GraphPane, theme: Observable[Theme]) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        self._session = session
        self._theme = theme
        self.pair: SideBySide | None = None
        self.sides = {session: _Side("Later", session, graph)}
        self._leader = session
        self._is_following = False
        self.is_on = False
        # By the end of a turn of the event loop, it is known which side has been moved on purpose.
        self._follow_soon = QTimer(self, singleShot=True, interval=0)
        self._follow_soon.timeout.connect(self._follow)
        self.addWidget(self.sides[session])
        session.comparison.changes.connect(self._switch)

    def shut_down(self) -> None:
        if self.pair:
            self.pair.earlier.close()

    def _switch(self, changes: Changes | None) -> None:
        is_on = self._session.comparison.other is not None and (self.is_on or changes is not None)
        if is_on != self.is_on:
            pair, self.is_on = self.pair or self._make_pair(), is_on
            self.sides[pair.earlier].setVisible(is_on)
            self.sides[pair.later].header.setVisible(is_on)
            self.setSizes([self.width() // 2] * 2)
            self.toggled.emit(is_on)

    def _make_pair(self) -> SideBySide:
        self.pair = pair = SideBySide(self._session)
        graph = GraphPane(pair.earlier, self._theme, EventEmitter())
        graph.canvas.set_legend_visible(False)
        graph.canvas.set_minimap_visible(False)
        self.sides[pair.earlier] = _Side("Earlier", pair.earlier, graph)
        self.insertWidget(0, self.sides[pair.earlier])
        ReplyDelivery(pair.earlier.client, self)
        for session, side in self.sides.items():
            side.graph.canvas.moved.connect(partial(self._on_moved, session))
            session.viewer.current.connect(self._on_drawing)
        pair.later.comparison.changes.connect(self._on_drawing)
        return pair

    def _on_moved(self, session: Session) -> None:
        if self.is_on and not self._is_following:
            self._leader = session
            self._follow_soon.start()

    def _on_drawing(self, _: object) -> None:
        if not (pair := self.pair):
            return
        self._on_moved(pair.leader)
        canvas = self.sides[pair.earlier].graph.canvas
        if canvas.scene and pair.pairing and pair.partners(pair.earlier) is not None:
            changed, removed = pair.pairing.changed_before, pair.pairing.removed
            canvas.mark_changed(marks(canvas.scene, changed, removed, Change.REMOVED))

    def _follow(self) -> None:
        if not self.pair or (partners := self.pair.partners(self._leader)) is None:
            return
        sessions = self._leader, self.pair.other(self._leader)
        leader, follower = (self.sides[session].graph.canvas for session in sessions)
        if leader.scene and follower.scene:
            x, y, scale = leader.viewport()
            point = corresponding_point(leader.scene, follower.scene, partners, x, y)
            self._is_following = True
            follower.set_viewport(Viewport(*point, scale))
            self._is_following = False


class _Side(QWidget):
    """One version's pane, under a line with its name and its selected op."""

    def __init__(self, role: str, session: Session, graph: GraphPane) -> None:
        super().__init__()
        self._role = role
        self._session = session
        self.graph = graph
        self._text = label()
        self._text.setWordWrap(False)
        self.header = Strip(f"{role} version", self._text)
        column(self, self.header, graph, spacing=0).setStretch(1, 1)
        self.header.setVisible(role == "Earlier")
        session.opened.watch(self._show_name)
        session.selection.details.connect(self._show_name)

    def _show_name(self, _: object) -> None:
        source, details = self._session.source, self._session.selection.details.value
        op = [details.title, *details.code[1:], *details.code[:1]] if details else []
        name, summary = markup.escape(source.title if source else ""), markup.code("  ".join(op))
        self._text.setText(f"<b>{self._role}: {name}</b>{GAP}{summary}")
        tip = [source.name if source else "", *op, details.source if details else ""]
        self._text.setToolTip(markup.tooltip("\n".join(filter(None, tip))))
