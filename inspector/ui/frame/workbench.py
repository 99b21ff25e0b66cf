"""What the window shows once a graph is open."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QSplitter, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.queries.outcome import Outcome
from inspector.model.state.session import Session
from inspector.passes.exhibits import chart_in, parameters_in
from inspector.ui.editing.pane import TextPane
from inspector.ui.frame.graph_pane import GraphPane
from inspector.ui.frame.versions import VersionSplitter
from inspector.ui.kit.deferred_dock import DeferredDock
from inspector.ui.kit.widgets import column
from inspector.ui.panels.overview import OverviewPanel
from inspector.ui.teaching.presentation_style import screen_scale
from inspector.ui.whatif.changes import mark_changes

if TYPE_CHECKING:
    from inspector.ui.panels.chart import ChartPane
    from inspector.ui.panels.details import DetailsPanel
    from inspector.ui.panels.findings import FindingsPanel
    from inspector.ui.panels.findings_and_details import FindingsAndDetails
    from inspector.ui.panels.parameters import ParameterPane
    from inspector.ui.teaching.lesson_panel import LessonPanel
    from inspector.ui.teaching.replay_bar import ReplayBar

_Area = Qt.DockWidgetArea
LEFT_WIDTH, RIGHT_WIDTH, BOTTOM_HEIGHT = 250, 390, 126
LESSON_WIDTH, PRESENTED_LESSON_WIDTH, EDITING_HEIGHT = 400, 460, 230
_LEFT_SHARE, _RIGHT_SHARE, _BOTTOM_SHARE = 0.17, 0.26, 0.14
"""In a small window the docks start smaller, at these shares of it."""
_PRESENTED_RIGHT_SHARE = 0.32
_LESSON_SHARE = 0.36
"""The most of the window's width that a lesson takes."""
_PREPARE_MS = 250


