"""The pane under the graph that shows a result's chart, and the table that goes with it."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QTabWidget, QWidget

from inspector.drawing.figures.stacked_chart import StackedChart
from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.queries.place import GraphPlace
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.selection import Selection
from inspector.passes.exhibits import MemoryChart, Table, chart_in
from inspector.ui.canvas.qt_painter import painting
from inspector.ui.canvas.tooltip import show_tooltip
from inspector.ui.kit import markup
from inspector.ui.kit.styling import magnification
from inspector.ui.panels.tables import TableView

_HEIGHT = 150
_MARGIN = 6
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class ChartPane(QTabWidget):
    """A tab for the chart and one for each table."""

    def __init__(
        self,
        parent: QWidget,
        analysis: AnalysisState,
        selection: Selection,
        theme: Observable[Theme],
    ) -> None:
        super().__init__(parent, documentMode=True)
        self.setAccessibleName("Chart and tables")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.tabBar().setDrawBase(False)
        self._analysis, self._selection = analysis, selection
        self.chart = ChartView(selection, theme)
        self.addTab(self.chart, "")
        analysis.outcome.watch(self._show)

    def sizeHint(self) -> QSize:
        return QSize(0, self.tabBar().sizeHint().height() + self.chart.sizeHint().height())

    def _show(self, _: object) -> None:
        outcome, chosen = self._analysis.outcome.value, self.currentIndex()
        exhibits = outcome.overview if outcome else []
        chart = chart_in(exhibits)
        self.chart.show_chart(chart)
        while table_view := self.widget(1):
            self.removeTab(1)
            table_view.deleteLater()
        if chart:
            self.setTabText(0, markup.menu_text(chart.title))
            for table in (exhibit for exhibit in exhibits if isinstance(exhibit, Table)):
                self.addTab(TableView(table, self._selection.go), markup.menu_text(table.title))
            self.setCurrentIndex(chosen)


class ChartView(QWidget):
    """Pointing at a moment reads it off, and a click or an arrow key selects what is alive then."""

    def __init__(self, selection: Selection, theme: Observable[Theme]) -> None:
        super().__init__()
        self._selection, self._theme = selection, theme
        self._chart: MemoryChart | None = None
        self._pointed_at: int | None = None
        self.setAccessibleName("Memory chart")
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(_HEIGHT - 20)
        selection.place.connect(lambda _: self.update())
        theme.connect(lambda _: self.update())

    def show_chart(self, chart: MemoryChart | None) -> None:
        self._chart, self._pointed_at = chart, None
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, round(_HEIGHT * magnification(self)))

    @property
    def _selected(self) -> int | None:
        place = self._selection.place.value
        return place.moment if place else None

    @property
    def _width(self) -> float:
        return self.width() / magnification(self) - _MARGIN

    def _figure(self, chart: MemoryChart) -> StackedChart:
        height = int(self.height() / magnification(self)) - _MARGIN
        return StackedChart(chart, self._theme.value, height, (0, _MARGIN))

    def _moment_at(self, x: float) -> int | None:
        scaled = x / magnification(self)
        return self._figure(self._chart).moment_at(scaled, self._width) if self._chart else None

    def _select(self, moment: int | None) -> None:
        if self._chart and moment is not None and 0 <= moment < len(self._chart.moments):
            value = self._chart.moments[moment].largest_value
            self._selection.go(GraphPlace(self._chart.largest_at(moment), value, moment=moment))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._chart:
            with painting(self) as painter:
                painter.qt.scale(scale := magnification(self), scale)
                moment = self._selected if self._pointed_at is None else self._pointed_at
                self._figure(self._chart).draw(painter, self._width, moment)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointed_at = self._moment_at(event.position().x())
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed_at = None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._select(self._moment_at(event.position().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = _STEPS.get(Qt.Key(event.key()))
        if self._chart and step:
            self._pointed_at, selected = None, self._selected
            self._select(self._chart.peak_moment if selected is None else selected + step)
        else:
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip and self._chart:
            moment = self._moment_at(event.x())
            show_tooltip(self, event, "" if moment is None else self._chart.moments[moment].place)
            return True
        return super().event(event)
