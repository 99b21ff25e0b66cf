import json

import pytest

from tests.support.what_if import FIX, MLP, RENUMBERED, UNCONSTRAINED, stored_copy

FLAGS = ("--mesh", "data=4,model=2", "--pin", FIX)


@pytest.mark.parametrize("call", [("check", "sharding", "FILE"), ("why", "sharding", "FILE", "1")])
def test_a_workspace_stands_for_its_graph_and_options(command, tmp_path, call):
    def answer(path, *flags):
        return command(*(path if word == "FILE" else word for word in call), *flags)

    workspace, graph = stored_copy(tmp_path), tmp_path / "mlp.mlir"
    assert answer(workspace) == answer(graph, *FLAGS) != answer(graph)


def test_flags_add_pins_and_replace_other_options(command, tmp_path):
    more = ("--mesh", "data=2,model=4", "--pin", "x=[-, -]")
    got = command("check", "sharding", stored_copy(tmp_path), *more)
    assert got == command("check", "sharding", tmp_path / "mlp.mlir", "--pin", FIX, *more)


def test_diff_says_what_a_workspace_changes(command, tmp_path):
    workspace = stored_copy(tmp_path)
    status, out, _ = command("diff", "sharding", tmp_path / "mlp.mlir", workspace)
    assert status == 1 and "Communication falls" in out


def test_info_render_and_report_take_one(command, tmp_path):
    workspace = stored_copy(tmp_path)
    assert command("info", workspace) == command("info", tmp_path / "mlp.mlir")
    for name, out in (("render", tmp_path / "o.svg"), ("report", tmp_path / "o.html")):
        assert command(name, workspace, "-o", out)[0] == 0
        assert "pin" in out.read_text() and "[data, model]" in out.read_text()


@pytest.mark.parametrize("call", [("report",), ("rebatch", "--size", "8")])
@pytest.mark.parametrize("name", ["mlp.mlir", "version-1.workspace.json"])
def test_neither_file_is_written_over(command, tmp_path, call, name):
    workspace = stored_copy(tmp_path)
    before = (tmp_path / name).read_text()
    assert command(*call, workspace, "-o", tmp_path / name)[0] == 2
    assert (tmp_path / name).read_text() == before


@pytest.mark.parametrize(("graph", "count"), [(MLP, 0), (RENUMBERED, 0), (UNCONSTRAINED, 1)])
def test_pins_that_no_longer_apply_are_listed_beside_the_answer(command, tmp_path, graph, count):
    status, out, err = command("check", "sharding", stored_copy(tmp_path, graph), "--json")
    assert (status, json.loads(out)["verdict"]) == (0, "accepted")
    assert err.count(f"`--pin {FIX}` no longer applies") == len(err.splitlines()) == count


@pytest.mark.parametrize(
    ("old", "new"), [('"max-depth": 2', '"max-depth": ["2"]'), ("max-depth", "colour")]
)
def test_an_option_that_the_pass_cannot_take_is_left_out(command, tmp_path, old, new):
    workspace = stored_copy(tmp_path)
    workspace.write_text(workspace.read_text().replace(old, new))
    status, _, err = command("check", "fusion", workspace)
    assert status != 2 and "is ignored" in err


def test_a_number_in_quotes_is_shown_with_them(command, tmp_path):
    workspace = stored_copy(tmp_path)
    workspace.write_text(workspace.read_text().replace('"max-depth": 2', '"max-depth": "2"'))
    assert 'not the text `"2"`, in quotes' in command("check", "fusion", workspace)[2]
