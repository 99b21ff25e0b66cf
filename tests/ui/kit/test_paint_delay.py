import pytest
from PySide6.QtWidgets import QApplication, QWidget

from inspector.ui.kit import paint_delay


class Counting(QWidget):
    paints = 0

    def paintEvent(self, event):  # noqa: N802
        self.paints += 1


@pytest.fixture
def window(qtbot):
    window = Counting()
    qtbot.addWidget(window)
    with qtbot.waitExposed(window):
        window.show()
    QApplication.processEvents()
    window.paints = 0
    return window


def test_changes_made_while_waiting_are_painted_once_afterwards(window, monkeypatch):
    monkeypatch.setattr(paint_delay, "_LONGEST_MS", 1_000_000)
    delay = paint_delay.PaintDelay(window)
    delay.set_waiting(True)
    for _ in range(3):
        window.update()
        QApplication.processEvents()
    assert window.paints == 0
    delay.set_waiting(False)
    QApplication.processEvents()
    assert window.paints == 1


def test_painting_resumes_though_the_answer_never_comes(window, qtbot):
    paint_delay.PaintDelay(window).set_waiting(True)
    window.update()
    qtbot.waitUntil(lambda: window.paints == 1)
