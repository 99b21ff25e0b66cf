import random

import numpy as np
import pytest

from inspector.graph.scope_paths import scope_path
from inspector.layout.elision import elide
from inspector.layout.grouping.repeats import RepeatedRun, find_repeats
from inspector.layout.metrics import BOX_HEIGHT, ROW_GAP, ROWS_PER_SCREEN, SMALL_SCENE_HEIGHT
from inspector.layout.scene import BoxKind
from inspector.layout.tree.paths import end_of_path
from tests.support.scenes import (
    check_findable,
    check_geometry,
    edges,
    model,
    node,
    run_batch,
    titles,
    tree_of,
)


@pytest.mark.parametrize(
    ("folder", "path"),
    [
        ("jit(f)/jit(main)/layer_0/mlp", ("layer_0", "mlp")),
        ("jit(f)", ()),
        ("jit(f)/block/jit(relu)", ("block", "relu")),
        ("jit(f)/jvp(layer_3)/mlp", ("forward", "layer_3", "mlp")),
        ("jit(f)/transpose(jvp(a/b))/c", ("backward", "a", "b", "c")),
        ("jit(f)/transpose(jvp(a))/soft/jvp(a)/soft", ("backward", "a", "soft")),
        ("jit(f)/vmap(a)/pjit[ name=x/y", ("a", "pjit")),
        ("/encoder/layer.0/attention", ("encoder", "layer.0", "attention")),
    ],
)
def test_scope_path(folder, path):
    assert scope_path(folder) == path


def test_repeats_are_found_with_their_shortest_period():
    tokens = [7, 8, *[1, 2, 1, 3, 4] * 6, 9, *[5, 6] * 8]
    assert find_repeats(np.array(tokens)) == [RepeatedRun(2, 32, 5), RepeatedRun(33, 49, 2)]
    assert find_repeats(np.arange(100)) == []


def test_a_small_graph_opens_whole():
    tree = tree_of(model(3))
    scene = tree.scene(tree.initial())
    assert (scene.boxes.scopes < 0).all()
    assert scene.outlines.titles[:3] == ["layer_0", "mlp", "norm"]


def test_a_small_graph_that_is_a_little_too_tall_for_the_window_has_closer_rows():
    chain = [f"v{n + 1} = f32[4] tanh(v{n})" for n in range(16)]
    tree = tree_of(["v0 = f32[4] parameter(0)", *chain])
    scene = tree.scene(tree.initial())
    assert scene.height == pytest.approx(SMALL_SCENE_HEIGHT)
    check_geometry(scene)


def test_layers_stack_and_one_shows_what_they_hold():
    tree = tree_of(model(48))
    scene = tree.scene(tree.initial())
    assert titles(scene, BoxKind.STACK) == ["layer ×47"]
    assert titles(scene, BoxKind.SCOPE) == ["mlp", "norm"]
    assert titles(tree.scene(tree.collapse_all(tree.initial())), BoxKind.STACK) == ["layer ×48"]


def test_layers_are_found_in_a_file_without_names():
    tree = tree_of(model(48, named=False))
    scene = tree.scene(tree.initial())
    (stack,) = titles(scene, BoxKind.STACK)
    assert stack == "residual block ×48"
    assert len(scene.boxes) < 16


@pytest.mark.parametrize("named", [True, False])
def test_the_faulty_layer_stands_out_of_its_stack(named):
    tree = tree_of(model(48, named, faulty=43))
    result = run_batch(tree)
    scene = tree.scene(tree.collapse_all(tree.initial()), result)
    box = scene.box_of_node[node(tree, "r43")]
    assert scene.boxes.kinds[box] == BoxKind.SCOPE
    assert len(titles(scene, BoxKind.STACK)) == 2
    if named:
        assert {("layer ×43", "layer_43"), ("layer_43", "layer ×4")} <= edges(scene)


