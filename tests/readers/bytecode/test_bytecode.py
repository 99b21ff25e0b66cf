from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import inspector
from inspector.errors import ReadError
from inspector.readers.bytecode import find_bytecode, printing
from inspector.readers.load import load, load_bytes
from tests.support.jaxlib import remove_jaxlib, replace_jaxlib
from tests.support.reading import all_ops, meaning

HERE = Path(__file__).parent
ARTIFACT, PRINTED = HERE / "centered-portable.mlirbc", HERE / "centered-portable.printed.mlir"
EXPORTED = (HERE / "softmax_rows-export.jaxexport").read_bytes()


def test_jaxlib_gives_the_graph_that_its_text_does():
    pytest.importorskip("jaxlib")
    decoded, printed = all_ops(load(ARTIFACT)), all_ops(load(PRINTED))
    assert list(map(meaning, decoded)) == list(map(meaning, printed))


def test_findings_have_a_source_but_no_line(monkeypatch, tmp_path):
    replace_jaxlib(monkeypatch, tmp_path, f"print({PRINTED.read_text()!r})")
    (error,) = inspector.check(ARTIFACT, batch={0: 0}).to_json()["findings"]
    assert (error["at"], error["line"], error["source"]) == ("main/2", None, "jax_models.py:18")


def test_the_artifact_is_taken_out_of_an_exported():
    start, stop = find_bytecode(EXPORTED)
    assert EXPORTED[start:stop].startswith(b"ML\xefR\x0dStableHLO_v")
    with pytest.raises(ReadError, match=r"jax\.export\.Exported`, but it is truncated"):
        load_bytes(EXPORTED[: stop - 1])


@given(st.binary(max_size=8), st.integers(0, 120))
def test_damaged_offsets_lead_to_the_artifact_or_nowhere(damage, position):
    data = EXPORTED[:position] + damage + EXPORTED[position + len(damage) :]
    span = find_bytecode(data)
    assert span is None or data[span.start :].startswith(b"ML\xefR")


def test_without_jaxlib_one_message_says_what_to_install(monkeypatch):
    remove_jaxlib(monkeypatch)
    with pytest.raises(ReadError, match=r"is MLIR bytecode, which takes .* `pip install jaxlib`"):
        load(ARTIFACT)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("sys.exit('error: reading newer builtin dialect version')", r"0\.1 is too old.*--upgrade"),
        ("from sys import _jax_mlir_ext", r"0\.1 is too old"),
        ("sys.exit('loc(unknown): error: no such section')", r"cannot read it \(no such section\)"),
        ("import os; os._exit(139)", r"cannot read it\. If it is whole"),
    ],
)
def test_what_goes_wrong_in_the_child_is_one_message(script, message, monkeypatch, tmp_path):
    replace_jaxlib(monkeypatch, tmp_path, script)
    with pytest.raises(ReadError, match=message):
        load(ARTIFACT)


def test_a_child_that_hangs_is_ended(monkeypatch, tmp_path):
    replace_jaxlib(monkeypatch, tmp_path, "import time; time.sleep(600)")
    monkeypatch.setattr(printing, "_SECONDS", 0.1)
    with pytest.raises(ReadError, match="did not read it in"):
        load(ARTIFACT)
