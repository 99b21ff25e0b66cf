"""The command as a process: its standard streams, and Ctrl+C."""

import os
import subprocess
import sys

import pytest

from inspector.cli import INTERRUPTED

GRAPH = b"HloModule m\nENTRY main {\n  x = f32[8,4] parameter(0)\n  ROOT y = f32[8,4] tanh(x)\n}\n"
COMMAND = [sys.executable, "-m", "inspector"]
REBATCH = [*COMMAND, "rebatch", "-", "--size", "2", "-o"]
INTERRUPT_AN_IMPORT = """
import signal, sys
# A background job inherits a SIGINT that is ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(
    lambda event, arguments: event == "import"
    and arguments[0] == sys.argv[1]
    and signal.raise_signal(signal.SIGINT)
)
from inspector.cli import main
main()
"""


def test_rebatch_is_a_filter():
    ended = subprocess.run([*REBATCH, "-"], input=GRAPH, capture_output=True, check=True)
    assert ended.stdout == GRAPH.replace(b"[8,", b"[2,")
    assert b"Wrote the graph, with a batch size of 2." in ended.stderr


def test_another_name_of_standard_output_gets_only_the_graph(tmp_path):
    with (path := tmp_path / "out.hlo").open("wb") as output:
        subprocess.run([*REBATCH, path], input=GRAPH, stdout=output, check=True)
    assert path.read_bytes() == GRAPH.replace(b"[8,", b"[2,")


@pytest.mark.parametrize(("options", "start"), [([], b"<svg"), (["--format", "dot"], b"digraph")])
def test_a_picture_on_standard_output(options, start):
    line = [*COMMAND, "render", "-", "-o", "-", *options]
    assert start in subprocess.run(line, input=GRAPH, capture_output=True, check=True).stdout[:99]


def test_a_reader_that_stops_early_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    line = [*COMMAND, "report", "-", "-o", "-"]
    ended = subprocess.run(line, input=GRAPH, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.parametrize("module", ["click", "inspector.graph.ir"])
def test_ctrl_c_during_start_up(module):
    line = [sys.executable, "-c", INTERRUPT_AN_IMPORT, module]
    ended = subprocess.run(line, capture_output=True, check=False)
    assert (ended.returncode, ended.stderr) == (INTERRUPTED, b"")
