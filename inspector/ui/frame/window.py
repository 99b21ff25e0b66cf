"""The main window."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QTabBar, QWidget

from inspector.model.state.session import Session
from inspector.ui.autosave import AbandonedWork, RecoveryDialog, abandoned_work
from inspector.ui.frame.tab import GraphTab
from inspector.ui.kit import markup
from inspector.ui.kit.paint_delay import PaintDelay
from inspector.ui.kit.styling import ThemeManager, application_icon
from inspector.ui.kit.widgets import column
from inspector.ui.preferences import Preferences

DEFAULT_SIZE = QSize(1500, 900)
_MAX_SCREEN_SHARE = 0.92
"""Of the screen, so that the title bar fits too."""


class Window(QMainWindow):
    """Holds a tab for each open graph, and shows the menus of the current one."""

    def __init__(self, session: Session, themes: ThemeManager, preferences: Preferences) -> None:
        """`session` is the first tab's."""
        super().__init__()
        self._themes = themes
        self._preferences = preferences
        self._is_presenting = False
        self._may_close = False
        self._paint_delay = PaintDelay(self)
        self.setWindowIcon(application_icon())
        self.tabs: list[GraphTab] = []
        # Not a `QTabWidget`, which shows a page before sizing it, and so squeezes its docks.
        self._pages = QStackedWidget()
        self.tab_bar = bar = QTabBar(
            autoHide=True, drawBase=False, expanding=False, movable=True, tabsClosable=True
        )
        bar.setObjectName("graphs")
        bar.setAccessibleName("Open graphs")
        bar.setElideMode(Qt.TextElideMode.ElideMiddle)
        bar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        bar.currentChanged.connect(self._show_current_tab)
        bar.tabMoved.connect(lambda old, new: self.tabs.insert(new, self.tabs.pop(old)))
        bar.tabCloseRequested.connect(lambda index: self._ask_to_close(self.tabs[index]))
        self.setCentralWidget(centre := QWidget())
        column(centre, bar, self._pages, spacing=0)
        self.add_tab(session)

    @property
    def tab(self) -> GraphTab:
        """The current tab."""
        return self.tabs[self.tab_bar.currentIndex()]

    @property
    def session(self) -> Session:
        return self.tab.session

    @property
    def sessions(self) -> list[Session]:
        return [tab.session for tab in self.tabs]

    def show_restored(self) -> None:
        """Show it as it was left. The first time, it takes all of a small screen."""
        if not self.restoreGeometry(self._preferences.layout("window")):
            self.resize(DEFAULT_SIZE.boundedTo(self.screen().availableSize() * _MAX_SCREEN_SHARE))
            if self.size() != DEFAULT_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.show()

    def present(self, is_on: bool) -> None:
        self._is_presenting = is_on
        for tab in self.tabs:
            tab.present(is_on)
        self.menuBar().setVisible(not is_on)
        state, full = self.windowState(), Qt.WindowState.WindowFullScreen
        self.setWindowState(state | full if is_on else state & ~full)

    def offer_recovery(self) -> None:
        """Offer the unsaved work of any window that did not close."""
        if found := abandoned_work(self._preferences.recovery_folder):
            RecoveryDialog(self, found, self._recover).open()

    def _recover(self, abandoned: AbandonedWork) -> None:
        # The usual way back after a crash is the same command, which has opened the file again.
        source = abandoned.work.source
        same = [
            tab
            for tab in self.tabs
            if source.path and _path_in(tab.session) == source.path and not tab.autosave.is_in_use
        ]
        if same:
            self._go_to(same[0])
        else:
            self.vacant_session()
        self.tab.autosave.resume(abandoned)

    # Tabs.

    def add_tab(self, session: Session) -> GraphTab:
        tab = GraphTab(self._pages, session, self, self._themes, self._preferences)
        tab.windowTitleChanged.connect(self._show_titles)
        if self._is_presenting:
            tab.present(True)
        self.tabs.append(tab)
        self._pages.addWidget(tab)
        self.tab_bar.addTab("")
        self._show_titles()
        session.client.activity.connect(self._wait_for_drawing)
        return tab

    def _wait_for_drawing(self, _: object) -> None:
        """Painting what leads up to a new drawing would only delay it."""
        self._paint_delay.set_waiting(self.session.viewer.is_pending)

    def new_tab(self) -> Session:
        self._go_to(self.add_tab(Session(self.session.limits)))
        return self.session

    def vacant_session(self) -> Session:
        return self.session if self.session.is_empty else self.new_tab()

    def go_to_file(self, path: Path) -> bool:
        holders = [tab for tab in self.tabs if _path_in(tab.session) == path.absolute()]
        if self.session.is_empty or not holders:
            return False
        self._go_to(self.tab if self.tab in holders else holders[0])
        return True

    def step_tab(self, step: int) -> None:
        self.tab_bar.setCurrentIndex((self.tab_bar.currentIndex() + step) % len(self.tabs))

    def close_tab(self) -> None:
        self._ask_to_close(self.tab)

    def _ask_to_close(self, tab: GraphTab) -> None:
        if len(self.tabs) == 1:
            tab.session.close_document()
            return
        if tab.session.has_unsaved_work:
            self._go_to(tab)
        tab.session.after_confirming(partial(self._remove, tab))

    def _remove(self, tab: GraphTab) -> None:
        tab.close()
        self.tabs.pop(index := self.tabs.index(tab))
        self.tab_bar.removeTab(index)
        self._pages.removeWidget(tab)
        tab.deleteLater()
        self._show_titles()

    def _go_to(self, tab: GraphTab) -> None:
        self.tab_bar.setCurrentIndex(self.tabs.index(tab))

    def _show_current_tab(self) -> None:
        self._pages.setCurrentWidget(self.tab)
        self.menuBar().clear()
        for action in self.actions():
            self.removeAction(action)
        for menu in self.tab.menus.menus:
            self.menuBar().addMenu(menu)
            # A hidden menu bar's shortcuts are off, so the window holds the menus too.
            self.addAction(menu.menuAction())
        self.tab.menus.update()
        self.tab.graph.setFocus()
        self._show_titles()

    def _show_titles(self) -> None:
        counts = Counter(tab.windowTitle() for tab in self.tabs)
        for index, tab in enumerate(self.tabs):
            path = _path_in(tab.session)
            folder = f"{path.parent.name}/" if path and counts[tab.windowTitle()] > 1 else ""
            self.tab_bar.setTabText(
                index, markup.menu_text(folder + tab.windowTitle() or "New tab")
            )
            self.tab_bar.setTabToolTip(index, markup.tooltip(str(path or "")))
        self.setWindowTitle(" – ".join(filter(None, [self.tab.windowTitle(), "Graph Inspector"])))

    # Closing.

    def _close_after_confirming(self, tabs: Sequence[GraphTab]) -> None:
        """Ask about each tab in turn. Nothing is dropped unless every answer allows it."""
        if tabs:
            self._go_to(tabs[0])
            tabs[0].session.after_confirming(partial(self._close_after_confirming, tabs[1:]))
        else:
            self._may_close = True
            self.close()

    # Qt's events.

    def focusNextPrevChild(self, is_next: bool) -> bool:
        return self.tab.focusNextPrevChild(is_next)

    def closeEvent(self, event: QCloseEvent) -> None:
        unsaved = [tab for tab in self.tabs if tab.session.has_unsaved_work]
        if unsaved and not self._may_close:
            event.ignore()
            self._close_after_confirming(unsaved)
            return
        if self._is_presenting:
            self.present(False)
        # The current tab is last, so that its arrangement is the one remembered.
        for tab in sorted(self.tabs, key=GraphTab.isVisible):
            tab.close()
        self._preferences.save_layouts(window=self.saveGeometry())


def _path_in(session: Session) -> Path | None:
    source = session.source or session.loading.value
    return source.path if source else None
