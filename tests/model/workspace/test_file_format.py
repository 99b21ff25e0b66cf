import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import InspectorError, ReadError
from inspector.model.workspace.detection import MARKER, is_workspace
from inspector.model.workspace.file_format import (
    VERSION,
    SavedViewport,
    read_workspace,
    write_workspace,
)
from tests.support.what_if import FIX, STORED

FIRST = STORED / "version-1.workspace.json"


def test_every_version_has_a_sample_that_opens():
    for version in range(1, VERSION + 1):
        path = STORED / f"version-{version}.workspace.json"
        assert json.loads(path.read_text())[MARKER] == version
        assert is_workspace(path) and read_workspace(path).graph == "mlp.mlir"


def test_version_1_means_what_it_always_did():
    workspace = read_workspace(FIRST)
    assert (workspace.module, workspace.pass_name, workspace.selected) == (
        "mlp",
        "sharding",
        "main/3",
    )
    assert workspace.options["sharding"] == {"mesh": "data=4,model=2", "pin": (FIX,)}
    assert workspace.options["fusion"] == {"max-depth": 2}
    assert (workspace.open_scopes, workspace.viewport) == (
        ("/down",),
        SavedViewport(0.5, 0.6, 1.25),
    )


def test_what_is_written_reads_back(tmp_path):
    write_workspace(tmp_path / "w.json", read_workspace(FIRST))
    assert read_workspace(tmp_path / "w.json") == read_workspace(FIRST)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_workspace_opens_in_any_unicode_encoding(tmp_path, encoding):
    (path := tmp_path / "w.json").write_text(FIRST.read_text(), encoding, newline="\r\n")
    assert is_workspace(path) and read_workspace(path) == read_workspace(FIRST)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def fill_the_disk(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "w.json").write_text("old")
    monkeypatch.setattr("os.fsync", fill_the_disk)
    with pytest.raises(InspectorError, match="No space left"):
        write_workspace(path, read_workspace(FIRST))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('workspace": 1', 'workspace": 3', "version 3, and this Graph Inspector reads up to"),
        ('workspace": 1', 'workspace": "1"', "should be a whole number"),
        ('"pass": "sharding",', '"pass": "sharding"', "its JSON is invalid on line 9"),
        ('"path"', '"road"', "`path` should be a string"),
        (f'["{FIX}"]', "[2]", "each item of `pin` should be a string"),
        (f'["{FIX}"]', "8.0", "`pin` should be a whole number, not 8.0"),
        ("{", "// My pins\n{", "its JSON is invalid on line 1"),
        ("{", "<<<<<<< HEAD\n{", "its JSON is invalid on line 1"),
        ("mlp.mlir", "modèle.mlir", "line 4 is not valid UTF-8"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_with_the_cause(tmp_path, old, new, message):
    (path := tmp_path / "w.json").write_text(FIRST.read_text().replace(old, new), "cp1252")
    assert is_workspace(path)
    with pytest.raises(ReadError, match=message):
        read_workspace(path)


@given(st.integers(0, len(FIRST.read_bytes()) - 3))
def test_a_file_that_is_cut_short_is_damaged(tmp_path_factory, length):
    (path := tmp_path_factory.getbasetemp() / "cut.json").write_bytes(FIRST.read_bytes()[:length])
    with pytest.raises(ReadError, match="is damaged"):
        read_workspace(path)


def test_a_graph_that_mentions_the_marker_is_no_workspace(tmp_path):
    (path := tmp_path / "g.mlir").write_text(f'// "{MARKER}"\nmodule {{}}')
    assert not is_workspace(path)
