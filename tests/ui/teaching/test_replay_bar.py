from dataclasses import astuple

import numpy as np
import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt

from inspector.drawing.painter import Rect
from inspector.files.bundled import examples
from inspector.layout.scene import NONE
from inspector.model.worker.context import Run
from inspector.ui.teaching import replay_bar
from tests.support.sessions import BATCH, CENTRED, layered, selected
from tests.support.windows import LEFT, press, settled, shown_text

EXAMPLES = {example.path.stem: example for example in examples()}


def coloured(window):
    canvas = settled(window).graph.canvas
    titles, categories = canvas.scene.boxes.titles, canvas.colouring.boxes.categories
    return {title for title, category in zip(titles, categories, strict=True) if category != NONE}


def lit_edges(window):
    canvas = settled(window).graph.canvas
    edges, titles = canvas.scene.edges, canvas.scene.boxes.titles
    return {(titles[edges.tails[e]], titles[edges.heads[e]]) for e in canvas.emphasis.path.edges}


def key(qtbot, window, name):
    qtbot.keyClick(window.graph.canvas, name)
    settled(window)


@pytest.mark.parametrize("name", EXAMPLES)
def test_stepping_to_the_end_gives_the_colours_of_the_result(make_window, qtbot, name):
    window = make_window()
    window.session.open_example(EXAMPLES[name])
    replay, canvas = settled(window).session.replay, window.graph.canvas
    replay.go(0)
    assert coloured(window) == set()
    for _ in range(replay.frame.value.length):
        replay.step(1)
        window.session.client.wait()
        # No event loop runs here to delete the widgets that each step replaces.
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    whole = window.session.viewer.current.value.drawing
    assert replay.frame.value.position == replay.frame.value.length
    np.testing.assert_equal(astuple(canvas.colouring), astuple(whole.colouring))
    assert canvas.scene.labels.texts == whole.scene.labels.texts
    assert window.session.client.error.value is None


