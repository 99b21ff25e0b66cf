"""The dialog in which a teacher writes the caption of a new page."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from inspector.errors import InspectorError
from inspector.model.teaching.lesson_file import SUFFIX
from inspector.ui.dialogs import Dialog
from inspector.ui.file_commands import FileCommands
from inspector.ui.kit import markup
from inspector.ui.kit.widgets import add, button, heading, label, row

_PLACEHOLDER = (
    "What the class should notice. You can write - lists, *italics*, **bold** and `code`."
)


class PageDialog(Dialog):
    """Asks for a caption and a lesson file. It stays open if the page cannot be written."""

    def __init__(
        self,
        parent: QWidget,
        files: FileCommands,
        path: Path,
        figure_title: str | None,
        write: Callable[[Path, str, bool], object],
    ) -> None:
        """`write` is given the file, the caption, and whether the page shows the figure."""
        super().__init__(parent, "Add this view to a lesson", "Add the page")
        self.setMinimumWidth(560)
        self._files = files
        self._write = write
        self.text = QPlainTextEdit(placeholderText=_PLACEHOLDER, tabChangesFocus=True)
        self.text.setAccessibleName("Caption")
        self.figure = QCheckBox(markup.menu_text(f"Also show the figure “{figure_title}”"))
        self.path = QLineEdit(str(path))
        self.path.setAccessibleName("Lesson file")
        self._problem = label()
        choose = button("Choose…", self._choose_file)
        choose.setAutoDefault(False)
        add(self.body, heading("Caption"), self.text, self.figure)
        add(self.body, heading("Lesson file"), row(self.path, choose))
        add(self.body, label("A file that does not exist yet becomes a new lesson.", "muted"))
        add(self.body, self._problem)
        self.figure.setVisible(figure_title is not None)
        self.text.setFocus()

    def accept(self) -> None:
        text = self.text.toPlainText()
        try:
            if not text.strip():
                raise InspectorError("Write a caption first.")
            path = Path(os.path.expanduser(self.path.text().strip()))  # noqa: PTH111 (never raises)
            self._write(path.absolute(), text, self.figure.isChecked())
        except InspectorError as error:
            self._problem.setText(f"<b>{markup.sentence(str(error))}</b>")
        else:
            super().accept()

    def _choose_file(self) -> None:
        dialog = self._files.save_dialog("Choose a lesson", lambda p: self.path.setText(str(p)))
        dialog.setParent(self, dialog.windowFlags())
        dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
        dialog.setNameFilter(f"Lessons (*{SUFFIX})")
        dialog.setDefaultSuffix(SUFFIX.removeprefix("."))
        dialog.open()
