"""The window's dialogs. None blocks: each is opened, and calls back when it is accepted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QPlainTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from inspector.model.state.analysis import AnalysisState
from inspector.model.state.workspace_manager import NO_FILE
from inspector.model.worker.context import Run
from inspector.passes.job import COMMON_OPTIONS, RULE, Option
from inspector.passes.registry import passes
from inspector.ui.kit import markup
from inspector.ui.kit.option_controls import control
from inspector.ui.kit.widgets import ScrollColumn, add, column, filter_field, label, matches
from inspector.wording import counted

_Button = QDialogButtonBox.StandardButton
_MARGIN = 16
_SCREEN_SHARE = 0.85
_RULE_HELP = (
    "Give each dimension of the op's operands and results a letter, as in einsum. A letter that "
    "appears in no result is reduced. Add `; mixed j` if positions along `j` depend on one "
    "another, as in a softmax."
)


class Dialog(QDialog):
    """A column of widgets above a row of buttons."""

    def __init__(self, parent: QWidget, title: str, verb: str | None) -> None:
        """`verb` is on the button that accepts. Without one, the dialog can only be closed."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        buttons = QDialogButtonBox(_Button.Cancel if verb else _Button.Close)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.buttons, self.body = buttons, column(None, spacing=6)
        column(self, self.body, buttons, margin=_MARGIN, spacing=14)
        if verb:
            buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)

    def open(self) -> None:
        # Qt would make it as tall as its text is when wrapped at less than its least width.
        if self.minimumWidth() and self.hasHeightForWidth():
            self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))
        super().open()

    def offer_to_discard(self, discard: Callable[[], object]) -> None:
        button = self.buttons.addButton("Discard", QDialogButtonBox.ButtonRole.DestructiveRole)
        button.clicked.connect(self.reject)
        button.clicked.connect(lambda: discard())


class OptionsDialog(Dialog):
    """Every option of the current pass, the rules for unknown ops among them."""

    def __init__(
        self,
        parent: QWidget,
        analysis: AnalysisState,
        run: Run,
        new_rule: str = "",
        only: Option | None = None,
    ) -> None:
        chosen = passes()[run.pass_name]
        super().__init__(parent, f"{chosen.title} options", "Run")
        self.setMinimumWidth(680)
        only = RULE if new_rule else only
        options = (only,) if only else (*chosen.options, *COMMON_OPTIONS)
        self.controls = {o.name: control(o, run.options.get(o.name)) for o in options}
        self._fields = fields = ScrollColumn("Options", margin=0, spacing=6)
        self.body.addWidget(fields)
        for option in options:
            text = f"{option.help} {_RULE_HELP}" if option is RULE else option.help
            title = f"<b>{markup.code('--' + option.name)}</b> {markup.sentence(text)}"
            add(fields.body, label(title), self.controls[option.name].widget)
            fields.body.addSpacing(6)
        if new_rule and isinstance(editor := self.controls[RULE.name].widget, QPlainTextEdit):
            editor.appendPlainText(new_rule)
        self.controls[options[0].name].widget.setFocus()
        self.accepted.connect(lambda: analysis.run(self._edited(run)))

    def open(self) -> None:
        """It is as tall as its options, or else they scroll, so that Run stays on the screen."""
        width, frame = self.minimumWidth(), self.sizeHint() - self._fields.sizeHint()
        wanted = self._fields.body.heightForWidth(width - 2 * _MARGIN) + frame.height() + _MARGIN
        most = round(self.screen().availableGeometry().height() * _SCREEN_SHARE)
        self.resize(width, min(wanted, most))
        super().open()

    def _edited(self, run: Run) -> Run:
        edits = {name: made.read() for name, made in self.controls.items()}
        return run._replace(options={**run.options, **edits})


class UnsavedEdit(Dialog):
    """Asks whether to save an edit of the text before it is lost."""

    def __init__(
        self, parent: QWidget, save: Callable[[], object], discard: Callable[[], object]
    ) -> None:
        super().__init__(parent, "Unsaved edit", "Save as…")
        self.setMinimumWidth(420)
        advice = label("Save it as a new file to keep it. The original is not changed.", "muted")
        add(self.body, label("<b>Your edit of the text will be lost.</b>"), advice)
        self.accepted.connect(save)
        self.offer_to_discard(discard)


class UnsavedPins(Dialog):
    """Asks whether to save a workspace before its pins are lost."""

    def __init__(
        self,
        parent: QWidget,
        count: int,
        save: Callable[[], object] | None,
        discard: Callable[[], object],
    ) -> None:
        """`save` is None if the graph is in no file that a workspace could refer to."""
        super().__init__(parent, "Unsaved pins", "Save the workspace" if save else "Discard")
        self.setMinimumWidth(420)
        loss = (
            f"<b>{counted(count, 'unsaved pin or rule', 'unsaved pins or rules')} will be lost.</b>"
        )
        advice = "A workspace keeps your pins, options and view in a small file beside the graph."
        add(
            self.body,
            label(loss),
            label(advice if save else markup.error_sentence(NO_FILE), "muted"),
        )
        self.accepted.connect(save or discard)
        if save:
            self.offer_to_discard(discard)


class PickerEntry(NamedTuple):
    """One row of a `Picker`."""

    cells: tuple[str, ...]
    choose: Callable[[], object]
    is_inner: bool = False
    """It is a child of the last entry that is not."""


class Picker(Dialog):
    """One of many: a file's modules, or a dump folder's modules and stages."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        header: Sequence[str],
        entries: list[PickerEntry],
        current: int,
    ) -> None:
        super().__init__(parent, title, "Open")
        self.resize(860, 480)
        self._entries = entries
        self.filter = filter_field("Filter", self._apply_filter)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(any(entry.is_inner for entry in entries))
        self.list.setExpandsOnDoubleClick(False)
        self.list.setUniformRowHeights(True)
        self.list.setAccessibleName(title)
        self.list.setHeaderLabels(list(header))
        self._items = [QTreeWidgetItem(list(map(markup.visible, entry.cells))) for entry in entries]
        for item, entry in zip(self._items, entries, strict=True):
            outer = self.list.topLevelItem(self.list.topLevelItemCount() - 1)
            (outer if outer and entry.is_inner else self.list.invisibleRootItem()).addChild(item)
        self.list.expandAll()
        for index in range(len(header)):
            self.list.resizeColumnToContents(index)
            self.list.setColumnWidth(index, min(self.list.columnWidth(index) + 24, 480))
        self.list.collapseAll()
        self.list.setCurrentItem(self._items[current])
        add(self.body, self.filter, self.list)
        self.list.setFocus()
        self.list.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(self._choose)

    def _apply_filter(self, words: str) -> None:
        pairs = zip(self._items, self._entries, strict=True)
        found = [item for item, entry in pairs if matches(words, entry.cells)]
        for item in self._items:
            item.setHidden(True)
        self.list.collapseAll()
        for item in found:
            item.setHidden(False)
            if (outer := item.parent()) and outer.isHidden():
                outer.setHidden(False)
                outer.setExpanded(True)
        if found:
            self.list.setCurrentItem(found[0])

    def _choose(self) -> None:
        if (item := self.list.currentItem()) and not item.isHidden():
            self._entries[self._items.index(item)].choose()
