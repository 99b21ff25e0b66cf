"""What is recognised in graphs that name no scopes."""

import random
import re
from itertools import pairwise

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.layout.blocks import naming
from inspector.layout.blocks.ends import ends
from inspector.layout.scene import BoxKind, Family
from inspector.layout.tree.features import Feature
from inspector.layout.tree.file_scopes import ScopeKind, ScopeNode
from inspector.layout.tree.members import MemberGraph, Wiring, set_members
from inspector.layout.tree.scopes import ROOT
from tests.support.networks import Network, resnet, training_step, transformer
from tests.support.scenes import check_geometry, edges, titles, tree_of, tree_of_text


def children(tree, *path):
    """The headings of the scopes within the one that those titles lead to."""
    scopes, scope = tree.scopes, ROOT
    for title in path:
        scope = next(child for child in scopes.children[scope] if scopes.titles[child] == title)
    return [scopes.heading(child) for child in scopes.children[scope]]


def tree_of_transformer(layers, **options):
    net, logits = transformer(layers, **options)
    return net.tree(logits)


@pytest.mark.parametrize("norm_first", [True, False])
def test_a_transformer_has_an_embedding_layers_and_a_head(norm_first):
    tree = tree_of_transformer(6, norm_first=norm_first)
    assert children(tree)[:2] == ["embedding", "transformer layer ×6"]
    for number in range(6):
        layer = ("transformer layer", f"transformer layer {number}")
        assert children(tree, *layer) == ["attention", "MLP"]
        assert {"norm", "softmax"} <= set(children(tree, *layer, "attention"))


def test_a_transformer_opens_on_one_layer_and_the_stack_of_the_rest():
    tree = tree_of_transformer(6)
    scene = tree.scene(tree.initial())
    chain = ["tokens", "embedding", "attention", "MLP", "transformer layer ×5", "head", "output"]
    assert edges(scene) == set(pairwise(chain))
    families = dict(zip(scene.boxes.titles, scene.boxes.families.tolist(), strict=True))
    assert [families[title] for title in chain[1:4]] == [
        Family.INDEXING, Family.ATTENTION, Family.PRODUCT,
    ]  # fmt: skip
    assert "attention, MLP" in scene.boxes.details[scene.boxes.titles.index(chain[4])]


def test_the_order_of_the_ops_in_the_file_does_not_matter():
    net, logits = transformer(5)
    needs = nx.DiGraph(
        (operand, line.split()[0])
        for line in net.lines
        for operand in line.partition("(")[2].partition(")")[0].split(", ")
        if operand in net.shapes
    )
    keys = {name: random.Random(name).random() for name in needs}
    net.lines = [
        net.lines[int(name[1:])] for name in nx.lexicographical_topological_sort(needs, keys.get)
    ]
    assert children(net.tree(logits)) == ["embedding", "transformer layer ×5", "head"]


def purposes(tree):
    products = (node for node, op in enumerate(tree.graph.ops) if op.kind == "dot")
    return list(map(tree.summaries.purpose, products))


def test_the_products_of_a_layer_say_what_they_are_for():
    tree = tree_of_transformer(4)
    layer = ["query", "key", "value", "scores", "weighted values", "output", "up", "down"]
    assert purposes(tree) == [*layer * 4, ""]
    scene = tree.scene(tree.expand_all(tree.initial()))
    assert set(layer) <= set(scene.boxes.details)


def test_the_key_is_told_from_the_query_by_its_axis_and_not_by_its_place():
    net, logits = transformer(4)
    # Sum over the scores' other axis, which comes from the first projection.
    text = net.text(logits).replace(
        "={3}, rhs_contracting_dims={2}", "={2}, rhs_contracting_dims={2}"
    )
    assert purposes(tree_of_text(text))[:3] == ["key", "query", "value"]


def test_the_slices_of_one_projection_join_the_products_that_read_them():
    net = Network()
    x = net.input((4, 6, 8), "x")
    for _ in range(8):
        fused = net.linear(x, 16)
        halves = (f"slice={{[0:4], [0:6], [{at}:{at + 8}]}}" for at in (0, 8))
        q, k = (net.each("copy", net.op("slice", (4, 6, 8), fused, attributes=a)) for a in halves)
        x = net.norm(net.dot(q, k, (4, 6, 6), (2, 2), "0"))
    tree = net.tree(x)
    slices = [node for node, op in enumerate(tree.graph.ops) if op.kind == "slice"]
    assert {tree.breadcrumb(node)[-1][1].split()[0] for node in slices} == {"matmul"}


def test_a_classifier_that_convolves_one_pixel_is_in_no_stage():
    net, x = resnet([3, 3])
    pooled = net.op("slice", (2, 1, 1, 16), x, attributes="slice={[0:2], [0:1], [0:1], [0:16]}")
    assert children(net.tree(net.convolution(pooled, 10)))[-2:] == ["stage 2", "convolution"]


