from tests.support.networks import transformer
from tests.support.scenes import tree_of_text


def tree_of_transformer():
    net, logits = transformer(4)
    return net.tree(logits)


def test_a_scope_keeps_its_name_when_closed_when_open_in_the_outline_and_in_the_breadcrumb():
    tree = tree_of_transformer()
    titles = tree.scopes.titles
    titles[:] = ["block" if title in ("attention", "MLP") else title for title in titles]
    scope, name = titles.index("block"), "block · attention"
    closed = tree.scene(tree.initial()).boxes
    row = closed.scopes.tolist().index(scope)
    assert f"{closed.titles[row]} · {closed.details[row]}" == name
    assert name in tree.scene(tree.toggle(tree.initial(), scope)).outlines.titles
    assert tree.outline().titles[scope] == name
    assert (scope, name) in tree.breadcrumb(int(tree.outline().nodes[scope]))


def test_siblings_that_nothing_else_tells_apart_are_numbered():
    tree = tree_of_text("""HloModule m
f {
  a = f32[4] parameter(0)
  b = f32[4] tanh(a)
  ROOT c = f32[4] negate(b)
}
ENTRY main {
  x = f32[4] parameter(0)
  y = f32[4] call(x), to_apply=f
  ROOT z = f32[4] call(y), to_apply=f
}""")
    assert tree.outline().titles == ["main", "f", "f #2"]
    assert tree.scene(tree.initial()).outlines.titles == ["f", "f #2"]
    assert tree.scene(tree.collapse_all(tree.initial())).boxes.titles[:2] == ["f", "f #2"]


def test_a_part_around_a_scope_of_its_own_name_is_a_block():
    tree = tree_of_transformer()
    titles = tree.scopes.titles
    titles[inner := titles.index("softmax")] = "attention"
    assert [name for _, name in tree.way_to(inner)][-2:] == ["attention block", "attention"]