def test_revealing_a_node_takes_only_its_layer_out_of_the_stack():
    tree = tree_of(model(48))
    scene = tree.scene(tree.reveal(tree.collapse_all(tree.initial()), node(tree, "t10")))
    assert titles(scene, BoxKind.STACK) == ["layer ×10", "layer ×37"]
    assert [detail.split()[0] for detail in scene.boxes.details[:2]] == ["(0–9)", "(11–47)"]
    assert scene.outlines.titles == ["layer_10", "mlp"]
    assert [title for _, title in tree.breadcrumb(node(tree, "t10"))] == ["main", "layer_10", "mlp"]


def test_an_op_without_a_name_goes_beside_its_user():
    lines = [line.partition(", metadata")[0] if line[:3] == "e1 " else line for line in model(3)]
    tree = tree_of(lines)
    assert tree.breadcrumb(node(tree, "e1"))[-1][1] == "norm"


def test_a_long_chain_without_names_or_repeats_opens_on_a_few_parts():
    choose = random.Random(0).choice
    opcodes = ["tanh", "negate", "abs", "sine", "cosine", "exponential"]
    chain = [f"v{n + 1} = f32[4] {choose(opcodes)}(v{n})" for n in range(5000)]
    tree = tree_of(["v0 = f32[4] parameter(0)", *chain])
    assert 4 < len(tree.scene(tree.initial()).boxes) <= 36
    check_findable(tree, tree.initial(), 2500)
    assert len(tree.scene(tree.reveal(tree.initial(), 2500)).boxes) < 200


@pytest.mark.parametrize(
    ("name", "scope", "title"),
    [
        ("/encoder/norm/Add_output_0", "encoder", "norm/Add"),
        ("/encoder/norm/Add_output_0", "encoder/norm", "Add"),
        ("/Split_output_1", "", "Split_output_1"),
        ("dense/MatMul:0", "dense", "MatMul"),
        ("logits_output_0", "", "logits_output_0"),
        ("/", "", "/"),
    ],
)
def test_a_title_leaves_out_the_path_that_its_scopes_show(name, scope, title):
    assert end_of_path(name, scope) == title


def test_a_caption_spells_out_control_characters():
    assert elide("a\n\x1b[2J\u202eb") == r"a\n\x1b[2J\u202eb"


def test_loose_ops_do_not_bury_the_layers():
    *layers, head = model(48)
    mask = [f"k{n + 1} = f32[8,4] negate(k{n})" for n in range(20)]
    named = [f'{line}, metadata={{op_name="jit(f)/op"}}' for line in mask]
    tree = tree_of([*layers, "k0 = f32[8,4] tanh(h48)", *named, head.replace("h48", "k20")])
    scene = tree.scene(tree.initial())
    assert len(scene.boxes) <= 11
    assert titles(scene, BoxKind.STACK)


def test_a_long_run_of_closed_layers_names_its_mask_once():
    tree = tree_of(model(48))
    state = tree.collapse_all(tree.initial())
    state = tree.toggle(state, tree.scopes.titles.index("layer"))
    assert titles(tree.scene(state), BoxKind.STUB) == ["to layer_0 and 47 others", "from mask"]
    opened = tree.scene(tree.reveal(state, node(tree, "m10")))
    assert ("from mask", "m10") in edges(opened)


def test_a_busy_view_keeps_to_one_screen_and_its_main_line_stands_out():
    lines = [f"v{n} = f32[4] parameter({n})" for n in range(4)]
    for n in range(4, 14):
        lines.append(f"v{n} = f32[4] custom-call(v{n - 1}, v{max(n - 3, 1)}, v0)")
    tree = tree_of(lines)
    scene = tree.scene(tree.only(tree.initial(), range(13)))
    check_geometry(scene)
    assert scene.height <= ROWS_PER_SCREEN * (BOX_HEIGHT + ROW_GAP) + 1
    names = scene.boxes.titles
    ends = zip(scene.edges.tails, scene.edges.heads, scene.edges.faint, strict=True)
    faint = {(names[tail], names[head]): is_faint for tail, head, is_faint in ends}
    assert not any(faint[f"v{n}", f"v{n + 1}"] for n in range(3, 12))
    assert all(faint["v0", f"v{n}"] for n in range(5, 13))


def test_a_residual_connection_in_a_plain_view_is_not_faint():
    tree = tree_of(model(3))
    assert not tree.scene(tree.expand_all(tree.initial())).edges.faint.any()
