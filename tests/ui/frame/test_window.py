from dataclasses import replace

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QMenu,
)

from inspector.drawing.emphasis import ItemKind
from inspector.files.bundled import EXAMPLES, examples
from inspector.layout.placement.dot import DotProcess
from inspector.model.worker.context import Run
from inspector.passes import registry
from inspector.passes.exhibits import CodeBlock, Devices, Prose, Table, Tiles
from inspector.passes.findings import Choice
from inspector.passes.job import Option
from inspector.ui.dialogs import OptionsDialog, Picker
from inspector.ui.kit.rows import RowList
from inspector.ui.kit.widgets import Clickable
from inspector.ui.panels.hits import HitsSection
from inspector.ui.panels.tables import TableWindow
from inspector.ui.panels.text import LINE_HEIGHT
from tests.support.sessions import (
    BATCH,
    CENTRED,
    UNKNOWN_OP,
    find,
    layered,
    line_of,
    selected,
)
from tests.support.windows import LEFT, press, settled, shown_text

Key, Modifier = Qt.Key, Qt.KeyboardModifier


def test_one_press_shows_the_cause_in_every_part(make_window, qtbot):
    window = make_window(CENTRED)
    press(qtbot, window.toolbar, "Batch")
    bench, canvas = window.workbench, window.graph.canvas
    assert "Dynamic batching is rejected" in shown_text(window.banner)
    assert "model.py:41" in shown_text(bench.findings)
    assert "dimensions={0}" in shown_text(bench.details)
    (item,) = canvas.selection
    assert (item.kind, canvas.scene.boxes.titles[item.row]) == (ItemKind.BOX, "mean")
    assert item.row in canvas.emphasis.path.boxes
    line = line_of(CENTRED, "mean =")
    assert line in bench.text.marked_lines
    assert line in bench.text.visible_lines
    assert bench.overview.outline.currentItem().row[:1] == ("norm",)
    assert window.minimumSizeHint().width() <= 1280


def test_keys_run_a_pass_walk_findings_and_go_back(make_window, qtbot):
    window = make_window(layered(3, 1, own_sources=True))
    for key, modifier, title in [
        (Key.Key_1, Modifier.NoModifier, "r0"),
        (Key.Key_F8, Modifier.NoModifier, "r1"),
        (Key.Key_Left, Modifier.AltModifier, "r0"),
        (Key.Key_F8, Modifier.ShiftModifier, "r2"),
    ]:
        qtbot.keyClick(window.graph.canvas, key, modifier)
        assert selected(window.session) == title


