"""`--against`: the same model at two batch sizes."""

import pytest

from inspector import InspectorError, check, load
from tests.support.onnx_models import ints, model
from tests.support.sessions import SUM

LOOP = """cond {
  s = (s32[], f32[B,6]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  n = s32[] constant(COUNT)
  ROOT more = pred[] compare(i, n), direction=LT
}
body {
  s = (s32[], f32[B,6]) parameter(0)
  i = s32[] get-tuple-element(s), index=0
  h = f32[B,6] get-tuple-element(s), index=1
  one = s32[] constant(1)
  j = s32[] add(i, one)
  t = f32[B,6] tanh(h)
  ROOT next = (s32[], f32[B,6]) tuple(j, t)
}
"""
LOOPING = """i = s32[] constant(0); s = (s32[], f32[B,6]) tuple(i, x)
    w = (s32[], f32[B,6]) while(s), condition=cond, body=body
    y = f32[B,6] get-tuple-element(w), index=1"""
DIVIDED = (
    "c = f32[] constant(N); d = f32[B,6] broadcast(c), dimensions={}; y = f32[B,6] divide(x, d)"
)
ONES = """c = f32[] constant(1); z = f32[] constant(0); o = f32[B] broadcast(c), dimensions={}
    n = f32[] reduce(o, z), dimensions={0}, to_apply=sum
    d = f32[B,6] broadcast(n), dimensions={}; y = f32[B,6] divide(x, d)"""
# `x[arange(B), 0]` as JAX writes it: a negative row number would have B added to it.
OWN_ROW = """r = s32[B,1] iota(), iota_dimension=0; n = s32[] constant(B); z = s32[] constant(0)
    ns = s32[B,1] broadcast(n), dimensions={}; zs = s32[B,1] broadcast(z), dimensions={}
    wrapped = s32[B,1] add(r, ns); low = pred[B,1] compare(r, zs), direction=LT
    row = s32[B,1] select(low, wrapped, r); at = s32[B,2] concatenate(row, zs), dimensions={1}
    y = f32[B] gather(x, at), offset_dims={}, collapsed_slice_dims={0,1}, start_index_map={0,1}, \
index_vector_dim=1, slice_sizes={1,1}"""


def hlo(body, size, functions=""):
    lines = body.replace("; ", "\n")
    text = f"HloModule m\n{SUM}{functions}ENTRY main {{\nx = f32[B,6] parameter(0)\n{lines}\n}}\n"
    return text.replace("B", str(size))


def findings(report):
    return [
        (finding.code, finding.at) for finding in report.findings if "output" not in finding.code
    ]


@pytest.mark.parametrize(("own", "other"), [(4, 3), (3, 4), (1, 3), (3, 1)])
@pytest.mark.parametrize(
    ("body", "functions", "culprit"),
    [
        (DIVIDED.replace("(N)", "(B)"), "", "main/y"),
        (DIVIDED.replace("(N)", "(4)"), "", None),
        (LOOPING, LOOP.replace("COUNT", "B"), "cond/more"),
        (LOOPING, LOOP.replace("COUNT", "4"), None),
        (ONES, "", "main/n"),
        (OWN_ROW, "", None),
        ("y = f32[B,B] slice(x), slice={[0:B], [0:B]}", "", "main/y"),
        ("r = s32[B] iota(), iota_dimension=0; y = (f32[B,6], s32[B]) tuple(x, r)", "", "main/r"),
    ],
)
def test_a_number_that_follows_the_batch_size_is_a_fault(body, functions, culprit, own, other):
    assert check(hlo(body, own, functions), batch="x:0").verdict == "accepted"
    report = check(hlo(body, own, functions), against=hlo(body, other, functions))
    assert findings(report) == ([("batch-size-as-number", culprit)] if culprit else [])


def test_a_batch_of_one_says_what_it_cannot_show_until_it_is_compared():
    body = "y = f32[1,B,6] reshape(x)"
    alone = check(hlo(body, 1), batch="x:0")
    assert alone.verdict == "accepted"
    assert (alone.findings[0].code, "--against" in alone.findings[0].help) == ("batch-of-one", True)
    compared = check(hlo(body, 1), against=load(hlo(body, 3)))
    assert (findings(compared), compared.to_json()["outputs"]) == ([], [1])


def test_a_fault_that_only_the_other_size_shows_is_reported():
    body = "y = f32[6,B] reshape(x)"
    report = check(hlo(body, 1), against=hlo(body, 4))
    assert findings(report) == [("batch-axis-cut", "main/y")]


