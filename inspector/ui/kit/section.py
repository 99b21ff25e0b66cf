"""A part of a side panel that can be folded away."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from inspector.ui.kit.widgets import column, link_button, row


class Section(QWidget):
    """Content under a heading that folds it. Once the user has chosen, suggestions are ignored."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._title = title
        self._content = content
        self._is_chosen = False
        self.heading = link_button(title, self._toggle)
        self.heading.setObjectName("section")
        self.heading.setAccessibleName(title)
        column(self, row(self.heading, None), content)
        self._set_open(True)

    @property
    def is_open(self) -> bool:
        return not self._content.isHidden()

    def suggest(self, is_open: bool) -> None:
        if not self._is_chosen:
            self._set_open(is_open)

    def _toggle(self) -> None:
        self._is_chosen = True
        self._set_open(not self.is_open)

    def _set_open(self, is_open: bool) -> None:
        self._content.setVisible(is_open)
        self.heading.setText(f"{'▾' if is_open else '▸'} {self._title}")
        self.heading.setAccessibleDescription("open" if is_open else "folded")
