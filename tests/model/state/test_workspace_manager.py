import json
import shlex

import pytest

from inspector.cli import run
from inspector.model.state.session import Session
from inspector.model.worker.context import Run
from tests.support.sessions import CENTRED, layered, open_text, selected
from tests.support.what_if import (
    FIX,
    MLP,
    RENUMBERED,
    UNCONSTRAINED,
    open_file,
    open_mlp,
    pin,
    pins,
    stored_copy,
)


def saved(session, path):
    session.workspaces.save(path)
    session.client.wait()
    return path


def test_a_stored_workspace_brings_back_each_pass_s_options(session, tmp_path):
    open_file(session, stored_copy(tmp_path))
    assert session.analysis.shown == Run("sharding", {"mesh": "data=4,model=2", "pin": (FIX,)})
    assert (selected(session), session.workspaces.unsaved) == ("%3", 0)
    session.analysis.choose("fusion")
    session.client.wait()
    assert session.analysis.shown.options == {"max-depth": 2}


def test_open_scopes_come_back(session, tmp_path):
    (graph := tmp_path / "layers.hlo").write_text(layered(40))
    open_file(session, graph)
    closed = session.viewer.current.value.drawing.state
    session.viewer.reveal(100)
    session.client.wait()
    state, titles = session.viewer.current.value.drawing.state, session.viewer.scene.boxes.titles
    again = open_file(Session(), saved(session, tmp_path / "w.json"))
    assert state != closed and again.viewer.scene.boxes.titles == titles


def test_a_colleague_opens_it_beside_their_own_copy(session, tmp_path):
    for folder in (mine := tmp_path / "models", theirs := tmp_path / "far" / "away"):
        folder.mkdir(parents=True)
    pin(open_mlp(session, mine), "2", "[data, model]")
    text = saved(session, tmp_path / "w.json").read_text()
    assert str(tmp_path) not in text
    (theirs / "w.json").write_text(text)
    colleague = open_file(Session(), theirs / "w.json")
    assert "Put your copy of `mlp.mlir` beside it" in colleague.client.error.value
    (theirs / "mlp.mlir").write_text(MLP)
    assert pins(open_file(colleague, theirs / "w.json")) == (FIX,)
    assert colleague.source.path == theirs / "mlp.mlir"


def test_a_pin_follows_its_value_through_renumbering(session, tmp_path):
    open_file(session, stored_copy(tmp_path, RENUMBERED))
    assert (pins(session), session.analysis.left_out.value) == (("main/3=[data, model]",), [])
    assert session.workspaces.unsaved == 0


def test_an_unsaved_pin_stays_unsaved_when_it_moves(session, tmp_path):
    pin(open_mlp(session, tmp_path), "2", "[data, model]")
    (tmp_path / "mlp.mlir").write_text(RENUMBERED)
    session.reload()
    assert (pins(session), session.workspaces.unsaved) == (("main/3=[data, model]",), 1)


def test_a_pin_that_the_cost_pass_shares_counts_once(session, tmp_path):
    pin(open_mlp(session, tmp_path), "2", "[data, model]")
    saved(session, tmp_path / "mlp.workspace.json")
    session.analysis.choose("cost")
    assert (pins(session), session.workspaces.unsaved) == (("main/2=[data, model]",), 0)
    pin(session, "3", "[data, model]")
    assert session.workspaces.unsaved == 1


def test_the_first_error_is_selected_if_the_stored_selection_is_gone(session, tmp_path):
    (graph := tmp_path / "m.hlo").write_text(CENTRED)
    culprit = selected(open_file(session, graph, Run("batch", {})))
    workspace = saved(session, tmp_path / "w.json")
    graph.write_text(CENTRED.replace(culprit, "renamed"))
    assert selected(open_file(Session(), workspace)) == "renamed"


def test_a_pin_whose_name_went_to_another_op_is_listed_and_not_lost(session, tmp_path):
    path = stored_copy(tmp_path, UNCONSTRAINED)
    open_file(session, path)
    assert session.analysis.shown.options == {"mesh": "data=4,model=2"}
    (item,) = session.analysis.left_out.value
    assert FIX in str(item) and "the graph now has no such op" in item.reason
    assert pins(open_file(Session(), saved(session, path))) == ()
    (tmp_path / "mlp.mlir").write_text(MLP)
    assert pins(open_file(Session(), path)) == (FIX,)


def test_a_reload_carries_the_pins_over(session, tmp_path):
    pin(open_mlp(session, tmp_path), "2", "[data, model]")
    for text, expected in ((UNCONSTRAINED, ()), (RENUMBERED, ("main/3=[data, model]",))):
        (tmp_path / "mlp.mlir").write_text(text)
        session.reload()
        assert pins(session) == expected
        assert len(session.analysis.left_out.value) == (not expected)


def test_saving_again_keeps_what_another_pass_s_pins_are_known_by(session, tmp_path):
    open_file(session, path := stored_copy(tmp_path), Run("batch", {}))
    before = json.loads(path.read_text())["pinned"]
    assert json.loads(saved(session, path).read_text())["pinned"] == before


@pytest.mark.parametrize("leave", [Session.close_document, lambda s: open_text(s, CENTRED)])
def test_unsaved_pins_are_asked_about(session, tmp_path, leave):
    asked = []
    session.workspaces.confirm_discard = asked.append
    pin(open_mlp(session, tmp_path), "2", "[data, model]")
    leave(session)
    assert (len(asked), pins(session)) == (1, (FIX,))
    saved(session, tmp_path / "w.json")
    leave(session)
    assert len(asked) == 1 and not session.analysis.options


def test_a_workspace_never_replaces_its_graph(session, tmp_path):
    pin(open_mlp(session, tmp_path), "2", "[data, model]")
    assert saved(session, tmp_path / "mlp.mlir").read_text() == MLP
    assert "is the file being read" in session.client.error.value and session.workspaces.unsaved


def test_the_command_gives_the_window_s_result(session, tmp_path, capsys):
    open_file(session, stored_copy(tmp_path))
    assert run(shlex.split(session.workspaces.as_command())[1:]) == 0
    assert session.analysis.outcome.value.summary in " ".join(capsys.readouterr().out.split())
