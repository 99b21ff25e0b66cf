"""ONNX files are run as they are at other batch sizes, so a literal size is a fault."""

import pytest

from tests.support.hlo import errors
from tests.support.onnx_models import batch, document, ints, model

ONE, FOUR, OPEN = (f"float[{rows},6,8] x" for rows in (1, 4, "n"))
SIZE = "n = Shape<end=1>(x)\n"
ROWS = (
    SIZE + "m = Squeeze(n) o = Constant<value_int=0>() d = Constant<value_int=1>()"
    "r = Range(o, m, d)" + ints("last", -1) + "i = Unsqueeze(r, last)\n"
)
MEASURED_SUM = "a = Add(i, i) b = Add(a, i) s = Shape(b) j = Expand(i, s)\n"
ONES = ints("a", 1)
SHIFT = 'm = Neg(n) p = Concat<axis=0>(n, m) y = Pad(x, p, "", a)'
CLASS_TOKEN = ints("s", 1, 1, 8) + "z = ConstantOfShape(s) y = Concat<axis=1>(z, x)"
SCAN = """h = ReduceMax<keepdims=0>(x, a)
    z, y = Scan(h, x) <num_scan_inputs=1, scan_input_axes=[{0}], scan_output_axes=[{0}],
    body = b (float[] s, float[] v) => (float[] t, float[] u) {{ t = Add(s, v) u = Tanh(t) }}>"""
LIST = """e = SequenceEmpty() k = Constant<value_int=6>()
    l = Loop(k, "", e) <body = b (int64 i, bool go, seq(float[]) s) => (bool on, seq(float[]) t) {
        on = Identity(go) v = Gather<axis=1>(x, i) t = SequenceInsert(s, v) }>
    y = ConcatFromSequence<axis=0, new_axis=1>(l)"""
SECOND_HALF = (
    ints("one", 1) + ints("two", 2) + "c = Concat<axis=0>(x, x) n = Shape<end=1>(c)"
    "m = Add(n, one) half = Div(m, two) end = Mul(half, two) y = Slice(c, half, end)"
)


def reshape(*target, source="x"):
    return ints("c", *target) + f"y = Reshape({source}, c)"


@pytest.mark.parametrize(
    ("inputs", "body", "axis"),
    [
        (ONE, reshape(-1, 48), 0),
        (ONE, reshape(0, 2, -1), 0),
        (ONE, SIZE + ints("c", -1) + "t = Concat<axis=0>(n, c) y = Reshape(x, t)", 0),
        (ONE, "t = Transpose<perm=[1,0,2]>(x)" + reshape(6, -1, source="t"), 1),
        (ONE, ints("f", 1, -1, 8) + "t = Reshape(x, f)" + reshape(-1, 48, source="t"), 0),
        ("float[n,s,8] x", reshape(-1, 48), 0),
        (ONE, "s = Shape(x) z = ConstantOfShape(s) y = Concat<axis=1>(x, z)", 0),
        (OPEN, ROWS + "y = GatherND(x, i)", 0),
        (OPEN, ROWS + MEASURED_SUM + "y = GatherND(x, j)", 0),
        (OPEN, SECOND_HALF, 0),
        (ONE, "s = Squeeze(x)" + reshape(-1, 48, source="s"), 0),
        (FOUR, ints("a", 1) + SCAN.format(1), 0),
        (FOUR, LIST, 1),
        (FOUR, "o = Constant<value_int=0>() r = Gather(x, o) s = Shape(r) y = Expand(x, s)", 0),
    ],
)
def test_accepted(inputs, body, axis):
    result = batch(inputs, body)
    assert (result.verdict, result.extra_json()["outputs"]) == ("accepted", [axis])


