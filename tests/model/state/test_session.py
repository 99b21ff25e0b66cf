import re

import pytest

from inspector.model.queries.cards import Topic
from inspector.model.queries.opening import DocumentSource
from inspector.model.queries.place import GraphPlace
from inspector.model.state import picking
from inspector.model.state.lists import CARDS_AT_A_TIME, HITS_AT_FIRST
from inspector.model.worker.context import Run
from inspector.passes.findings import Verdict
from tests.support.sessions import (
    BATCH,
    CENTRED,
    UNKNOWN_OP,
    find,
    layered,
    line_of,
    open_text,
    selected,
)


def verdict(session):
    session.client.wait()
    return session.analysis.outcome.value.verdict


def titles(session):
    session.client.wait()
    return set(session.viewer.scene.boxes.titles)


def test_a_graph_is_neutral_until_a_pass_runs(session):
    open_text(session, CENTRED)
    assert "mean" in titles(session)
    assert session.viewer.current.value.drawing.colouring is None
    assert selected(session) is None


def test_a_pass_selects_its_first_error_and_lights_the_path(session):
    open_text(session, CENTRED).analysis.choose("batch")
    assert selected(session) == "mean"
    (path,) = session.selection.highlights.value
    assert {session.viewer.scene.boxes.titles[box] for box in path.boxes} == {
        "frames",
        "act",
        "mean",
    }
    (card,) = session.cards[Topic.CONFLICTS].page.value.cards
    assert (card.code.name, card.source) == ("batch-axis-reduced", "model.py:41")


def test_each_side_of_a_conflict_is_shown_from_its_own_origin(session):
    text = """ENTRY main {
      x = f32[8,8] parameter(0)
      y = f32[8,8] parameter(1)
      ROOT both = f32[8,8] add(x, y)
    }"""
    open_text(session, text, Run("batch", {"batch": ("0:0", "1:1")}))
    chains = session.selection.details.value.chains
    expected = sorted([step.name for step in chain.steps] for chain in chains)
    assert expected == [["x", "both"], ["y", "both"]]


def test_a_culprit_inside_closed_scopes_is_revealed(session):
    open_text(session, layered(30))
    assert "r0" not in titles(session)
    session.analysis.choose("batch")
    assert "r0" in titles(session)
    session.selection.go(find(session, "t17.3"))
    assert "t17.3" in titles(session)


def test_a_choice_changes_the_verdict_and_can_be_undone(session):
    (port,) = open_text(session, CENTRED, BATCH).inputs.ports.value.shown
    assert (port.name, port.fact) == ("frames", "axis 0")
    session.analysis.change(next(c for c in port.choices if c.label == "axis 1").options)
    assert verdict(session) is Verdict.ACCEPTED
    assert selected(session) == "mean"
    assert session.selection.highlights.value == []
    session.analysis.step(-1)
    assert verdict(session) is Verdict.REJECTED


def test_a_pass_remembers_its_options(session):
    open_text(session, CENTRED, Run("batch", {"batch": ("0:1",)})).analysis.choose(None)
    session.analysis.choose("batch")
    assert verdict(session) is Verdict.ACCEPTED


def test_a_bad_option_is_reported_and_kept_for_correcting(session):
    wrong = Run("batch", {"batch": ("nobody:0",)})
    open_text(session, CENTRED, wrong)
    assert "nobody" in session.client.error.value
    assert session.analysis.failed == wrong
    assert "mean" in titles(session)
    session.analysis.choose("batch")
    assert verdict(session) is Verdict.REJECTED
    assert session.client.error.value is None


def test_an_unknown_op_offers_the_rule_that_settles_it(session):
    (card,) = open_text(session, UNKNOWN_OP, BATCH).cards[Topic.CONFLICTS].page.value.cards
    assert verdict(session) is Verdict.UNDECIDED
    session.analysis.change({"rule": (card.rule,)})
    assert verdict(session) is Verdict.ACCEPTED


@pytest.mark.parametrize("content", [None, "", "Dear diary,\n"])
def test_a_file_that_cannot_be_read_leaves_the_open_one(session, tmp_path, content):
    path = tmp_path / "other.hlo"
    if content is not None:
        path.write_text(content)
    open_text(session, CENTRED, BATCH).open(DocumentSource(str(path)))
    session.client.wait()
    assert "other.hlo" in session.client.error.value
    assert "still shows" in session.client.error.value
    session.selection.go(find(session, "act"))
    assert selected(session) == "act"


