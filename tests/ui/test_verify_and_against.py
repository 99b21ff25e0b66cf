"""The batch pass's two buttons, and what a workspace or a lesson may do with their options."""

import json

import pytest
from PySide6.QtWidgets import QFileDialog

from inspector import InspectorError, check
from inspector.model.teaching.lesson_file import read_lesson
from inspector.model.workspace.file_format import Workspace, read_workspace, write_workspace
from inspector.passes.batch.verification import findings
from inspector.running.plan import Observation, RunOutcome
from tests.support.sessions import BATCH, CENTRED
from tests.support.windows import press, shown_text


@pytest.fixture
def runs(monkeypatch):
    started = []

    def observe(plan, *_):
        started.append(plan)
        return Observation(RunOutcome.NOT_RUN, reason="this is a test")

    monkeypatch.setattr(findings, "observe", observe)
    return started


def test_the_button_runs_the_graph(make_window, qtbot, runs):
    window = make_window(CENTRED, BATCH)
    assert not runs
    press(qtbot, window, "Verify")
    assert "this is a test" in shown_text(window)
    assert "--verify:" not in shown_text(window), "running the graph is not a what-if"
    assert len(runs) == 1


def test_another_export_is_picked_and_dropped(make_window, qtbot, tmp_path):
    (other := tmp_path / "b3.hlo").write_text(CENTRED.replace("8,4", "3,4"))
    window = make_window(CENTRED, BATCH)
    press(qtbot, window, "Against…")
    dialog = window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(other))
    dialog.reject()
    assert "compared with b3.hlo" in shown_text(window.banner)
    press(qtbot, window, "Against b3.hlo ✕")
    assert "compared" not in shown_text(window.banner)


def test_a_workspace_keeps_the_other_export_but_never_runs_the_graph(tmp_path, runs):
    (tmp_path / "b8.hlo").write_text(CENTRED)
    (other := tmp_path / "b3.hlo").write_text(CENTRED.replace("8,4", "3,4"))
    path, options = tmp_path / "w.json", {"batch": {"verify": True, "against": str(other)}}
    write_workspace(path, Workspace("b8.hlo", options=options))
    stored = json.loads(path.read_text())
    assert stored["options"] == {"batch": {"against": "b3.hlo"}}
    stored["options"]["batch"]["verify"] = True
    path.write_text(json.dumps(stored))
    assert read_workspace(path).options == {"batch": {"against": str(other)}}
    assert check(path).to_json()["against"]["batch_size"] == 3
    assert not runs
    check(path, verify=True)
    assert runs


@pytest.mark.parametrize("place", ["", '[what_if]\nquestion = "?"\nanswer = "!"\n'])
def test_a_lesson_may_not_run_the_graph(tmp_path, place):
    head = 'title = "t"\npass = "batch"\nexample = "classifier"\n'
    lesson = f'{head}{place}options = {{verify = true}}\n[[caption]]\ntext = "a"\n'
    (path := tmp_path / "lesson.toml").write_text(lesson)
    with pytest.raises(InspectorError, match="may not run a graph"):
        read_lesson(path)
