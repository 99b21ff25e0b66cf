import pytest

from inspector.model.document import Document
from tests.support.hlo import batch, errors, fact

X = "x = f32[4,6] parameter(0)\n"
LESS = (
    "less { a = f32[] parameter(0) b = f32[] parameter(1) c = pred[] compare(a, b), direction=LT }"
)
MEAN = "m = f32[6] reduce(x, zero), dimensions={0}, to_apply=sum\n"
CENTRED = MEAN + "b = f32[4,6] broadcast(m), dimensions={1}\nc = f32[4,6] subtract(x, b)\n"


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        ("y = f32[6] reduce(x, zero), dimensions={0}, to_apply=sum", "batch-axis-reduced"),
        (
            "y = f32[6,6] dot(x, x), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
            "batch-axis-reduced",
        ),
        ("y = f32[4,6] reverse(x), dimensions={0}", "batch-rows-mixed"),
        ("y = f32[4,6] sort(x), dimensions={0}, to_apply=less", "batch-rows-mixed"),
        ("y = f32[3,6] slice(x), slice={[1:4], [0:6]}", "batch-rows-picked"),
        ("y = f32[4,6] pad(x, zero), padding=1_-1x0_0", "batch-rows-picked"),
        ("y = f32[8,6] concatenate(x, x), dimensions={0}", "batch-rows-picked"),
        (
            "y = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}",
            "batch-axis-conflict",
        ),
        ("y = f32[6,4] reshape(x)", "batch-axis-cut"),
        ("i = f32[4,6] iota(), iota_dimension=0\ny = f32[4,6] add(x, i)", "batch-size-built-in"),
        ("p = f32[4,6] parameter(1)\ny = f32[4,6] add(x, p)", "batch-size-built-in"),
        (
            "r = f32[4,6] rng(zero, zero), distribution=rng_uniform\ny = f32[4,6] add(x, r)",
            "batch-size-built-in",
        ),
    ],
)
def test_each_fault_has_its_code_path_fix_and_rejected_edge(lines, code):
    result = batch(X + lines, LESS)
    assert errors(result) == [(code, "y")]
    finding = result.findings[0]
    assert [result.names.short(value) for value in finding.path] == ["x", "y"]
    assert finding.help
    assert result.explain(result.rejected[0])


def test_what_follows_from_a_fault_is_broken_and_no_error():
    result = batch(X + CENTRED)
    assert errors(result) == [("batch-axis-reduced", "m")]
    assert fact(result, "c") == {"axis": None, "multiplier": None, "state": "broken"}
    assert [result.names.short(step.value) for step in result.why(result.names.find("c"))] == list(
        "xmbc"
    )


def test_a_different_fault_downstream_is_found_in_the_same_run():
    result = batch(X + CENTRED + "r = f32[4,6] reverse(c), dimensions={0}")
    assert errors(result) == [("batch-axis-reduced", "m"), ("batch-rows-mixed", "r")]


def summed(name, operand):
    return f"{name} = f32[6] reduce({operand}, zero), dimensions={{0}}, to_apply=sum\n"


MOMENTS = X + "q = f32[4,6] multiply(x, x)\n" + summed("mean", "x") + summed("power", "q")


def test_a_mean_and_a_variance_are_one_cause():
    (finding,) = batch(MOMENTS + "v = f32[6] subtract(power, mean)").findings
    assert "batch norm" in finding.help
    assert "`power`" in finding.consequence


def test_statistics_that_never_meet_are_two_causes():
    assert len(errors(batch(MOMENTS + "t = (f32[6], f32[6]) tuple(mean, power)"))) == 2


