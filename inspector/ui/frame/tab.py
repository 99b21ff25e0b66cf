"""One tab of the window."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from inspector.drawing.theme import Theme
from inspector.model.events import Observable
from inspector.model.state.opener import Opened
from inspector.model.state.session import Session
from inspector.passes.job import Option
from inspector.ui.autosave import Autosave
from inspector.ui.dialogs import OptionsDialog
from inspector.ui.editing.saving import EditSaver
from inspector.ui.exporting.commands import ExportCommands
from inspector.ui.file_commands import FileCommands
from inspector.ui.frame.banner import Banner
from inspector.ui.frame.menus import Menus
from inspector.ui.frame.replies import ReplyDelivery
from inspector.ui.frame.source_splitter import SourceSplitter
from inspector.ui.frame.toolbar import SearchField, Toolbar
from inspector.ui.frame.workbench import Workbench
from inspector.ui.host import TabHost
from inspector.ui.kit import markup
from inspector.ui.kit.focus import FocusChain
from inspector.ui.kit.styling import ThemeManager
from inspector.ui.kit.toast import Toast
from inspector.ui.kit.widgets import column
from inspector.ui.preferences import Preferences
from inspector.ui.teaching.authoring import LessonAuthoring
from inspector.ui.teaching.presentation_style import presentation_style
from inspector.ui.whatif.workspace_commands import WorkspaceCommands

if TYPE_CHECKING:
    from inspector.ui.frame.welcome import Welcome

TICK_MS = 250
_HISTORY_BUTTONS = {Qt.MouseButton.BackButton: -1, Qt.MouseButton.ForwardButton: 1}


class GraphTab(QMainWindow):
    """All that shows one session. It puts the parts together and holds no state of its own."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        host: TabHost,
        themes: ThemeManager,
        preferences: Preferences,
    ) -> None:
        # Qt restyles every widget inside one that gets a new parent, so this is built top down.
        super().__init__(parent)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setAcceptDrops(True)
        self._host = host
        self.session = session
        self.themes = themes
        self.preferences = preferences
        session.viewer.set_left_to_right(preferences.left_to_right)
        session.viewer.left_to_right.connect(partial(setattr, preferences, "left_to_right"))
        self._theme = Observable(themes.theme)
        themes.changed.connect(self._set_theme)
        self.files = FileCommands(self, session, host, preferences)
        self.banner = Banner(session, self._theme)
        self._centre = QWidget(self)
        self.source = SourceSplitter(self._centre, session, self.files, self._theme)
        self.workbench = Workbench(self.source, session, self._theme, preferences.layout("docks"))
        self.graph, self.docks = self.workbench.graph, self.workbench.docks
        self.search = SearchField(session.search)
        self.welcome: Welcome | None = None
        """While it is shown."""
        self.toast = Toast(self)
        notify = self.toast.show_message
        self.workspaces = WorkspaceCommands(
            self, session.workspaces, session.viewer, self.graph.canvas, self.files, notify
        )
        self.edits = EditSaver(self, session.opened, session.editor, self.files)
        self.exports = ExportCommands(
            self,
            session.client,
            session.opened,
            session.analysis,
            self.files,
            self.graph.picture,
            notify,
        )
        self.workbench.parameters_export_requested.connect(self.exports.ask_to_save_parameters)
        self.focus = FocusChain(self._panels)
        self.autosave = Autosave(self, session, preferences.recovery_folder)
        self.menus = self._make_menus()
        self.toolbar = Toolbar(session.analysis, self.menus, self.search)
        self._assemble()
        self._connect_parts()
        self._listen()

    def _make_menus(self) -> Menus:
        menus = Menus(self, self.session, self._host)
        menus.add_file(self.files, self.save, self.edits, self.exports, self.preferences)
        menus.add_edit(self.exports, self._begin_search)
        menus.add_pass(self.edit_options)
        menus.add_what_if(self.workbench, self.files, self.workspaces)
        menus.add_view(self.workbench, self.themes)
        menus.add_go(self.workbench, self.focus)
        authoring = LessonAuthoring(self, self.session, self.files, self.toast.show_message)
        menus.add_teach(
            self.files,
            authoring,
            self.exports,
            self.docks.is_presenting,
            self._toggle_presenting,
        )
        menus.add_help()
        return menus

    def _assemble(self) -> None:
        self.addToolBar(self.toolbar)
        self.setCentralWidget(self._centre)
        self._column = column(self._centre, self.banner, spacing=0)
        self._column.addWidget(self.source, 1)
        self.source.addWidget(self.workbench)

    def _connect_parts(self) -> None:
        self.toolbar.option_requested.connect(lambda option: self.edit_options(only=option))
        self.toolbar.finished.connect(self.graph.setFocus)
        self.banner.options_requested.connect(self.edit_options)
        self.banner.modules_requested.connect(self.files.pick_module)
        self.workbench.rule_requested.connect(self.edit_options)
        self.graph.menu_requested.connect(self.menus.show_canvas_menu)
        self.search.dismissed.connect(self._end_search)
        self.search.textChanged.connect(self.docks.show_hits)
        self.workbench.text_pane.save_requested.connect(self.edits.save_as)
        for state in (self.session.editor.draft, self.session.opened, self.session.loading):
            state.watch(self._show_title)
        self.session.viewer.current.connect(self._explain_layout)
        self.session.opened.watch(self._on_opened)
        self.session.opened.connect(self._choose_page)
        self.session.client.activity.watch(self._choose_page)

    def _explain_layout(self, _: object) -> None:
        if (scene := self.session.viewer.scene) and scene.dot_failed:
            self.toast.show_message(
                "Graphviz failed or took too long, so this view has a simpler layout."
            )

    def _listen(self) -> None:
        ReplyDelivery(self.session.client, self)
        self._ticker = QTimer(self, interval=TICK_MS)
        self._ticker.timeout.connect(self.session.tick)
        self._ticker.start()

    def _set_theme(self, theme: Theme) -> None:
        self._theme.set(theme)

    def _show_title(self, _: object) -> None:
        source = self.session.source or self.session.loading.value
        edited = "" if self.session.editor.draft.value is None else " (edited)"
        self.setWindowTitle(f"{markup.visible(source.title)}{edited}" if source else "")

    def _on_opened(self, opened: Opened | None) -> None:
        self.search.setEnabled(opened is not None)
        is_typing = self.search.hasFocus() or self.session.editor.is_open.value
        if opened and not (is_typing or self.isHidden()):
            self.graph.setFocus()

    def _choose_page(self, _: object) -> None:
        is_empty = not (self.session.opened.value or self.session.client.activity.value)
        if is_empty and not self.welcome:
            self.source.hide()
            self.welcome = self._welcome_page
            self.welcome.list_recent(self.preferences.recent_files)
            self.welcome.show()
        elif self.welcome and not is_empty:
            self.welcome.hide()
            self.welcome = None
            self.source.show()

    @cached_property
    def _welcome_page(self) -> Welcome:
        """The welcome page, made on first use, since a window that opens on a graph needs none."""
        from inspector.ui.frame.welcome import Gallery, Welcome

        gallery = Gallery(self.session.lesson.start, self.session.open_example)
        page = Welcome(self._centre, gallery, self._theme, self.files)
        self._column.addWidget(page, 1)
        return page

    def _panels(self) -> list[QWidget]:
        page = [self.welcome] if self.welcome else self.workbench.panels
        source = [self.source.panel] if self.session.source_browser.is_open.value else []
        return [self.toolbar, self.banner, *source, *page]

    # Commands that need more than one part.

    def save(self) -> None:
        """Save the edited text if there is one, and the workspace if it is needed or alone."""
        workspaces, editor = self.session.workspaces, self.session.editor
        if editor.draft.value is None and not editor.is_open.value:
            self.workspaces.save()
        else:
            is_needed = workspaces.unsaved or workspaces.path.value
            self.edits.save(self.workspaces.save if is_needed else None)

    def edit_options(self, new_rule: str = "", only: Option | None = None) -> None:
        if run := self.session.analysis.failed or self.session.analysis.requested.value:
            OptionsDialog(self, self.session.analysis, run, new_rule, only).open()

    def present(self, is_on: bool) -> None:
        """Use large text, with no toolbar and no panels but a lesson's."""
        sheet = presentation_style(self) if is_on else ""
        self.toolbar.setVisible(not is_on)
        for part in (self.banner, self.source):
            part.setStyleSheet(sheet)
        self.docks.is_presenting.set(is_on)

    def _toggle_presenting(self) -> None:
        self._host.present(is_on := not self.docks.is_presenting.value)
        if is_on:
            self.toast.show_message(
                "Press `F11` to leave presentation mode. Right-click the graph for the menus."
            )

    def _begin_search(self) -> None:
        self.toolbar.show()
        self.search.begin()

    def _end_search(self) -> None:
        self.graph.setFocus()
        if self.docks.is_presenting.value:
            self.toolbar.hide()

    # Qt's events.

    def focusNextPrevChild(self, is_next: bool) -> bool:
        self.focus.next_control(1 if is_next else -1)
        return True

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # Accept it as a copy, or the program that it came from might delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.files.open_mime_data(event.mimeData(), "Dropped text")

    def closeEvent(self, event: QCloseEvent) -> None:
        """The window has already asked about unsaved work."""
        self.workbench.versions.shut_down()
        self._ticker.stop()
        self.autosave.stop()
        self.session.close()
        self.preferences.save_layouts(docks=self.docks.arrangement())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Escape leaves any control that has no use of its own for it."""
        if event.key() == Qt.Key.Key_Escape and not self.welcome:
            self.graph.setFocus()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if step := _HISTORY_BUTTONS.get(event.button()):
            self.session.selection.step(step)