@pytest.mark.parametrize(
    ("inputs", "body", "code"),
    [
        (ONE, reshape(1, -1), "size-built-in"),
        (OPEN, reshape(4, 48), "size-built-in"),
        (ONE, "y = Squeeze(x)", "size-built-in"),
        ("float[n,6] x", "s = Squeeze(x) y = Flatten(s)", "size-built-in"),
        (OPEN, SIZE + ONES + "e = Add(n, a) y = Slice(x, n, e, a)", "size-built-in"),
        (
            OPEN,
            SIZE + ONES + "s = Concat<axis=0>(a, n) y, z = Split<axis=1>(x, s)",
            "size-built-in",
        ),
        (OPEN, SIZE + ONES + SHIFT, "size-built-in"),
        (ONE, CLASS_TOKEN, "size-built-in"),
        (OPEN, SIZE + "f = Cast<to=1>(n) y = Div(x, f)", "size-built-in"),
        (ONE, "y = Softmax<axis=0>(x)", "rows-mixed"),
        (ONE, "q, s, z = DynamicQuantizeLinear(x) y = Cast<to=1>(q)", "rows-mixed"),
        (ONE, "i = NonZero(x) y = Cast<to=1>(i)", "rows-mixed"),
        (
            "float[1,1,8] x, float[1] s",
            "t = Transpose<perm=[1,0,2]>(x) y = InstanceNormalization(t, s, s)",
            "size-built-in",
        ),
        (FOUR, ints("s", 0, 4) + "e, y = Split(x, s)", "rows-picked"),
        (ONE, "y = ReduceMean(x)", "axis-reduced"),
        (ONE, ints("b", 0) + ints("e", 1) + "y = Slice(x, b, e)", "rows-picked"),
        (FOUR, "i = ArgMax<axis=2, keepdims=1>(x) y = GatherND(x, i)", "rows-picked"),
        (FOUR, 'y = Einsum<equation="bij,cij->bc">(x, x)', "axis-conflict"),
    ],
)
def test_rejected(inputs, body, code):
    assert [found for found, _ in errors(batch(inputs, body))] == [f"batch-{code}"]


def test_a_scan_over_the_batch_is_rejected():
    assert batch(FOUR, ints("a", 0) + SCAN.format(0)).verdict == "rejected"


@pytest.mark.parametrize(
    ("target", "mended"), [((4, 48), "[-1, 48]"), ((4, -1), "[0, -1]"), ((24, 8), "[-1, 8]")]
)
def test_a_built_in_size_is_named_with_the_value_it_should_have(target, mended):
    (finding,) = batch(FOUR, reshape(*target)).findings
    assert "in `c` to " in finding.help
    assert f"`{mended}`" in finding.help


def test_a_declared_size_is_only_a_warning():
    assert [f.code.name for f in batch(ONE, "y = Relu(x)").findings] == ["batch-size-declared"]
    assert not batch(OPEN, "y = Relu(x)").findings


@pytest.mark.parametrize("failing", ["MatMul(w, x)", "Gather(x, i)"])
def test_an_op_that_fails_at_other_sizes_counts_even_if_it_is_only_measured(failing):
    body = ints("i", 0, 3) + f"p = {failing} s = Shape<start=1>(p) y = Expand(x, s)"
    assert [name for _, name in errors(batch("float[4,6] x, float[2,4] w", body))] == ["p"]


def test_a_loop_state_may_not_have_the_batch_size_twice():
    body = """s = Concat<axis=0>(n, n) h = ConstantOfShape(s)
        y = Scan(h, x) <num_scan_inputs=1, scan_input_axes=[2],
        body = b (float[] a, float[] v) => (float[] t) { t = Add(a, v) }>"""
    assert batch("float[n,1,8] x", SIZE + body).verdict == "rejected"


def test_a_state_that_grows_is_a_fault_though_nothing_reads_it():
    body = """o = Constant<value_ints=[1]>() s = Concat<axis=0>(o, n) h = ConstantOfShape(s)
        z, y = Scan(h, x) <num_scan_inputs=1, scan_input_axes=[2], scan_output_axes=[2],
        body = b (float[] a, float[] v) => (float[] t, float[] u) { t = Add(a, v) u = Tanh(v) }>"""
    assert batch("float[n,1,8] x", SIZE + body).verdict == "rejected"


def test_an_op_that_runs_at_one_size_only_is_a_fault_though_it_is_only_measured():
    body = 'e = Einsum<equation="abc,bab->a">(x, x) s = Shape(e) y = ConstantOfShape(s)'
    assert errors(batch("float[n,4,4] x", body)) == [("batch-axis-conflict", "e")]


