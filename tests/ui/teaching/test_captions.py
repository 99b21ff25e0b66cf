import json
from pathlib import Path

import pytest
from PySide6.QtGui import QFont, QTextDocument

from tests.support.windows import settled

RELEASED = Path(__file__).parents[2] / "support" / "lessons"
AS_RELEASED = json.loads((RELEASED / "as_released.json").read_text())
"""The rich text that the first release made of each page, and then of the what-if's answer."""


@pytest.mark.parametrize("name", AS_RELEASED)
def test_a_lesson_without_a_version_shows_as_it_did_in_the_release(make_window, name):
    window = make_window()
    window.files.open(RELEASED / name)
    panel, shown = settled(window).workbench.lesson, []
    for _ in range(window.session.lesson.position.value.lesson.page_count):
        shown.append(panel.text.text())
        window.session.lesson.advance()
        settled(window)
    assert [*shown, panel.answer.text()] == AS_RELEASED[name]
    assert window.session.lesson.position.value.is_tried
    assert window.session.client.error.value is None


@pytest.fixture
def shown(make_window, tmp_path):
    def show(text):
        head = 'version = 1\ntitle = "Mine"\nexample = "classifier"\npass = "batch"\n'
        (path := tmp_path / "mine.toml").write_text(f"{head}[[caption]]\ntext = '''\n{text}'''")
        window = make_window()
        window.files.open(path)
        document = QTextDocument()
        document.setHtml(settled(window).workbench.lesson.text.text())
        return document

    return show


def test_a_versioned_caption_takes_lists_and_emphasis(shown):
    document = shown("One *soft*\nand **loud** w_in_t `a*b*c` \\*\n\n- left\n- right\n\n1. first")
    blocks = [document.findBlockByNumber(n) for n in range(document.blockCount())]
    assert [(block.text(), block.textList() is not None) for block in blocks] == [
        ("One soft and loud w_in_t a*b*c *", False),
        ("left", True),
        ("right", True),
        ("first", True),
    ]
    assert document.find("soft").charFormat().fontItalic()
    assert document.find("loud").charFormat().fontWeight() == QFont.Weight.Bold


def test_html_links_and_images_stay_text(shown):
    text = (
        '# <img src="a.png"> <b>b</b> &amp; ![a](a.png) [b](https://b.invalid) <https://c.invalid>'
    )
    document = shown(text)
    assert document.toPlainText() == text
    assert not any(f.isImageFormat() or f.toCharFormat().isAnchor() for f in document.allFormats())
