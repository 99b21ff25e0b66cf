import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton

from inspector.ui.frame.manual import ManualWindow, manual_pages, show_manual


@pytest.fixture
def manual(make_window):
    return show_manual(make_window(), "README.md")


def first_line(manual):
    return manual.browser.toPlainText().splitlines()[0]


def test_help_opens_the_manual_and_the_glossary_in_one_window(make_window):
    tab = make_window()
    actions = {action.iconText(): action for action in tab.findChildren(QAction)}
    for title in ("Manual", "Glossary"):
        actions[title].trigger()
        (manual,) = tab.window().findChildren(ManualWindow)
        assert manual.isVisible()
        assert first_line(manual) == manual.pages.currentItem().text() == title


def test_the_welcome_page_leads_to_the_tutorials(make_window):
    tab = make_window()
    buttons = {button.text(): button for button in tab.findChildren(QPushButton)}
    buttons["Tutorials…"].click()
    assert "ten minutes" in tab.window().findChild(ManualWindow).browser.toPlainText()


def test_every_page_opens_from_the_list_and_fits_the_width(manual, qtbot):
    for index, page in enumerate(manual_pages()):
        manual.pages.setCurrentRow(index)
        assert first_line(manual) == page.title
        assert manual.browser.document().size().width() <= manual.browser.width(), page.title


def test_a_link_goes_to_its_heading_and_back_returns(manual):
    manual.browser.setSource(QUrl("commands.md#value-names"))
    assert manual.pages.currentItem().text() == "Commands"
    top = manual.browser.cursorForPosition(manual.browser.viewport().rect().topLeft())
    assert top.block().text() == "Value names"
    manual.browser.backward()
    assert first_line(manual) == manual.pages.currentItem().text() == "Manual"


def test_search_lists_the_pages_that_match_and_enter_selects_a_match(manual, qtbot):
    qtbot.keyClicks(manual.search, "ROOFLINE")
    listed = [page for n, page in enumerate(manual_pages()) if not manual.pages.isRowHidden(n)]
    assert {"glossary.md", "cost.md"} <= {page.path.name for page in listed}
    assert len(listed) < 6
    qtbot.keyClick(manual.search, Qt.Key.Key_Return)
    assert first_line(manual) == "Glossary"
    assert manual.browser.textCursor().selectedText() == "roofline"
