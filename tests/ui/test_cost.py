"""The cost pass in the window: its colours, its chart and its tables."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit

from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.model.worker.context import Run
from inspector.ui.dialogs import OptionsDialog
from tests.support.costs import H100
from tests.support.sessions import open_text, selected
from tests.support.windows import LEFT, settled, shown_text


def opened(make_window, name="saved_activations", options=H100):
    return make_window((EXAMPLES / "cost" / f"{name}.mlir").read_text(), Run("cost", options))


def choose(window, label, text):
    box = next(
        b for b in window.findChildren(QComboBox) if b.isVisible() and b.accessibleName() == label
    )
    box.setCurrentIndex(index := box.findText(text))
    box.activated.emit(index)
    return settled(window).session.analysis.outcome.value


def test_a_click_on_the_chart_selects_what_is_alive_there(make_window, qtbot):
    window = opened(make_window)
    chart = window.workbench.chart.chart
    qtbot.mouseClick(chart, LEFT, pos=QPoint((chart.width() - 190) // 2, 40))
    text = shown_text(window.workbench.details)
    assert selected(window.session) == "%5#6"
    assert "%5#6: 24 GiB, activations, make.py:27" in text
    assert "params.up: 6 GiB, parameters" in text
    assert not window.session.selection.details.value.code
    assert window.session.selection.highlights.value
    moment = window.session.selection.place.value.moment
    qtbot.keyClick(chart, Qt.Key.Key_Right)
    assert settled(window).session.selection.place.value.moment == moment + 1


def test_the_chart_comes_and_goes_with_the_pass(make_window):
    window = opened(make_window)
    assert window.workbench.chart.isVisible()
    window.session.analysis.choose("fusion")
    assert not settled(window).workbench.chart.isVisible()


def test_a_row_of_the_table_leads_to_its_dearest_op(make_window, qtbot):
    window = opened(make_window)
    pane = window.workbench.chart
    pane.setCurrentIndex(1)
    table = settled(window).workbench.chart.currentWidget()
    first = table.model().index(0, 0)
    assert [first.siblingAtColumn(c).data() for c in (0, 3)] == ["backward/mlp", "compute"]
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(first).center())
    assert "dot_general" in shown_text(window.workbench.details)


def test_hardware_is_chosen_in_the_toolbar(make_window):
    window = opened(make_window, options={})
    assert choose(window, "Hardware", "h100").verdict == "rejected"
    assert choose(window, "Hardware", "h200").verdict == "accepted"


def test_keys_are_commands_again_once_an_option_has_been_given(make_window, qtbot):
    window = opened(make_window, options={})
    box = next(b for b in window.findChildren(QComboBox) if b.accessibleName() == "Hardware")
    mesh = next(f for f in window.findChildren(QLineEdit) if f.accessibleName() == "Mesh")
    box.setFocus()
    qtbot.keyClick(box, Qt.Key.Key_Down)
    assert settled(window).focusWidget() is box
    box.showPopup()
    qtbot.keyClick(box.view(), Qt.Key.Key_Down)
    qtbot.keyClick(box.view(), Qt.Key.Key_Return)
    assert settled(window).session.analysis.shown.options == {"hardware": box.itemText(1)}
    assert window.focusWidget() is window.graph.canvas
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Escape):
        mesh.setFocus()
        qtbot.keyClick(mesh, key)
        assert window.focusWidget() is window.graph.canvas


def test_closed_scopes_add_up_to_the_whole_time(make_window):
    window = opened(make_window, "rematerialised", H100 | {"colour": "time"})
    window.session.viewer.collapse_all()
    canvas = settled(window).workbench.graph.canvas
    badges = [badge.split() for badge in canvas.colouring.boxes.badges if badge]
    total = sum(float(n) * {"s": 1, "ms": 1e-3, "µs": 1e-6}[unit] for n, unit in badges)
    assert f"about {total:.3g} s" in window.session.analysis.outcome.value.summary


def test_trying_the_split_shows_the_new_peak_and_carries_over_to_sharding(make_window):
    window = opened(make_window, "replicated_weights")
    analysis = window.session.analysis
    document = Document.open(EXAMPLES / "cost" / "replicated_weights.mlir")
    analysis.change(document.run("cost", H100).findings[0].remedy.options)
    assert "so it now fits the H100" in shown_text(window)
    pins = analysis.shown.options["pin"]
    analysis.choose("sharding")
    assert settled(window).session.analysis.shown.options == H100 | {"pin": pins}


def test_another_colouring_keeps_the_comparison_with_the_run_before(make_window):
    window = opened(make_window, "replicated_weights")
    window.session.analysis.change({"pin": ("params.*=P(None, 'data')",)})
    assert "Peak memory falls" in shown_text(window)
    choose(window, "Colour by", "time")
    assert "Peak memory falls" in shown_text(window)
    assert "--colour" not in shown_text(window)


def test_the_button_for_sizes_asks_for_nothing_else(make_window):
    window = opened(make_window)
    next(b for b in window.toolbar.findChildren(QAbstractButton) if b.text() == "Sizes…").click()
    assert list(window.findChild(OptionsDialog).controls) == ["size"]


def test_the_replay_bar_answers_for_a_box_as_a_whole(make_window):
    window = opened(make_window, "replicated_weights")
    window.docks.are_set_aside.set(True)
    window.session.search.find("backward")
    window.session.search.step(1)
    assert "backward · MLP has 66 ops" in shown_text(settled(window).workbench.replay)
    assert "As a whole: 32" in shown_text(window.workbench.replay)


def test_the_cards_are_laid_out_when_their_list_comes_back_for_another_graph(make_window, qtbot):
    window = opened(make_window)
    open_text(window.session, (EXAMPLES / "cost" / "replicated_weights.mlir").read_text())
    settled(window).session.analysis.run(Run("cost", H100))
    findings = settled(window).workbench.findings
    qtbot.waitUntil(lambda: findings.cards[0].width() < findings.width(), timeout=1000)
