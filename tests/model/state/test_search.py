import pytest

from inspector.files.bundled import EXAMPLES
from inspector.layout.scene import BoxKind
from inspector.model.state.lists import HITS_AT_FIRST
from inspector.model.state.picking import items_of
from inspector.model.worker.context import Run
from tests.support.networks import resnet, transformer
from tests.support.sessions import find, layered, open_text

NAMESAKES = """HloModule namesakes
ENTRY main {
  x = f32[4] parameter(0)
  tanh_scale = f32[4] constant({1, 2, 3, 4})
  before_tanh = f32[4] multiply(x, tanh_scale), metadata={op_name="jit(f)/tanh_layer/mul"}
  inner = f32[4] negate(before_tanh), metadata={op_name="jit(f)/tanh_layer/neg"}
  act = f32[4] tanh(inner), metadata={op_name="jit(f)/rest/a"}
  ROOT tanh = f32[4] abs(act), metadata={op_name="jit(f)/rest/b"}
}"""


def hits_of(session, words):
    session.search.find(words)
    session.client.wait()
    return session.search.hits.value


def step(session, by):
    session.search.step(by)
    session.client.wait()
    return session.search.position.value


def test_exact_names_come_first_then_opcodes_scopes_ops_and_constants(session):
    hits = hits_of(open_text(session, NAMESAKES), "tanh")
    names = [hit.name for hit in hits.shown]
    assert names == ["tanh", "act", "tanh_layer", "before_tanh", "inner", "tanh_scale"]


@pytest.mark.parametrize(("words", "kind"), [("layer", BoxKind.STACK), ("layer_7", BoxKind.SCOPE)])
def test_a_scope_is_one_hit_that_goes_to_its_closed_box(session, words, kind):
    open_text(session, layered(20))
    first = hits_of(session, words).shown[0]
    assert step(session, 1) == 0
    scene = session.viewer.scene
    (item,) = items_of(scene, session.selection.place.value)
    assert (scene.boxes.kinds[item.row], scene.boxes.titles[item.row]) == (kind, first.name)


def test_stepping_passes_through_boxes_that_one_node_stands_for(session):
    hits_of(open_text(session, layered(20)), "layer")
    assert [step(session, 1) for _ in range(23)] == list(range(23))


def test_stepping_back_from_the_first_hit_goes_to_the_last_of_all(session):
    total = hits_of(open_text(session, layered(200)), "tanh").total
    assert [step(session, by) for by in (1, -1)] == [0, total - 1]
    assert session.selection.place.value == find(session, "t199.11")
    assert len(session.search.hits.value.shown) == HITS_AT_FIRST
    assert [step(session, by) for by in (1, -1)] == [0, total - 1]
    back = [step(session, -1) for _ in range(HITS_AT_FIRST + 1)]
    assert back == list(range(total - 2, total - HITS_AT_FIRST - 3, -1))
    assert session.selection.place.value == find(session, "t197.4")


def test_the_position_follows_the_selection(session):
    hits_of(open_text(session, layered(20)), "tanh")
    session.selection.go(find(session, "t0.3"))
    assert session.search.position.value == 3
    session.selection.go(find(session, "x"))
    assert session.search.position.value is None


@pytest.mark.parametrize(("net", "result"), [transformer(4), resnet([2, 3, 2])])
def test_whatever_a_box_says_finds_it(session, net, result):
    open_text(session, net.text(result))
    closed = session.viewer.scene.boxes
    for scope, *words in zip(closed.scopes.tolist(), closed.titles, closed.details, strict=True):
        if scope >= 0:
            for text in filter(None, [*words, " · ".join(words)]):
                assert scope in [hit.place.scope for hit in hits_of(session, text).shown], text
    session.viewer.expand_all()
    session.client.wait()
    ops = session.viewer.scene.boxes
    for node, *words in zip(ops.nodes.tolist(), ops.titles, ops.details, strict=True):
        if words[1]:
            assert node in [hit.place.node for hit in hits_of(session, " ".join(words)).shown], (
                words
            )


def test_a_fusion_group_is_found_by_its_name(session):
    text = (EXAMPLES / "fusion" / "attention.relax").read_text()
    hits = hits_of(open_text(session, text, Run("fusion", {})), "fused").shown
    assert hits
    step(session, 1)
    assert session.selection.details.value.title == hits[0].name
    assert hits[0].name.startswith("fused_")


def test_a_box_that_a_search_reaches_has_its_result(session):
    hits_of(open_text(session, layered(40)), "layer_17")
    step(session, 1)
    assert session.selection.details.value.result
    assert not session.selection.history.can_move(-1)


def test_the_neighbours_of_a_box_are_those_of_all_its_ops(session):
    hits_of(open_text(session, layered(40)), "layer_17")
    step(session, 1)
    session.selection.show_only_neighbours()
    session.client.wait()
    assert len(session.viewer.current.value.drawing.state.only) == 12 + 2
    assert session.selection.details.value.title.startswith("layer_17")
