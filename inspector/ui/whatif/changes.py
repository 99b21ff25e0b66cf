"""Shows a comparison: as a list, and as marks on the graph."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, QTimer, Signal
from PySide6.QtGui import QResizeEvent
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
from inspector.ui.kit import markup
from inspector.ui.kit.rows import ROW_HEIGHT, ListRow, RowList
from inspector.ui.kit.styling import SEVERITY_TONES
from inspector.ui.kit.widgets import ScrollColumn, add, column, label, matches

if TYPE_CHECKING:
    from inspector.diff.structure import Edit

_MARGIN = 10
_MIN_ROWS = 3


class ChangeList(QWidget):
    """The rows of the Changes tab, above the earlier and later values of the current one."""

    resized = Signal()

    def __init__(
        self, selection: Selection, comparison: Comparison, theme: Observable[Theme]
    ) -> None:
        super().__init__()
        self._selection = selection
        self._comparison = comparison
        self.words = ""
        self.rows = RowList("Changes", theme, max_rows=0)
        self._listed: list[ChangeRow] = []
        self._edits = label()
        self._scroller = ScrollColumn("The selected change", margin=0)
        add(self._scroller.body, self._edits)
        self._scroller.hide()
        column(self, self.rows, self._scroller, spacing=0).setContentsMargins(
            _MARGIN, 4, _MARGIN, 4
        )
        self.rows.currentItemChanged.connect(lambda _: self._show_edits())

    def sizeHint(self) -> QSize:
        return QSize(0, self.rows.topLevelItemCount() * ROW_HEIGHT + self._edits_height + _MARGIN)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_edits()

    @property
    def _edits_height(self) -> int:
        width = self.width() - 2 * _MARGIN
        return 0 if self._scroller.isHidden() else self._edits.heightForWidth(width) + _MARGIN

    def _show_edits(self) -> None:
        row = self.rows.currentIndex().row()
        edits = self._listed[row].edits if 0 <= row < len(self._listed) else ()
        self._edits.setText("".join(map(_format_edit, edits)))
        self._scroller.setVisible(bool(edits))
        self._fit_edits()
        self.resized.emit()

    def _fit_edits(self) -> None:
        """They scroll if they would leave too few rows in sight."""
        room = max(self.height() - _MIN_ROWS * ROW_HEIGHT - _MARGIN, 0)
        self._scroller.setFixedHeight(min(self._edits_height, room))
        QTimer.singleShot(0, self, lambda: self.rows.scrollTo(self.rows.currentIndex()))

    def show_changes(self, changes: Changes | None) -> None:
        shown = changes.shown if changes else []
        self._listed = [change for change in shown if matches(self.words, change[1:4])]
        rows = list(map(self._row, self._listed))
        if changes and changes.unlisted:
            rows.append(ListRow("", note=f"and {changes.unlisted:,} more"))
        nothing = "Nothing matches the filter." if self.words else "Nothing differs."
        self.rows.set_rows(rows or [ListRow("", note=nothing)])
        # It fills its pane, where other lists are as tall as their rows.
        self.rows.setMaximumHeight(self.maximumHeight())
        self._show_edits()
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


def _format_edit(edit: Edit) -> str:
    subject = f"<b>{markup.escape(edit.subject)}</b>" if edit.subject else ""
    sides = (("Before", edit.before), ("After", edit.after))
    rows = (f"<tr><td>{side}&nbsp;</td><td>{markup.code(text)}</td></tr>" for side, text in sides)
    return f'{subject}<table cellspacing="0">{"".join(rows)}</table>'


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
