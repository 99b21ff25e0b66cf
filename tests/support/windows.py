"""Reads and presses a window as a user would."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QLabel,
)

from inspector.ui.frame.tab import GraphTab

LEFT = Qt.MouseButton.LeftButton


def settled(window):
    for _ in range(3):
        window.session.client.wait()
        QApplication.processEvents()
    return window


def shown_text(widget):
    """What the visible labels in a widget read as."""
    for tab in widget.window().findChildren(GraphTab):
        settled(tab)
    texts = []
    for label in filter(QLabel.isVisible, widget.findChildren(QLabel)):
        document = QTextDocument()
        document.setHtml(label.text())
        texts.append(document.toPlainText().replace("\u200b", ""))
    return "\n".join(texts)


def press(qtbot, widget, text):
    buttons = filter(QAbstractButton.isVisible, widget.findChildren(QAbstractButton))
    qtbot.mouseClick(next(button for button in buttons if button.text() == text), LEFT)
