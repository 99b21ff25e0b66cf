from dataclasses import replace

import numpy as np
import pytest

from inspector.layout.colouring import colour_scene
from inspector.layout.outline import make_outline
from inspector.layout.scene import BoxKind
from inspector.model.state.picking import item_of_node
from inspector.passes.exhibits import EdgeLabel, Group, Tone
from inspector.passes.findings import Severity
from inspector.passes.replay import ReplayTimeline
from inspector.progress import CancelledError
from tests.support.scenes import check_geometry, edges, model, node, run_batch, titles, tree_of


@pytest.fixture(scope="module")
def faulty():
    tree = tree_of(model(20, faulty=7))
    return tree, run_batch(tree)


def value(tree, name):
    return tree.graph.outputs[node(tree, name)][0]


def test_toggling_turns_a_box_into_an_outline_and_back(faulty):
    tree, _ = faulty
    closed = tree.collapse_all(tree.initial())
    boxes = tree.scene(closed).boxes
    stack = int(boxes.scopes[boxes.titles.index("layer ×20")])
    scene = tree.scene(tree.toggle(closed, stack))
    assert scene.outlines.scopes.tolist() == [stack]
    assert titles(scene, BoxKind.SCOPE) == [f"layer_{n}" for n in range(20)]
    assert tree.toggle(tree.toggle(closed, stack), stack) == closed


def test_a_collapsed_scope_shows_the_fault_inside_it(faulty):
    tree, result = faulty
    scene = tree.scene(tree.initial(), result)
    colours = colour_scene(tree, scene, result)
    box = scene.boxes.titles.index("layer_7")
    assert colours.boxes.findings.nonzero()[0].tolist() == [box]
    assert colours.categories[colours.boxes.categories[box]].tone is Tone.FAULT
    assert sum(share for _, share in colours.category_shares[box]) == pytest.approx(1)
    assert colours.boxes.axes[scene.boxes.titles.index("x")] == 0
    outline = tree.outline(result)
    found = [(outline.titles[scope], worst) for scope, worst in sorted(outline.severities.items())]
    assert found == [(t, Severity.ERROR) for t in ("main", "layer ×20", "layer_7", "norm")]


def test_the_outline_does_not_count_notes(faulty):
    tree, result = faulty
    error = result.findings[0]
    findings = [error, replace(error, severity=Severity.NOTE)]
    outline = make_outline(tree.scopes, tree.scope_names, np.array([error.node]), findings)
    assert outline.findings.max() == 1


def test_a_replay_colours_only_what_has_been_reached(faulty):
    tree, result = faulty
    scene = tree.scene(tree.initial(), result)
    start = colour_scene(tree, scene, result, ReplayTimeline(result).partial_result(0))
    assert (start.boxes.categories == -1).all()
    assert not start.boxes.findings.any()
    timeline = ReplayTimeline(result)
    assert colour_scene(
        tree, scene, result, timeline.partial_result(timeline.conflicts[0])
    ).boxes.findings.any()


def test_the_path_to_a_fault_is_highlighted_and_its_edge_is_rejected(faulty):
    tree, result = faulty
    finding = result.findings[0]
    scene = tree.scene(tree.reveal(tree.initial(), finding.node), result)
    highlighted = {scene.boxes.titles[box] for box in tree.highlight(scene, finding.path).boxes}
    assert {"x", "e7", "r7"} <= highlighted
    assert not {"mask", "output"} & highlighted
    rejected = colour_scene(tree, scene, result).rejected
    assert "r7" in [scene.boxes.titles[head] for head in scene.edges.heads[rejected]]


def test_a_batched_input_is_a_box_although_it_is_named_like_a_weight():
    tree = tree_of(model(20))
    result = run_batch(tree)
    result.marked_axis = {value(tree, "w9"): 0}.get
    assert titles(tree.scene(tree.initial(), result), BoxKind.INPUT) == ["x", "params.l[9].w"]


def test_only_the_neighbours(faulty):
    tree, _ = faulty
    state = tree.only(tree.initial(), tree.neighbours(node(tree, "m3")))
    scene = tree.scene(state)
    assert edges(scene) == {("t3", "m3"), ("mask", "m3"), ("m3", "e3")}
    assert item_of_node(scene, node(tree, "y")) is None
    assert "output" in tree.scene(tree.only(state, None)).boxes.titles


def test_a_hub_is_cut_into_stubs(faulty):
    tree, _ = faulty
    scene = tree.scene(tree.expand_all(tree.initial()))
    assert titles(scene, BoxKind.STUB) == ["to m0 and 19 others", *["from mask"] * 20]
    assert scene.boxes.nodes[-1] == node(tree, "mask")
    check_geometry(scene)


def test_a_group_is_outlined_and_collapses():
    tree = tree_of(model(2))
    result = run_batch(tree)
    result.groups = lambda: [Group("fused", [node(tree, "m0"), node(tree, "e0")], 1)]
    scene = tree.scene(tree.initial(), result)
    row = scene.outlines.titles.index("fused")
    assert scene.outlines.titles[scene.outlines.parents[row]] == "layer_0"
    assert colour_scene(tree, scene, result).outlines[row] == 1

    state = tree.toggle(tree.initial(), int(scene.outlines.scopes[row]))
    assert {("t0", "fused"), ("fused", "r0")} <= edges(tree.scene(state, result))
    assert not titles(
        tree.scene(tree.reveal(state, node(tree, "m0"), result), result), BoxKind.GROUP
    )


def test_labels_go_on_edges_and_add_those_that_are_missing():
    tree = tree_of(model(4))
    result = run_batch(tree)
    result.edge_labels = lambda: [
        EdgeLabel(value(tree, "e0"), None, "all-reduce"),
        EdgeLabel(value(tree, "t0"), node(tree, "q0"), "added", predicted=True),
        EdgeLabel(value(tree, "w1"), node(tree, "d1"), "reshard"),
    ]
    scene = tree.scene(tree.initial(), result)
    names, all_edges = scene.boxes.titles, scene.edges
    labelled = {
        (names[all_edges.tails[edge]], names[all_edges.heads[edge]], text, all_edges.dashed[edge])
        for edge, text in zip(scene.labels.edges, scene.labels.texts, strict=True)
    }
    assert labelled == {
        *[("e0", "r0", "all-reduce", False), ("e0", "q0", "all-reduce", False)],
        *[("t0", "q0", "added", True), ("params.l[1].w", "d1", "reshard", False)],
    }
    check_geometry(scene)


def test_from_left_to_right_every_edge_runs_to_the_right(faulty):
    tree, result = faulty
    scene = tree.scene(tree.reveal(tree.initial(), node(tree, "r7")), result, left_to_right=True)
    rects = scene.boxes.rects
    assert (rects[scene.edges.tails, 2] < rects[scene.edges.heads, 0]).all()
    assert (rects[:, 2] - rects[:, 0] > rects[:, 3] - rects[:, 1]).all()


def test_a_state_outlives_its_graph(faulty):
    tree, _ = faulty
    state = tree.reveal(tree.expand_all(tree.initial()), node(tree, "w19"))
    assert tree_of("x = f32[] parameter(0)").scene(state).boxes.titles == ["x", "output"]


def test_layout_can_be_cancelled(faulty):
    def cancel(stage, share):
        if share > 0.5:
            raise CancelledError

    tree, _ = faulty
    with pytest.raises(CancelledError):
        tree.scene(tree.expand_all(tree.initial()), progress=cancel)
