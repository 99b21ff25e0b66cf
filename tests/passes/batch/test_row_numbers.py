"""A flattened lookup keeps rows apart only while its index stays within the row."""

import pytest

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
