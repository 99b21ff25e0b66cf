import json

import pytest

from inspector.files.bundled import EXAMPLES, examples
from inspector.passes.registry import codes, passes
from tests.support.hlo import module

FAULTY = EXAMPLES / "batch" / "batch_norm_in_training.hlo"


@pytest.mark.parametrize(
    ("name", "status", "verdict"),
    [
        ("classifier.mlir", 0, "accepted"),
        (FAULTY.name, 1, "rejected"),
        ("private_kernel.hlo", 3, "undecided"),
    ],
)
def test_the_status_is_the_verdict(command, name, status, verdict):
    got, out, _ = command("check", "batch", EXAMPLES / "batch" / name, "--json")
    assert (got, json.loads(out)["verdict"]) == (status, verdict)


def test_a_finding_has_its_line_source_path_and_fix(command):
    (finding,) = json.loads(command("check", "batch", FAULTY, "--json")[1])["findings"]
    line = FAULTY.read_text().splitlines()[finding["line"] - 1].strip()
    assert line.startswith(finding["at"].split("/")[1] + " = ")
    assert finding["source"].startswith("make.py:")
    assert finding["path"][-1] == finding["at"]
    report = " ".join(command("check", "batch", FAULTY)[1].split())
    for part in (
        line.split(", metadata")[0],
        finding["source"],
        finding["message"],
        finding["help"],
    ):
        assert part in report


def test_why_leads_from_the_input_to_the_value(command):
    steps = json.loads(command("why", "batch", FAULTY, "reduce_sum.7", "--json")[1])["steps"]
    assert [steps[0]["at"], steps[-1]["at"]] == ["main.3/frames.1", "main.3/reduce_sum.7"]
    assert (
        "1. `frames` is batched on axis 0 (assumed)"
        in command("why", "batch", FAULTY, "reduce_sum.7")[1]
    )


def test_info_counts_every_instruction(command):
    info = json.loads(command("info", FAULTY, "--json")[1])
    assert (info["format"], info["opcodes"]["reduce"]) == ("hlo", 2)
    assert info["ops"] == FAULTY.read_text().count(" = ")
    assert "frames" in command("info", FAULTY)[1]


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<"), ("dot", b"digraph"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_render(command, qapp, tmp_path, suffix, start):
    picture = tmp_path / f"graph.{suffix}"
    assert command("render", FAULTY, "--run", "batch", "-o", picture)[0] == 0
    assert picture.read_bytes().startswith(start)
    assert list(tmp_path.iterdir()) == [picture]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["info", "missing.hlo"], "missing.hlo"),
        (["info", "empty"], "empty"),
        (["check", "batch", "prose"], "no graph"),
        (["check", "batch", FAULTY, "--batch", "nope:0"], "not an input"),
        (["check", "bach", FAULTY], "'bach' is not"),
        (["check", "batch"], "Missing argument"),
        (["why", "batch", FAULTY, "nope"], "no value named `nope`"),
        (["render", FAULTY, "-o", "graph.gif"], ".svg"),
        (["render", FAULTY, "-o", "nowhere/graph.svg"], "cannot be written"),
        (["render", "model.svg", "-o", "model.svg"], "being read"),
        (["explain", "batch-axis-reduce"], "Did you mean batch-axis-reduced"),
    ],
)
def test_a_wrong_call_gets_one_message(command, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").touch()
    (tmp_path / "prose").write_text("Dear all,\n")
    (tmp_path / "model.svg").write_text(FAULTY.read_text())
    status, out, err = command(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err


def test_a_files_text_cannot_act_on_the_terminal(command, tmp_path):
    path = tmp_path / "odd.hlo"
    named = 'x = f32[2] parameter(0), metadata={op_name="[red]<b>\\033[2J"}'
    path.write_text(module(f"{named}\ny = f32[2] reverse(x), dimensions={{0}}"))
    out = command("check", "batch", path)[1]
    assert "[red]<b>\\x1b[2J" in out
    assert "\x1b" not in out


def test_with_no_display_the_example_is_printed_and_drawn(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("inspector.ui.launch.has_display", lambda: False)
    status, out, _ = command("example")
    assert status == 0
    assert "Dynamic batching is rejected" in out
    assert "no display" in out
    assert (tmp_path / "graph-inspector-example.svg").exists()


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.path.stem)
def test_every_pass_reports_on_every_example(command, example):
    for name in passes():
        status, out, err = command("check", name, example.path, "--json")
        assert status in (0, 1, 3), err
        assert {finding["code"] for finding in json.loads(out)["findings"]} <= codes().keys()
        assert command("check", name, example.path)[0] == status


def test_every_code_is_explained(command):
    for name, code in codes().items():
        assert code.title in " ".join(command("explain", name)[1].split())