def test_back_and_forward(session):
    open_text(session, CENTRED, BATCH).selection.go(find(session, "out"))
    session.selection.step(-1)
    assert selected(session) == "mean"
    session.selection.step(1)
    assert selected(session) == "out"


def test_only_the_path_and_a_jump_out_of_it(session):
    open_text(session, CENTRED, BATCH).selection.show_only_path()
    assert "spread" not in titles(session)
    session.selection.go(find(session, "spread"))
    assert {"spread", "out"} <= titles(session)


def test_edits_made_before_the_picture_arrives_all_count(session):
    open_text(session, layered(30))
    session.viewer.reveal(find(session, "r3").node)
    session.viewer.reveal(find(session, "r9").node)
    assert {"r3", "r9"} <= titles(session)


def test_each_box_and_edge_leads_to_a_place_that_leads_back(session):
    scene = open_text(session, CENTRED).viewer.scene
    act, mean = find(session, "act"), find(session, "mean")
    edge = GraphPlace(mean.node, source=session.client.worker.context.document.names.find("act"))
    assert picking.place_of(scene, picking.items_of(scene, edge)) == edge
    pair = GraphPlace(act.node, partner=mean.node)
    assert picking.place_of(scene, picking.items_of(scene, pair)) == pair


def test_an_edge_is_explained(session):
    rejected = open_text(session, CENTRED, BATCH).cards[Topic.REJECTED]
    rejected.load(lambda: rejected.step(1))
    assert selected(session) == "act → mean"
    assert session.selection.details.value.fact == rejected.page.value.cards[0].message


def alike_layers():
    """Their sums differ in shape, so that the pass does not take them for copies of one fault."""
    return re.sub(
        r"r(\d) = f32\[4\] reduce\((\S+), zero\), dimensions=\{0\}",
        r"w\1 = f32[8,4,1\1] broadcast(\2), dimensions={0,1}\n"
        r"r\1 = f32[4] reduce(w\1, zero), dimensions={0,2}",
        layered(5),
    )


def test_like_findings_share_a_card_that_follows_the_selection(session):
    cards = open_text(session, alike_layers(), BATCH).cards[Topic.CONFLICTS]
    (card,) = cards.page.value.cards
    assert (card.total, card.is_per_layer) == (5, True)
    cards.step(1)
    assert selected(session) == "r1"
    session.selection.pick(find(session, "r4"))
    session.client.wait()
    assert (cards.current, cards.page.value.cards[0].position) == (0, 4)


def test_two_like_findings_in_one_layer_are_not_counted_as_two_layers(session):
    text = alike_layers().replace("layer_4", "layer_3")
    (card,) = open_text(session, text, BATCH).cards[Topic.CONFLICTS].page.value.cards
    assert (card.total, card.is_per_layer) == (5, False)


def test_cards_are_paged_and_filtered(session):
    count = CARDS_AT_A_TIME + 2
    cards = open_text(session, layered(count, 1, own_sources=True), BATCH).cards[Topic.CONFLICTS]
    assert (len(cards.page.value.cards), cards.page.value.total) == (CARDS_AT_A_TIME, count)
    for layer in [*range(1, count), 0]:
        cards.step(1)
        assert selected(session) == f"r{layer}"
    cards.filter("LAYER_7 reduced")
    session.client.wait()
    assert [card.source for card in cards.page.value.cards] == ["m.py:8"]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("%mean", ["mean"]),
        ("TANH", ["act"]),
        ("model.py:41", ["mean"]),
        ("norm 8x4", ["spread", "out"]),
        ("norm f32[8, 4]", ["spread", "out"]),
        ("act", ["act", "out"]),
        ("(", ["act", "mean", "spread", "out"]),
        ("output", ["out"]),
        ("add axis 0", ["mean"]),
        ("nothing", []),
    ],
)
def test_search(session, words, names):
    open_text(session, CENTRED).search.find(words)
    session.client.wait()
    assert [hit.name for hit in session.search.hits.value.shown] == names


@pytest.mark.parametrize(
    ("pattern", "names"),
    [("^(mean|act)$", ["act", "mean"]), (r"^f32\[\d\]$", ["mean"]), ("^FRA.*s$", ["frames"])],
)
def test_a_regular_expression_is_matched_against_each_name(session, pattern, names):
    open_text(session, CENTRED).search.find(pattern, is_pattern=True)
    session.client.wait()
    assert [hit.name for hit in session.search.hits.value.shown] == names