def test_a_step_colours_its_node_lights_its_edge_and_gives_the_rule(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    key(qtbot, window, ".")
    assert coloured(window) == {"frames"}
    key(qtbot, window, ".")
    assert (coloured(window), lit_edges(window)) == ({"frames", "act"}, {("frames", "act")})
    expected = shown_text(window.workbench.replay)
    assert "act keeps the batch on axis 0." in expected
    assert "Rule of act (tanh): i j -> i j" in expected
    assert "step 2 of 6" in window.graph.picture().title
    key(qtbot, window, ",")
    assert coloured(window) == {"frames"}
    press(qtbot, window.workbench.replay, "Close")
    assert "out" in coloured(window)


def test_next_conflict_goes_round_them_and_labels_wait_for_theirs(make_window, qtbot):
    window = make_window()
    window.session.open_example(EXAMPLES["accidental_all_gather"])
    settled(window)
    seen = []
    for _ in range(4):
        key(qtbot, window, "c")
        seen.append((selected(window.session), len(window.graph.canvas.scene.labels)))
    assert seen == [("%1", 1), ("%3", 2), ("%2", 2), ("%1", 1)]


def test_no_panel_gives_away_the_ending(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    session, findings = window.session, window.workbench.findings

    def expected():
        text = shown_text(window)
        return "is rejected" in text, "The batch is reduced" in text, findings.tabs.tabText(0)

    fault = session.selection.place.value
    key(qtbot, window, ".")
    session.selection.pick(fault)
    assert expected() == (False, False, "Conflicts  0")
    assert not session.selection.details.value.chains
    assert not window.workbench.overview.outputs.rows.topLevelItem(0).row.tag
    assert not window.workbench.overview.outline.topLevelItem(0).row.tag
    key(qtbot, window, "c")
    assert expected() == (False, True, "Conflicts  1")
    session.replay.go(0)
    settled(window).session.selection.pick(fault)
    press(qtbot, window.workbench.replay, "Close")
    assert expected() == (True, True, "Conflicts  1")
    assert session.selection.details.value.chains


def test_what_a_pin_changed_waits_for_the_end(make_window, qtbot):
    window = make_window()
    window.session.open_example(EXAMPLES["accidental_all_gather"])
    press(qtbot, settled(window).workbench.findings, "Try it")
    assert "Communication falls" in shown_text(window.banner)
    key(qtbot, window, ".")
    assert "Communication falls" not in shown_text(window.banner)
    window.session.workspaces.begin({})


def test_a_group_is_outlined_when_its_last_op_joins(make_window):
    window, outlined = make_window(), []
    window.session.open_example(EXAMPLES["add_exp_squeeze"])
    for position in range(4):
        settled(window).session.replay.go(position)
        outlined.append(bool((settled(window).graph.canvas.scene.outlines.rects >= 0).all()))
    assert outlined == [False, False, False, True]


def test_a_shape_goes_from_a_receive_through_its_send(make_window):
    window = make_window()
    window.session.open_example(EXAMPLES["across_meshes"])
    settled(window).session.replay.go(4)
    assert lit_edges(window) == {("%restored#0", "DTensorSend"), ("DTensorSend", "%new_kernel")}


def test_a_presentation_keeps_both_ends_of_a_step_in_view(make_window):
    window = make_window()
    window.session.open_example(EXAMPLES["megatron_mlp"])
    settled(window).docks.is_presenting.set(True)
    window.window().resize(820, 720)
    canvas = window.graph.canvas
    for position in (2, 3, 7):
        settled(window).session.replay.go(position)
        settled(window)
        for rect in canvas.scene.boxes.rects[list(canvas.emphasis.path.boxes)].tolist():
            assert list(canvas.camera.area.intersected(Rect(*rect))) == rect
    assert lit_edges(window) == {("w_in", "%0")}


def test_playing_stops_at_the_end(make_window, qtbot, monkeypatch):
    monkeypatch.setattr(replay_bar, "STEP_MS", 0)
    monkeypatch.setattr(replay_bar, "CONFLICT_MS", 0)
    window, positions = make_window(CENTRED, BATCH), []
    replay = window.session.replay
    replay.frame.connect(lambda frame: positions.append(frame.position))
    key(qtbot, window, "r")
    qtbot.waitUntil(lambda: not replay.is_playing.value)
    assert list(dict.fromkeys(positions)) == [1, 2, 3, 4, 5, 6]


def test_scrubbing_opens_no_scope_until_it_is_let_go(make_window, qtbot):
    window = make_window(layered(40), BATCH)
    session, track = window.session, window.workbench.replay.track
    session.replay.go(0)
    before = settled(window).session.viewer.scene
    middle = QPoint(track.width() // 2, 5)
    qtbot.mousePress(track, LEFT, pos=middle)
    frame = settled(window).session.replay.frame.value
    assert frame.position == pytest.approx(frame.length / 2, abs=3)
    assert session.viewer.scene is before
    qtbot.mouseRelease(track, LEFT, pos=middle)
    assert selected(session) in settled(window).graph.canvas.scene.boxes.titles
    assert (window.graph.canvas.colouring.boxes.categories == NONE).any()


def test_another_pass_ends_the_replay(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    key(qtbot, window, ".")
    window.session.analysis.run(Run("fusion", {}))
    assert "out" in coloured(window)
    assert not window.session.replay.is_on


def test_presenting_hides_the_docks_and_enlarges_the_text(make_window, qtbot):
    window = make_window(CENTRED, BATCH)
    key(qtbot, window, ".")
    bench, canvas = window.workbench, window.graph.canvas

    def state():
        settled(window)
        return [
            dock.isVisible() for dock in bench.docks.closable
        ], bench.replay.sentence.font().pixelSize()

    bench.docks.left.hide()
    before, legend = state(), canvas.legend.height()
    key(qtbot, window, Qt.Key.Key_F11)
    assert state()[0] == [False] * 3
    assert state()[1] > 1.3 * before[1]
    assert canvas.viewport().scale > 1
    assert canvas.legend.height() > 1.2 * legend
    window.window().present(False)
    assert state() == before
