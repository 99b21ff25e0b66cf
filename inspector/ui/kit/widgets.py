"""Small widgets that every part of the window is built from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from inspector.ui.kit import markup

_SHOWN_OR_HIDDEN = Qt.WidgetAttribute.WA_WState_ExplicitShowHide
_READABLE = (
    Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.LinksAccessibleByMouse
)


def label(
    rich: str = "", style: str = "", on_link: Callable[[str], object] | None = None
) -> QLabel:
    """Wrapping text that can be selected. `rich` must come from `markup`."""
    widget = QLabel()
    widget.setObjectName(style)
    widget.setIndent(0)
    widget.setTextFormat(Qt.TextFormat.RichText)
    widget.setWordWrap(True)
    widget.setMinimumWidth(1)
    widget.setTextInteractionFlags(_READABLE)
    if on_link:
        widget.setTextInteractionFlags(_READABLE | Qt.TextInteractionFlag.LinksAccessibleByKeyboard)
        widget.linkActivated.connect(on_link)
    widget.setText(markup.paragraph(rich))
    return widget


def caption(text: str) -> QLabel:
    """A few muted words of plain text, on one line."""
    widget = QLabel(markup.visible(text))
    widget.setObjectName("muted")
    widget.setTextFormat(Qt.TextFormat.PlainText)
    return widget


def passive_label(rich: str, style: str = "") -> QLabel:
    """A label that leaves clicks to the `Clickable` that it is in."""
    widget = label(rich, style)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
    return widget


def heading(text: str) -> QLabel:
    return label(markup.sentence(text), "heading")


def button(text: str, on_click: Callable[[], object], tip: str = "") -> QPushButton:
    widget = QPushButton(markup.menu_text(text))
    widget.setToolTip(markup.tooltip(tip))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.clicked.connect(lambda: on_click())
    return widget


def link_button(text: str, on_click: Callable[[], object], tip: str = "") -> QPushButton:
    widget = button(text, on_click, tip)
    widget.setFlat(True)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    return widget


def filter_field(name: str, on_change: Callable[[str], object]) -> QLineEdit:
    field = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
    field.setAccessibleName(name)
    field.textChanged.connect(on_change)
    return field


def matches(words: str, cells: Iterable[str]) -> bool:
    """Whether a row has every word of a filter."""
    text = " ".join(cells).lower()
    return all(word in text for word in words.lower().split())


def tab_bar(name: str, titles: list[str]) -> QTabBar:
    tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
    tabs.setAccessibleName(name)
    tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    for title in titles:
        tabs.addTab(title)
    return tabs


def popup_menu(parent: QWidget) -> QMenu:
    """A menu to show once."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def row(*items: QWidget | None, spacing: int = 6) -> QHBoxLayout:
    """Widgets side by side. None is a gap that takes up the spare width."""
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch()
        else:
            layout.addWidget(item)
    return layout


def column(
    owner: QWidget | None, *items: QWidget | QLayout, margin: int = 0, spacing: int = 4
) -> QVBoxLayout:
    layout = QVBoxLayout(owner) if owner else QVBoxLayout()
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    add(layout, *items)
    return layout


def add(layout: QBoxLayout, *items: QWidget | QLayout) -> None:
    for item in items:
        if isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


@contextmanager
def refilling(*layouts: QLayout) -> Iterator[None]:
    """Empty some layouts of one widget, and show all that is put in them at one go.

    Left to itself, Qt shows new widgets one by one, and lays out the whole panel after each.
    """
    owner = layouts[0].parentWidget()
    whole = owner.layout() if owner else None
    assert owner and whole is not None
    was_enabled = whole.isEnabled()
    whole.setEnabled(False)
    try:
        for layout in layouts:
            _clear(layout)
        yield
        for child in owner.children():
            if isinstance(child, QWidget) and not child.testAttribute(_SHOWN_OR_HIDDEN):
                child.show()
    finally:
        whole.setEnabled(was_enabled)
        whole.invalidate()
        # Qt would not ask, if the owner was first shown while its layout was disabled.
        QApplication.postEvent(owner, QEvent(QEvent.Type.LayoutRequest))


def _clear(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            _clear(inner)


def restyle(widget: QWidget, name: str, value: str | bool) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        widget.update()


class Clickable(QFrame):
    """A frame that acts as a button, for the mouse and the keyboard."""

    def __init__(self, style: str, name: str, on_click: Callable[[], object]) -> None:
        super().__init__()
        self._on_click = on_click
        self.setObjectName(style)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._on_click()
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._on_click()
        else:
            super().keyPressEvent(event)


class ScrollColumn(QScrollArea):
    """A column that scrolls up and down, with its contents at the top."""

    def __init__(
        self, name: str, margin: int = 12, spacing: int = 4, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setAccessibleName(name)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.body = column(None, spacing=spacing)
        inside = QWidget()
        outer = column(inside, self.body, spacing=0)
        outer.setContentsMargins(margin, 6, margin, margin)
        outer.addStretch(1)
        self.foot = column(None)
        """At the bottom, if there is room to spare."""
        outer.addLayout(self.foot)
        self.setWidget(inside)
