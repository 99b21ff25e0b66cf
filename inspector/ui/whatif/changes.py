"""Shows a comparison: as a list, and as marks on the graph."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtWidgets import QWidget

from inspector.drawing.emphasis import Change
from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.queries.changes import ChangeRow, Changes
from inspector.model.queries.place import GraphPlace
from inspector.model.state.comparison import Comparison
from inspector.model.state.selection import Selection
from inspector.model.state.side_by_side import marks
from inspector.model.state.viewer import Viewer
from inspector.passes.exhibits import Category
from inspector.ui.canvas.scene_view import MIN_SHRINK
from inspector.ui.canvas.view import Canvas
from inspector.ui.kit.rows import ROW_HEIGHT, ListRow, RowList
from inspector.ui.kit.styling import SEVERITY_TONES
from inspector.ui.kit.widgets import column, matches

_MARGIN = 10


class ChangeList(QWidget):
    """The rows of the Changes tab."""

    def __init__(
        self, selection: Selection, comparison: Comparison, theme: Observable[Theme]
    ) -> None:
        super().__init__()
        self._selection = selection
        self._comparison = comparison
        self.words = ""
        self.rows = RowList("Changes", theme, max_rows=0)
        column(self, self.rows).setContentsMargins(_MARGIN, 4, _MARGIN, 4)

    def sizeHint(self) -> QSize:
        return QSize(0, self.rows.topLevelItemCount() * ROW_HEIGHT + _MARGIN)

    def show_changes(self, changes: Changes | None) -> None:
        shown = changes.shown if changes else []
        rows = [self._row(change) for change in shown if matches(self.words, change[1:4])]
        if changes and changes.unlisted:
            rows.append(ListRow("", note=f"and {changes.unlisted:,} more"))
        nothing = "Nothing matches the filter." if self.words else "Nothing differs."
        self.rows.set_rows(rows or [ListRow("", note=nothing)])
        # It fills its pane, where other lists are as tall as their rows.
        self.rows.setMaximumHeight(self.maximumHeight())
        self.updateGeometry()

    def _row(self, change: ChangeRow) -> ListRow:
        return ListRow(
            change.subject,
            partial(self._go, change),
            note=change.note,
            tag=change.event,
            category=Category(change.event, SEVERITY_TONES[change.severity])
            if change.severity
            else None,
        )

    def _go(self, change: ChangeRow) -> None:
        if change.node is not None:
            self._selection.go(GraphPlace(change.node))
        elif change.earlier_node is not None:
            self._comparison.earlier_requested.emit(change.earlier_node)


def mark_changes(comparison: Comparison, viewer: Viewer, canvas: Canvas) -> None:
    """Keep the boxes that hold a changed node marked, as pictures and comparisons come."""

    def mark(_: object) -> None:
        changes, scene = comparison.changes.value, canvas.scene
        if scene and not viewer.is_stale:
            added = changes.pairing.added if changes and changes.pairing else ()
            canvas.mark_changed(marks(scene, changes.nodes if changes else (), added, Change.ADDED))

    def make_room(changes: Changes | None) -> None:
        """A new strip above the graph can push part of a small one out of view."""
        if changes and (scale := canvas.viewport().scale) <= 1:
            QTimer.singleShot(0, canvas, partial(canvas.keep_whole, scale * MIN_SHRINK))

    comparison.changes.connect(mark)
    comparison.changes.connect(make_room)
    viewer.current.connect(mark)
