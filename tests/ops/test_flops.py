"""Each op's count of operations, against counts worked out from its formula."""

import pytest

from inspector.model.document import Document
from inspector.ops.flops import UNKNOWN_FLOPS, Flops
from inspector.ops.rulebook import RuleBook
from tests.support import hlo, onnx_models
from tests.support.reading import ALL_SAMPLES


def last_flops(document, rules=()):
    graph = document.graph
    return RuleBook(graph, rules).flops(graph.producer[graph.original(graph.entry.results[0])])


MATRICES = "a = f32[8,16] parameter(0)\nb = f32[16,32] parameter(1)\n"
IMAGES = "x = f32[2,8,8,3] parameter(0)\nk = f32[3,3,3,5] parameter(1)\n"
CONVOLVED = "window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f"
CONVOLUTION = Flops(matrix=2 * (2 * 8 * 8 * 5) * 27)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            MATRICES
            + "y = f32[8,32] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
            Flops(matrix=2 * 8 * 16 * 32),
        ),
        (MATRICES + "y = f32[8,16] tanh(a)", Flops(vector=128)),
        (MATRICES + "y = f32[8] reduce(a, zero), dimensions={1}, to_apply=sum", Flops(vector=128)),
        (MATRICES + "y = f32[16,8] transpose(a), dimensions={1,0}", Flops()),
        (MATRICES + "y = f32[4,16] slice(a), slice={[0:4], [0:16]}", Flops()),
        (MATRICES + 'y = f32[8,32] custom-call(a, b), custom_call_target="mine"', UNKNOWN_FLOPS),
        (
            'a = f32[4,4] parameter(0)\ny = f32[4,4] custom-call(a), custom_call_target="Cholesky"',
            Flops(vector=64),
        ),
        (IMAGES + f"y = f32[2,8,8,5] convolution(x, k), {CONVOLVED}", CONVOLUTION),
        (
            IMAGES + "g = f32[2,8,8,5] parameter(2)\n"
            f"y = f32[3,3,3,5] custom-call(x, g), {CONVOLVED}, "
            'custom_call_target="__cudnn$convBackwardFilter"',
            CONVOLUTION,
        ),
    ],
)
def test_hlo(body, expected):
    assert last_flops(hlo.document(body)) == expected


def test_a_rule_gives_a_custom_call_its_count():
    document = hlo.document(MATRICES + 'y = f32[8,32] custom-call(a, b), custom_call_target="mine"')
    assert last_flops(document, ["mine: i k, k j -> i j"]) == Flops(matrix=2 * 8 * 16 * 32)


@pytest.mark.parametrize(
    ("inputs", "body", "matrix"),
    [
        ("float[4,8,16] a, float[16,32] b", "y = MatMul(a, b)", 2 * 4 * 8 * 16 * 32),
        (
            "float[8,16] a, float[16,32] b",
            'y = Einsum<equation="ik,kj->ij">(a, b)',
            2 * 8 * 16 * 32,
        ),
        ("float[2,6,8,8] x, float[4,3,1,1] k", "y = Conv<group=2>(x, k)", 2 * (2 * 4 * 64) * 3),
        (
            "float[5,2,3] x, float[1,16,3] w, float[1,16,4] r",
            "y = LSTM<hidden_size=4>(x, w, r)",
            2 * 5 * 2 * 16 * (3 + 4),
        ),
    ],
)
def test_onnx(inputs, body, matrix):
    assert last_flops(onnx_models.document(onnx_models.model(inputs, body))).matrix == matrix


@pytest.mark.parametrize("path", ALL_SAMPLES, ids=lambda path: path.name)
def test_no_count_is_negative(path):
    graph = Document.open(path).graph
    rules = RuleBook(graph)
    counts = [rules.flops(node) for node in range(len(graph.ops)) if not graph.forwards[node]]
    assert all(count >= 0 for flops in counts for count in flops if isinstance(count, int))
