"""What holds of every graph."""

import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from inspector.ops.definition import FusionPattern
from inspector.passes.fusion.colouring import COLOURS, colour_apart
from inspector.passes.fusion.tvmscript import TvmScriptPrinter
from tests.support.reading import problems_in
from tests.support.relax import chain, module, run, tensor

OPS = (
    "R.exp({a})",
    "R.add({a}, {b})",
    "R.multiply({a}, R.const(2.0))",
    "R.add({a}, R.const([1.0]))",
    "R.zeros_like({a})",
    "R.matmul({a}, {b})",
    "R.permute_dims({a})",
    "R.sort({a})",
    "R.subtract({a}, R.sum({b}, axis=1, keepdims=True))",
    "R.nn.dropout({a})[0]",
    "R.concat(({a},))",
    "R.clip({a}, 0, n)",
)


@st.composite
def modules(draw):
    """Every value is square, so that any op fits any operands."""
    size = draw(st.sampled_from([4, "n", "n * 2"]))
    names, bindings = ["x"], []
    for index, op in enumerate(draw(st.lists(st.sampled_from(OPS), min_size=4, max_size=20))):
        a, b = draw(st.sampled_from(names[-2:])), draw(st.sampled_from(names))
        bindings.append(f"v{index} = {op.format(a=a, b=b)}")
        names.append(f"v{index}")
    outputs = ", ".join(sorted({names[-1], draw(st.sampled_from(names[1:]))}))
    return chain("; ".join(bindings), f'x: {tensor(size, size)}, s: R.Shape(["n"])', outputs)


@given(modules(), st.sampled_from([2, 5, 256]))
def test_groups_partition_the_ops_into_an_acyclic_graph_of_well_formed_functions(text, depth):
    result = run(text, max_depth=depth)
    graph = result.graph
    assert result.verdict == "accepted"

    grouped = [node for group in result.groups() for node in group.nodes]
    assert len(grouped) == len(set(grouped))
    group_of = {node: group for group in result.groups() for node in group.nodes}
    owner = [group_of[n].nodes[-1] if n in group_of else n for n in range(len(graph.ops))]
    contracted = nx.DiGraph(
        (owner[graph.producer[value]], owner[node])
        for node, inputs in enumerate(graph.inputs)
        for value in inputs
        if owner[graph.producer[value]] != owner[node]
        and "only_measured" not in graph.ops[node].attributes
    )
    assert nx.is_directed_acyclic_graph(contracted)
    for edge in contracted.edges:
        colours = [group_of[node].category for node in edge if node in group_of]
        assert len(colours) == len(set(colours))

    for fused in result.functions:
        patterns = [fused.plan.dag.patterns[index] for index in fused.members]
        assert len(patterns) <= depth
        assert max(patterns) < FusionPattern.OPAQUE
        assert patterns.count(FusionPattern.OUT_ELEMENTWISE_FUSABLE) <= 1
        assert problems_in(module(TvmScriptPrinter(fused).text())) == []


@given(modules())
def test_everything_can_be_explained(text):
    result = run(text)
    for rejection in result.rejected:
        assert result.names.short_of_node(rejection.target) in result.explain(rejection)
    for value in result.trace():
        assert (
            result.names.short_of_node(result.graph.producer[value]) in result.step(value).message
        )
        assert result.why(value)[-1].value == value


def test_a_group_with_many_neighbours_still_differs_from_each():
    count = 5 * COLOURS
    hub = count - 1
    *spokes, centre = colour_apart([*({hub} for _ in range(hub)), set(range(hub))])
    assert centre not in spokes
    assert max(spokes) < COLOURS
