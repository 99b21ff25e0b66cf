"""What the Help menu opens."""

from __future__ import annotations

from collections.abc import Iterator

from PySide6.QtCore import Qt, qVersion
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLabel, QMainWindow, QMenu, QWidget

from inspector.ui.dialogs import Dialog
from inspector.ui.kit import markup
from inspector.ui.kit.styling import application_icon
from inspector.ui.kit.widgets import add, label, row
from inspector.version import __version__

GESTURES = [
    ("Wheel, pinch", "Zoom at the pointer"),
    ("Drag", "Pan"),
    ("Arrows", "Move to a neighbouring node"),
    ("Enter", "Open or close a scope"),
    ("Space", "Step through inputs and edges"),
    ("Esc", "Clear the selection"),
    ("Ctrl+click", "Select a second node"),
]
_ROWS_IN_A_COLUMN = 28
"""So many fit on a screen that is 720 pixels high."""


class About(Dialog):
    """The About dialog."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "About Graph Inspector", None)
        self.setMinimumWidth(480)
        icon = QLabel()
        icon.setPixmap(application_icon().pixmap(64))
        text = label(
            f"<b>Graph Inspector {__version__}</b>"
            "<p>Shows what an ML compiler will do to a graph, and why.</p>"
            "<p>It never changes a file that it reads, and makes no network connection. "
            f"It is built on Qt {qVersion()} and Graphviz.</p>"
        )
        layout = row(icon, text, spacing=16)
        layout.setStretch(1, 1)
        add(self.body, layout)


class Shortcuts(Dialog):
    """The dialog of keys and gestures. It reads the keys from the menus, so none is missed."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window, "Keys and gestures", None)
        columns: list[list[str]] = [[]]
        for title, keys in [("On the graph", GESTURES), *_keys_by_menu(window)]:
            rows = [f'<td colspan="2" style="padding-top: 8px"><b>{markup.escape(title)}</b></td>']
            rows += [
                f"<td>{markup.escape(text)}&nbsp;&nbsp;</td><td>{markup.escape(key)}</td>"
                for key, text in keys
            ]
            if len(columns[-1]) + len(rows) > _ROWS_IN_A_COLUMN:
                columns.append([])
            columns[-1] += rows
        add(self.body, row(*map(_table, columns), spacing=28))


def _keys_by_menu(window: QMainWindow) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    native = QKeySequence.SequenceFormat.NativeText
    for menu in window.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
        keys = [(a.shortcut().toString(native), _plain(a.text())) for a in menu.actions()]
        if menu.title() and (keys := [(key, text) for key, text in keys if key]):
            yield _plain(menu.title()), keys


def _plain(menu_text: str) -> str:
    return menu_text.replace("&", "").rstrip("…")


def _table(rows: list[str]) -> QLabel:
    body = "".join(f"<tr>{cells}</tr>" for cells in rows)
    table = label(f'<table cellpadding="2">{body}</table>')
    table.setWordWrap(False)
    table.setMinimumWidth(0)
    table.setAlignment(Qt.AlignmentFlag.AlignTop)
    return table
