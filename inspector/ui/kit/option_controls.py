"""A control for each kind of `Option`, for the toolbar and the options dialog alike."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRegularExpression, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QRegularExpressionValidator
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from inspector.passes.findings import OptionValue
from inspector.passes.job import Option
from inspector.passes.registry import passes
from inspector.ui.kit import markup
from inspector.ui.kit.styling import code_font

Commit = Callable[[], object]


class Control(NamedTuple):
    """An option's widget, and the function that reads its value."""

    widget: QWidget
    read: Callable[[], OptionValue]


class OptionField(QLineEdit):
    """A line edit that leaves Undo and Redo to the window once its text is committed."""

    def __init__(self, commit: Commit = lambda: None) -> None:
        """`commit` is called when the user has finished changing the text."""
        super().__init__()
        self._commit = commit
        self.editingFinished.connect(self._finish)

    def allow_only(self, pattern: str) -> None:
        """Make it a narrow field, for a number or a short name."""
        self.setValidator(QRegularExpressionValidator(QRegularExpression(pattern), self))
        self.setFixedWidth(56)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self._commit()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
            if any(map(event.matches, keys)) and not self.isModified():
                return False
        return super().event(event)


class DropDown(QComboBox):
    """A combo box that says when its list closes, which arrow keys alone never cause."""

    closed = Signal()

    def hidePopup(self) -> None:
        was_open = self.view().isVisible()
        super().hidePopup()
        if was_open:
            self.closed.emit()


class _MultilineField(QPlainTextEdit):
    """A text edit in which Enter presses the dialog's button, and Shift+Enter starts a line."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if is_enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            event.ignore()
        else:
            super().keyPressEvent(event)


def control(option: Option, value: OptionValue, commit: Commit = lambda: None) -> Control:
    """`commit` is called when the user has finished giving it a new value."""
    made = (_suggested if option.suggestions else _MAKERS[option.kind])(option, value, commit)
    made.widget.setAccessibleName(option.label or option.name)
    made.widget.setToolTip(markup.tooltip(f"{option.help} (`--{option.name}`)"))
    return made


def _example(option: Option) -> str:
    """Its metavar, without the quotes that only a shell needs."""
    return option.metavar.strip("'")


def _flag(option: Option, value: OptionValue, commit: Commit) -> Control:
    text = markup.menu_text(option.label)
    box = QPushButton(text, autoDefault=False) if option.runs_graph else QCheckBox(text)
    box.setCheckable(True)
    box.setChecked(bool(value))
    box.clicked.connect(lambda: commit())
    return Control(box, box.isChecked)


def _choice(option: Option, value: OptionValue, commit: Commit) -> Control:
    box = DropDown()
    box.addItems([choice.capitalize() for choice in option.choices])
    box.setCurrentIndex(option.choices.index(value) if value in option.choices else 0)
    box.currentIndexChanged.connect(lambda _: commit())
    # The default is no option at all, so that it finds the result that is already cached.
    return Control(box, lambda: option.choices[i] if (i := box.currentIndex()) else None)


def _field(value: OptionValue, placeholder: str, commit: Commit) -> OptionField:
    field = OptionField(commit)
    field.setText("" if value is None else str(value))
    field.setPlaceholderText(placeholder)
    return field


def _integer(option: Option, value: OptionValue, commit: Commit) -> Control:
    field = _field(value, str(option.default or "auto"), commit)
    field.allow_only("[0-9]{0,9}")
    return Control(field, lambda: int(field.text()) if field.text() else None)


def _text(option: Option, value: OptionValue, commit: Commit) -> Control:
    field = _field(value, f"e.g. {_example(option)}", commit)
    field.setFont(code_font())

    def fit(text: str) -> None:
        field.setFixedWidth(min(max(field.fontMetrics().horizontalAdvance(text) + 30, 170), 270))

    fit(field.text())
    field.textChanged.connect(fit)
    return Control(field, lambda: field.text().strip())


def _suggested(option: Option, value: OptionValue, commit: Commit) -> Control:
    """A list to choose from, which also takes any other text."""
    box, field = DropDown(), _field(None, "choose", commit)
    box.addItems(option.suggestions)
    box.setLineEdit(field)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setCurrentIndex(box.findText(str(value or "")))
    field.setText(str(value or ""))
    box.setMinimumContentsLength(9)
    box.activated.connect(lambda _: commit())
    return Control(box, lambda: field.text().strip())


def _texts(option: Option, value: OptionValue, commit: Commit) -> Control:
    editor = _MultilineField("\n".join(value) if isinstance(value, tuple) else "")
    editor.setPlaceholderText(f"{_example(option)}, one to a line (Shift+Enter)")
    editor.setFont(code_font())
    editor.setTabChangesFocus(True)
    editor.setFixedHeight(60)
    return Control(
        editor, lambda: tuple(filter(None, map(str.strip, editor.toPlainText().splitlines())))
    )


class FileButton(QPushButton):
    """Asks for a file. Once it has one it shows its name, and a press lets go of it."""

    def __init__(self, option: Option, value: OptionValue, commit: Commit) -> None:
        super().__init__(autoDefault=False)
        self.setCheckable(True)
        self._option, self._commit = option, commit
        self._show(str(value or ""))
        self.clicked.connect(self._press)

    def _show(self, path: str) -> None:
        self.path = path
        name = self.fontMetrics().elidedText(Path(path).name, Qt.TextElideMode.ElideMiddle, 140)
        label = self._option.label
        text = f"{label} {name} ✕".strip() if path else f"{label or 'Choose a file'}…"
        self.setText(markup.menu_text(text))
        self.setChecked(bool(path))

    def _press(self) -> None:
        if self.path:
            self._choose("")
            return
        self.setChecked(False)
        dialog = QFileDialog(self, f"The file for --{self._option.name}")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self._choose)
        dialog.open()

    def _choose(self, path: str) -> None:
        self._show(path)
        self._commit()


def _file(option: Option, value: OptionValue, commit: Commit) -> Control:
    button = FileButton(option, value, commit)
    return Control(button, lambda: button.path)


_MAKERS = {
    "flag": _flag,
    "choice": _choice,
    "integer": _integer,
    "text": _text,
    "texts": _texts,
    "file": _file,
}


def with_control_names(sentence: str, pass_name: str) -> str:
    """A sentence with each flag that has a control in the toolbar called by that control's label.

    Flags inside a longer span of code are part of a command, and stay. Any other flag that is
    alone in brackets is only a hint for the terminal, and goes.
    """
    for option in passes()[pass_name].options:
        if option.label:
            flag = rf"--{option.name}(?![\w-])(?: [A-Z]+\b)?"
            pieces = re.sub(f"`{flag}`", option.label, sentence).split("`")
            pieces[::2] = [re.sub(flag, option.label, piece) for piece in pieces[::2]]
            sentence = "`".join(pieces)
    return re.sub(r" \(--[\w-]+\)", "", sentence)
