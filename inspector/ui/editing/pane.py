"""The bottom panel."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.queries.details import Details
from inspector.model.state.editor import EditorState
from inspector.model.state.opener import OpenedDocument
from inspector.model.state.selection import Selection
from inspector.model.state.text_buffer import TextBuffer
from inspector.passes.exhibits import Tone
from inspector.ui.kit import markup
from inspector.ui.kit.strip import Strip
from inspector.ui.kit.widgets import button, column, label, link_button, restyle
from inspector.ui.panels.text import TextPanel, mark_colour

if TYPE_CHECKING:
    from inspector.ui.kit.code_field import CodeField

DEBOUNCE_MS = 250
"""How long the typing must pause before the graph is read."""
_INSET = 14


class TextPane(QWidget):
    """The file's text to read or to edit, under a strip with the state of the edit."""

    save_requested = Signal()

    def __init__(
        self,
        opened: OpenedDocument,
        text: TextBuffer,
        selection: Selection,
        editor: EditorState,
        theme: Observable[Theme],
    ) -> None:
        super().__init__()
        self._selection = selection
        self._editor = editor
        self._theme = theme
        self._shown: str | None = None
        """The text that the field holds, as the model has it."""
        self._is_following = False
        self.reader = TextPanel(opened, text, selection, editor, theme)
        self.status = label(on_link=lambda line: self._go_to(int(line)))
        self._save = link_button("Save as…", self.save_requested.emit)
        self._revert = link_button(
            "Revert", editor.revert, "Discard your edit and show the file's text"
        )
        self._done = link_button("Done", editor.close, "Finish editing and keep your changes (Esc)")
        self._strip = Strip("The edit", self.status, self._save, self._revert, self._done)
        self.status.setMinimumHeight(22)
        self._edit = button(
            "Edit", editor.open, "Edit the text; the graph updates as you type (F2)"
        )
        self._edit.setParent(self.reader)
        self._column = column(self, self._strip, self.reader, spacing=0)
        self._debounce = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self._debounce.timeout.connect(editor.apply)
        editor.is_open.watch(self._switch)
        editor.draft.connect(self._show_text)
        for state in (editor.draft, editor.diagnostic, editor.saved_as, editor.is_open, theme):
            state.connect(self._refresh)
        selection.details.connect(self._follow)
        self._refresh()

    @cached_property
    def field(self) -> CodeField:
        from inspector.ui.kit.code_field import CodeField

        field = CodeField(self._theme)
        field.setAccessibleName("The text being edited")
        field.textChanged.connect(self._on_typed)
        field.cursorPositionChanged.connect(self._select_line)
        field.escaped.connect(self._editor.close)
        self._column.addWidget(field)
        field.hide()
        return field

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._edit.adjustSize()
        self.reader.setViewportMargins(0, 0, self._edit.width() + _INSET // 2, 0)
        self._edit.move(self.width() - self._edit.width() - _INSET, _INSET // 2)

    def _switch(self, is_open: bool) -> None:
        if is_open == self.reader.isHidden():
            self._show_text()
            return
        self.reader.setVisible(not is_open)
        self.field.setVisible(is_open)
        if not is_open:
            return
        self._is_following, self._shown = True, self._editor.text
        self.field.setPlainText(self._shown)
        self.field.go_to(self.reader.current_line)
        self._is_following = False
        self.field.setFocus()

    def _show_text(self, _: object = None) -> None:
        if self._editor.is_open.value and self._editor.text != self._shown:
            self._is_following, self._shown = True, self._editor.text
            self.field.replace_text(self._shown)
            self._is_following = False

    def _on_typed(self) -> None:
        if not self._is_following and (text := self.field.toPlainText()) != self._shown:
            self._shown = text
            self._editor.type(text)
            self._debounce.start()

    def _select_line(self) -> None:
        details, line = self._selection.details.value, self.field.line
        # Qt moves the cursor before it says that the text has changed.
        is_settled = not (self._is_following or self._editor.is_unapplied)
        is_elsewhere = details is None or line not in details.lines
        if is_settled and is_elsewhere and self.field.toPlainText() == self._shown:
            self._selection.go_to_line(line)

    def _follow(self, details: Details | None) -> None:
        """Move the cursor to a node that is selected elsewhere, unless the field is in use."""
        if not self._editor.is_open.value:
            return
        if (
            details
            and details.lines
            and not self.field.hasFocus()
            and not self._editor.is_unapplied
        ):
            self._is_following = True
            self.field.go_to(details.lines.start)
            self._is_following = False
        self._mark()

    def _go_to(self, line: int) -> None:
        self._editor.open()
        self.field.go_to(line)
        self.field.setFocus()

    def _mark(self) -> None:
        if not self._editor.is_open.value:
            return
        diagnostic, details = self._editor.diagnostic.value, self._selection.details.value
        theme, bands = self._theme.value, {}
        if diagnostic and diagnostic.line:
            bands = {diagnostic.line: theme.swatch(Tone.FAULT).fill}
        elif details and details.lines and not self._editor.is_unapplied:
            bands = {details.lines.start: mark_colour(details, theme)}
        self.field.mark(bands)

    def _refresh(self, _: object = None) -> None:
        editor = self._editor
        has_draft, is_open = editor.draft.value is not None, editor.is_open.value
        self._strip.setVisible(is_open or has_draft)
        self._revert.setVisible(has_draft)
        self._save.setVisible(has_draft)
        self._done.setVisible(is_open)
        self.status.setText(self._status_text())
        restyle(self._strip, "tone", str(Tone.FAULT) if editor.diagnostic.value else "")
        self._mark()

    def _status_text(self) -> str:
        editor, muted = self._editor, self._theme.value.chrome.muted
        if diagnostic := editor.diagnostic.value:
            line = diagnostic.line
            where = f"{markup.link(f'<b>Line {line}</b>', line)}: " if line else ""
            kept = markup.coloured("Showing the last valid graph.", muted)
            return f"{where}{markup.sentence(markup.error_sentence(diagnostic.message))} {kept}"
        if editor.draft.value is None:
            return markup.coloured(
                "The graph updates as you type. The file on disk is not changed.", muted
            )
        saved = None if editor.is_unsaved else editor.saved_as.value
        note = f"Saved as `{saved.name}`." if saved else "The file on disk is not changed."
        return f"<b>Edited.</b> {markup.coloured(markup.sentence(note), muted)}"
