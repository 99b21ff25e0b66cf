import pytest
from PySide6.QtWidgets import QScrollArea

from inspector.layout.scene import NONE
from inspector.model.queries.opening import DocumentSource
from inspector.ui.canvas.camera import Viewport
from inspector.ui.whatif.changes import ChangeList
from tests.support.sessions import BATCH, CENTRED, find, layered, selected
from tests.support.windows import settled, shown_text

EARLIER = (
    CENTRED.replace("tanh(x)", "negate(x)")
    .replace("f32[4] reduce", "f32[8] reduce")
    .replace("dimensions={0}", "dimensions={1}")
)


def both_settled(window):
    for _ in range(3):
        settled(window).workbench.versions.pair.earlier.client.wait()
    return window


@pytest.fixture
def window(make_window):
    window = make_window(CENTRED)
    window.session.comparison.compare_with(DocumentSource("old", EARLIER.encode()))
    return both_settled(window)


def canvases(window):
    versions = window.workbench.versions
    return [versions.sides[one].graph.canvas for one in (versions.pair.earlier, window.session)]


def marks(canvas):
    return {canvas.scene.boxes.titles[box]: mark for box, mark in canvas.emphasis.changed.items()}


def test_two_versions_are_compared_with_no_pass(window):
    assert "1 op added, 1 op removed and 1 op changed." in shown_text(window.banner)
    earlier, later = canvases(window)
    assert marks(earlier) == {"act": "removed", "mean": "changed"}
    assert marks(later) == {"act": "added", "mean": "changed"}
    note = window.session.comparison.changes.value.shown[-1].note
    assert note == "dimensions: [1] → [0]; type: f32[8] → f32[4]"
    window.session.comparison.stop()
    assert not earlier.isVisible() and window.docks.left.isVisible()


def test_the_selected_change_shows_its_earlier_and_later_values_whole(window):
    changes = window.findChild(ChangeList)
    changes.rows.setCurrentItem(changes.rows.topLevelItem(2))
    assert shown_text(changes).split() == [
        *("dimensions", "Before", "[1]", "After", "[0]"),
        *("type", "Before", "f32[8]", "After", "f32[4]"),
    ]
    assert not changes.findChild(QScrollArea).verticalScrollBar().maximum()
    changes.rows.setCurrentItem(changes.rows.topLevelItem(0))
    assert not shown_text(changes)


def test_the_view_the_selection_and_the_pass_are_shared(window):
    earlier, later = canvases(window)
    old = window.workbench.versions.pair.earlier
    earlier.set_viewport(Viewport(120, 200, 2))
    settled(window)
    assert later.viewport() == pytest.approx((120, 200, 2), abs=30)
    assert later.viewport().scale == 2
    old.selection.pick(find(old, "spread"))
    assert selected(window.session) == "spread"
    window.session.analysis.run(BATCH)
    assert both_settled(window) and old.analysis.shown == BATCH
    assert selected(old) == "mean"


def test_a_box_whose_result_is_new_is_paired_by_its_other_ops(make_window):
    earlier = layered(40)
    added = 'more = f32[8,4] cosine(t39.11), metadata={op_name="jit(f)/layer_39/op"}\n  r39 ='
    window = make_window(earlier.replace("r39 =", added).replace("reduce(t39.11", "reduce(more"))
    window.session.comparison.compare_with(DocumentSource("old", earlier.encode()))
    both_settled(window).session.search.find("layer_39")
    window.session.search.step(1)
    pair = both_settled(window).workbench.versions.pair
    assert pair.partners(pair.later)[window.session.selection.node] == NONE
    assert pair.earlier.selection.details.value.title.startswith("layer ×40")