def test_hits_appear_beside_findings_and_details(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    qtbot.keyClick(window, Key.Key_F, Modifier.ControlModifier)
    qtbot.keyClicks(QApplication.focusWidget(), "tanh")
    qtbot.keyClick(window.search, Key.Key_Return)
    assert "1 hit" in shown_text(window.workbench.overview)
    assert "act keeps the batch on axis 0" in shown_text(window.workbench.details)
    assert "The batch is reduced" in shown_text(window.workbench.findings)


def test_a_line_a_link_and_a_card_each_lead_to_their_node(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    bench = window.workbench
    chain = next(
        w for w in bench.details.findChildren(QLabel) if "<table" in w.text() and w.isVisible()
    )
    chain.linkActivated.emit("0")
    assert selected(window.session) == "frames"
    y = (line_of(CENTRED, "act =") - bench.text.visible_lines.start) * LINE_HEIGHT + 5
    qtbot.mouseClick(bench.text.viewport(), LEFT, pos=QPoint(100, y))
    assert selected(window.session) == "act"
    qtbot.mouseClick(bench.findings.cards[0], LEFT)
    assert selected(window.session) == "mean"


def test_the_text_scrolls_along_a_long_line_to_the_selected_argument(make_window):
    arguments = ", ".join(f"%arg{number}: tensor<4xf32>" for number in range(300))
    text = f"func.func @main({arguments}) -> tensor<4xf32> {{\n  return %arg0 : tensor<4xf32>\n}}"
    window = make_window(text)
    window.session.selection.go(find(window.session, "arg25"))
    first = settled(window).workbench.text.horizontalScrollBar().value()
    assert "%arg25:" in window.session.text.line(1, range(first, first + 40))


def test_an_input_is_given_another_axis_by_a_click_on_its_fact(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    rows = window.workbench.overview.inputs.rows
    qtbot.mouseClick(rows.viewport(), LEFT, pos=QPoint(rows.viewport().width() - 10, 10))
    menu = next(menu for menu in window.findChildren(QMenu) if menu.isVisible())
    next(action for action in menu.actions() if action.text() == "axis 1").trigger()
    assert "✓" in shown_text(window.banner)


def test_a_rule_is_written_for_an_unknown_op(make_window, qtbot):
    window = make_window(UNKNOWN_OP, BATCH)
    press(qtbot, window.workbench.findings, "Write its rule…")
    press(qtbot, window.findChild(OptionsDialog), "Run")
    assert "✓" in shown_text(window.banner)


def test_a_click_on_a_closed_scope_says_which_op_it_selected(make_window):
    window = make_window(layered(30))
    window.session.selection.pick(find(window.session, "r17"))
    assert "This op is inside layer ×" in shown_text(window.workbench.details)


def test_copy_as_text(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    press(qtbot, window.workbench.details, "Copy as text")
    settled(window)
    assert "batch-axis-reduced" in (plain := QApplication.clipboard().text())
    qtbot.keyClick(window, Key.Key_M, Modifier.ControlModifier | Modifier.ShiftModifier)
    settled(window)
    assert "**Error" in QApplication.clipboard().text()
    assert "**" not in plain


def test_text_from_the_file_is_never_markup(make_window):
    hostile = "<b>x</b>&amp;\x1b[red]"
    window = make_window(CENTRED.replace("frames", hostile), BATCH)
    for part in (window.banner, window.workbench.details):
        assert "<b>x</b>&amp;\\x1b[red]" in shown_text(part)


def test_a_new_pass_needs_nothing_of_the_window(make_window, qtbot, monkeypatch):
    jobs = []

    class Tidy(registry.Pass):
        def run(self, job):
            jobs.append(dict(job.options))
            result = registry.passes()["batch"].run(job)
            remedy = Choice("Be gentle", {"mood": "gentle"})
            result.findings = [replace(finding, remedy=remedy) for finding in result.findings]
            result.relate = lambda first, second: "They are `cousins`."
            result.overview = lambda: [
                Prose("Note", "All `tidy`."),
                CodeBlock("Code", "a < b"),
                Table("Ops", ["op"], [[f"row {n}"] for n in range(7)], [2] * 6 + [0]),
                Tiles("Tiles", (8, 4), (2, 1), ((0,), (1,)), 32),
                Devices("Mesh", ((0, 1),)),
            ]
            return result

    options = (
        Option("mood", "choice", "How.", "Mood", choices=("firm", "gentle")),
        Option("depth", "integer", "How far.", "Depth"),
    )
    monkeypatch.setitem(registry.passes(), "tidy", Tidy("tidy", "Is it tidy?", 9, options))
    window = make_window(CENTRED)
    press(qtbot, window.toolbar, "Tidy")
    for text in ("All tidy.", "a < b", "row 4", "Tiles", "Mesh"):
        assert text in shown_text(window.workbench.overview)

    press(qtbot, window.workbench.findings, "Try it")
    settled(window)
    controls = {
        w.accessibleName(): w
        for w in window.toolbar.findChildren(QComboBox) + window.toolbar.findChildren(QLineEdit)
        if w.isVisible()
    }
    assert controls["Mood"].currentText() == "Gentle"
    qtbot.keyClicks(controls["Depth"], "12\r")
    settled(window)
    assert jobs == [{}, {"mood": "gentle"}, {"mood": "gentle", "depth": 12}]
    assert controls["Depth"].isVisible(), "a control must outlast its own change"

    press(qtbot, window.workbench.overview, "All 7 rows…")
    table = window.findChild(TableWindow)
    qtbot.keyClicks(table.filter, "6")
    qtbot.mouseClick(table.view.viewport(), LEFT, pos=QPoint(5, 5))
    assert selected(window.session) == "frames"
    pair = find(window.session, "act")._replace(partner=find(window.session, "out").node)
    window.session.selection.pick(pair)
    assert "They are cousins." in shown_text(window.workbench.details)


def test_the_empty_window_opens_an_example_with_its_pass(make_window, qtbot):
    window = make_window()
    card = window.welcome.findChild(Clickable)
    example = next(example for example in examples() if example.title == card.accessibleName())
    qtbot.mouseClick(card, LEFT)
    assert settled(window).welcome is None
    assert window.session.analysis.shown == Run(example.pass_name, example.options)
    assert (window.docks.left.width(), window.docks.right.width()) == (218, 333)


def test_a_missing_file_gets_one_message_over_the_empty_window(make_window, tmp_path):
    window = make_window()
    window.files.open(tmp_path / "absent.hlo")
    assert shown_text(window.banner).count("absent.hlo") == 1
    assert window.welcome.isVisible()


def test_paste_and_the_module_picker(make_window, qtbot):
    window = make_window()
    QApplication.clipboard().setText(f"```\n{CENTRED}{UNKNOWN_OP}```")
    qtbot.keyClick(window, Key.Key_V, Modifier.ControlModifier)
    assert "Module 1 of 2" in shown_text(window.banner)
    window.files.pick_module()
    picker = window.findChild(Picker)
    qtbot.keyClicks(picker.filter, "kernel")
    press(qtbot, picker, "Open")
    assert "Module 2 of 2" in shown_text(window.banner)


def test_a_dropped_folder_offers_its_stages(make_window, qtbot, tmp_path):
    folder = tmp_path / "dump"
    folder.mkdir()
    for stage in ("before_optimizations", "cpu_after_optimizations"):
        (folder / f"module_0001.jit_f.{stage}.txt").write_text(CENTRED)
    window, data = make_window(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(folder)])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Modifier.NoModifier)
    )
    picker = window.findChild(Picker)
    assert (picker.list.topLevelItemCount(), picker.list.topLevelItem(0).childCount()) == (1, 1)
    press(qtbot, picker, "Open")
    assert "before_optimizations" in settled(window).windowTitle()
    window.files.pick_module()
    picker = window.findChildren(Picker)[-1]
    qtbot.keyClicks(picker.filter, "after")
    press(qtbot, picker, "Open")
    assert "cpu_after_optimizations" in settled(window).windowTitle()


def test_a_layout_that_times_out_is_replaced_and_the_window_says_so(make_window, monkeypatch):
    assert make_window(UNKNOWN_OP).toast.isHidden()
    monkeypatch.setattr(
        DotProcess, "_run", lambda *_: ""
    )  # What its process leaves at the deadline.
    window = make_window(UNKNOWN_OP)  # It has no scopes, so it is given to `dot`.
    assert window.graph.canvas.scene.width > 0
    assert "took too long" in window.toast.text()


def test_export_writes_a_picture_but_never_over_the_graph(make_window, tmp_path):
    path = tmp_path / "graph.svg"
    path.write_text(CENTRED)
    window = make_window()
    window.files.open(path)
    settled(window).exports.export(tmp_path / "picture.svg")
    window.exports.export(path)
    assert "frames" in (tmp_path / "picture.svg").read_text()
    assert path.read_text() == CENTRED
    assert "is the file being read" in shown_text(window.banner)


def test_theme_docks_and_recent_files_are_remembered(make_window, tmp_path):
    path = tmp_path / "graph.hlo"
    path.write_text(CENTRED)
    window = make_window()
    window.files.open(path)
    settled(window).themes.choose("dark")
    assert window.graph.canvas.picture.theme.name == "dark"
    window.docks.bottom.toggleViewAction().trigger()
    window.close()
    again = make_window(CENTRED, BATCH)
    assert again.themes.theme.name == "dark"
    assert [dock.isVisible() for dock in again.docks.closable] == [True, True, False]
    assert again.preferences.recent_files == [path]


def test_the_mesh_field_holds_the_files_mesh_until_it_is_edited(make_window, qtbot):
    window = make_window((EXAMPLES / "sharding" / "megatron_mlp.mlir").read_text())
    press(qtbot, window.toolbar, "Sharding")
    settled(window)
    (field,) = (f for f in window.toolbar.findChildren(QLineEdit) if f.accessibleName() == "Mesh")
    assert field.text() == "data=2, model=4"
    assert "Using your mesh" not in shown_text(window.banner)
    qtbot.keyClick(field, Qt.Key.Key_End)
    qtbot.keyClicks(field, "\b8\r")
    assert "data=2 × model=8" in shown_text(window.banner)


def test_the_empty_window_lists_the_file_that_was_just_closed(make_window, qtbot):
    window = make_window()
    recent = window.welcome.findChild(RowList)
    assert not recent.isVisible()
    path = examples()[0].path
    window.files.open(path)
    settled(window).session.close_document()
    assert recent.isVisible()
    assert recent.topLevelItem(0).row.text == path.name


def test_the_list_of_hits_grows_when_scrolled_to_its_end(make_window):
    tab = make_window(layered(200))
    tab.search.setText("tanh")
    first = len(settled(tab).session.search.hits.value.shown)
    bar = tab.findChild(HitsSection).rows.verticalScrollBar()
    end = bar.maximum()
    bar.triggerAction(bar.SliderAction.SliderToMaximum)
    assert len(settled(tab).session.search.hits.value.shown) > first
    assert bar.value() == end < bar.maximum()


def test_the_heading_of_the_hits_says_which_one_is_selected(make_window, qtbot):
    tab = make_window(layered(200))
    tab.search.setText("tanh")
    qtbot.keyClick(tab.search, Key.Key_Return)
    assert "1 of 2,400 hits" in shown_text(tab.findChild(HitsSection)).lower()
    qtbot.keyClick(tab.search, Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert "2,400 of 2,400 hits" in shown_text(tab.findChild(HitsSection)).lower()
