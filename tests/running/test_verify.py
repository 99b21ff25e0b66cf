"""`--verify` on the real runtimes. Most tests skip the child process, which only costs time."""

import sys

import numpy as np
import onnx
import psutil
import pytest

from inspector import InspectorError, check
from inspector.passes.batch.verification import findings
from inspector.progress import CancelledError
from inspector.running import process, runtimes
from inspector.running.experiment import observations
from tests.support.onnx_models import document, ints, model
from tests.support.sessions import CENTRED

ROWS = "float[n,6] x"
SOFTMAX = "h = Tanh(x) s = Softmax<axis=0>(h) y = Neg(s)"
ENDLESS = """k = Constant<value_int=1000000000000>()
    y = Loop(k, "", x) <body = b (int64 i, bool go, float[] s) => (bool on, float[] t) {
        on = Identity(go) t = Tanh(s) }>"""
OPEN_MLIR = """func.func @main(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %a = stablehlo.tanh %x : tensor<?x4xf32>
  %b = stablehlo.reverse %a, dims = [0] : tensor<?x4xf32>
  return %b : tensor<?x4xf32>
}"""


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr(findings, "observe", lambda plan, *_: [*observations(plan)][-1])


def verify(graph, **options):
    report = check(graph, verify=True, **options)
    verified = report.to_json()["verified"]
    return report, verified["outcome"], verified["message"]


def test_a_witness_names_the_rows_and_the_first_value_to_differ():
    report, outcome, message = verify(model(ROWS, SOFTMAX))
    assert (report.verdict, outcome) == ("rejected", "mixed")
    assert "changing row 0 of `x` changed row 1 of `y` by" in message
    assert message.endswith("the first value to differ is `s`.")
    assert message in str(report).replace("\n", " ")


@pytest.mark.parametrize(
    ("inputs", "body", "outcome", "words"),
    [
        (ROWS, "y = Softmax<axis=1>(x)", "independent", "batches of 1 and 3"),
        ("float[1,6] x", "y = Transpose(x)", "independent", "batches of 1 and 3"),
        ("float[n,s] x", "y = Log(x)", "independent", ""),
        ("float[1,6] x", ints("c", 1, 2, 3) + "y = Reshape(x, c)", "fails", "batch of 3, at `y`"),
        ("float[1,6] x", ints("c", 1, -1) + "y = Reshape(x, c)", "mixed", "`y` (`[1, 18]`)"),
        (ROWS, "y = ReduceMax<keepdims=0>(x)", "mixed", "no batch axis"),
        (ROWS, "s = Shape<end=1>(x) f = Cast<to=1>(s) y = Div(x, f)", "mixed", "each row alone"),
        (
            "float[2,1] x",
            "w = Constant<value=float[2,1] {1, 2}>() y = Mul(x, w)",
            "mixed",
            "by one position",
        ),
        (ROWS, "r = RandomNormalLike(x) y = Add(x, r)", "not-run", "two runs"),
        ("string[n,2] x", "y = Cast<to=1>(x)", "not-run", "`x` is of type"),
        (ROWS, "y = local.Private(x)", "not-run", "cannot load it"),
    ],
)
def test_outcomes_on_onnx_runtime(inline, inputs, body, outcome, words):
    _, found, message = verify(model(inputs, body), batch="x:0")
    assert (found, words in message) == (outcome, True), message


def test_the_witness_names_the_one_input_that_leaks(inline):
    graph = model(f"{ROWS}, float[n,6] z", "s = Softmax<axis=0>(z) y = Add(x, s)")
    assert "changing row 0 of `z` changed" in verify(graph)[2]


def test_a_witness_turns_accepted_into_rejected(inline):
    graph, wrong_rule = model(ROWS, SOFTMAX), "Softmax: b i -> b i"
    assert check(graph, rule=wrong_rule).verdict == "accepted"
    report, *_ = verify(graph, rule=wrong_rule)
    assert (report.findings[0].code, report.findings[0].at) == ("batch-run-mixes-rows", "main/s")
    assert report.verdict == "rejected"
    assert "DISAGREES" in str(report)


