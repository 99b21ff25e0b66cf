"""What the window shows once a graph is open."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QByteArray, Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QSplitter, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import EventEmitter, Observable
from inspector.model.state.session import Session
from inspector.ui.editing.pane import TextPane
from inspector.ui.frame.graph_pane import GraphPane
from inspector.ui.frame.versions import VersionSplitter
from inspector.ui.kit.deferred_dock import DeferredDock
from inspector.ui.kit.widgets import column
from inspector.ui.panels.chart import ChartPane
from inspector.ui.panels.details import DetailsPanel
from inspector.ui.panels.findings import FindingsPanel
from inspector.ui.panels.overview import OverviewPanel
from inspector.ui.panels.parameters import ParameterPane
from inspector.ui.teaching.lesson_panel import LessonPanel
from inspector.ui.teaching.presentation_style import screen_scale
from inspector.ui.teaching.replay_bar import ReplayBar
from inspector.ui.whatif.changes import mark_changes

_Area = Qt.DockWidgetArea
LEFT_WIDTH, RIGHT_WIDTH, BOTTOM_HEIGHT = 250, 390, 126
LESSON_WIDTH, PRESENTED_LESSON_WIDTH, EDITING_HEIGHT = 400, 460, 230
_LEFT_SHARE, _RIGHT_SHARE, _BOTTOM_SHARE = 0.17, 0.26, 0.14
"""In a small window the docks start smaller, at these shares of it."""
_PRESENTED_RIGHT_SHARE = 0.32
_LESSON_SHARE = 0.36
"""The most of the window's width that a lesson takes."""


class Workbench(QMainWindow):
    """The canvas and the docks around it."""

    def __init__(self, session: Session, theme: Observable[Theme], saved: QByteArray) -> None:
        """`saved` is an earlier `arrangement`, or empty."""
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        device: EventEmitter[int | None] = EventEmitter()
        self.graph = GraphPane(session, theme, device)
        self.overview = OverviewPanel(session, theme, device)
        self.findings = FindingsPanel(session, theme)
        self.details = DetailsPanel(session.selection, session.viewer, theme, device)
        self.text_pane = TextPane(
            session.opened, session.text, session.selection, session.editor, theme
        )
        self.text = self.text_pane.reader
        self.replay = ReplayBar(session.replay, session.analysis, session.selection, theme)
        self.lesson = LessonPanel(
            session.lesson, session.analysis, session.selection, theme, device
        )
        self.setCentralWidget(centre := QWidget())
        self.chart = ChartPane(session.analysis, session.selection, theme)
        self.parameters = ParameterPane(
            session.analysis, session.selection, session.replay.is_midway, theme
        )
        stacked = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.versions = VersionSplitter(session, self.graph, theme)
        stacked.addWidget(self.versions)
        stacked.addWidget(self.chart)
        stacked.addWidget(self.parameters)
        stacked.setStretchFactor(0, 1)
        stacked.setCollapsible(1, True)
        stacked.setCollapsible(2, True)
        column(centre, stacked, self.replay, spacing=0).setStretch(0, 1)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        split = _FindingsOverDetails(self.findings, self.details)
        self.left = self._dock("Outline and inputs", self.overview, _Area.LeftDockWidgetArea)
        self.right = self._dock("Findings and selection", split, _Area.RightDockWidgetArea)
        self.bottom = self._dock("The file's text", self.text_pane, _Area.BottomDockWidgetArea)
        self.docks = (self.left, self.right, self.bottom)
        self._deferred = DeferredDock(self.right)
        self._lesson_dock = self._dock("Lesson", self.lesson, _Area.LeftDockWidgetArea)
        self._lesson_dock.hide()
        self._lesson_position, self._editor = session.lesson.position, session.editor
        self.is_presenting = Observable(False)
        self._reading_height = 0
        """That of the bottom dock before it grew for editing."""
        self._mode = (False, False)
        """Whether the docks are arranged for a lesson, and whether for presenting."""
        self._saved: QByteArray | None = saved
        """The user's own arrangement, while it is not the one on the screen."""
        self._wants_legend = True
        self.replay.details_requested.connect(self._toggle_details)
        self.graph.canvas.legend.changed.connect(self.lesson.legend.show_legend)
        session.lesson.position.connect(lambda _: self._arrange())
        session.editor.is_open.connect(self._make_room_to_edit)
        session.editor.draft.connect(self._show_text_if_edited)
        session.comparison.list_requested.connect(lambda _: self.right.show())
        session.analysis.requested.watch(self._need_right_dock)
        session.comparison.changes.connect(self._need_right_dock)
        session.selection.place.connect(self._need_right_dock_soon)
        self._outline_hiders: set[object] = set()
        self.versions.toggled.connect(partial(self.borrow_outline_room, self.versions))
        mark_changes(session.comparison, session.viewer, self.graph.canvas)

    @property
    def panels(self) -> list[QWidget]:
        """In reading order."""
        middle = self.versions, self.chart, self.parameters, self.replay, self.bottom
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

    def borrow_outline_room(self, borrower: object, is_needed: bool) -> None:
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
        has_lesson = self._lesson_position.value is not None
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
            self._lesson_dock.setVisible(has_lesson)
            self._size_lesson_dock()
        self.replay.set_answering(any(mode))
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
        editor = self._editor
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


class _FindingsOverDetails(QSplitter):
    """Gives the findings the height that they need, up to half, until the user drags the line."""

    def __init__(self, findings: FindingsPanel, details: DetailsPanel) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self._findings = findings
        self._was_dragged = False
        self.addWidget(findings)
        self.addWidget(details)
        findings.resized.connect(self._distribute)
        self.splitterMoved.connect(self._on_dragged)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._distribute()

    def _on_dragged(self) -> None:
        self._was_dragged = True

    def _distribute(self) -> None:
        if not self._was_dragged:
            wanted = min(self._findings.sizeHint().height(), self.height() // 2)
            self.setSizes([wanted, self.height() - wanted])
