"""The panel with the user's Python source and the selection's call stack."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QKeySequence, QMouseEvent, QTextBlock
from PySide6.QtWidgets import QToolTip, QWidget

from inspector.drawing.theme import Theme
from inspector.files.source_files import file_name
from inspector.graph.ir import StackFrame
from inspector.model.events import Observable
from inspector.model.queries.call_stacks import CallStack
from inspector.model.queries.source import SourceListing
from inspector.model.queries.syntax import SyntaxToken
from inspector.model.state.selection import Selection
from inspector.model.state.source_browser import SourceBrowser
from inspector.passes.exhibits import Tone
from inspector.readers.call_stacks import is_model_source
from inspector.ui.kit import markup
from inspector.ui.kit.code_field import CodeField
from inspector.ui.kit.rows import ListRow, RowList
from inspector.ui.kit.strip import Strip
from inspector.ui.kit.widgets import column, heading, label, link_button, restyle
from inspector.ui.panels.text import mark_colour
from inspector.wording import counted, listed

_NO_SELECTION = "Select an op to see the line of Python that created it."
_NO_STACK = "The graph records no source line for this op."


class SourcePanel(QWidget):
    """Shows the file of one frame of the selection's call stack, above the whole stack."""

    folder_requested = Signal()

    def __init__(
        self, browser: SourceBrowser, selection: Selection, theme: Observable[Theme]
    ) -> None:
        super().__init__()
        self._browser = browser
        self._selection = selection
        self._theme = theme
        self._title = label()
        pick = link_button(
            "Folder…",
            self.folder_requested.emit,
            "Choose the folder that contains the Python source",
        )
        self._notice = label(on_link=lambda _: self.folder_requested.emit())
        self._notice_strip = Strip("About the source", self._notice)
        self.code = SourceField(theme)
        self.code.line_chosen.connect(browser.go_to_line)
        self.code.escaped.connect(browser.close)
        self.frames = RowList("Call stack", theme, max_rows=7)
        self._stack = QWidget()
        column(self._stack, heading("Call stack, innermost first"), self.frames, margin=10)
        header = Strip("Source", self._title, pick, link_button("Close", browser.close))
        column(self, header, self._notice_strip, self.code, self._stack, spacing=0).setStretch(2, 1)
        browser.stack.watch(self._show_stack)
        for state in (browser.frame, browser.listing, selection.details, theme):
            state.connect(self._refresh)
        browser.frame.connect(self._scroll_to_frame)
        browser.listing.connect(self._scroll_to_frame)
        self._refresh()

    @property
    def _listing(self) -> SourceListing | None:
        """None while the frame's own file is being read."""
        listing, frame = self._browser.listing.value, self._browser.frame.value
        return listing if listing and (frame is None or frame.file == listing.recorded) else None

    def _show_stack(self, stack: CallStack | None) -> None:
        frames = stack.frames if stack else ()
        self._stack.setVisible(bool(frames))
        self.frames.set_rows([self._row(frame) for frame in frames])

    def _row(self, frame: StackFrame) -> ListRow:
        return ListRow(
            frame._replace(file=file_name(frame.file)).source,
            partial(self._browser.show_frame, frame),
            note=frame.function,
            tag="" if is_model_source(frame.file) else "framework",
            tip=f"`{frame.source}` {frame.function}",
            is_code=True,
        )

    def _refresh(self, _: object = None) -> None:
        listing, frame, stack = self._listing, self._browser.frame.value, self._browser.stack.value
        self.code.show_listing(listing)
        name = file_name(listing.recorded) if listing else "Source"
        self._title.setText(f"<b>{markup.escape(name)}</b>")
        self._title.setToolTip(markup.tooltip(str(listing.path or "") if listing else ""))
        self._notice.setText(notice := self._notice_text())
        self._notice_strip.setVisible(bool(notice))
        is_doubtful = frame and listing and (listing.problem or not listing.path)
        restyle(self._notice_strip, "tone", str(Tone.WARNING) if is_doubtful else "")
        colour = mark_colour(self._selection.details.value, self._theme.value)
        has_line = frame and frame.line and frame.line <= self.code.blockCount()
        self.code.mark({frame.line or 0: colour} if frame and has_line else {})
        if stack and frame in stack.frames:
            self.frames.setCurrentIndex(self.frames.model().index(stack.frames.index(frame), 0))

    def _notice_text(self) -> str:
        listing, pick = self._listing, markup.link("Pick its folder…", "pick")
        if self._browser.frame.value is None:
            return _NO_SELECTION if self._browser.stack.value is None else _NO_STACK
        if listing is None or (listing.path and not listing.problem):
            return ""
        if listing.problem:
            return f"{markup.sentence(listing.problem)} {pick}"
        if not listing.recorded.endswith(".py"):
            return markup.sentence(
                f"`{listing.recorded}` is not a Python file, so it is not shown."
            )
        folder = self._browser.folder.value
        places = ["beside the graph", *([f"under `{folder}`"] if folder else [])]
        if file_name(listing.recorded) == listing.recorded:
            start = f"The graph gives no folder for `{listing.recorded}`, and it is not"
        else:
            start, places = f"`{listing.recorded}` was not found", ["at that path", *places]
        where = listed(places, conjunction="or")
        return f"{markup.sentence(f'{start} {where}.')} {pick}"

    def _scroll_to_frame(self, _: object) -> None:
        if (frame := self._browser.frame.value) and frame.line:
            self.code.go_to(frame.line)


class SourceField(CodeField):
    """Read-only Python. The lines that made ops have coloured numbers, and can be chosen."""

    line_chosen = Signal(int)

    def __init__(self, theme: Observable[Theme]) -> None:
        self._listing: SourceListing | None = None
        super().__init__(theme)
        self.setReadOnly(True)
        self.setLineWrapMode(CodeField.LineWrapMode.WidgetWidth)
        self.number_clicked.connect(self.line_chosen)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.setAccessibleName("The Python source")

    def show_listing(self, listing: SourceListing | None) -> None:
        if listing is not self._listing:
            self._listing = listing
            self.setPlainText(listing.text if listing else "")

    def spans_of(self, block: QTextBlock) -> Sequence[SyntaxToken]:
        spans = self._listing.spans if self._listing else ()
        return spans[block.blockNumber()] if block.blockNumber() < len(spans) else ()

    def is_active(self, line: int) -> bool:
        return self._listing is not None and line in self._listing.op_counts

    def event(self, event: QEvent) -> bool:
        # Qt leaves the key for copying to the menus unless a text can be edited.
        is_copy = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)
        if is_copy and event.type() == QEvent.Type.ShortcutOverride:
            event.setAccepted(self.textCursor().hasSelection())
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._listing:
            line = self.cursorForPosition(event.pos()).blockNumber() + 1
            count = self._listing.op_counts.get(line)
            QToolTip.showText(event.globalPos(), counted(count, "op") if count else "", self)
            return True
        return super().viewportEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection():
            self.line_chosen.emit(self.line)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.line_chosen.emit(self.line)
        else:
            super().keyPressEvent(event)
