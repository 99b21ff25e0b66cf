import json
import random
import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.cli import run
from inspector.diff.difference import compare
from inspector.diff.rows import summaries, tables
from inspector.graph.matching.alignment import align
from inspector.model.document import Document
from tests.support.hlo import batch, document, module
from tests.support.random_graphs import RandomGraph

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def chain(opcodes):
    lines = [f"v{i + 1} = f32[4,8] {opcode}(v{i})" for i, opcode in enumerate(opcodes)]
    return "\n".join(["v0 = f32[4,8] parameter(0)", *lines])


def opcodes_of(result, nodes):
    return [result.graph.ops[node].opcode for node in nodes]


@seeded
@given(st.integers(0, 10_000))
def test_renumbering_and_reordering_change_nothing(seed):
    graph, shuffler = RandomGraph(seed), random.Random(seed)
    numbers = shuffler.sample(range(1000), 100)
    lines = []
    for line in [*graph.lines[:-1], f"ROOT {graph.lines[-1]}"]:
        read = set(re.findall(r"\b[vi]\d+\b", line))
        earliest = max((i + 1 for i, old in enumerate(lines) if old.split()[0] in read), default=0)
        lines.insert(shuffler.randint(earliest, len(lines)), line)
    renamed = re.sub(
        r"\b[vi](\d+)\b", lambda m: f"{m[0][0]}.{numbers[int(m[1])]}", "\n\n".join(lines)
    )
    options = {"batch": (f"0:{graph.axis}",)}
    before = Document.from_text(graph.text).run("batch", options)
    difference = compare(before, document(renamed).run("batch", options))
    assert not difference
    assert summaries(difference) == ["Nothing differs."]


@seeded
@given(st.lists(st.integers(1, 40), min_size=1, max_size=4))
def test_insertions_into_repeated_layers_unmatch_nothing_else(places):
    layers = ["sine", "negate", "abs"] * 14
    edited = list(layers)
    for place in places:
        edited.insert(place, "cosine")
    difference = compare(batch(chain(layers)), batch(chain(edited)))
    assert opcodes_of(difference.after, difference.added) == ["cosine"] * len(places)
    assert not difference.removed
    assert not difference.values


def test_a_changed_attribute_is_where_the_changes_start():
    body = """x = f32[4,8] parameter(0)
        r = f32[4,8] reverse(x), dimensions={%d}
        a = f32[4,8] sine(r)
        b = f32[4,8] cosine(a)"""
    good, bad = batch(body % 1), batch(body % 0)
    difference = compare(good, bad)
    assert not difference.added
    assert difference.origins == {bad.names.find("r"): 2}
    assert [finding.code.name for finding in difference.new_findings] == ["batch-rows-mixed"]
    assert opcodes_of(bad, difference.changed_nodes) == ["reverse", "sine", "cosine"]
    file = document(body % 0).file
    line = next(n for n, text in enumerate(file.text.split("\n"), 1) if "reverse" in text)
    (origin,) = tables(difference, 5, file)[0].rows
    assert origin == ("main/r", "axis 0", "rows mixed", "2 values", f"line {line}")

    repaired = compare(bad, good)
    assert repaired.origins == {good.names.find("r"): 2}
    assert summaries(repaired) == [
        "3 values changed and 1 finding resolved.",
        "The verdict was rejected and is now accepted.",
    ]


def test_scopes_tell_which_of_two_like_ops_was_removed():
    def layers(*numbers):
        scoped = [f'sine(v{i}), metadata={{op_name="f/layer_{n}"}}' for i, n in enumerate(numbers)]
        lines = [f"v{i + 1} = f32[4,8] {text}" for i, text in enumerate(scoped)]
        return batch("\n".join(["v0 = f32[4,8] parameter(0)", *lines]))

    difference = compare(layers(0, 1, 2), layers(0, 2))
    assert [difference.before.graph.ops[n].origin.name for n in difference.removed] == ["f/layer_1"]
    assert not compare(layers(0, 1, 2), layers(5, 6, 7))


def test_two_results_of_one_graph_differ_by_their_options():
    opened = document("x = f32[4,4] parameter(0)\ny = f32[4,4] sine(x)")
    first, second = (opened.run("batch", {"batch": (f"0:{axis}",)}) for axis in (0, 1))
    difference = compare(first, second)
    assert difference.origins == {opened.names.find("x"): 1}
    assert not compare(first, first)


@seeded
@given(*[st.lists(st.integers(0, 3), max_size=12)] * 2)
def test_alignment_finds_a_longest_common_subsequence(left, right):
    longest = [0] * (len(right) + 1)
    for item in left:
        row = [0]
        for j, other in enumerate(right):
            row.append(longest[j] + 1 if item == other else max(row[j], longest[j + 1]))
        longest = row
    pairs = list(align(left, right))
    assert len(pairs) == longest[-1]
    assert all(left[i] == right[j] for i, j in pairs)
    assert [j for _, j in pairs] == sorted({j for _, j in pairs})


def test_the_command_exits_by_whether_anything_differs(tmp_path, capsys):
    old, new = tmp_path / "old.hlo", tmp_path / "new.hlo"
    old.write_text(module(chain(["sine"])))
    new.write_text(module(chain(["sine"]) + "\nr = f32[4,8] reverse(v1), dimensions={0}"))
    assert run(["diff", "batch", str(old), str(old)]) == 0
    assert capsys.readouterr().out == "Nothing differs.\n"
    assert run(["diff", "batch", str(old), str(new), "--batch", "0:0"]) == 1
    assert "New findings" in capsys.readouterr().out
    assert run(["diff", "batch", str(old), str(new), "--batch", "0:0", "--json"]) == 1
    data = json.loads(capsys.readouterr().out)
    assert data["verdict"] == {"before": "accepted", "after": "rejected"}
    assert [op["at"] for op in data["ops"]["added"]] == ["main/r"]
    assert run(["diff", "batch", str(new), str(old), "--pin", "r=0"]) == 2
    assert "old.hlo" in capsys.readouterr().err


def test_a_changed_annotation_is_the_one_origin_of_more_communication():
    def sharded(kernel):
        body = f"""x = f32[8,8] parameter(0), sharding={{devices=[2,1]<=[2]}}
            w = f32[8,8] parameter(1), sharding={{{kernel}}}
            y = f32[8,8] dot(x, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}"""
        return document(body).run("sharding")

    before, after = sharded("replicated"), sharded("devices=[2,1]<=[2]")
    difference = compare(before, after)
    assert list(difference.origins) == [after.names.find("w")]
    *_, traffic, memory, time = summaries(difference)
    assert traffic.startswith("Communication rises by ")
    assert memory.startswith("Peak memory falls from about ")
    assert time.startswith("Time on the H100 rises from about ")
    assert not compare(after, sharded("devices=[2,1]0,1"))


def test_two_formats_are_said_not_to_match(capsys):
    samples = Path(__file__).parents[1] / "support/samples"
    assert run(["diff", "batch", str(samples / "zoo.hlo"), str(samples / "small.mlir")]) == 1
    assert "different formats (hlo and mlir)" in capsys.readouterr().out
