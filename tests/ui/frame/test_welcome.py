import pytest
from PySide6.QtWidgets import QApplication

from inspector.files.bundled import examples
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.ui.dialogs import Picker
from inspector.ui.frame.welcome import RECIPES
from inspector.ui.kit.widgets import Clickable
from tests.support.windows import press, settled


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_each_card_has_a_picture_in_the_themes_colours(make_window, theme):
    window = make_window()
    window.themes.choose(theme)
    cards = settled(window).welcome.findChildren(Clickable)
    assert len(cards) == 4
    for card in cards:
        image = card.grab().toImage()
        colours = {image.pixelColor(x, y).name() for x in range(12, 250, 3) for y in (14, 100)}
        assert window.themes.theme.chrome.canvas in colours


def test_the_page_fits_a_small_screen(make_window):
    assert make_window().welcome.verticalScrollBar().maximum() == 0


@pytest.mark.parametrize(
    ("link", "count", "words", "graph"),
    [
        ("All examples…", len(examples()), "shard_map", "manual_matmul"),
        ("All lessons…", len(shipped_lessons()), "collect ring", "permute_past_the_last_device"),
    ],
)
def test_the_lists_lead_to_everything_that_ships(make_window, qtbot, link, count, words, graph):
    window = make_window()
    press(qtbot, window.welcome, link)
    picker = window.window().findChild(Picker)
    assert picker.list.topLevelItemCount() == count
    picker.filter.setText(words)
    picker.accept()
    assert settled(window).session.opened.path.stem == graph


def test_a_recipe_can_be_copied(make_window, qtbot):
    press(qtbot, make_window().welcome, "Copy")
    assert QApplication.clipboard().text() == RECIPES["JAX"]