class Workbench(QMainWindow):
    """The canvas and the docks around it.

    A panel that the first picture does not show is imported and built when it is first needed.
    """

    rule_requested = Signal(str)
    parameters_export_requested = Signal()

    def __init__(
        self, parent: QWidget, session: Session, theme: Observable[Theme], saved: QByteArray
    ) -> None:
        """`saved` is an earlier `arrangement`, or empty."""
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
        self.setCentralWidget(centre := QWidget(self))
        self._stacked = QSplitter(Qt.Orientation.Vertical, centre)
        self._stacked.setHandleWidth(1)
        self.versions = VersionSplitter(session, self.graph, theme)
        self._stacked.addWidget(self.versions)
        self._stacked.setStretchFactor(0, 1)
        self._stacked.setCollapsible(0, False)
        self._centre = column(centre, self._stacked, spacing=0)
        self._centre.setStretch(0, 1)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.left = self._dock("Outline and inputs", self.overview, _Area.LeftDockWidgetArea)
        self.right = self._dock("Findings and selection", QWidget(), _Area.RightDockWidgetArea)
        self.bottom = self._dock("The file's text", self.text_pane, _Area.BottomDockWidgetArea)
        self.docks = (self.left, self.right, self.bottom)
        self._deferred = DeferredDock(self.right)
        self._lesson_dock = self._dock("Lesson", QWidget(), _Area.LeftDockWidgetArea)
        self._lesson_dock.hide()
        self.is_presenting = Observable(False)
        self._reading_height = 0
        """That of the bottom dock before it grew for editing."""
        self._mode = (False, False)
        """Whether the docks are arranged for a lesson, and whether for presenting."""
        self._saved: QByteArray | None = saved
        """The user's own arrangement, while it is not the one on the screen."""
        self._are_docks_hidden = Observable(False)
        self._wants_legend = True
        session.lesson.position.connect(lambda _: self._arrange())
        session.editor.is_open.connect(self._make_room_to_edit)
        session.editor.draft.connect(self._show_text_if_edited)
        session.comparison.list_requested.connect(lambda _: self.right.show())
        session.analysis.requested.watch(self._need_right_dock)
        session.analysis.outcome.watch(self._panes_for)
        session.viewer.current.connect(self._prepare_panels)
        self.right.toggleViewAction().triggered.connect(lambda: self._build_right_dock())
        session.comparison.changes.connect(self._need_right_dock)
        session.selection.place.connect(self._need_right_dock_soon)
        self._outline_hiders: set[str] = set()
        self.versions.toggled.connect(partial(self._borrow_outline_room, "comparison"))
        session.source_browser.is_open.connect(partial(self._borrow_outline_room, "source"))
        mark_changes(session.comparison, session.viewer, self.graph.canvas)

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
        column(self.right.widget(), panel)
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
        column(self._lesson_dock.widget(), panel)
        return panel

    @cached_property
    def replay(self) -> ReplayBar:
        from inspector.ui.teaching.replay_bar import ReplayBar

        bar = ReplayBar(self.centralWidget(), self._session, self._are_docks_hidden, self._theme)
        bar.details_requested.connect(self._toggle_details)
        self._centre.addWidget(bar)
        return bar

    @cached_property
    def chart(self) -> ChartPane:
        from inspector.ui.panels.chart import ChartPane

        return ChartPane(self._stacked, self._session, self._theme)

    @cached_property
    def parameters(self) -> ParameterPane:
        from inspector.ui.panels.parameters import ParameterPane

        pane = ParameterPane(self._stacked, self._session, self._theme)
        pane.export_requested.connect(self.parameters_export_requested)
        return pane

    def _panes_for(self, outcome: Outcome | None) -> list[QWidget]:
        """The panes under the graph that a result needs. Once built, each hides itself."""
        if outcome is None:
            return []
        chart = [self.chart] if chart_in(outcome.overview) else []
        parameters = [self.parameters] if parameters_in(outcome.overview) else []
        return [*chart, *parameters, self.replay]

    def _build_right_dock(self) -> None:
        self._findings_and_details.show()

    def _prepare_panels(self, _: object) -> None:
        """Build what any pass needs while the user looks at the picture, so that it need not wait."""
        QTimer.singleShot(_PREPARE_MS, self, self._build_right_dock)
        QTimer.singleShot(2 * _PREPARE_MS, self, lambda: self.replay)

    # The docks.

    @property
    def panels(self) -> list[QWidget]:
        """In reading order."""
        middle = self.versions, *self._panes_for(self._session.analysis.outcome.value), self.bottom
        return [self._lesson_dock, self.left, *middle, self.findings, self.details]

    def arrangement(self) -> QByteArray:
        if self._saved is not None:
            return self._saved
        self._deferred.release()
        state = self.saveState()
        self._deferred.hold()
        return state

    def present(self, is_on: bool) -> None:
        self.is_presenting.set(is_on)
        self._arrange()
        self.graph.presentation_camera.enlarge(is_on)

    def _borrow_outline_room(self, borrower: str, is_needed: bool) -> None:
        """Hide the left dock while some part needs its room, and then show it again."""
        if is_needed and (self._outline_hiders or not self.left.isHidden()):
            self._outline_hiders.add(borrower)
            self.left.hide()
        elif not is_needed and borrower in self._outline_hiders:
            self._outline_hiders.remove(borrower)
            if not self._outline_hiders:
                self.left.show()

    def begin_pin(self) -> None:
        self.left.show()
        self.overview.pin_editor.begin()

    def step_finding(self, step: int) -> None:
        self.right.show()
        self.findings.card_list.step(step)

    def show_legend(self, is_wanted: bool) -> None:
        """Show or hide the canvas's legend. During a lesson it is in the lesson's panel instead."""
        self._wants_legend = is_wanted
        self.graph.canvas.set_legend_visible(is_wanted and self._lesson_dock.isHidden())

    def showEvent(self, event: QShowEvent) -> None:
        # Not before, or the docks would be squeezed into the size that a hidden widget has.
        if self._saved is not None:
            self._restore()
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self._lesson_dock.isHidden():
            self._size_lesson_dock()

    def _need_right_dock(self, content: object = True) -> None:
        if content is not None:
            self._build_right_dock()
            self._deferred.need()

    def _need_right_dock_soon(self, place: object) -> None:
        """The picture must not move between the two clicks that open a box."""
        if place is not None and self.graph.underMouse():
            QTimer.singleShot(QApplication.doubleClickInterval(), self, self._need_right_dock)
        else:
            self._need_right_dock(place)

    def _restore(self) -> None:
        if not self.restoreState(self._saved or QByteArray()):
            sides = [self.left, self.right]
            left = min(LEFT_WIDTH, round(self.width() * _LEFT_SHARE))
            right = min(RIGHT_WIDTH, round(self.width() * _RIGHT_SHARE))
            bottom = min(BOTTOM_HEIGHT, round(self.height() * _BOTTOM_SHARE))
            self.resizeDocks(sides, [left, right], Qt.Orientation.Horizontal)
            self.resizeDocks([self.bottom], [bottom], Qt.Orientation.Vertical)
        self._lesson_dock.hide()
        if layout := self.layout():
            layout.activate()  # A dock keeps only a size that it has had.
        self._deferred.hold()
        self._saved, self._mode = None, (False, False)

    def _arrange(self) -> None:
        """Hide the docks during a lesson, whose ending they would give away, or a presentation."""
        has_lesson = self._session.lesson.position.value is not None
        mode = has_lesson, self.is_presenting.value
        if mode == self._mode or not self.isVisible():
            return
        if self._saved is not None:
            self._restore()
        if any(mode):
            self._deferred.release()
            self._saved, self._mode = self.saveState(), mode
            for dock in self.docks:
                dock.hide()
            self.bottom.setVisible(self._has_text_to_show)
            if has_lesson:
                self.lesson.show()
            self._lesson_dock.setVisible(has_lesson)
            self._size_lesson_dock()
        self._are_docks_hidden.set(any(mode))
        self.show_legend(self._wants_legend)

    def _toggle_details(self) -> None:
        self.right.setVisible(self.right.isHidden())
        if self.is_presenting.value:
            width = round(self.width() * _PRESENTED_RIGHT_SHARE)
            self.resizeDocks([self.right], [width], Qt.Orientation.Horizontal)

    def _size_lesson_dock(self) -> None:
        presented = PRESENTED_LESSON_WIDTH * screen_scale(self)
        widest = presented if self.is_presenting.value else LESSON_WIDTH
        width = round(min(widest, self.width() * _LESSON_SHARE))
        self.resizeDocks([self._lesson_dock], [width], Qt.Orientation.Horizontal)

    @property
    def _has_text_to_show(self) -> bool:
        editor = self._session.editor
        return editor.is_open.value or (
            editor.draft.value is not None and not self.is_presenting.value
        )

    def _show_text_if_edited(self, _: object) -> None:
        if any(self._mode):
            self.bottom.setVisible(self._has_text_to_show)

    def _make_room_to_edit(self, is_open: bool) -> None:
        self._show_text_if_edited(None)
        if is_open:
            self.bottom.show()
            self._reading_height = self._reading_height or self.bottom.height()
            height = max(self.bottom.height(), EDITING_HEIGHT)
            self.resizeDocks([self.bottom], [height], Qt.Orientation.Vertical)
            self.text_pane.field.setFocus()
        elif self._reading_height:
            self.resizeDocks([self.bottom], [self._reading_height], Qt.Orientation.Vertical)
            self._reading_height = 0
            self.graph.setFocus()

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)
        dock.setTitleBarWidget(QWidget())
        dock.setWidget(content)
        self.addDockWidget(area, dock)
        return dock
