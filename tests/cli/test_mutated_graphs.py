"""Whatever is wrong with a graph's structure, every command ends in an answer or a message.

`MUTANTS=100 pytest tests/cli/test_mutated_graphs.py` searches for longer.
"""

import json
import os
from random import Random

import onnx
import pytest

from inspector.cli import WRONG_CALL
from inspector.files.bundled import EXAMPLES
from inspector.passes.registry import passes
from tests.support.binary_mutations import mutated_binary
from tests.support.fx import ARCHIVES
from tests.support.mutations import mutated
from tests.support.reading import SAMPLES

MUTANTS = int(os.environ.get("MUTANTS", "2"))
GRAPHS = [
    EXAMPLES / "batch/merged_heads.hlo",
    EXAMPLES / "batch/classifier.mlir",
    EXAMPLES / "batch/neuron_dilated_convolution.hlo",
    EXAMPLES / "collectives/four_modes.mlir",
    EXAMPLES / "fusion/attention.relax",
    EXAMPLES / "restore/tied_and_scaled.mlir",
    EXAMPLES / "sharding/manual_matmul.mlir",
    EXAMPLES / "sharding/megatron_mlp.mlir",
    SAMPLES / "control_flow.fx",
    SAMPLES / "served.pbtxt",
    SAMPLES / "tagger.onnx",
    SAMPLES / "zoo.hlo",
]
BINARY_GRAPHS = [
    ARCHIVES / "fault_in_branch-dynamic.pt2",
    ARCHIVES / "training_norm-b3-core.pt2",
    EXAMPLES / "batch/converted_at_batch_one.tflite",
    SAMPLES / "branch_in_loop.tflite",
    SAMPLES / "frozen_loop.pb",
    SAMPLES / "saved_scan.pb",
]
FOUND = {
    "an op with no operands": """
        node {
          name: "x"
          op: "Placeholder"
          attr { key: "dtype" value { type: DT_FLOAT } }
          attr { key: "shape" value { shape { dim { size: 8 } dim { size: 4 } } } }
        }
        node { name: "y" op: "XlaSharding" }
        node { name: "z" op: "AddV2" input: "x" input: "y" }""",
    "a loop of the wrong type that updates its state in place": """
        HloModule m
        test {
          s = f32[8] parameter(0)
          ROOT goes_on = pred[] constant(false)
        }
        step {
          t = f32[8] parameter(0)
          part = f32[1] constant({1})
          zero = s32[] constant(0)
          ROOT u = f32[8] dynamic-update-slice(t, part, zero)
        }
        ENTRY main {
          x = f32[8] parameter(0)
          ROOT y = f32[9] while(x), condition=test, body=step
        }""",
}
RUNS = [*([name] for name in passes()), ["batch", "--policy", "neuron"]]


def mutant_of(graph, random):
    """The first one that differs from the graph and, for ONNX, can be written as a proto."""
    while graph in BINARY_GRAPHS:
        if (data := mutated_binary(graph.read_bytes(), random)) != graph.read_bytes():
            return data
    is_onnx = graph.suffix == ".onnx"
    text = onnx.printer.to_text(onnx.load(graph)) if is_onnx else graph.read_text(encoding="utf-8")
    while True:
        if (changed := mutated(text, random)) == text:
            continue
        if not is_onnx:
            return changed.encode()
        try:
            return onnx.parser.parse_model(changed).SerializeToString()
        except onnx.parser.ParseError:
            continue


def assert_no_bug(command, original, mutant):
    def output_of(*arguments):
        status, output, errors = command(*arguments)
        assert "this is a bug" not in errors, arguments
        assert bool(errors) == (status == WRONG_CALL), arguments
        return output

    for name, *options in RUNS:
        output_of("check", name, mutant, *options)
        output_of("diff", name, original, mutant, *options)
        if printed := output_of("check", name, mutant, "--json", *options):
            answer = json.loads(printed)
            has_error = any(finding["severity"] == "error" for finding in answer["findings"])
            assert has_error == (answer["verdict"] == "rejected")
            for value in list(answer["values"])[-1:]:
                output_of("why", name, mutant, value, *options)
    output_of("render", mutant, "-o", mutant.with_name("picture.svg"))
    output_of("report", mutant, "-o", mutant.with_name("report.html"))
    output_of("rebatch", mutant, "--size", 3, "-o", mutant.with_name("rebatched"))


@pytest.mark.parametrize("seed", range(MUTANTS))
@pytest.mark.parametrize("graph", GRAPHS + BINARY_GRAPHS, ids=lambda path: path.name)
def test_a_mutated_graph(command, tmp_path, graph, seed):
    (mutant := tmp_path / graph.name).write_bytes(mutant_of(graph, Random(f"{graph.name} {seed}")))
    assert_no_bug(command, graph, mutant)


@pytest.mark.parametrize("name", FOUND)
def test_a_graph_that_once_crashed(command, tmp_path, name):
    (mutant := tmp_path / "mutant").write_text(FOUND[name])
    assert_no_bug(command, mutant, mutant)
