"""Every command of the window, with its keys and its place in the menus."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu

from inspector.files.bundled import Example, examples
from inspector.model.events import Observable
from inspector.model.state.session import Session
from inspector.model.teaching.lesson import Lesson
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.passes.registry import passes
from inspector.ui.editing.saving import EditSaver
from inspector.ui.exporting.commands import ExportCommands
from inspector.ui.file_commands import FileCommands
from inspector.ui.frame.help import About, Shortcuts
from inspector.ui.frame.workbench import Workbench
from inspector.ui.host import TabHost
from inspector.ui.kit import markup
from inspector.ui.kit.focus import FocusChain
from inspector.ui.kit.menu import Command, CommandMenu
from inspector.ui.kit.styling import THEME_CHOICES, ThemeManager
from inspector.ui.kit.widgets import popup_menu
from inspector.ui.preferences import Preferences
from inspector.ui.teaching.authoring import LessonAuthoring
from inspector.ui.whatif.workspace_commands import WorkspaceCommands


class Menus:
    """Makes one tab's menus, one `add_` call for each, and keeps their actions up to date."""

    def __init__(self, parent: QMainWindow, session: Session, host: TabHost) -> None:
        self._host = host
        self._parent = parent
        self._session = session
        self.menus: list[CommandMenu] = []
        self._is_presenting = Observable(False)
        self._for_canvas: list[QAction] = []
        self.passes: dict[str, QAction] = {}
        for state in (
            session.opened,
            session.loading,
            session.queued_pass,
            session.analysis.requested,
            session.viewer.current,
            session.selection.place,
            session.selection.details,
            session.search.hits,
            session.client.activity,
            session.lesson.position,
            session.replay.frame,
            session.editor.draft,
        ):
            state.connect(self.update)

    def show_canvas_menu(self, scope: int | None, position: QPoint) -> None:
        menu = popup_menu(self._parent)
        if scope is not None:
            menu.addAction("Open or close", partial(self._session.viewer.toggle, scope))
        menu.addActions([action for action in self._for_canvas if action.isEnabled()])
        if self._is_presenting.value:  # The menu bar is hidden.
            menu.addSeparator()
            menu.addActions([one.menuAction() for one in self.menus])
            menu.addAction("Leave presentation mode", partial(self._host.present, False))
        menu.popup(position)

    def add_file(
        self,
        files: FileCommands,
        save: Command,
        edits: EditSaver,
        exports: ExportCommands,
        preferences: Preferences,
    ) -> None:
        menu, session = self._add_menu("&File"), self._session
        add, draft = menu.add, session.editor.draft
        add("&New tab", "Ctrl+T", self._host.new_tab)
        self.open = add("&Open…", "Ctrl+O", files.ask_for_file)
        self.open.setIconText("Open…")
        add("Open dump &folder…", "Ctrl+Shift+O", files.ask_for_folder)
        menu.add_lazy("Open &recent", partial(_list_recent, files, preferences))
        menu.add_lazy("Open e&xample", self._list_examples)
        add("Open from the &clipboard", "Ctrl+V", files.paste)
        menu.addSeparator()
        add("Pick a &module or stage…", "Ctrl+M", files.pick_module, self._is_open)
        add("Re&load", "F5 Ctrl+R", session.reload, self._is_open)
        menu.addSeparator()
        add("&Save", "Ctrl+S", save, self._is_open)
        add("Save the edited &text as…", "Ctrl+Shift+S", edits.save_as, lambda: draft.value)
        add("&Export picture…", "Ctrl+E", exports.ask_to_export, self._is_drawn)
        add("Save the &HTML report…", "", exports.ask_to_save_report, self._is_open)
        add(
            "Export the &parameters…",
            "",
            exports.ask_to_save_parameters,
            lambda: exports.parameters,
        )
        menu.addSeparator()
        add("Close ta&b", "Ctrl+W", self._host.close_tab)
        add("&Quit", "Ctrl+Q", QApplication.closeAllWindows)

    def add_edit(self, exports: ExportCommands, begin_search: Command) -> None:
        menu, session = self._add_menu("&Edit"), self._session
        add, selection = menu.add, session.selection
        for text, keys, step in (("&Undo", "Ctrl+Z", -1), ("&Redo", "Ctrl+Shift+Z Ctrl+Y", 1)):
            add(text, keys, partial(session.analysis.step, step), partial(self._can_undo, step))
        menu.addSeparator()
        copy = partial(selection.request_text, QApplication.clipboard().setText)
        copy_markdown = partial(copy, as_markdown=True)
        self._for_canvas += [
            add("&Copy as text", "Ctrl+C", copy, lambda: selection.place.value),
            add("Copy as &Markdown", "Ctrl+Shift+M", copy_markdown, lambda: selection.has_finding),
            add("Copy &picture", "Ctrl+Shift+C", exports.copy_picture, self._is_drawn),
        ]
        menu.addSeparator()
        add("&Edit the text", "F2", session.editor.open, self._is_open)
        menu.addSeparator()
        add("&Find", "Ctrl+F /", begin_search, self._is_open)
        for text, keys, step in (("&Next match", "F3", 1), ("Pre&vious match", "Shift+F3", -1)):
            add(text, keys, partial(session.search.step, step), lambda: session.search.hits.value)

    def add_pass(self, edit_options: Command) -> None:
        menu = self._add_menu("&Pass")
        add, analysis, client = menu.add, self._session.analysis, self._session.client
        for one in passes().values():
            key = str(one.order)
            action = add(
                one.title, key, partial(self._session.choose_pass, one.name), self._is_in_use
            )
            action.setCheckable(True)
            action.setToolTip(markup.tooltip(f"{one.question} ({key})"))
            self.passes[one.name] = action
        add("&No pass", "Ctrl+Backspace", partial(analysis.choose, None), self._has_pass)
        menu.addSeparator()
        add("&Options and rules…", "Ctrl+,", edit_options, self._has_pass)
        add("&Reset the options", "", analysis.reset_options, self._has_pass)
        add("&Cancel", "Ctrl+.", client.cancel_jobs, lambda: client.activity.value)
        self.update()

    def add_what_if(
        self, workbench: Workbench, files: FileCommands, workspaces: WorkspaceCommands
    ) -> None:
        menu = self._add_menu("What &if")
        menu.add("&Pin the selection", "Ctrl+P", workbench.begin_pin, self._can_pin)
        menu.add("Copy as a &command", "", self._copy_command, self._has_command)
        menu.addSeparator()
        menu.add("Compare with an &earlier version…", "Ctrl+D", files.ask_to_compare, self._is_open)
        menu.add_lazy("Compare with a &tab", self._list_other_tabs)
        menu.addSeparator()
        menu.add("&Save the workspace", "", workspaces.save, self._is_open)
        menu.add("Save the workspace &as…", "", workspaces.save_as, self._is_open)

    def add_view(self, workbench: Workbench, themes: ThemeManager) -> None:
        menu, canvas = self._add_menu("&View"), workbench.graph.canvas
        add, viewer, selection = menu.add, self._session.viewer, self._session.selection
        fit = add("&Fit", "F", canvas.fit, self._is_drawn)
        add("Zoom &in", "+ = Ctrl++ Ctrl+=", canvas.zoom_in, self._is_drawn)
        add("Zoom &out", "- Ctrl+-", canvas.zoom_out, self._is_drawn)
        add("&Readable size", "0 Ctrl+0", canvas.zoom_to_reading_size, self._is_drawn)
        menu.addSeparator()
        self._for_canvas[:0] = [
            add("Only the &path", "P", selection.show_only_path, lambda: len(selection.path) > 1),
            add("Only the &neighbours", "N", selection.show_only_neighbours, self._has_node),
            add("The &whole graph", "W", selection.show_whole_graph, lambda: viewer.is_filtered),
            fit,
        ]
        menu.addSeparator()
        add("&Expand all", "Shift+E", lambda: viewer.expand_all(selection.node), self._is_drawn)
        add("&Collapse all", "Shift+C", lambda: viewer.collapse_all(selection.node), self._is_drawn)
        add("Open or close all &groups", "G", self._toggle_groups, self._has_groups)
        menu.addSeparator()
        for number, dock in enumerate(workbench.docks.closable, 1):
            menu.addAction(action := dock.toggleViewAction())
            action.setShortcut(QKeySequence(f"Ctrl+{number}"))
        source = add("Python &source", "S", self._toggle_source, self._is_open)
        source.setCheckable(True)
        self._session.source_browser.is_open.connect(source.setChecked)
        self._for_canvas.append(source)
        turn = add("Le&ft to right", "L", self._turn)
        turn.setCheckable(True)
        viewer.left_to_right.watch(turn.setChecked)
        switches = {"&Legend": workbench.show_legend, "&Minimap": canvas.set_minimap_visible}
        for text, show in switches.items():
            action = menu.addAction(text)
            action.setCheckable(True)
            action.setChecked(True)
            action.toggled.connect(show)
        menu.add_lazy("&Theme", partial(_list_themes, themes))

    def add_go(self, workbench: Workbench, focus: FocusChain) -> None:
        menu, selection = self._add_menu("&Go"), self._session.selection
        self.back, self.forward = (
            menu.add(text, keys, partial(selection.step, step), partial(self._can_go, step))
            for text, keys, step in (("&Back", "Alt+Left", -1), ("&Forward", "Alt+Right", 1))
        )
        for action, arrow in ((self.back, "←"), (self.forward, "→")):
            action.setToolTip(f"{action.iconText()} ({action.shortcut().toString()})")
            action.setIconText(arrow)
        menu.addSeparator()
        for text, keys, step in (("&Next", "F8", 1), ("&Previous", "Shift+F8", -1)):
            menu.add(f"{text} finding", keys, partial(workbench.step_finding, step), self._has_pass)
        for text, keys, step in (("Ne&xt", "F6", 1), ("Pre&vious", "Shift+F6", -1)):
            menu.add(f"{text} panel", keys, partial(focus.next_panel, step))
        menu.add("Next &tab", "Ctrl+Tab Ctrl+PgDown", partial(self._host.step_tab, 1))
        menu.add("Previous ta&b", "Ctrl+Shift+Tab Ctrl+PgUp", partial(self._host.step_tab, -1))

    def add_teach(
        self,
        files: FileCommands,
        authoring: LessonAuthoring,
        exports: ExportCommands,
        is_presenting: Observable[bool],
        toggle_presenting: Command,
    ) -> None:
        menu = self._add_menu("&Teach")
        add, lesson, replay = menu.add, self._session.lesson, self._session.replay
        menu.add_lazy("&Lessons", partial(self._list_lessons, files))
        add("&Open a lesson file…", "", files.ask_for_lesson)
        add("&Next page", "PgDown", lesson.advance, lambda: lesson.position.value)
        add("Pre&vious page", "PgUp", partial(lesson.turn, -1), lambda: lesson.position.value)
        add("&End the lesson", "", lesson.end, lambda: lesson.position.value)
        menu.addSeparator()
        add("&Add this view to a lesson…", "", authoring.ask_to_add_page, lambda: replay.can_start)
        export = partial(self._export_slides, exports)
        add("Export the lesson as &slides…", "", export, lambda: lesson.position.value)
        menu.addSeparator()
        add("Play or pause the &replay", "R", replay.toggle_playing, lambda: replay.can_start)
        add("Step &forward", ".", partial(replay.step, 1), lambda: replay.can_start)
        add("Step &back", ",", partial(replay.step, -1), lambda: replay.can_start)
        add("Next &conflict", "C", replay.next_conflict, lambda: replay.can_start)
        add("Close the repla&y", "Shift+R", replay.stop, lambda: replay.is_on)
        menu.addSeparator()
        present = add("&Presentation mode", "F11", toggle_presenting)
        present.setCheckable(True)
        is_presenting.connect(present.setChecked)
        self._is_presenting = is_presenting

    def add_help(self) -> None:
        menu = self._add_menu("&Help")
        menu.add("&Manual", "", partial(self._show_manual, "README.md"))
        menu.add("&Glossary", "", partial(self._show_manual, "glossary.md"))
        menu.add("&Keys and gestures", "F1", lambda: Shortcuts(self._parent).open())
        menu.add("&About Graph Inspector", "", lambda: About(self._parent).open())

    def _add_menu(self, title: str) -> CommandMenu:
        self.menus.append(menu := CommandMenu(title, self._parent))
        return menu

    def update(self, _: object = None) -> None:
        for menu in self.menus:
            menu.update_enabled()
        run = self._session.analysis.requested.value
        chosen = self._session.queued_pass.value or (run and run.pass_name)
        for name, action in self.passes.items():
            action.setChecked(name == chosen)

    def _list_examples(self, menu: QMenu) -> None:
        for example in examples():
            open_it = partial(self._open_example, example)
            menu.addAction(markup.menu_text(example.title), open_it)

    def _list_lessons(self, files: FileCommands, menu: QMenu) -> None:
        def start(lesson: Lesson) -> None:
            files.session_for_lesson().lesson.start(lesson)

        for lesson in shipped_lessons().values():
            title = markup.menu_text(f"{lesson.run.pass_name.capitalize()}: {lesson.title}")
            menu.addAction(title, partial(start, lesson))

    def _list_other_tabs(self, menu: QMenu) -> None:
        session = self._session
        others = [one.source for one in self._host.sessions if one is not session and one.source]
        for source in others if session.source else ():
            compare = partial(session.comparison.compare_with, source)
            title = f"{source.path or source.name}, as the earlier version"
            menu.addAction(markup.menu_text(title), compare)
        if menu.isEmpty():
            menu.addAction("Open two graphs first").setEnabled(False)

    def _open_example(self, example: Example) -> None:
        self._host.vacant_session().open_example(example)

    def _show_manual(self, page: str) -> None:
        from inspector.ui.frame.manual import show_manual

        show_manual(self._parent, page)

    def _export_slides(self, exports: ExportCommands) -> None:
        if position := self._session.lesson.position.value:
            exports.ask_to_save_slides(position.lesson)

    def _copy_command(self) -> None:
        QApplication.clipboard().setText(self._session.workspaces.as_command())

    def _toggle_source(self) -> None:
        browser = self._session.source_browser
        if browser.is_open.value:
            browser.close()
        else:
            browser.open()

    def _turn(self) -> None:
        viewer = self._session.viewer
        viewer.set_left_to_right(not viewer.left_to_right.value, self._session.selection.node)

    def _toggle_groups(self) -> None:
        self._session.viewer.toggle_groups(self._session.selection.node)

    # When each command can be used.

    def _is_open(self) -> object:
        return self._session.opened.value

    def _is_in_use(self) -> bool:
        return not self._session.is_empty

    def _is_drawn(self) -> object:
        return self._session.viewer.current.value

    def _has_pass(self) -> object:
        return self._session.analysis.requested.value

    def _has_node(self) -> bool:
        return self._session.selection.node is not None

    def _has_groups(self) -> object:
        return (outcome := self._session.analysis.outcome.value) and outcome.has_groups

    def _has_command(self) -> object:
        return self._has_pass() and self._session.workspaces.can_save

    def _can_pin(self) -> object:
        return (details := self._session.selection.details.value) and details.pin_target

    def _can_undo(self, step: int) -> bool:
        return self._session.analysis.history.can_move(step)

    def _can_go(self, step: int) -> bool:
        return self._session.selection.history.can_move(step)


def _list_recent(files: FileCommands, preferences: Preferences, menu: QMenu) -> None:
    for path in preferences.recent_files:
        menu.addAction(markup.menu_text(str(path)), partial(files.open, path))
    menu.addSeparator()
    clear = menu.addAction("Clear this list", preferences.clear_recent_files)
    clear.setEnabled(bool(preferences.recent_files))


def _list_themes(themes: ThemeManager, menu: QMenu) -> None:
    group = QActionGroup(menu)
    for choice in THEME_CHOICES:
        action = menu.addAction(choice.capitalize(), partial(themes.choose, choice))
        action.setCheckable(True)
        action.setChecked(choice == themes.choice)
        group.addAction(action)
