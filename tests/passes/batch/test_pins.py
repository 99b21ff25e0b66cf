import pytest

from inspector.errors import OptionError
from tests.support.hlo import batch

BODY = "x = f32[6,12,5,1] parameter(0)\ny = f32[6,12,5,1] tanh(x)"


@pytest.mark.parametrize(
    ("name", "offered"), [("y", ["0", "1", "none"]), ("x", ["0", "1", "2", "3", "none"])]
)
def test_the_axes_offered_are_those_that_could_hold_the_batch(name, offered):
    """The only batched input sets the batch size, so any of its axes could."""
    result = batch(BODY)
    (row,) = result.pin_form(result.names.find(name)).rows
    assert [switch.fact for switch in row.switches] == offered


@pytest.mark.parametrize("fact", ["0", "none"])
def test_a_pinned_fact_is_described_as_the_user_s(fact):
    result = batch(BODY, pin=(f"y={fact}",))
    assert result.describe(result.names.find("y")).endswith(", because you pinned it.")


def test_a_fixed_size_may_be_pinned_as_a_batch_of_unknown_size():
    result = batch("x = f32[?,4] parameter(0)\ny = f32[1,4] reshape(x)")
    (row,) = result.pin_form(result.names.find("y")).rows
    assert "0" in [switch.fact for switch in row.switches]


@pytest.mark.parametrize(("other", "spelt"), [("mask", "args[0]:1"), ("args[0]", "0:1")])
def test_a_choice_names_its_input_if_no_other_has_that_name(other, spelt):
    body = f"""x = f32[4,2] parameter(0), metadata={{op_name="args[0]"}}
        m = f32[] parameter(1), metadata={{op_name="{other}"}}
        y = f32[4,2] tanh(x)"""
    options = batch(body).choices(batch(body).names.find("x"))[1].options
    assert options == {"batch": (spelt,)}
    assert batch(body, **options).extra_json()["inputs"] == [1, None]


def test_a_wrong_name_lists_the_real_inputs_among_many_weights():
    weights = "".join(f"params_layer_{i}_kernel = f32[2] parameter({i})\n" for i in range(20))
    with pytest.raises(OptionError, match="20 `x`"):
        batch(weights + "x = f32[4,2] parameter(20)", batch=("tokens:0",))
