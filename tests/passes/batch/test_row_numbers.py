"""A flattened lookup keeps rows apart only while its index stays within the row."""

import pytest

from tests.support import fx
from tests.support.onnx_models import batch, ints

INPUTS = "float[n,6,8] x, int64[n,6] ids, int64[n] last"
NUMBERS = "".join(f"c{n} = Constant<value_int={n}>()" for n in (0, 1, 5, 6))
ROWS = NUMBERS + "s = Shape<end=1>(x) count = Squeeze(s) rows = Range(c0, count, c1)"
LOOKUP = (
    ints("flat", -1, 8)
    + "h = Reshape(x, flat) starts = Mul(rows, c6) places = Add(starts, i) y = Gather(h, places)"
)
FIRST = "first = ArgMax<axis=1, keepdims=0>(ids)"


def check(body):
    return batch(INPUTS, ROWS + body, ("x:0", "ids:0", "last:0"))


def codes(result):
    return [finding.code.name for finding in result.findings]


@pytest.mark.parametrize(
    "index",
    [
        FIRST + "i = Identity(first)",
        FIRST + "before = Sub(first, c1) i = Mod(before, c6)",
        FIRST + "before = Sub(first, c1) i = Max(before, c0)",
        "i = Clip(last, c0, c5)",
    ],
)
def test_an_index_within_the_row_is_proved(index):
    result = check(index + LOOKUP)
    assert (result.verdict, codes(result)) == ("accepted", [])


@pytest.mark.parametrize(
    ("index", "reach"),
    [
        (FIRST + "i = Sub(first, c1)", -1),
        (FIRST + "i = Add(first, c1)", 6),
        ("i = Clip(last, c0, c6)", 6),
        ("i = Sign(last)", -1),
        (FIRST + "before = Sub(first, c1) i = Mod<fmod=1>(before, c6)", -1),
    ],
)
def test_an_index_that_can_leave_the_row_is_rejected(index, reach):
    result = check(index + LOOKUP)
    assert result.verdict == "rejected"
    assert f"The offset can be {reach}." in result.findings[0].message


@pytest.mark.parametrize(
    "index",
    [
        "i = Sub(last, c1)",
        # A narrow integer wraps round, so the number is no longer known not to be negative.
        "a = Abs(last) narrow = Cast<to=3>(a) wide = Cast<to=7>(narrow) i = Min(wide, c5)",
    ],
)
def test_an_assumption_about_an_input_is_a_warning_that_names_it(index):
    result = check(index + LOOKUP)
    assert (result.verdict, codes(result)) == ("accepted", ["batch-index-assumed"])
    assert result.findings[0].severity == "warning"
    assert "comes from `last`" in result.findings[0].message


def test_row_numbers_may_not_reach_an_output():
    assert check("y = Add(last, rows)").verdict == "rejected"


@pytest.mark.parametrize(
    ("index", "is_sound"),
    [
        # The indices of a sort go up to the length, whatever the range of the sorted values.
        (["a: i64[4, 6] = aten.argsort(bits, 1)", "i: i64[4, 6] = aten.mul.Tensor(a, 2)"], False),
        (["i: i64[4, 6] = aten.argsort(bits, 1)"], True),
        (["i: i64[4, 6] = aten.clamp(ids, 0, 5)"], True),
        (["a: i64[4, 6] = aten.sub.Tensor(bits, 1)", "i: i64[4, 6] = aten.clamp_min(a, 0)"], True),
        (["i: i64[4, 6] = aten.clamp(ids, -1, 5)"], False),
        (["i: i64[4, 6] = aten.remainder.Scalar(ids, 6)"], True),
    ],
)
def test_the_ranges_of_pytorch_operators(index, is_sound):
    text = fx.printed(
        "x: f32[4, 6, 8], ids: i64[4, 6], mask: b8[4, 6]",
        "bits: i64[4, 6] = aten.to.dtype(mask, torch.int64)",
        *index,
        "rows: i64[4] = aten.arange(4)",
        "column: i64[4, 1] = aten.unsqueeze(rows, 1)",
        "starts: i64[4, 1] = aten.mul.Tensor(column, 6)",
        "places: i64[4, 6] = aten.add.Tensor(starts, i)",
        "h: f32[24, 8] = aten.reshape(x, [24, 8])",
        "y: f32[4, 6, 8] = aten.index.Tensor(h, [places])",
        "return (y,)",
    )
    report = fx.batch(text, "0:0", "1:0", "2:0")
    assert report.verdict == ("accepted" if is_sound else "rejected")
    assert "batch-index-assumed" not in [finding.code for finding in report.findings]


@pytest.mark.parametrize(("descending", "verdict"), [(False, "accepted"), (True, "rejected")])
def test_an_argsort_of_an_argsort_puts_the_rows_back(descending, verdict):
    text = fx.printed(
        "x: f32[4, 8], lengths: i64[4]",
        "order: i64[4] = aten.argsort(lengths)",
        "packed: f32[4, 8] = aten.index.Tensor(x, [order])",
        f"back: i64[4] = aten.argsort(order, -1, {descending})",
        "y: f32[4, 8] = aten.index.Tensor(packed, [back])",
        "return (y,)",
    )
    assert fx.batch(text, "0:0", "1:0").verdict == verdict
