import pytest

from inspector.model.state.session import Session
from inspector.model.worker import client
from inspector.ui.frame.window import Window
from inspector.ui.kit.styling import ThemeManager
from inspector.ui.preferences import Preferences
from tests.support.sessions import (
    InlineWorker,
    open_text,
)
from tests.support.windows import settled


@pytest.fixture
def make_window(qapp, qtbot, monkeypatch, tmp_path):
    monkeypatch.setattr(client, "Worker", InlineWorker)

    def make(text=None, run=None):
        """Opens a window, and returns its tab."""
        preferences = Preferences(tmp_path / "preferences.ini")
        window = Window(Session(), ThemeManager(qapp, preferences), preferences)
        qtbot.addWidget(window)
        window.resize(1280, 720)
        with qtbot.waitActive(window):
            window.show()
        if text:
            open_text(window.session, text, run)
        return settled(window.tab)

    return make
