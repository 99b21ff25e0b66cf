"""What the window shows once a graph is open."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.state.session import Session
from inspector.passes.exhibits import chart_in, parameters_in
from inspector.ui.editing.pane import TextPane
from inspector.ui.frame.docks import Docks
from inspector.ui.frame.graph_pane import GraphPane
from inspector.ui.frame.versions import VersionSplitter
from inspector.ui.kit.widgets import column
from inspector.ui.panels.overview import OverviewPanel
from inspector.ui.whatif.changes import mark_changes

if TYPE_CHECKING:
    from inspector.ui.panels.chart import ChartPane
    from inspector.ui.panels.details import DetailsPanel
    from inspector.ui.panels.findings import FindingsPanel
    from inspector.ui.panels.findings_and_details import FindingsAndDetails
    from inspector.ui.panels.parameters import ParameterPane
    from inspector.ui.teaching.lesson_panel import LessonPanel
    from inspector.ui.teaching.replay_bar import ReplayBar

_SHORT_HEIGHT = 660
_PREPARE_MS = 400


class Workbench(QMainWindow):
    """The canvas and the docks around it.

    A panel that the first picture does not show is imported and built when it is first needed.
    """

    rule_requested = Signal(str)
    parameters_export_requested = Signal()

    def __init__(
        self, parent: QWidget, session: Session, theme: Observable[Theme], saved: QByteArray
    ) -> None:
        """`saved` is an earlier arrangement of the docks, or empty."""
        super().__init__(parent)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._session = session
        self._theme = theme
        self._device: EventEmitter[int | None] = EventEmitter()
        self.graph = GraphPane(session, theme, self._device)
        self.overview = OverviewPanel(session, theme, self._device)
        self.text_pane = TextPane(
            session.opened, session.text, session.selection, session.editor, theme
        )
        self.text = self.text_pane.reader
        self._centre = centre = QWidget(self)
        self.setCentralWidget(centre)
        self._stacked = QSplitter(Qt.Orientation.Vertical, centre)
        self._stacked.setHandleWidth(1)
        self.versions = VersionSplitter(session, self.graph, theme)
        self._stacked.addWidget(self.versions)
        self._stacked.setStretchFactor(0, 1)
        self._stacked.setCollapsible(0, False)
        self._column = column(centre, self._stacked, spacing=0)
        self._column.setStretch(0, 1)
        self.docks = docks = Docks(self, session, saved)
        docks.left.body.addWidget(self.overview)
        docks.bottom.body.addWidget(self.text_pane)
        docks.right.hold("empty", True)
        self._wants_legend = True
        self._was_editing = False
        self._connect(session, docks)
        mark_changes(session.comparison, session.viewer, self.graph.canvas)

    def _connect(self, session: Session, docks: Docks) -> None:
        outcome, editor = session.analysis.outcome, session.editor
        outcome.watch(self._build_panels)
        session.lesson.position.watch(self._build_panels)
        session.viewer.current.connect(self._prepare_panels)
        docks.right.toggleViewAction().triggered.connect(lambda: self._findings_and_details)
        session.analysis.requested.watch(self._need_right_dock)
        session.comparison.changes.connect(self._need_right_dock)
        session.selection.place.connect(self._need_right_dock_soon)
        session.comparison.list_requested.connect(lambda _: docks.right.show())
        self.versions.toggled.connect(partial(docks.left.hold, "comparison"))
        self.versions.toggled.connect(self._share_height)
        for state in (outcome, session.replay.is_midway, editor.is_open, editor.draft):
            state.connect(self._share_height)
        editor.is_open.connect(self._move_focus)
        docks.is_presenting.connect(self.graph.present)
        docks.are_set_aside.connect(lambda _: self.show_legend(self._wants_legend))

    # Panels that are built on first use.

    @property
    def findings(self) -> FindingsPanel:
        return self._findings_and_details.findings

    @property
    def details(self) -> DetailsPanel:
        return self._findings_and_details.details

    @cached_property
    def _findings_and_details(self) -> FindingsAndDetails:
        from inspector.ui.panels.findings_and_details import FindingsAndDetails

        panel = FindingsAndDetails(self._session, self._theme, self._device)
        panel.findings.rule_requested.connect(self.rule_requested)
        self.docks.right.body.addWidget(panel)
        return panel

    @cached_property
    def lesson(self) -> LessonPanel:
        from inspector.ui.teaching.lesson_panel import LessonPanel

        session, legend = self._session, self.graph.canvas.legend
        panel = LessonPanel(
            session.lesson, session.analysis, session.selection, self._theme, self._device
        )
        legend.changed.connect(panel.legend.show_legend)
        if legend.legend:
            panel.legend.show_legend(legend.legend)
        self.docks.lesson.body.addWidget(panel)
        return panel

    @cached_property
    def replay(self) -> ReplayBar:
        from inspector.ui.teaching.replay_bar import ReplayBar

        session = self._session
        parts = session.replay, session.analysis, session.selection
        bar = ReplayBar(self._centre, *parts, self.docks.are_set_aside, self._theme)
        bar.details_requested.connect(self._toggle_details)
        self._column.addWidget(bar)
        return bar

    @cached_property
    def chart(self) -> ChartPane:
        from inspector.ui.panels.chart import ChartPane

        return ChartPane(
            self._stacked, self._session.analysis, self._session.selection, self._theme
        )

    @cached_property
    def parameters(self) -> ParameterPane:
        from inspector.ui.panels.parameters import ParameterPane

        session = self._session
        pane = ParameterPane(self._stacked, session.analysis, session.selection, self._theme)
        pane.export_requested.connect(self.parameters_export_requested)
        return pane

    def _result_pane(self) -> QWidget | None:
        outcome = self._session.analysis.outcome.value
        exhibits = outcome.overview if outcome else ()
        if chart_in(exhibits):
            return self.chart
        # The table would give away the end of a replay.
        is_wanted = parameters_in(exhibits) and not self._session.replay.is_midway.value
        return self.parameters if is_wanted else None

    def _build_panels(self, _: object) -> None:
        if self._session.analysis.outcome.value:
            self.replay.refresh()
        if self._session.lesson.position.value:
            self.lesson.show()

    def _prepare_panels(self, _: object) -> None:
        """Build what the passes need while the user looks at the picture, to save time then."""

        def build(panel: Callable[[], QWidget]) -> None:
            panel().ensurePolished()
            self._share_height()

        panels = (
            lambda: self._findings_and_details,
            lambda: self.replay,
            lambda: self.parameters,
            lambda: self.chart,
        )
        figures = partial(import_module, "inspector.ui.canvas.figures")
        QTimer.singleShot(_PREPARE_MS // 2, self, figures)
        for turn, panel in enumerate(panels, 1):
            QTimer.singleShot(turn * _PREPARE_MS, self, partial(build, panel))

    # Commands.

    @property
    def panels(self) -> list[QWidget]:
        """In reading order."""
        docks = self.docks
        replay = self.replay if self._session.analysis.outcome.value else None
        middle = filter(None, (self.versions, self._result_pane(), replay, docks.bottom))
        right = [self.findings, self.details] if docks.right.isVisible() else []
        return [docks.lesson, docks.left, *middle, *right]

    def begin_pin(self) -> None:
        self.docks.show(self.docks.left)
        self.overview.pin_editor.begin()

    def step_finding(self, step: int) -> None:
        self.docks.show(self.docks.right)
        self.findings.card_list.step(step)

    def show_legend(self, is_wanted: bool) -> None:
        """Show or hide the canvas's legend. During a lesson it is in the lesson's panel instead."""
        self._wants_legend = is_wanted
        self.graph.canvas.set_legend_visible(is_wanted and self.docks.lesson.isHidden())

    def _toggle_details(self) -> None:
        if (right := self.docks.right).isHidden():
            self.docks.show(right)
        else:
            right.hide()

    # Sharing the room.

    def showEvent(self, event: QShowEvent) -> None:
        self.docks.restore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.docks.size_lesson()
        QTimer.singleShot(0, self, self._share_height)  # Not while the docks are being laid out.

    def _need_right_dock(self, content: object = True) -> None:
        if content is not None:
            self._findings_and_details.show()
            self.docks.right.hold("empty", False)

    def _need_right_dock_soon(self, place: object) -> None:
        """The picture must not move between the two clicks that open a box."""
        if place is not None and self.graph.underMouse():
            QTimer.singleShot(QApplication.doubleClickInterval(), self, self._need_right_dock)
        else:
            self._need_right_dock(place)

    def _share_height(self, _: object = None) -> None:
        """Show the result's chart or table under the graph, if it has one.

        In a short window that takes the place of the text, and a comparison leaves no room for it.
        """
        is_short, pane = self.height() < _SHORT_HEIGHT, self._result_pane()
        is_crowded = is_short and pane is not None
        self.docks.bottom.hold("short", is_crowded and not self.docks.has_text_to_show)
        shown = None if is_short and self.versions.is_on else pane
        for one in filter(None, map(self._stacked.widget, range(1, self._stacked.count()))):
            one.setVisible(one is shown)

    def _move_focus(self, is_editing: bool) -> None:
        if is_editing:
            self.text_pane.field.setFocus()
        elif self._was_editing:
            self.graph.setFocus()
        self._was_editing = is_editing