def test_an_invalid_regular_expression_is_explained(session):
    open_text(session, CENTRED).search.find("f32[8", is_pattern=True)
    session.client.wait()
    assert "unterminated character set" in session.search.hits.value.problem


def test_pages_of_hits_list_each_hit_once(session):
    search = open_text(session, layered(200)).search
    search.find("tanh")
    session.client.wait()
    first = search.hits.value
    assert len(first.shown) == HITS_AT_FIRST < first.total
    for _ in range(first.total // 100 + 2):
        search.show_more()
        session.client.wait()
    shown = search.hits.value.shown
    assert shown[:HITS_AT_FIRST] == first.shown
    assert len({hit.place for hit in shown}) == len(shown) == first.total


def test_stepping_past_the_last_hit_shown_loads_the_next(session):
    search = open_text(session, layered(200)).search
    search.find("tanh")
    for _ in range(HITS_AT_FIRST + 1):
        search.step(1)
        session.client.wait()
    assert session.selection.place.value == search.hits.value.shown[HITS_AT_FIRST].place


def test_search_knows_scopes_by_the_names_that_the_outline_shows(session):
    text = """HloModule step
ENTRY main {
  x = f32[4] parameter(0)
  up = f32[4] tanh(x), metadata={op_name="jit(f)/jvp(mlp)/tanh"}
  up2 = f32[4] tanh(up), metadata={op_name="jit(f)/jvp(mlp)/tanh"}
  down = f32[4] tanh(up2), metadata={op_name="jit(f)/transpose(jvp(mlp))/tanh"}
  ROOT down2 = f32[4] negate(down), metadata={op_name="jit(f)/transpose(jvp(mlp))/neg"}
}"""
    open_text(session, text).search.find("backward/mlp tanh")
    session.client.wait()
    assert [(h.name, h.scope) for h in session.search.hits.value.shown] == [
        ("down", "backward/mlp")
    ]


@pytest.mark.parametrize(("words", "title"), [("tanh(x)", "act"), ("add(a, b)", "mean")])
def test_a_line_leads_to_its_node(session, words, title):
    open_text(session, CENTRED).selection.go_to_line(line_of(CENTRED, words))
    assert selected(session) == title


def test_only_the_part_of_a_long_line_in_view_is_fetched(session):
    text = CENTRED.replace("tanh(x)", f'tanh(x), backend_config="{"0123456789" * 6500}"')
    line, columns = line_of(text, "tanh(x)"), range(60_000, 60_080)
    open_text(session, text).text.fetch(range(line, line + 1), columns)
    session.client.wait()
    assert session.text.line(line, columns) == text.split("\n")[line - 1][60_000:60_080]
    assert max(map(len, session.text.excerpt.value.texts)) < 1000


def test_lines_are_found_in_every_block_of_a_long_text(session):
    text = layered(200)
    lines, fetched = text.splitlines(), []
    assert len(text) > 40_000
    open_text(session, text)
    for first in range(1, len(lines) + 1, 7):
        session.text.request_lines(range(first, first + 7), fetched.append)
        session.client.wait()
    assert "\n".join(fetched).split("\n") == lines


def test_a_changed_file_is_read_again_with_the_view_and_selection_kept(session, tmp_path):
    path, text = tmp_path / "model.hlo", layered(30)
    path.write_text(text)
    session.open(DocumentSource(str(path)), BATCH)
    session.client.wait()
    session.selection.go(find(session, "t17.3"))
    session.client.wait()
    path.write_text(text.replace("  zero =", "  one = f32[] constant(1)\n  zero ="))
    session.tick()
    assert session.client.is_idle, "the file may still be being written"
    session.tick()
    assert selected(session) == "t17.3"
    assert session.selection.details.value.lines.start == line_of(text, "t17.3 =") + 1
    assert {"t17.3", "r0"} <= titles(session)
    assert verdict(session) is Verdict.REJECTED


def test_another_module_opens_under_the_same_pass(session):
    open_text(session, CENTRED + UNKNOWN_OP, BATCH).open_module(1)
    assert verdict(session) is Verdict.UNDECIDED
    assert session.opened.value.contents.module == 1
