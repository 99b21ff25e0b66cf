"""The window that shows the manual: the Markdown pages that are shipped with the package."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QKeySequence, QShortcut, QTextCursor, QTextDocument
from PySide6.QtWidgets import QListWidget, QTextBrowser, QWidget

from inspector.files.bundled import MANUAL
from inspector.ui.kit.styling import code_font
from inspector.ui.kit.widgets import add, button, column, filter_field, row

CONTENTS = "README.md"
_PAGE_LIST_WIDTH = 250
_TEXT_PIXELS = 14
_HTML = QTextDocument.ResourceType.HtmlResource


class ManualPage(NamedTuple):
    """One page of the manual."""

    path: Path
    title: str
    searchable: str


@cache
def manual_pages() -> tuple[ManualPage, ...]:
    """The page of contents, and then the pages that it links to, in its order."""
    linked = re.findall(r"\]\(([\w-]+\.md)\)", (MANUAL / CONTENTS).read_text(encoding="utf-8"))
    return tuple(_read_page(MANUAL / name) for name in dict.fromkeys([CONTENTS, *linked]))


def _read_page(path: Path) -> ManualPage:
    text = path.read_text(encoding="utf-8").replace("`", "")
    title = text.partition("\n")[0].removeprefix("# ")
    return ManualPage(path, title, " ".join(text.lower().split()))


def heading_anchor(heading: str) -> str:
    """The name by which a link refers to a heading, which is the one that GitHub gives it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _to_html(markdown: str) -> str:
    """Qt can read Markdown itself, but then gives headings no anchors and takes no style sheet."""
    parser = MarkdownIt("commonmark").enable("table")
    tokens = parser.parse(markdown)
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            token.attrSet("id", heading_anchor(tokens[index + 1].content))
    # Only a table's cell can have padding in Qt, so each block of code is put in one.
    html = str(parser.renderer.render(tokens, parser.options, {}))
    html = html.replace("<pre>", '<table width="100%"><tr><td class="listing"><pre>')
    return html.replace("\n</code></pre>", "</code></pre></td></tr></table>")


class ManualBrowser(QTextBrowser):
    """Shows one page at a time, and follows the links between pages."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Page of the manual")
        self.setOpenExternalLinks(True)
        self.document().setDocumentMargin(20)
        self._apply_palette()

    def doSetSource(self, name: QUrl | str, type: QTextDocument.ResourceType = _HTML) -> None:
        super().doSetSource(name, _HTML)

    def loadResource(self, type: int, name: QUrl | str) -> Any:
        if type == _HTML.value:
            return _to_html(Path(QUrl(name).toLocalFile()).read_text(encoding="utf-8"))
        return super().loadResource(type, name)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._apply_palette()
            if not self.source().isEmpty():
                self.reload()

    def _apply_palette(self) -> None:
        shade, border = self.palette().alternateBase().color(), self.palette().mid().color()
        self.document().setDefaultStyleSheet(f"""
            p, li, td, th {{ font-size: {_TEXT_PIXELS}px; }}
            h2, h3 {{ margin-top: 22px; }}
            code {{ font-family: "{code_font().family()}"; font-size: {_TEXT_PIXELS - 1}px; }}
            pre {{ white-space: pre-wrap; margin: 0; }}
            img {{ max-width: 100%; }}
            table {{ border-collapse: collapse; margin-top: 6px; margin-bottom: 6px; }}
            td, th {{ border: 1px solid {border.name()}; padding: 6px; text-align: left; }}
            th, td.listing {{ background: {shade.name()}; }}
        """)


class ManualWindow(QWidget):
    """The list of pages and a search field, beside the page that is open."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Graph Inspector manual")
        self.resize(1120, 700)
        self.browser = ManualBrowser()
        self.browser.historyChanged.connect(self._mark_open_page)
        self.search = filter_field("Search the manual", self._filter_pages)
        self.search.setPlaceholderText("Search")
        self.search.returnPressed.connect(self._go_to_next_match)
        self.pages = QListWidget()
        self.pages.setWordWrap(True)
        self.pages.setAccessibleName("Pages")
        self.pages.setFixedWidth(_PAGE_LIST_WIDTH)
        self.pages.setSpacing(2)
        self.pages.addItems([page.title for page in manual_pages()])
        self.pages.currentRowChanged.connect(self._open_row)
        back = button("←", self.browser.backward, "Back (Alt+Left)")
        back.setAccessibleName("Back")
        back.setEnabled(False)
        self.browser.backwardAvailable.connect(back.setEnabled)
        layout = row(spacing=8)
        add(layout, column(None, row(back, self.search), self.pages, spacing=8), self.browser)
        layout.setStretch(1, 1)
        column(self, layout, margin=8)
        QShortcut(QKeySequence.StandardKey.Find, self, self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Back, self, self.browser.backward)
        QShortcut(QKeySequence.StandardKey.Close, self, self.close)

    def open_page(self, name: str) -> None:
        self.browser.setSource(QUrl.fromLocalFile(MANUAL / name))

    def _open_row(self, index: int) -> None:
        if index >= 0 and index != self._open_index():
            self.open_page(manual_pages()[index].path.name)
            self.browser.find(self.search.text())

    def _open_index(self) -> int:
        return [page.path.name for page in manual_pages()].index(self.browser.source().fileName())

    def _mark_open_page(self) -> None:
        self.pages.setCurrentRow(self._open_index())

    def _filter_pages(self, phrase: str) -> None:
        for index, page in enumerate(manual_pages()):
            self.pages.setRowHidden(index, phrase.lower() not in page.searchable)

    def _go_to_next_match(self) -> None:
        """After the last match on this page comes the first on the next page that has one."""
        if self.browser.find(self.search.text()):
            return
        listed = [n for n in range(self.pages.count()) if not self.pages.isRowHidden(n)]
        if listed:
            following = next((n for n in listed if n > self._open_index()), listed[0])
            self.open_page(manual_pages()[following].path.name)
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(self.search.text())


def show_manual(parent: QWidget, page: str) -> ManualWindow:
    """Open a page in the manual's window, of which all the tabs of `parent`'s window share one."""
    owner = parent.window()
    manual = owner.findChild(ManualWindow) or ManualWindow(owner)
    manual.show()
    manual.open_page(page)
    manual.raise_()
    manual.activateWindow()
    return manual
