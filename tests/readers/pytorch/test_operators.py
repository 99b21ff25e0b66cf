import pytest

import inspector
from inspector.ops.factors.notation import format_rule
from inspector.ops.rulebook import RuleBook
from inspector.readers.pytorch.operators import filled_table
from inspector.readers.pytorch.operators.signatures import overload_of
from tests.support.fx import batch, errors, printed


def rule_of(inputs, call):
    graph = inspector.load(printed(inputs, f"y: {call}", "return y")).document.graph
    rule = RuleBook(graph).rule(graph.entry.nodes[-1])
    return rule and format_rule(rule)


@pytest.mark.parametrize(
    ("inputs", "call", "expected"),
    [
        ("x: f32[2, 3]", "f32[2, 3] = aten.rsub.Scalar(x, 1)", "(), i j -> i j"),
        ("x: i64[2, 3]", "f32[2, 3] = aten.div.Tensor(x, 2)", "i j, () -> i j"),
        ("x: f32[2, 3]", "f32[] = aten.sum(x)", "i j -> (); reduced i j"),
        ("x: f32[]", "f32[] = aten.cumsum(x, 0)", "() -> ()"),
        ("x: f32[2, 3], e: f32[0]", "f32[2, 3] = aten.cat([e, x], -2)", "i j -> i j"),
        ("x: f32[2, 3, 4]", "f32[4, 2, 3] = aten.movedim.int(x, -1, 0)", "i j k -> k i j"),
        ("x: f32[2, 3]", "f32[2, 3] = aten.roll(x, [1])", "i j -> k l; mixed i j k l"),
        (
            "b: f32[5], x: f32[2, 3], w: f32[3, 5]",
            "f32[2, 5] = aten.addmm(b, x, w)",
            "i j, j k, k -> i k; reduced j",
        ),
        (
            "x: f32[2, 3, 4, 5], i: i64[6, 1], j: i64[7]",
            "f32[2, 6, 7, 5] = aten.index.Tensor(x, [None, i, j])",
            "i j k l, m n, p -> i m p l; reduced j k; resized n",
        ),
        (
            "x: f32[2, 3, 4, 5], i: i64[6], j: i64[6]",
            "f32[6, 2, 4] = aten.index.Tensor(x, [None, i, None, j])",
            "i j k l, m, m -> m i k; reduced j l",
        ),
        (
            "x: f32[2, 3, 4], m: b8[2, 3], v: f32[4]",
            "f32[2, 3, 4] = aten.index_put(x, [m], v)",
            "i j k, i j, k -> i j k",
        ),
        (
            "x: f32[2, 9, 4], i: i64[3], v: f32[2, 3, 4]",
            "f32[2, 9, 4] = aten.index_copy_(x, 1, i, v)",
            "i j k, l, i l k -> i j k; reduced l; resized j",
        ),
        (
            "q: f32[2, 5, 4], k: f32[1, 6, 4]",
            "f32[2, 5, 4] = aten.scaled_dot_product_attention(q, k, k)",
            "i j k, l m k, n m p -> i j p; reduced k m; resized l n",
        ),
        (
            "x: f32[2, 3], w: f32[1, 3]",
            "f32[2] = aten.einsum('bi,bi->b', [x, w])",
            "i j, k j -> i; reduced j k",
        ),
        (
            "x: f32[2, 5, 3], z: f32[6, 3]",
            "f32[2, 5, 6] = aten.cdist(x, z)",
            "i j k, l k -> i j l; reduced k",
        ),
    ],
)
def test_rules(inputs, call, expected):
    assert rule_of(inputs, call) == expected


@pytest.mark.parametrize(
    "call",
    [
        "aten.never_heard_of(x)",
        "aten.softmax.newer(x, 1)",
        "aten.softmax.int(x, 1, over_rows = True)",
        "aten.softmax.int(x, 1, None, True)",
        "aten.softmax.int(x, 'last')",
        "aten.softmax.int(x, n)",
        "aten.as_strided(x, [n, 4], [1, 1])",
    ],
)
def test_what_is_not_understood_is_undecided(call):
    lines = ("n: Sym(s7) = aten.sym_size.int(x, 0)", f"y: f32[s7, 4] = {call}", "return y")
    assert batch(printed("x: f32[s7, 4]", *lines)).verdict == "undecided"


@pytest.mark.parametrize(
    ("call", "verdict"),
    [
        ("f32[s7, 4] = aten.view(x, [n, -1])", "accepted"),
        ("f32[s7, 4] = aten.new_zeros(x, [n, 4])", "accepted"),
        ("f32[s7, 4] = aten.full([n, 4], 2.5)", "accepted"),
        ("f32[s7, 1] = aten.sum_to_size(x, [n, 1])", "accepted"),
        ("f32[s7, 4] = aten.full([n, 4], n)", "rejected"),
        ("f32[s7, 4] = aten.clamp(x, None, n)", "rejected"),
        ("f32[s7, 4] = aten.add.Tensor(x, x, alpha = n)", "rejected"),
        ("f32[s7, 4] = aten.roll(x, [n], [1])", "rejected"),
        ("f32[s7, 6] = aten.pad(x, [1, 1], 'constant', n)", "rejected"),
        ("f32[s7, 1] = aten.narrow(x, 1, n, 1)", "rejected"),
        ("f32[s7] = aten.select.int(x, 1, n)", "rejected"),
    ],
)
def test_the_batch_size_may_only_size_the_batch_axis(call, verdict):
    lines = ("n: Sym(s7) = aten.sym_size.int(x, 0)", f"y: {call}", "return y")
    assert batch(printed("x: f32[s7, 4]", *lines)).verdict == verdict


def test_a_shape_that_depends_on_data_carries_its_fault():
    lines = (
        "found: i64[u0, 2] = aten.nonzero(x)",
        "ones: i64[u0, 2] = aten.ones_like(found)",
        "count: i64[] = aten.sum(ones)",
        "y: f32[3, 4] = aten.div.Tensor(x, count)",
        "return y",
    )
    assert batch(printed("x: f32[3, 4]", *lines)).verdict == "rejected"


def test_every_entry_has_a_signature():
    targets = (name if name.count(".") == 2 else f"{name}.out" for name in filled_table())
    assert [target for target in targets if not overload_of(target).signatures] == []


@pytest.mark.parametrize(
    ("table", "at_fault"),
    [("aten.expand(positions, [3, 5])", []), ("aten.add.Tensor(positions, rows)", ["main/z"])],
)
def test_row_numbers_may_index_a_table_whose_rows_are_alike(table, at_fault):
    lines = (
        "positions: i64[5] = aten.arange(5)",
        "count: i64[3] = aten.arange(3)",
        "rows: i64[3, 1] = aten.unsqueeze(count, 1)",
        f"table: i64[3, 5] = {table}",
        "y: i64[3, 5] = aten.index.Tensor(table, [rows, positions])",
        "z: f32[3, 5] = aten.add.Tensor(x, y)",
        "return z",
    )
    assert errors(batch(printed("x: f32[3, 5]", *lines))) == at_fault


def test_of_two_guesses_at_a_batch_of_one_the_faultless_one_is_taken():
    lines = (
        "bias: f32[4, 1, 7] = aten.view(slopes, [4, 1, 7])",
        "merged: f32[4, 7, 7] = aten.view(scores, [4, 7, 7])",
        "y: f32[4, 7, 7] = aten.add.Tensor(bias, merged)",
        "return y",
    )
    text = printed("slopes: f32[1, 4, 7], scores: f32[1, 4, 7, 7]", *lines)
    assert batch(text, "0:0", "1:0").verdict == "accepted"
