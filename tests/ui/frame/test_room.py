"""How the window shares its room between the canvas and the panels."""

import pytest
from PySide6.QtCore import Qt

from inspector.model.queries.place import GraphPlace
from inspector.model.worker.context import Run
from tests.support.sessions import BATCH, CENTRED, find
from tests.support.windows import LEFT, press, settled


def long_chain_then_all_reduce(length=24):
    chain = "\n".join(f"v{n + 1} = f32[8,8] tanh(v{n})" for n in range(length))
    return f"""HloModule m, num_partitions=2
ENTRY main {{
v0 = f32[8,8] parameter(0), sharding={{devices=[1,2]<=[2]}}
w = f32[8,8] parameter(1), sharding={{devices=[2,1]<=[2]}}
{chain}
ROOT y = f32[8,8] dot(v{length}, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
}}"""


def test_the_right_panel_opens_with_the_first_pass_at_its_usual_width(make_window, qtbot):
    window = make_window(CENTRED)
    assert not window.docks.right.isVisible()
    assert window.graph.canvas.width() > 0.8 * window.width()
    press(qtbot, window.toolbar, "Batch")
    assert settled(window).docks.right.isVisible()
    assert window.docks.right.width() == 333


def test_the_right_panel_opens_with_the_first_selection(make_window, qtbot):
    window = make_window(CENTRED)
    window.session.selection.go(GraphPlace(0))
    qtbot.waitUntil(window.workbench.details.isVisible)


def test_a_right_panel_that_the_user_closed_stays_closed(make_window):
    window = make_window(CENTRED, BATCH)
    window.docks.right.toggleViewAction().trigger()
    window.close()
    assert not make_window(CENTRED, BATCH).docks.right.isVisible()


def test_what_a_pass_without_findings_selects_is_on_screen(make_window, qtbot):
    window = make_window(long_chain_then_all_reduce())
    press(qtbot, window.toolbar, "Sharding")
    canvas = settled(window).graph.canvas
    (item,) = canvas.selection
    assert canvas.scene.boxes.titles[item.row] == "y"
    assert canvas.camera.shows(canvas.picture.rect(item))


def test_the_inputs_fold_under_a_pass_that_says_nothing_of_them_until_opened(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    inputs = window.workbench.overview.inputs
    assert inputs.is_open
    window.session.analysis.run(Run("collectives", {}))
    assert not settled(window).workbench.overview.inputs.is_open
    qtbot.mouseClick(inputs.heading, LEFT)
    window.session.analysis.run(Run("restore", {}))
    assert settled(window).workbench.overview.inputs.is_open


def shown_tabs(window):
    tabs = settled(window).workbench.findings.tabs
    return [
        tabs.tabText(n) for n in range(tabs.count()) if tabs.isVisible() and tabs.isTabVisible(n)
    ]


def test_with_no_pass_the_details_have_the_dock_to_themselves(make_window):
    window = make_window(CENTRED)
    window.session.selection.go(find(window.session, "act"))
    assert shown_tabs(window) == []
    assert window.workbench.details.height() == window.docks.right.widget().height()


def test_a_pass_shows_only_the_lists_that_it_can_have(make_window):
    window = make_window(CENTRED, BATCH)
    assert shown_tabs(window) == ["Conflicts  1", "Rejected propagations  1"]
    window.workbench.findings.tabs.setCurrentIndex(1)
    window.session.analysis.choose("cost")
    assert shown_tabs(window) == ["Findings  0"]
    assert window.workbench.findings.tabs.currentIndex() == 0


def test_a_comparison_without_a_pass_shows_only_its_changes(make_window):
    window = make_window(CENTRED)
    window.session.comparison.compare_with(window.session.source)
    assert shown_tabs(window) == ["Changes  0"]
    assert window.workbench.findings.changes.isVisible()
    window.session.comparison.stop()
    assert shown_tabs(window) == []
    window.session.analysis.choose("batch")
    assert settled(window).workbench.findings.cards[0].isVisible()


def test_an_empty_list_takes_a_line(make_window):
    window = make_window(CENTRED, BATCH)
    findings = window.workbench.findings
    line = findings.tabs.height()
    assert findings.height() > 4 * line
    window.session.analysis.choose("sharding")
    assert settled(window).workbench.findings.height() < 1.5 * line
    window.session.analysis.choose("batch")
    assert settled(window).workbench.findings.height() > 4 * line


@pytest.mark.parametrize("closer", ["the source", "the user"])
def test_a_dock_that_a_search_opened_goes_away_with_the_search(make_window, qtbot, closer):
    window = make_window(CENTRED, BATCH)
    left, source = window.docks.left, window.session.source_browser
    source.open() if closer == "the source" else left.toggleViewAction().trigger()
    qtbot.keyClicks(window.search, "reduce")
    assert settled(window).docks.left.isVisible()
    qtbot.keyClick(window.search, Qt.Key.Key_Escape)
    assert left.isHidden()
    source.close()
    assert left.isVisible() == (closer == "the source")


def test_a_dock_that_was_open_before_a_search_stays_open(make_window, qtbot):
    window = make_window(CENTRED)
    qtbot.keyClicks(window.search, "reduce")
    window.search.clear()
    assert window.docks.left.isVisible()


def test_the_selection_is_whole_and_uncovered_between_the_source_and_the_hits(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    window.session.source_browser.open()
    qtbot.keyClicks(window.search, "reduce")
    canvas = settled(window).graph.canvas
    assert canvas.width() < 300
    assert canvas.shows_selection
    assert canvas.legend.isHidden()
