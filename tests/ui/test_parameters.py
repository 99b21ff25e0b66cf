"""The table of parameters in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QTreeWidgetItemIterator

from inspector.drawing.emphasis import ItemKind, SceneItem
from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.model.worker.context import Run
from tests.support.sessions import selected
from tests.support.windows import LEFT, settled


@pytest.fixture
def window(make_window):
    text = (EXAMPLES / "sharding" / "transposed_spec.mlir").read_text()
    return make_window(text, Run("sharding", {}))


def shown_arrays(tree):
    flags = QTreeWidgetItemIterator.IteratorFlag
    found = QTreeWidgetItemIterator(tree, flags.NotHidden | flags.NoChildren)
    return [each.value() for each in found]


def test_the_table_shows_the_mistake_and_then_its_fix(window, qtbot):
    pane = window.workbench.parameters
    assert pane.isVisible()
    assert pane.tree.currentItem().text(0) == "down ▲"
    window.session.analysis.change({"pin": ('*.down=P("model", "data")',)})
    settled(window)
    assert window.workbench.findings.tabs.tabText(0).startswith("Notes")
    pane.filter.setText("params.*.down")
    assert [item.text(2) for item in shown_arrays(pane.tree)] == ['P("model", "data")'] * 4
    window.session.analysis.choose("fusion")
    assert not settled(window).workbench.parameters.isVisible()


def test_state_is_found_by_its_name_and_its_parameter_selected(window, qtbot, tmp_path):
    pane = window.workbench.parameters
    pane.filter.setText("opt_state.trace.layer_1.up")
    item = shown_arrays(pane.tree)[0]
    qtbot.mouseClick(pane.tree.viewport(), LEFT, pos=pane.tree.visualItemRect(item).center())
    assert selected(settled(window).session) == "params.layer_1.up"
    qtbot.keyClick(pane.tree, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == 'P("data", "model")'
    window.exports.save_parameters(tmp_path / "table.csv")
    assert "params.layer_1.up,parameter" in (tmp_path / "table.csv").read_text()


def test_a_small_window_gives_the_graph_more_height_than_the_table(window):
    canvas = window.graph.canvas
    assert canvas.height() > window.workbench.parameters.height()
    assert canvas.legend.isHidden() or canvas.rect().contains(canvas.legend.geometry())


def test_in_a_short_window_the_table_takes_the_place_of_the_text(window):
    text = window.docks.bottom
    assert text.isHidden()
    window.session.editor.open()
    settled(window)
    assert text.isVisible()
    window.session.editor.close()
    assert text.isHidden()
    window.session.analysis.choose("fusion")
    assert settled(window).docks.bottom.isVisible()


def test_a_short_window_has_no_room_for_the_table_in_a_comparison(window):
    window.session.comparison.compare_with(window.session.source)
    assert settled(window).workbench.parameters.isHidden()
    window.session.comparison.stop()
    assert settled(window).workbench.parameters.isVisible()


def test_a_note_is_not_counted_as_a_conflict_and_the_fix_is_in_sight(window):
    findings = window.workbench.findings
    assert (findings.tabs.tabText(0), len(findings.cards)) == ("Conflicts  1", 2)
    (try_it,) = findings.cards[0].findChildren(QAbstractButton)
    assert try_it.visibleRegion().boundingRect() == try_it.rect()


def test_a_weight_that_becomes_a_chip_is_followed(window):
    window.session.analysis.choose("cost")
    canvas = settled(window).graph.canvas
    (chip,) = canvas.selection
    box = SceneItem(ItemKind.BOX, int(canvas.scene.chips.boxes[chip.row]))
    assert canvas.camera.shows(canvas.picture.rect(box))


def test_the_traffic_is_in_sight_without_scrolling(window):
    overview = window.workbench.overview
    assert not any(s.is_open for s in (overview.outline_section, overview.inputs, overview.outputs))
    links = overview.findChildren(QAbstractButton)
    (link,) = (one for one in links if one.text() == "Group and sort…")
    assert not link.visibleRegion().isEmpty()


def test_only_reshards_that_depart_from_the_plan_are_marked():
    document = Document.from_text((EXAMPLES / "sharding" / "transposed_spec.mlir").read_text())

    def marked(**options):
        labels = document.run("sharding", options).edge_labels()
        assert labels
        return sum("▲" in label.text for label in labels)

    assert marked() > 0
    assert marked(pin=('*.down=P("model", "data")',)) == 0
