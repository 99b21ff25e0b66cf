"""Shapes, against the schemas and the evaluator of the `onnx` package."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from inspector.ops.rulebook import RuleBook
from inspector.readers.onnx.control import CONTROL_FLOW
from inspector.readers.onnx.operators import entry_of
from tests.support.onnx_models import document, ints, model, result_type

IMAGE, TOKENS = "float[2,4,9,7] x", "float[2,5,6] x"
CASES = [
    (f"{IMAGE}, float[6,2,3,3] w", "y = Conv<group=2, strides=[2,1], pads=[1,0,2,0]>(x, w)"),
    (  # Older reference evaluators pad by the first two sizes, so those need the same padding.
        "float[3,4,9,7] x, float[6,4,2,2] w",
        'y = Conv<auto_pad="SAME_UPPER", strides=[2,3]>(x, w)',
    ),
    (f"{IMAGE}, float[4,3,3,3] w", "y = ConvTranspose<strides=[2,2], pads=[1,1,0,1]>(x, w)"),
    (IMAGE, "y = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x)"),
    (IMAGE, "y = GlobalAveragePool(x)"),
    (IMAGE, "y = DepthToSpace<blocksize=2>(x)"),
    (IMAGE, 's = Constant<value_floats=[1.0,1.0,0.6,2.0]>() y = Resize(x, "", s)'),
    (IMAGE, ints("p", 1, 0, 3, 2) + ints("a", 1, -1) + 'y = Pad(x, p, "", a)'),
    (IMAGE, "y = Flatten<axis=-1>(x)"),
    (TOKENS, ints("s", 0, -1, 3) + "y = Reshape(x, s)"),
    (
        TOKENS,
        ints("b", -1) + ints("e", -99) + ints("a", 1) + ints("s", -2) + "y = Slice(x,b,e,a,s)",
    ),
    (TOKENS, "a, b, y = Split<axis=1, num_outputs=3>(x)"),
    (TOKENS, ints("a", -1, 0) + "y = Unsqueeze(x, a)"),
    (TOKENS, ints("s", 3, 1, 1, 6) + "y = Expand(x, s)"),
    (TOKENS, ints("r", 1, 2, 3) + "y = Tile(x, r)"),
    (TOKENS, ints("a", 0, -1) + "y = ReduceMean<keepdims=0>(x, a)"),
    (TOKENS, ints("k", 2) + "v, y = TopK<axis=1>(x, k)"),
    (f"{TOKENS}, float[6] w", "y = MatMul(x, w)"),
    (f"{TOKENS}, float[3,6] w", 'y = Einsum<equation="...k,jk->j...">(x, w)'),
    (f"{TOKENS}, int64[3,4] i", "y = Gather<axis=1>(x, i)"),
    (f"{TOKENS}, int64[2,3,1] i", "y = GatherND<batch_dims=1>(x, i)"),
    (f"{TOKENS}, float[1,12,6] w, float[1,12,3] r", "y = LSTM<hidden_size=3>(x, w, r)"),
    (TOKENS, "s = SplitToSequence<axis=1>(x) y = ConcatFromSequence<axis=2>(s)"),
    (TOKENS, "s = Shape<start=1>(x) n = ReduceProd(s) y = ConstantOfShape(n)"),
]


@pytest.mark.parametrize(("inputs", "body"), CASES)
def test_the_type_is_what_running_gives(inputs, body):
    proto = model(inputs, body)
    graph = document(proto).graph
    declared = zip(proto.graph.input, graph.entry.parameters, strict=True)
    feeds = {i.name: np.zeros(graph.types[v].shape, graph.types[v].dtype) for i, v in declared}
    (expected,) = ReferenceEvaluator(proto).run(None, feeds)
    found = graph.types[graph.entry.results[0]]
    assert (found.dtype, found.shape) == (expected.dtype.name, expected.shape)
    rules = RuleBook(graph)
    assert all(rules.rule(node) for node in graph.entry.nodes if graph.inputs[node])


def test_every_standard_operator_up_to_opset_24_has_a_meaning():
    schemas = onnx.defs.get_all_schemas_with_history()
    standard = {(s.domain, s.name) for s in schemas if s.since_version <= 24}
    missing = {n for d, n in standard if d in ("", "ai.onnx.ml") and not entry_of(d, n)}
    assert missing == {*CONTROL_FLOW, "SequenceMap"}


@pytest.mark.parametrize(
    ("inputs", "body", "expected"),
    [
        ("float[n,s,8] x", ints("t", -1, 4) + "y = Reshape(x, t)", "float32[2*n*s,4]"),
        (
            "float[n,3] x",
            "c = Concat<axis=0>(x, x) y, z = Split<num_outputs=2>(c)",
            "float32[n,3]",
        ),
        ("float[n,3] x", "y = NonZero(x)", "int64[2,?]"),
        (
            "float[n,s,8] x, float[8,24] w",
            "y = com.microsoft.Attention<num_heads=2>(x, w)",
            "float32[n,s,8]",
        ),
        (
            "uint8[n,3] x, uint8[n,4] w, float s, uint8 z",
            "y = com.microsoft.QLinearConcat<axis=1>(s, z, x, s, z, w, s, z)",
            "uint8[n,7]",
        ),
        (
            "uint8[n,8,8,3] x, float s, uint8 z, uint8[5,3,3,3] w",
            "y = com.microsoft.QLinearConv<channels_last=1>(x, s, z, w, s, z, s, z)",
            "uint8[n,6,6,5]",
        ),
    ],
)
def test_open_sizes_and_fused_operators(inputs, body, expected):
    assert result_type(inputs, body) == expected