def test_finding_no_witness_does_not_overrule_the_analysis(inline):
    body = "s = Softmax<axis=0>(x) z = Sub(s, s) y = Add(x, z)"
    report, outcome, _ = verify(model(ROWS, body))
    assert (report.verdict, outcome) == ("rejected", "independent")
    assert "batch-run-disagrees" in [finding.code for finding in report.findings]


def test_the_witness_of_an_allowed_fault_is_a_note(inline):
    report, outcome, _ = verify(model(ROWS, SOFTMAX), allow="batch-rows-mixed")
    assert (report.verdict, outcome) == ("accepted", "mixed")


def test_real_inputs_let_it_run(inline, tmp_path):
    graph = model(f"{ROWS}, int64[3] shape", "r = Reshape(x, shape) y = Softmax<axis=0>(r)")
    report, outcome, _ = verify(graph, batch="x:0")
    assert outcome == "not-run"
    assert "--inputs" in str(report)
    np.savez(path := tmp_path / "real.npz", shape=[-1, 2, 3], x=np.eye(6)[:2])
    assert verify(graph, batch="x:0", inputs=path)[1] == "mixed"
    assert verify(graph, batch="x:0", inputs={"shape": [-1, 2, 3]})[1] == "mixed"


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"z": np.eye(6)}, "`z`, which is not an input"),
        ({"x": np.eye(5)}, r"takes \[rows, 6\]"),
        ({"x": np.full((2, 6), "a")}, "takes float32"),
        ({"x": np.array([{}])}, "plain arrays"),
        (__file__, "not an `.npz`"),
        ("nowhere.npz", "cannot be read"),
    ],
)
def test_wrong_inputs_are_refused(arrays, message):
    with pytest.raises(InspectorError, match=message):
        verify(model(ROWS, SOFTMAX), inputs=arrays)


def test_external_weights_are_found_or_missed(inline, tmp_path):
    graph, path = model(ROWS, "y = MatMul(x, w)"), tmp_path / "m.onnx"
    graph.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((6, 99), "f"), "w"))
    onnx.save(graph, path, save_as_external_data=True, location="m.data")
    assert verify(path)[1] == "independent"
    (tmp_path / "m.data").unlink()
    assert "weights are missing: `m.data`" in verify(path)[2]


def test_a_missing_runtime_leaves_the_verdict(monkeypatch):
    monkeypatch.setattr(runtimes, "find_spec", lambda name: None)
    report, outcome, message = verify(model(ROWS, "y = Tanh(x)"))
    assert (report.verdict, outcome) == ("accepted", "not-run")
    assert "graph-inspector[onnxruntime]" in message


def test_a_run_ends_at_the_time_limit():
    assert "more than 1 second" in verify(model(ROWS, ENDLESS), time_limit=1)[2]


def test_cancelling_ends_the_child():
    def cancel(stage, share):
        if stage == "Running the graph":
            raise CancelledError

    before = psutil.Process().children()
    with pytest.raises(CancelledError):
        document(model(ROWS, ENDLESS)).run("batch", {"verify": True}, cancel)
    assert set(psutil.Process().children()) <= set(before)


def test_a_crash_of_the_runtime_is_a_reason(monkeypatch):
    monkeypatch.setattr(process, "_BOOTSTRAP", "import os; os._exit(77)")
    assert "crashed, with status 77" in verify(model(ROWS, SOFTMAX))[2]


@pytest.mark.parametrize(("text", "first"), [(CENTRED, "`mean`"), (OPEN_MLIR, "`%b`")])
def test_xla_runs_in_the_child_alone(text, first):
    _, outcome, message = verify(text)
    assert (outcome, message.endswith(f"to differ is {first}.")) == ("mixed", True), message
    assert "jax" not in sys.modules


def test_a_graph_compiled_for_one_row_is_not_run():
    assert "batch of 1" in verify(CENTRED.replace("8,4", "1,4"), batch="x:0")[2]


def test_a_graph_for_several_devices_is_not_run():
    text = CENTRED.replace("tanh(x)", "all-reduce(x), replica_groups={}, to_apply=sum")
    assert "`all-reduce` needs several devices" in verify(text)[2]


def test_running_leaves_no_telemetry_in_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    assert verify(model(ROWS, "y = Relu(x)"))[1] == "independent"
    assert not [*tmp_path.iterdir()]