def onnx_export(size, body):
    return model(f"float[{size},6] x", body)


def test_onnx_numbers_are_faults_and_its_shapes_are_the_analysis_s():
    def export(size):
        scale = f"c = Constant<value_float={size}.0>() d = Div(x, c)"
        return onnx_export(size, scale + ints("s", -1, 3, 2) + "y = Reshape(d, s)")

    assert findings(check(export(2), against=export(3)))[0] == ("batch-size-as-number", "main/d")


def test_a_scaling_that_is_dropped_at_one_is_found():
    scaled = onnx_export(4, "c = Constant<value_float=0.5>() h = Mul(x, c) y = Tanh(h)")
    report = check(onnx_export(1, "y = Tanh(x)"), against=scaled)
    assert "no such op" in report.findings[0].message


@pytest.mark.parametrize(
    ("other", "verdict"),
    [("a = Tanh(x) b = Tanh(a) y = Tanh(b)", "rejected"), ("a = Tanh(x) y = Relu(a)", "undecided")],
)
def test_ops_that_depend_on_the_size_are_not_accepted(other, verdict):
    own = onnx_export(2, "a = Tanh(x) y = Tanh(a)")
    assert check(own, against=onnx_export(3, other)).verdict == verdict


def test_other_weights_are_a_warning_and_no_fault():
    def export(size, seed):
        weights = f"w = Constant<value_floats={[seed + n / 7 for n in range(6)]}>()"
        scale = f"c = Constant<value_float={seed}.25>()"
        return onnx_export(size, f"{weights} {scale} h = Mul(x, w) y = Add(h, c)")

    report = check(export(2, 1), against=export(3, 7))
    assert report.verdict == "accepted"
    assert "batch-exports-differ" in dict(findings(report))


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (hlo("y = f32[B,6] tanh(x)", 4), {}, "fixed batch sizes that differ"),
        (hlo("y = f32[B,6] tanh(x)", 3).replace(",6", ",7"), {}, "more than a batch size"),
        (hlo("y = f32[B,6] parameter(1)", 3), {}, "has 2 inputs"),
        (hlo("y = f32[B,6] tanh(x)", 3), {"batch": "x:1"}, "Leave --batch out"),
        (hlo("y = f32[B,6] tanh(x)", 3), {"policy": "neuron"}, "sound policy"),
        (onnx_export(3, "y = Tanh(x)"), {}, "same format"),
        ("nowhere.hlo", {}, "does not exist"),
    ],
)
def test_a_file_that_is_not_the_same_model_is_refused(other, options, message):
    with pytest.raises(InspectorError, match=message):
        check(hlo("y = f32[B,6] tanh(x)", 4), against=other, **options)


def test_a_changed_file_is_compared_again(tmp_path):
    graph, other = load(hlo(DIVIDED.replace("(N)", "(4)"), 4)), tmp_path / "other.hlo"
    for number, verdict in ((3, "rejected"), (4.0, "accepted")):
        other.write_text(hlo(DIVIDED.replace("(N)", f"({number})"), 3))
        assert check(graph, against=other).verdict == verdict


def test_running_both_exports_gives_a_witness():
    body = DIVIDED.replace("(N)", "(B)")
    report = check(hlo(body, 1), against=hlo(body, 3), verify=True)
    assert report.to_json()["verified"]["outcome"] == "mixed"


@pytest.mark.parametrize(
    ("other", "leading", "verdict"), [(3, 2, "accepted"), (3, 3, "rejected"), (1, 1, "undecided")]
)
def test_a_larger_export_says_whether_a_leading_2_is_the_batch_size(other, leading, verdict):
    def export(size, leading):
        body = "both = Concat<axis=0>(x, x)" + ints("s", leading, -1) + "y = Reshape(both, s)"
        return load(model(f"float[{size},5,7] x", body).SerializeToString())

    assert check(export(2, 2), against=export(other, leading)).verdict == verdict


def test_a_model_of_fixed_size_is_told_what_a_second_export_would_show():
    def export(size):
        return model(f"float[{size},6] x", "c = Constant<value_float=4.0>() y = Div(x, c)")

    alone = check(export(4)).findings[0]
    compared = check(export(4), against=export(3)).findings[0]
    assert alone.code == compared.code == "batch-size-declared"
    assert "`--against`" in alone.message
    assert "`--against`" not in compared.message
