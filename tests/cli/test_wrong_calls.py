import os
import subprocess
import sys

import pytest

from inspector.files.bundled import EXAMPLES

ACCEPTED = EXAMPLES / "batch" / "classifier.mlir"
FAULTY = EXAMPLES / "batch" / "batch_norm_in_training.hlo"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["chek", "batch", FAULTY], "Did you mean `check`?"),
        (["check", FAULTY], "name a pass before the file, as in `check batch "),
        (["why", "batch", FAULTY, "tanh"], "Did you mean main.3/tanh.1?"),
        (["batch", FAULTY], "Did you mean `check batch`?"),
        (["explain", "axis-red"], "Did you mean batch-axis-reduced?"),
        (["check", "batch", FAULTY, "--allow", "axis-red"], "Did you mean batch-axis-reduced?"),
        (["render", FAULTY, "--pin", "frames=0", "-o", "x.svg"], "Choose a pass with --run."),
        (["missing.hlo"], "missing.hlo does not exist."),
        (["check", "batch", "-"], "standard input is closed."),
    ],
)
def test_a_wrong_call_says_what_was_meant(command, monkeypatch, tmp_path, arguments, said):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("inspector.ui.launch.has_display", lambda: False)
    monkeypatch.setattr(sys, "stdin", None)
    status, _, errors = command(*arguments)
    assert status == 2
    assert said in errors


def test_a_suggested_name_is_given_in_one_spelling(command):
    errors = command("why", "batch", FAULTY, "tanh")[2]
    assert "tanh.1" in errors
    assert "@" not in errors


def test_a_closed_pipe_leaves_the_verdict_as_the_status():
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-m", "inspector", "check", "batch", ACCEPTED]
    ended = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_path_names_the_function_of_a_numbered_value(command, tmp_path):
    (path := tmp_path / "calls.mlir").write_text("""
        func.func @main(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
          %0 = stablehlo.negate %x : tensor<4x2xf32>
          %1 = call @flip(%0) : (tensor<4x2xf32>) -> tensor<4x2xf32>
          return %1 : tensor<4x2xf32>
        }
        func.func private @flip(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
          %0 = stablehlo.reverse %x, dims = [0] : tensor<4x2xf32>
          return %0 : tensor<4x2xf32>
        }""")
    assert "%x -> %0 -> flip/%0" in command("check", "batch", path)[1]