def test_the_arithmetic_of_a_gather_s_indices_is_one_closed_box():
    net = Network()
    table, indices = net.input((50, 8), "table"), net.input((4, 1), "indices", "s32")
    for opcode in random.Random(0).choices(["negate", "abs", "sign", "not"], k=90):
        indices = net.op(opcode, (4, 1), indices, dtype="s32")
    how = "offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1"
    rows = net.op("gather", (4, 8), table, indices, attributes=f"{how}, slice_sizes={{1,8}}")
    tree = net.tree(rows)
    assert ("indices", "index arithmetic") in edges(tree.scene(tree.initial()))


def test_a_convolutional_network_has_a_stage_for_each_size_of_image():
    net, result = resnet([3, 4, 3])
    tree = net.tree(result)
    assert children(tree) == ["convolution", "stage 1", "stage 2", "stage 3"]
    assert children(tree, "stage 2") == ["convolution", "residual block ×4"]
    scene = tree.scene(tree.initial())
    assert scene.boxes.details[scene.boxes.titles.index("stage 2")] == "residual block ×4"


def test_a_sigmoid_that_is_spelt_with_tanh_still_makes_a_recurrent_cell():
    net = Network()
    x, half = net.input((5, 8), "x"), net.op("constant", (5, 8), "{...}")
    for _ in range(12):
        y = net.linear(x, 8)
        squashed = net.each("tanh", net.each("multiply", y, half))
        gate = net.each("add", net.each("multiply", squashed, half), half)
        x = net.each("multiply", gate, net.each("tanh", y))
    assert "recurrent gates" in net.tree(x).scopes.titles


def test_a_training_step_has_its_four_phases():
    net, results = training_step(12)
    tree = net.tree(*results)
    assert children(tree) == ["forward", "loss", "backward", "optimizer"]
    assert children(tree, "optimizer") == ["update ×12"]
    products = dict(zip(tree.scopes.titles, tree.scopes.products, strict=True))
    assert (products["forward"], products["backward"], products["optimizer"]) == (12, 24, 0)


def test_a_scalar_with_its_gradient_by_an_input_has_two_passes():
    net = Network()
    x = forward = net.input((4, 4), "x")
    for _ in range(30):
        forward = net.each("tanh", forward)
    forward = backward = net.dot(forward, x, (4, 4), (1, 0))
    for _ in range(30):
        backward = net.each("cosine", net.dot(backward, x, (4, 4), (1, 1)))
    loss = net.op("reduce", (), forward, net.zero, attributes="dimensions={0,1}, to_apply=sum")
    assert children(net.tree(loss, backward)) == ["forward", "backward"]


def test_a_product_that_a_tpu_runs_as_a_convolution_is_still_a_product():
    net = Network()
    labels = 'dim_labels=bf_io->bf, metadata={op_name="jit(f)/dot_general"}'
    y = net.op("convolution", (4, 8), net.input((4, 4), "x"), net.weight(4, 8), attributes=labels)
    tree = net.tree(y)
    assert Family.PRODUCT in tree.scene(tree.initial()).boxes.families


def test_a_kernel_that_a_generic_target_runs_is_known_by_the_name_of_its_op():
    call = 'splash_mha_fwd.3 = f32[4] custom-call(x), custom_call_target="tpu_custom_call"'
    tree = tree_of(["x = f32[4] parameter(0)", call])
    assert Family.ATTENTION in tree.scene(tree.initial()).boxes.families


def test_weights_that_are_used_twice_do_not_make_a_backward_pass():
    net = Network()
    x, shared = net.input((5, 8), "x"), [net.weight(8, 8) for _ in range(4)]
    for weight in shared * 12:
        x = net.each("tanh", net.dot(x, weight, (5, 8), (1, 0)))
    assert "backward" not in net.tree(x).scopes.titles


def test_a_layer_is_told_from_its_like_by_its_weight():
    net = Network()
    x = net.input((5, 8), "x")
    for width in range(9, 31):
        x = net.each("negate", net.each("abs", net.each("negate", net.linear(x, width))))
    tree = net.tree(x)
    layers = [
        scope for scope, title in enumerate(tree.scopes.titles) if title.startswith("linear ")
    ]
    assert list(map(tree.summaries.detail, layers[:2])) == ["fc0", "fc1"]


def chain_of(count):
    choose = random.Random(0).choice
    opcodes = ["tanh", "negate", "abs", "sine", "cosine", "floor"]
    chain = [f"v{n + 1} = f32[4] {choose(opcodes)}(v{n})" for n in range(count)]
    return tree_of(["v0 = f32[4] parameter(0)", *chain])


def test_a_few_hundred_ops_in_which_nothing_is_recognised_stay_uncut():
    assert len(chain_of(280).scopes) == 1


def test_the_parts_of_a_long_chain_are_named_by_their_ops():
    parts = children(chain_of(900))
    assert len(parts) == 10
    assert all(re.fullmatch(r"part \d+: [a-z]+, [a-z]+", title) for title in parts)


def test_the_counts_on_closed_boxes_add_up_to_the_file_s():
    tree = tree_of_transformer(6)
    inside = sum(tree.scopes.ops[scope] for scope in tree.scopes.children[ROOT])
    assert inside + 1 == tree.graph.module.opcodes.total()  # The input `tokens` has its own box.