def test_attention_over_the_rows_is_one_cause():
    result = batch(
        X + "s = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}\n"
        "y = f32[4,6] dot(s, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    )
    assert errors(result) == [("batch-axis-conflict", "s")]


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("y = f32[1,6] slice(x), slice={[0:1], [0:6]}", "`x[:, i]`"),
        ("f = f32[24] reshape(x)\ny = f32[24] reverse(f), dimensions={0}", "flattened"),
        ("m = f32[8,3] reshape(x)\ny = f32[2,4,3] reshape(m)", "`[4,2,3]`"),
        (
            "m = f32[8,3] reshape(x)\ns = f32[4,3] slice(x), slice={[0:4], [0:3]}\n"
            "c = f32[8,3] concatenate(s, s), dimensions={0}\ny = f32[8,3] add(m, c)",
            "`tile`",
        ),
    ],
)
def test_the_fix_fits_the_op(body, advice):
    assert advice in batch(X + body).findings[0].help


def test_a_like_fault_downstream_is_a_warning():
    result = batch(X + CENTRED + "t = f32[4,6] tanh(c)\n" + summed("v", "t"))
    assert [finding.severity for finding in result.findings] == ["error", "warning"]


def test_a_fault_that_reaches_no_output_is_a_warning():
    result = batch(X + MEAN + "y = f32[4,6] tanh(x)")
    assert result.verdict == "accepted"
    assert "no harm" in result.findings[0].consequence


def test_one_constant_with_many_users_is_one_cause():
    users = "".join(f"y{i} = f32[4] add(x, k)\n" for i in range(5))
    result = batch(
        f"x = f32[4] parameter(0)\nk = f32[4] constant({{1,2,3,4}})\n{users}"
        "t = (f32[4], f32[4], f32[4], f32[4], f32[4]) tuple(y0, y1, y2, y3, y4)"
    )
    assert errors(result) == [("batch-size-built-in", "y0")]
    assert len(result.rejected) == 5


def test_an_unknown_op_is_undecided_until_its_suggested_rule_is_given():
    lines = X + 'y = f32[4,2] custom-call(x), custom_call_target="ns::kernel"'
    result = batch(lines)
    assert result.verdict == "undecided"
    rule = result.findings[0].help.split("'")[1]
    assert rule == "ns::kernel: b i -> b j"
    assert batch(lines, rule=(rule,)).verdict == "accepted"
    assert errors(batch(lines, rule=(rule + "; mixed b",))) == [("batch-rows-mixed", "y")]


def test_an_unknown_op_off_the_batchs_path_matters_only_if_its_rows_meet_the_batch():
    made = X + 'k = f32[{}] custom-call(), custom_call_target="make"\n'
    weight = "y = f32[4,6] dot(x, k), lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    assert batch(made.format("6,6") + weight).verdict == "accepted"
    assert batch(made.format("4,6") + "y = f32[4,6] add(x, k)").verdict == "undecided"


def test_an_elided_constant_is_not_taken_for_uniform():
    assert batch(X + "k = f32[4,6] constant({...})\ny = f32[4,6] add(x, k)").verdict == "undecided"


def test_a_wrong_shape_is_a_finding():
    result = batch(X + "k = f32[4,5] parameter(1)\ny = f32[4,6] add(x, k)")
    assert errors(result) == [("shape-mismatch", "y")]
    assert "`f32[4,6]` and `f32[4,5]` should have the same shape" in result.findings[0].message


def test_a_pin_replaces_a_values_fact_and_is_stated():
    result = batch(X + CENTRED, pin=("m=none",))
    assert result.verdict == "accepted"
    assert "pin" in result.assumption()


@pytest.mark.parametrize(
    ("root", "expected"),
    [("f32[8,4] negate(r)", "the output."), ("(f32[8,4], f32[8,4]) tuple(x, r)", "output 1.")],
)
def test_an_affected_output_is_called_what_the_window_calls_it(root, expected):
    body = f"x = f32[8,4] parameter(0)\nr = f32[8,4] reverse(x), dimensions={{0}}\nROOT y = {root}"
    result = Document.from_text(f"HloModule m\nENTRY main {{\n{body}\n}}", "m.hlo").run("batch", {})
    assert result.findings[0].consequence.endswith(expected)