def test_a_batch_size_that_goes_round_a_loop_is_traced_to_an_end():
    body = """k = Constant<value_int=3>() z = Constant<value_ints=[0]>()
        y = Loop(k, "", z) <body = b (int64 i, bool go, int64[1] a) => (bool on, int64[1] t) {
        on = Identity(go) t = Add(a, n) }>"""
    assert [code for code, _ in errors(batch(OPEN, SIZE + body))] == ["batch-size-built-in"]


def test_a_private_operator_is_undecided():
    assert batch(OPEN, "y = local.Private(x)").verdict == "undecided"


@pytest.mark.parametrize(
    ("inputs", "body", "axes"),
    [
        ("float[6,batch,8] x, float[8] b", "y = Add(x, b)", [1, None]),
        ("float[4,6] x, float[4,6] mask", "y = Mul(x, mask)", [0, 0]),
        (ONE, ints("a", 0) + "y = Squeeze(x, a)", [0]),
        ("float[5,2,6] x, float[1,9,6] w, float[1,9,3] r", "y = GRU(x, w, r)", [1, None, None]),
        ("float[1,sequence_length] x", "y = Relu(x)", [0]),
        ("float[1,N,3] x", "y = Relu(x)", [0]),
        (
            "float[1,2,1,4] x, float[1,2,5,4] past_key, float[1,2,5,4] past_value",
            "y = Concat<axis=2>(past_key, past_value, x)",
            [0, 0, 0],
        ),
        ("float[1,6,8] x, float[1,6,8] pos_embed", "y = Add(x, pos_embed)", [0, None]),
    ],
)
def test_inferred_inputs(inputs, body, axes):
    assert document(model(inputs, body)).run("batch").extra_json()["inputs"] == axes


@pytest.mark.parametrize(("axes", "words"), [((0, 2, 3), "batch norm"), ((0, 1), "Leave axis 0")])
def test_the_advice_names_no_axis_that_is_reduced_already(axes, words):
    (finding,) = batch("float[n,3,8,8] x", ints("a", *axes) + "y = ReduceMean(x, a)").findings
    assert words in finding.help


@pytest.mark.parametrize(("size", "verdict"), [(1, "rejected"), (2, "undecided"), (3, "rejected")])
def test_a_reshape_to_the_traced_size_that_mixes_rows_is_not_accepted(size, verdict):
    body = "both = Concat<axis=0>(x, x)" + ints("shape", size, -1) + "y = Reshape(both, shape)"
    assert batch(f"float[{size},5,7] x", body).verdict == verdict


@pytest.mark.parametrize(
    ("counted", "result", "is_sound"),
    [
        ("mask", "y = Identity(written)", True),
        ("other", "y = Identity(written)", False),
        ("mask", "f = Cast<to=1>(count) y = Div(written, f)", False),
        ("mask", "f = ReduceSum(updates) y = Add(written, f)", False),
    ],
)
def test_a_masked_write_whose_updates_are_sized_by_the_sum_of_the_mask(counted, result, is_sound):
    body = f"""{ints("flat", -1)} one = Constant<value_float=1.0>()
        mask = Greater(x, one) other = Less(x, one) found = NonZero(mask) places = Transpose(found)
        line = Reshape({counted}, flat) bits = Cast<to=7>(line) count = ReduceSum(bits)
        ones = Expand(one, count) updates = Reshape(ones, flat)
        written = ScatterND(x, places, updates) {result}"""
    assert batch("float[n,5] x", body).verdict == ("accepted" if is_sound else "rejected")


@pytest.mark.parametrize(
    ("values", "limit", "verdict"),
    [
        ("Add(picked, picked)", "Identity(length)", "accepted"),
        ("Softmax<axis=0>(picked)", "Identity(length)", "rejected"),
        ("Add(picked, picked)", "Shape<end=1>(x)", "rejected"),
    ],
)
def test_masked_elements_that_are_read_changed_and_written_back(values, limit, verdict):
    body = f"""{ints("flat", -1)} {ints("zero", 0)} one = Constant<value_float=1.0>()
        mask = Greater(x, one) found = NonZero(mask) places = Transpose(found)
        picked = GatherND(x, places) values = {values} line = Reshape(values, flat)
        length = Shape<end=1>(places) limit = {limit} updates = Slice(line, zero, limit, zero)
        y = ScatterND(x, places, updates)"""
    assert batch("float[n,5] x", body).verdict == verdict