def test_many_inputs_that_are_one_argument_share_a_box():
    net, x = transformer(4)
    for layer in range(6):
        x = net.each("add", x, net.input(net.shapes[x], f"cache[{layer}]"))
    tree = net.tree(x)
    scene = tree.scene(tree.initial())
    assert titles(scene, BoxKind.INPUT) == ["tokens"]
    assert scene.boxes.details[scene.boxes.titles.index("cache")] == "6 inputs"


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.randoms(use_true_random=True))
def test_edges_run_one_way_between_closed_boxes_whatever_the_scopes(random):
    net = Network()
    values = [net.input((4, 8), "x")]
    folders = ["a", "a/b", "a/c", "d", "layer_0", "layer_1", "layer_2", "layer_2/e"]
    is_named, folder = random.random() < 0.7, "a"
    for _ in range(120):
        x, y = random.choice(values[-2:]), random.choice(values[-random.choice([4, 40]) :])
        values.append(net.linear(x, 8) if random.random() < 0.2 else net.each("add", x, y))
        folder = random.choice(folders) if random.random() < 0.15 else folder
        net.lines[-1] += f', metadata={{op_name="jit(f)/{folder}/op"}}' if is_named else ""
    tree = tree_of_text(net.text(values[-1]))
    state = tree.initial()
    for _ in range(3):
        scene = tree.scene(state)
        check_geometry(scene)
        arrows = zip(scene.edges.tails.tolist(), scene.edges.heads.tolist(), strict=True)
        assert nx.is_directed_acyclic_graph(nx.DiGraph(arrows))
        state = tree.toggle(state, random.randrange(len(tree.scopes)))


@pytest.mark.parametrize(("is_lstm", "name"), [(True, "LSTM"), (False, "recurrent")])
def test_an_lstm_is_told_from_a_gru(is_lstm, name):
    net = Network()
    x = state = net.input((5, 8), "x")
    for _ in range(16):
        y = net.linear(x, 8)
        gate = net.each("logistic", y)
        state = net.each("add", state, net.each("multiply", gate, net.each("tanh", y)))
        x = net.each("multiply", gate, net.each("tanh", state)) if is_lstm else state
    tree = net.tree(x)
    assert tree.summaries.detail(ROOT) == name


def test_a_repeated_run_that_is_not_recognised_has_its_colour_and_its_python_function():
    lines = ["v0 = f32[4,4] parameter(0)"]
    step = [("sine", 2), ("cosine", 2), *[("negate", 1), ("abs", 1)] * 3, ("all-gather", 1)]
    for n, (opcode, frame) in enumerate(step * 20):
        lines.append(f"v{n + 1} = f32[4,4] {opcode}(v{n}), metadata={{stack_frame_id={frame}}}")
    tree = tree_of_text(
        'HloModule m\n\nFileNames\n1 "orbit.py"\n\nFunctionNames\n1 "integrate"\n2 "force"\n\n'
        "FileLocations\n1 {file_name_id=1 function_name_id=1 line=9}\n"
        "2 {file_name_id=1 function_name_id=2 line=3}\n\n"
        "StackFrames\n1 {file_location_id=1 parent_frame_id=1}\n"
        "2 {file_location_id=2 parent_frame_id=2}\n\n"
        "ENTRY main {\n" + "\n".join(lines) + "\n}"
    )
    boxes = tree.scene(tree.collapse_all(tree.initial())).boxes
    stack = boxes.kinds.tolist().index(BoxKind.STACK)
    assert (boxes.details[stack], boxes.families[stack]) == ("in integrate", Family.COLLECTIVE)


@pytest.mark.parametrize(("has_product", "title"), [(True, "head"), (False, "output ops")])
def test_what_follows_the_layers_is_a_head_only_with_a_product(has_product, title):
    net = Network()
    x = net.each("abs", net.mlp(net.mlp(net.input((4, 8), "x"))))
    tree = net.tree(net.linear(x, 2) if has_product else net.each("sine", x))
    *layers, before_last, last = (
        node for node, op in enumerate(tree.graph.ops) if op.kind in ("dot", "tanh", "abs", "sine")
    )
    members = [set_members(ScopeNode(ScopeKind.PART, "layers"), layers), before_last, last]
    graph = MemberGraph(Wiring(tree.graph, tree.uses, tree.box_graph, tree.features), members)
    assert [block.title for block in ends(graph, False, False) if block.members] == [title]


def test_neither_a_loss_nor_one_product_has_the_colour_of_attention():
    tree = tree_of_transformer(4)
    scopes, summaries = tree.scopes, tree.summaries
    products = [scope for scope, title in enumerate(scopes.titles) if title == "head"]
    for scope in products:
        summaries.features[scope] |= Feature.ATTENTION
    assert set(map(summaries.family, products)) == {Family.PRODUCT}
    scopes.titles[loss := scopes.titles.index("softmax")] = "loss"
    assert summaries.family(loss) == Family.REDUCTION


def test_ops_that_take_the_shape_of_an_activation_are_not_called_weights():
    names = [naming.side_input(0, reads_activation) for reads_activation in (False, True)]
    assert names == ["weights, constants", "sizes, constants"]
