"""The answer in one screen: the diagnosis first, copies counted, and only advice that works."""

import shlex

import onnx
import pytest
from onnx import parser

from inspector import check
from inspector.cli import run
from tests.support.onnx_models import ints
from tests.support.sessions import layered

TRACE = """File "serve.py", line 9, in forward
File "envs/torch/lib/python3.11/site-packages/transformers/toy.py", line 80, in forward
File "envs/torch/lib/python3.11/site-packages/transformers/toy.py", line 31, in embed
File "envs/torch/lib/python3.11/site-packages/torch/nn/functional.py", line 5, in softmax"""
SQUEEZE = (
    ints("zero", 0) + ints("one", 1) + "n = Shape<end=1>(x) alone = Equal(n, one)"
    "y = If(alone) <then_branch = a () => (float[] s) { s = Squeeze(x, zero) },"
    "else_branch = b () => (float[] k) { k = Identity(x) }>"
)


def graph(inputs, body, outputs="float[] y", recorded=""):
    head = f'<ir_version: 10, opset_import: ["": 21]> g ({inputs}) => ({outputs})'
    return parser.parse_model(f"{head} {recorded and f'<{recorded}>'} {{ {body} }}")


def alarms(report):
    return [(f.severity, f.code, f.at) for f in report.findings if f.severity != "note"]


def towers(count):
    """Side by side, each with two built-in shapes of its own."""
    body = "".join(
        ints(f"a{i}", 1, 2, 3) + ints(f"b{i}", 1, 6) + f"p{i} = Reshape(x, a{i})"
        f"t{i} = Tanh(p{i}) q{i} = Reshape(t{i}, b{i})\n"
        for i in range(count)
    )
    return graph("float[1,6] x", body + f"y = Sum({', '.join(f'q{i}' for i in range(count))})")


def test_copies_of_a_built_in_size_are_one_finding_and_the_diagnosis_leads():
    report = check(towers(8))
    assert alarms(report) == [("error", "batch-size-built-in", "main/p0")]
    assert len(report.findings[0].copies) == 15
    lines = str(report).splitlines()
    assert "traced at batch 1, and that size is hard-coded in 16 ops" in lines[2]
    assert lines[2].endswith("`rebatch` can repair it.")
    assert len(lines) < 20


def test_the_same_fault_in_many_layers_is_one_finding():
    (finding,) = check(layered(12), batch="x:0").findings
    assert "11 other ops" in finding.message
    assert len(check(layered(3, own_sources=True), batch="x:0").findings) == 3


@pytest.mark.parametrize(
    "prefix",
    [
        ints("c", 1, 6) + "h = Reshape(x, c)",
        # Here the analysis loses the batch, so only the trial repair meets the second fault.
        "c = Constant<value=int64[1,1] {0}>() h = GatherND(x, c)",
    ],
)
def test_a_fault_that_freeing_would_not_cure_is_an_error_and_comes_first(prefix):
    report = check(graph("float[1,6] x", f"{prefix} t = Transpose(h) y = MatMul(h, t)"))
    assert alarms(report)[0] == ("error", "batch-axis-conflict", "main/y")
    assert "`rebatch` cannot repair it" in report.to_json()["summary"]
    assert "graph-inspector rebatch" not in str(report)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (towers(2), {}),
        (graph("float[1,6] x", "y = Tanh(x)"), {}),
        (graph("float[6,1] x", ints("c", 2, 3, 1) + "y = Reshape(x, c)"), {"batch": "x:1"}),
        (graph("float[2,1] x", "w = Constant<value=float[2,1] {1, 2}>() y = Mul(x, w)"), {}),
        (graph("float[1,batch] x", "y = Tanh(x)"), {"batch": "x:0"}),
        (graph("float[1,6] x", "s = Squeeze(x) y = Softmax<axis=0>(s)"), {}),
        (
            graph("float[1,6] x", ints("c", 1, 6) + "h = Reshape(x, c) y = Softmax<axis=0>(h)"),
            {"allow": "batch-rows-mixed"},
        ),
    ],
)
def test_rebatch_is_advised_exactly_when_it_works(model, options, tmp_path):
    onnx.save(model, path := tmp_path / "m.onnx")
    flags = [word for name, text in options.items() for word in (f"--{name}", text)]
    words = ["rebatch", "FILE", "--size", "batch", "-o", "OUT", *flags]
    is_advised = any(shlex.join(words) in f.help for f in check(path, **options).findings)
    places = {"FILE": str(path), "OUT": str(tmp_path / "out.onnx")}
    assert is_advised == (run([places.get(word, word) for word in words]) == 0)


