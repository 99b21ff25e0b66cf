from pathlib import Path

import pytest

from inspector.cli import run

GOOD = """\
title = "Mine"
example = "classifier"
pass = "batch"

[[caption]]
text = "First."
after = "%0"

[[caption]]
text = "Second."

[what_if]
question = "And?"
answer = "So."
options = { batch = "x:1" }
"""
OPTIONS = 'options = { batch = "x:1" }'
COMPOUNDING = f'replace = [["tanh", "{"§" * 50_000}"], ["§", "{"§" * 50_000}"]]'


def check(tmp_path, capsys, text):
    path = tmp_path / "mine.toml"
    path.write_bytes(text.encode(errors="surrogateescape"))
    status = run(["lesson", str(path), "--check"])
    return status, "".join(capsys.readouterr())


def test_a_good_lesson_is_in_order(tmp_path, capsys):
    assert check(tmp_path, capsys, GOOD) == (0, "mine.toml is valid and has 3 pages.\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lesson_that_was_saved_on_windows(tmp_path, encoding):
    (path := tmp_path / "mine.toml").write_text(GOOD, encoding, newline="\r\n")
    assert run(["lesson", str(path), "--check"]) == 0


def test_the_manuals_lesson_is_in_order(tmp_path, capsys):
    manual = (Path(__file__).parents[3] / "docs" / "teaching.md").read_text()
    assert check(tmp_path, capsys, manual.split("```toml")[1].split("```")[0])[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"First."', "First.", "this is not: Invalid value (at line 6"),
        ("Mine", "\udcff", "line 1 is not valid UTF-8. Save the file as UTF-8."),
        pytest.param('"%0"', "9" * 5000, "one of its numbers has too many digits", id="digits"),
        pytest.param('after = "%0"', "step = 0x" + "f" * 5000, "line 7: `step` has too", id="hex"),
        pytest.param('example = "', 'graph = "' + "x" * 5000, "there is no file", id="long name"),
        pytest.param(OPTIONS, COMPOUNDING, "line 12: `replace` makes the graph", id="compounding"),
        ("title", "version = 2\nsound = 1\ntitle", "line 1: this lesson was written for a later"),
        ("title", "version = 0\ntitle", "line 1: `version` must be 1"),
        ("title", 'version = "1"\ntitle', "line 1: `version` must be a whole number"),
        ('title = "Mine"', "", "a lesson needs `title`"),
        ('"batch"\n', '"bach"\n', "line 3: there is no pass `bach`. Did you mean `batch`?"),
        ("classifier", "clasifier", "line 2: there is no example `clasifier`. Did you mean"),
        ("example", "graph", "line 2: there is no file"),
        ('example = "classifier"', "", "give either `graph`"),
        ('text = "Second."', 'txt = "."', "line 10: caption 2 has no key `txt`. Did you mean"),
        ('text = "Second."', "", "line 9: caption 2 needs `text`"),
        ('after = "%0"', 'open = ["attic"]', "line 5: the graph has no scope `attic`"),
        ('after = "%0"', 'pass = "fuson"', "line 7: there is no pass `fuson`"),
        ('after = "%0"', 'options = { batch = "y:1" }', "line 5: "),
        ("[[caption]]", "[[captions]]", "line 5: a lesson has no key `captions`"),
        ('"%0"', "0", "line 7: `after` must be text in quotes"),
        ('"%0"', '"%0"\nstep = 1', "line 5: caption 1 has `step` and `after`"),
        ('"%0"', '"%99"', "line 5: the graph has no value named `%99`"),
        ('"%0"', '"w1"', "no step of the pass reaches `w1`"),
        ('after = "%0"', "step = 99", "there is no step 99: they go from 0 to 16"),
        ('after = "%0"', "conflict = 1", "the replay has 0 conflicts"),
        (OPTIONS, "", "line 12: the what-if changes nothing"),
        ("batch = ", "mesh = ", "line 15: the batch pass has no option `mesh`"),
        ("x:1", "y:1", "line 12: "),
        (OPTIONS, 'replace = ["a", "b"]', "line 15: `replace` is a list of pairs"),
        (OPTIONS, 'replace = [["cosine", "b"]]', "has no `cosine` to replace"),
        (OPTIONS, 'replace = [["tanh %0", "ta"]]', "Line 7: `stablehlo.ta` is not a known op"),
        (OPTIONS, 'replace = [["tanh %0", "tanh %nil"]]', "edited graph cannot be read. Line 7"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, capsys, old, new, message):
    status, said = check(tmp_path, capsys, GOOD.replace(old, new))
    assert status == 2
    assert "mine.toml" in said
    assert message in said


def test_the_command_lists_the_lessons_and_refuses_an_unknown_one(capsys):
    assert run(["lesson"]) == 0
    assert "blocked-fusion" in capsys.readouterr().out
    assert run(["lesson", "nope"]) == 2
    assert "there is no lesson `nope`" in capsys.readouterr().err
