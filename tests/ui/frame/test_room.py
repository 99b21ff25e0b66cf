"""How the window shares its room between the canvas and the panels."""

from inspector.model.queries.place import GraphPlace
from inspector.model.worker.context import Run
from tests.support.sessions import BATCH, CENTRED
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
