"""The toolbar."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QGridLayout,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
)

from inspector.model.document import given_options
from inspector.model.queries.outcome import Outcome
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.lists import Search
from inspector.model.worker.context import Run
from inspector.passes.job import Option
from inspector.passes.registry import passes
from inspector.ui.frame.menus import Menus
from inspector.ui.kit.option_controls import DropDown, control
from inspector.ui.kit.widgets import add, button, caption, refilling, row
from inspector.ui.whatif.batch_size import BatchSize

_SWITCH_SIZE = 20
_GROUP_GAP = 12


class Toolbar(QToolBar):
    """Open, back and forward, the passes, the current pass's options, and search."""

    option_requested = Signal(object)
    """The user wants to edit an option that has too long a value for the toolbar."""
    finished = Signal()
    """The user has done with an option's control, so keys such as `F` are commands again."""

    def __init__(self, analysis: AnalysisState, menus: Menus, search: SearchField) -> None:
        super().__init__("Toolbar", movable=False)
        self.toggleViewAction().setVisible(False)
        self._analysis = analysis
        self._shown: Run | None = None
        self._fields: dict[str, QLineEdit] = {}
        buttons = row(*map(_tool_button, (menus.open, menus.back, menus.forward)), spacing=5)
        buttons.addSpacing(_GROUP_GAP)
        add(buttons, *map(_tool_button, menus.passes.values()))
        buttons.addSpacing(_GROUP_GAP)
        self._options = row()
        self.batch_size = BatchSize(analysis)
        holder = QWidget()
        holder.setLayout(layout := row())
        add(layout, self._options, self.batch_size)
        layout.addStretch(1)
        self.addWidget(_WrappingRow(buttons, holder, search))
        analysis.requested.watch(self._show_options)
        analysis.outcome.watch(self._show_found)

    def _show_options(self, run: Run | None) -> None:
        # Controls that already say this are left alone, since the user may be typing in the next.
        if run is not None and run == self._shown:
            return
        self._shown = run
        self._fields.clear()
        with refilling(self._options):
            for option in passes()[run.pass_name].options if run else ():
                if run and option.label:
                    add(self._options, *self._controls(option, run))

        self._show_found(self._analysis.outcome.value)

    def _show_found(self, outcome: Outcome | None) -> None:
        """Show the file's values in the empty fields. Only an edit makes one an option."""
        if outcome is None or outcome.run != self._shown:
            return
        for name, field in self._fields.items():
            if outcome.found.get(name) and not (field.text() or field.isModified()):
                field.setText(str(outcome.found[name]))
                field.setCursorPosition(0)

    def _controls(self, option: Option, run: Run) -> list[QWidget]:
        if option.kind == "texts":
            edit = partial(self.option_requested.emit, option)
            return [button(f"{option.label}…", edit, option.help)]

        def commit() -> None:
            if shown := self._shown:
                options = given_options({**shown.options, option.name: made.read()})
                self._shown = shown._replace(options=options)
                self._analysis.run(self._shown)

        made = control(option, run.options.get(option.name), commit)
        if isinstance(made.widget, QLineEdit):
            self._fields[option.name] = made.widget
        elif isinstance(made.widget, DropDown):
            made.widget.closed.connect(self.finished)
        if option.kind in ("flag", "file"):
            return [made.widget]
        return [caption(option.label), made.widget]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A field passes Enter on once it has committed its text."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finished.emit()
        else:
            super().keyPressEvent(event)


def _tool_button(action: QAction) -> QToolButton:
    tool = QToolButton()
    tool.setDefaultAction(action)
    tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    tool.setAccessibleName(action.text().replace("&", ""))
    return tool


class _WrappingRow(QWidget):
    """Three parts in a row, of which the middle one goes below if there is no room for it."""

    def __init__(self, first: QLayout, middle: QWidget, last: QWidget) -> None:
        super().__init__()
        self._first, self._middle, self._last = first, middle, last
        self._is_wrapped = False
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.setMinimumWidth(1)
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(5)
        grid.addLayout(first, 0, 0)
        grid.addWidget(middle, 0, 1)
        grid.addWidget(last, 0, 2)
        grid.setColumnStretch(1, 1)
        grid.setColumnStretch(2, 1)

    def sizeHint(self) -> QSize:
        """With no width, so that the toolbar never hides it behind an arrow."""
        return QSize(1, super().sizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._wrap_if_needed()
        return super().event(event)

    def _wrap_if_needed(self) -> None:
        middle = self._middle.sizeHint().width()
        ends = self._first.sizeHint().width() + self._last.minimumWidth()
        is_wrapped = middle > 0 and ends + middle + 2 * self._grid.spacing() > self.width()
        if is_wrapped != self._is_wrapped:
            self._is_wrapped = is_wrapped
            self._grid.removeWidget(self._middle)
            if is_wrapped:
                self._grid.addWidget(self._middle, 1, 0, 1, 3)
            else:
                self._grid.addWidget(self._middle, 0, 1)


class SearchField(QLineEdit):
    """The search box. Enter and the arrow keys step through the hits."""

    dismissed = Signal()

    def __init__(self, search: Search) -> None:
        super().__init__(placeholderText="Search names, shapes, source…", clearButtonEnabled=True)
        self._search = search
        self.setAccessibleName("Search")
        self.setToolTip(
            "Search names, opcodes, shapes, scopes and source lines. Press Enter for the next "
            "match, or Shift+Enter for the previous one."
        )
        self.setMinimumWidth(150)
        self.setMaximumWidth(260)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.pattern_switch = switch = QToolButton(self)
        switch.setFixedSize(_SWITCH_SIZE, _SWITCH_SIZE)
        switch.setCursor(Qt.CursorShape.ArrowCursor)
        self.setLayout(layout := row(switch, None))
        layout.setContentsMargins(4, 0, 0, 0)
        self.setTextMargins(_SWITCH_SIZE, 0, 0, 0)
        switch.setText(".*")
        switch.setCheckable(True)
        switch.setShortcut(QKeySequence("Alt+R"))
        switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        switch.setAccessibleName("Regular expression")
        switch.setToolTip("Search with a regular expression (Alt+R)")
        switch.toggled.connect(self._find)
        self.textChanged.connect(self._find)

    def _find(self) -> None:
        self._search.find(self.text(), self.pattern_switch.isChecked())

    def begin(self) -> None:
        self.setFocus()
        self.selectAll()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._search.prepare()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        is_shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down, Qt.Key.Key_Up):
            self._search.step(-1 if is_shifted or key == Qt.Key.Key_Up else 1)
        elif key == Qt.Key.Key_Escape:
            self.clear()
            self.dismissed.emit()
        else:
            super().keyPressEvent(event)
