import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from inspector.drawing.painter import Rect
from inspector.layout import metrics
from inspector.model.queries.place import GraphPlace
from inspector.model.teaching.lesson_file import shipped_lessons
from inspector.ui.canvas import figures
from inspector.ui.canvas.figures import FigureWidget
from tests.support.sessions import selected
from tests.support.windows import press, settled, shown_text

CONTROL = Qt.KeyboardModifier.ControlModifier


def presenting(make_window, lesson, page=1):
    tab = make_window()
    tab.window().present(True)
    tab.window().showNormal()
    tab.window().resize(1280, 720)
    tab.session.lesson.start(shipped_lessons()[lesson])
    settled(tab).session.lesson.turn(page - 1)
    return settled(tab)


def test_the_menus_and_toolbar_are_hidden_but_their_keys_work(make_window, qtbot):
    tab = presenting(make_window, "fusing")
    bars = tab.window().menuBar(), tab.toolbar
    assert not any(bar.isVisible() for bar in bars)
    qtbot.keyClick(tab.graph.canvas, Qt.Key.Key_PageDown)
    assert selected(settled(tab).session) == "shifted"
    qtbot.keyClick(tab.graph.canvas, Qt.Key.Key_F, CONTROL)
    assert tab.search.isVisible()
    qtbot.keyClick(tab.search, Qt.Key.Key_Escape)
    assert not tab.toolbar.isVisible()
    qtbot.keyClick(tab.graph.canvas, Qt.Key.Key_F11)
    assert all(bar.isVisible() for bar in bars)


def test_a_right_click_offers_the_hidden_menus(make_window):
    tab = presenting(make_window, "fusing")
    tab.graph.canvas.menu_requested.emit(None, QPoint())
    popup = QApplication.activePopupWidget()
    actions = {action.text(): action for action in popup.actions()}
    assert {"&Pass", "&Teach"} <= actions.keys()
    actions["Leave presentation mode"].trigger()
    popup.close()
    assert tab.toolbar.isVisible()


@pytest.mark.parametrize("page", [1, 4])
def test_a_small_graph_is_shown_whole_and_enlarged(make_window, page):
    camera = presenting(make_window, "collision", page).graph.canvas.camera
    assert camera.shows_whole
    assert camera.viewport.scale > 1


@pytest.mark.parametrize("lesson", ["following-the-batch", "wrong-softmax"])
def test_in_a_larger_graph_a_step_is_as_large_as_the_caption(make_window, lesson):
    tab = presenting(make_window, lesson)
    canvas = tab.graph.canvas
    tab.session.lesson.turn(2)
    caption = settled(tab).workbench.lesson.text.font().pixelSize()
    assert canvas.viewport().scale * metrics.TITLE_FONT == pytest.approx(caption)
    assert canvas.camera.shows(canvas.picture.rect(canvas.selection[0]))


@pytest.mark.parametrize(("lesson", "page"), [("following-the-batch", 5), ("restore", 4)])
def test_a_step_is_shown_with_its_operand_if_the_two_nearly_fill_the_view(
    make_window, lesson, page
):
    canvas = presenting(make_window, lesson, page).graph.canvas
    path = canvas.scene.boxes.rects[list(canvas.emphasis.path.boxes)].tolist()
    assert len(path) > 1
    assert all(canvas.camera.shows(Rect(*rect)) for rect in path)


def test_a_page_about_the_whole_result_zooms_out_to_it(make_window):
    tab = presenting(make_window, "blocked-fusion", page=5)
    assert not tab.graph.canvas.camera.shows_whole
    tab.session.lesson.turn(1)
    assert settled(tab).graph.canvas.camera.shows_whole


def test_the_presenters_own_zoom_outlasts_a_step(make_window):
    tab = presenting(make_window, "propagation", page=2)
    tab.graph.canvas.fit()
    scale = tab.graph.canvas.viewport().scale
    tab.session.replay.step(1)
    assert settled(tab).graph.canvas.viewport().scale == pytest.approx(scale, abs=0.02)


def test_a_question_about_two_nodes_is_answered_under_the_graph(make_window, qtbot):
    tab = presenting(make_window, "blocked-fusion", page=3)
    session, bar = tab.session, tab.workbench.replay
    matmul = session.selection.node
    session.lesson.turn(-1)
    step = shown_text(bar)
    session.selection.pick(GraphPlace(matmul, partner=session.selection.node))
    assert "opaque" in shown_text(bar)
    assert "opaque" not in step
    session.replay.step(0)
    session.replay.step(1)
    assert "opaque" not in shown_text(bar)
    press(qtbot, bar, "Details")
    assert tab.workbench.details.isVisible()


def test_a_click_on_the_memory_chart_is_answered_under_the_graph(make_window, qtbot):
    bench = presenting(make_window, "making-it-fit").workbench
    qtbot.keyClick(bench.chart.chart, Qt.Key.Key_Right)
    assert "16 GiB" in shown_text(bench.replay)


def test_the_edge_that_carries_a_predicted_collective_offers_to_play_it(make_window):
    session = presenting(make_window, "collision", page=4).session
    [operand], _ = session.selection.details.value.neighbours.values()
    session.selection.pick(GraphPlace(session.selection.node, source=operand.place.value))
    session.client.wait()
    [exhibit] = session.selection.details.value.exhibits
    assert exhibit.title == "The all-gather of `%0` over `model`"


def test_a_predicted_collective_plays_to_its_end(make_window, qtbot, monkeypatch):
    monkeypatch.setattr(figures, "ROUND_MS", 10)
    panel = presenting(make_window, "collision", page=4).workbench.lesson
    assert "The all-gather of %0 over model" in shown_text(panel)
    [figure] = filter(FigureWidget.isVisible, panel.findChildren(FigureWidget))
    assert figure.player.traffic.exhibit.groups == ((0, 1, 2, 3), (4, 5, 6, 7))
    qtbot.waitUntil(lambda: not figure.player.is_playing)
    assert figure.drawing.figure.time == 4
    end = figure.drawing.grab().toImage()
    press(qtbot, figure, "Play")
    assert figure.drawing.figure.time == 0
    assert figure.drawing.grab().toImage() != end


def test_a_graph_that_would_fit_only_when_too_small_is_cropped_instead(make_window):
    assert presenting(make_window, "merged-axes", page=2).graph.canvas.viewport().scale > 1