@pytest.mark.parametrize(
    ("body", "outputs", "code", "at", "words"),
    [
        ("t = Transpose(x) y = Tanh(t)", "float[] y", "batch-output-axis", "t", "axis 1"),
        ("y = Tanh(x)", "float[1,6] y", "batch-output-declared", "y", "`float32[1,6]`"),
        (
            "y = Tanh(x) k = Constant<value_floats=[1.0]>()",
            "float[] y, float[] k",
            "batch-output-unbatched",
            "k",
            "`k` has no batch axis",
        ),
    ],
)
def test_an_output_that_a_server_trips_on_is_a_warning(body, outputs, code, at, words):
    report = check(graph("float[n,6] x", body, outputs))
    assert (report.verdict, alarms(report)) == ("accepted", [("warning", code, f"main/{at}")])
    assert words in report.findings[0].message


def test_an_axis_that_the_user_chose_is_no_surprise_in_an_output():
    assert not check(graph("float[6,n] x", "y = Tanh(x)"), batch="x:1").findings


@pytest.mark.parametrize(
    ("recorded", "is_stale"),
    [("float[1,6] h", True), ("float[n,5] h", True), ("float[n] h", True), ("float[m,k] h", False)],
)
def test_a_recorded_shape_that_contradicts_its_op_is_named(recorded, is_stale):
    report = check(graph("float[n,6] x", "h = Relu(x) y = Tanh(h)", recorded=recorded))
    assert [f.code for f in report.findings] == (["batch-shape-on-record"] if is_stale else [])


def test_squeezing_a_dynamic_batch_is_one_error():
    report = check(graph("float[n,2] x", SQUEEZE, "float[n] y"))
    assert alarms(report) == [("error", "batch-axis-cut", "main/s")]
    assert "when the batch is 1" in report.findings[0].message


@pytest.mark.parametrize(
    ("inputs", "body", "advice"),
    [
        ("float[n,6] x", "y = Softmax<axis=0>(x)", "axis=-1"),
        ("float[n,6] x", "a = Constant<value_int=0>() y = CumSum(x, a)", "`axis` argument"),
        ("float[n,3,3] x", "t = Transpose<perm=[1,0,2]>(x) y = Det(t)", "does not treat axis 1"),
        (
            "float[n,5,4] x",
            "s = Transpose<perm=[0,2,1]>(x) b = NonMaxSuppression(x, s) y = Cast<to=1>(b)",
            "column 0",
        ),
    ],
)
def test_advice_names_only_arguments_that_the_op_has(inputs, body, advice):
    assert advice in check(graph(inputs, body), batch="x:0").findings[0].help


def test_the_source_is_the_model_s_own_line_and_the_stack_is_kept():
    model = graph("float[n,6] x", "y = Softmax<axis=0>(x)")
    model.graph.node[0].metadata_props.add(key="pkg.torch.onnx.stack_trace", value=TRACE)
    report = check(model)
    (finding,) = report.findings
    assert finding.source.endswith("transformers/toy.py:31")
    assert [frame["function"] for frame in finding.stack] == ["softmax", "embed", *["forward"] * 2]
    assert "stack: toy.py:31 <- toy.py:80 <- serve.py:9" in str(report)
