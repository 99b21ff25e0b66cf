"""Functions that are written as basic blocks with branches between them."""

from tests.support.scenes import check_findable, check_geometry, edges, tree_of_text

T = "tensor<f32>"
LOOP = f"""func.func @main(%x: {T}) -> {T} {{
  cf.br ^head(%x : {T})
^head(%a: {T}):
  %go = "test.positive"(%a) : ({T}) -> i1
  cf.cond_br %go, ^body(%a : {T}), ^done(%a : {T})
^body(%b: {T}):
  BODY
  cf.br ^head(%next : {T})
^done(%y: {T}):
  return %y : {T}
}}"""
CHOICE = f"""%odd = "test.odd"(%b) : ({T}) -> i1
  cf.cond_br %odd, ^up, ^down
^up:
  %u = stablehlo.exponential %b : {T}
  %v = stablehlo.exponential %u : {T}
  %w = stablehlo.exponential %v : {T}
  cf.br ^join(%w : {T})
^down:
  %d = stablehlo.negate %b : {T}
  cf.br ^join(%d : {T})
^join(%next: {T}):"""


def test_a_block_is_reached_through_its_branches_and_a_branch_back_is_dashed():
    tree = tree_of_text(LOOP.replace("BODY", f"%next = stablehlo.negate %b : {T}"))
    scene = tree.scene(tree.initial())
    details, table = scene.boxes.details, scene.edges
    into_blocks = {
        (details[tail], details[head], dashed)
        for tail, head, dashed in zip(table.tails, table.heads, table.dashed, strict=True)
        if details[head].startswith("^")
    }
    assert into_blocks == {
        ("to ^head", "^head", False),
        ("to ^head", "^head", True),
        ("to ^body or ^done", "^body", False),
        ("to ^body or ^done", "^done", False),
    }


def test_a_loop_with_branches_in_it_opens_on_its_basic_blocks():
    tree = tree_of_text(LOOP.replace("BODY", CHOICE))
    scene = tree.scene(tree.initial())
    assert scene.outlines.titles == ["loop ^head"]
    assert edges(scene) >= {
        ("^head: positive", "^body: odd"),
        ("^body: odd", "exponential"),
        ("^body: odd", "negate"),
        ("exponential", "^join"),
        ("negate", "^join"),
        ("^join", "^head: positive"),
    }
    check_geometry(scene)
    for node in range(len(tree.graph.ops)):
        check_findable(tree, tree.initial(), node)


def test_a_loop_within_a_loop_is_not_a_part_of_the_next_block():
    inner = f"""cf.br ^inner(%b : {T})
    ^inner(%c: {T}):
      cf.cond_br %go, ^inner(%c : {T}), ^join(%c : {T})
    ^join(%next: {T}):"""
    scopes = tree_of_text(LOOP.replace("BODY", inner)).scopes
    assert "/loop ^head/loop ^inner" in scopes.paths
