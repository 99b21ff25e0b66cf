from inspector.layout.scene import BoxKind
from tests.support.scenes import edges, node, titles, tree_of, tree_of_text

LOOP = """
more {
 s = (f32[4], f32[4]) parameter(0)
 now = f32[4] get-tuple-element(s), index=0
 ROOT go = pred[] custom-call(now), custom_call_target="check"
}
step {
 state = (f32[4], f32[4]) parameter(0)
 h = f32[4] get-tuple-element(state), index=0
 k = f32[4] get-tuple-element(state), index=1
 next = f32[4] add(h, k)
 ROOT t = (f32[4], f32[4]) tuple(next, k)
}
"""


def whole(tree):
    return tree.scene(tree.expand_all(tree.initial()))


def chips(scene):
    pairs = zip(scene.chips.boxes, scene.chips.texts, strict=True)
    return [(scene.boxes.titles[box], text) for box, text in pairs]


def inputs_scene(names):
    lines = [
        f'p{n} = f32[4,4] parameter({n}), metadata={{op_name="{name}"}}'
        for n, name in enumerate(names)
    ]
    lines.append("v0 = f32[4,4] tanh(p0)")
    dims = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    lines += [f"v{n} = f32[4,4] dot(v{n - 1}, p{n}), {dims}" for n in range(1, len(names))]
    return whole(tree_of(lines))


def test_a_shared_constant_is_a_chip_in_each_user():
    tree = tree_of("""x = f32[4] parameter(0)
        c = f32[] constant(0.5)
        b = f32[4] broadcast(c), dimensions={}
        a = f32[4] add(x, b)
        ROOT m = f32[4] multiply(a, b)""")
    scene = whole(tree)
    assert chips(scene) == [("a", "0.5"), ("m", "0.5")]
    assert edges(scene) == {("x", "a"), ("a", "m"), ("m", "output")}

    revealed = tree.scene(tree.reveal(tree.initial(), node(tree, "b")))
    assert chips(revealed) == [("b", "0.5")]
    assert {("b", "a"), ("b", "m")} <= edges(revealed)


def test_a_constant_that_nothing_reads_is_a_box():
    scene = whole(tree_of("c = f32[] constant(1)\nROOT x = f32[4] parameter(0)"))
    assert titles(scene, BoxKind.OP) == ["c"]


def test_edges_are_drawn_through_tuples_and_calls():
    callee = "double {\n p = f32[4] parameter(0)\n ROOT d = f32[4] add(p, p)\n}"
    lines = """x = f32[4] parameter(0)
        t = (f32[4]) tuple(x)
        g = f32[4] get-tuple-element(t), index=0
        c = f32[4] call(g), to_apply=double
        ROOT r = (f32[4], f32[4]) tuple(c, x)"""
    scene = whole(tree_of(lines, callee))
    assert edges(scene) == {("x", "d"), ("d", "output 0"), ("x", "output 1")}
    assert scene.outlines.titles == ["double"]


def test_a_loop_shows_the_state_that_changes_and_sees_through_the_rest():
    lines = """x = f32[4] parameter(0)
        y = f32[4] parameter(1)
        both = (f32[4], f32[4]) tuple(x, y)
        loop = (f32[4], f32[4]) while(both), condition=more, body=step
        ROOT r = f32[4] get-tuple-element(loop), index=0"""
    scene = whole(tree_of(lines, LOOP))
    assert edges(scene) == {
        *[("x", "state"), ("state", "next"), ("y", "next"), ("next", "state")],
        *[("state", "go"), ("go", "loop"), ("next", "loop"), ("loop", "output")],
    }
    assert [scene.boxes.titles[h] for h in scene.edges.heads[scene.edges.dashed]] == ["state"]
    assert sorted(scene.outlines.titles) == ["body", "condition", "while loop"]


def test_a_loop_that_returns_an_argument_as_it_is_and_names_its_ops():
    tree = tree_of_text("""func.func @main(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
      %r:2 = stablehlo.while(%h = %x, %k = %y) : tensor<f32>, tensor<f32>
      cond {
        %go = stablehlo.compare LT, %h, %k : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      } do {
        %a = stablehlo.tanh %k : tensor<f32> loc("jit(f)/while/body/tanh")
        %b = stablehlo.abs %a : tensor<f32> loc("jit(f)/while/body/abs")
        stablehlo.return %b, %k : tensor<f32>, tensor<f32>
      }
      return %r#0 : tensor<f32>
    }""")
    scene = whole(tree)
    assert {("%y", "%a"), ("%x", "%h"), ("%b", "%h")} <= edges(scene)
    assert sorted(scene.outlines.titles) == ["body", "condition", "while %r#0"]


def test_named_weights_are_chips_and_other_inputs_are_not():
    scene = inputs_scene(["tokens", "mask", "params['l'][0]['wq']", "bias"])
    assert titles(scene, BoxKind.INPUT) == ["tokens", "mask"]
    assert scene.chips.texts == ["wq", "bias"]


def test_of_many_unnamed_inputs_only_the_activation_is_a_box():
    assert titles(inputs_scene([""] * 20), BoxKind.INPUT) == ["p0"]


def test_a_reduction_is_one_box():
    tree = tree_of("""x = f32[4,2] parameter(0)
        zero = f32[] constant(0)
        ROOT total = f32[2] reduce(x, zero), dimensions={0}, to_apply=sum""")
    boxes = whole(tree).boxes
    assert (boxes.opcodes[1], boxes.details[1], boxes.titles[1], boxes.types[1]) == (
        "reduce", "add, axis 0", "total", "f32[2]",
    )  # fmt: skip


def test_a_function_that_nothing_calls_is_closed_but_there():
    spare = "spare {\n p = f32[4] parameter(0)\n ROOT n = f32[4] negate(p)\n}"
    tree = tree_of("ROOT x = f32[4] parameter(0)", spare)
    assert titles(tree.scene(tree.initial()), BoxKind.SCOPE) == ["spare (not called)"]
    outline = tree.outline()
    assert [outline.titles[top] for top in outline.children(-1)] == ["main", "spare (not called)"]
    assert ("p", "n") in edges(whole(tree))


def test_names_from_the_file_stay_on_one_short_line():
    name = "a\\n\\033" + "b" * 500
    (title, _) = whole(
        tree_of(f'x = f32[] parameter(0), metadata={{op_name="{name}"}}')
    ).boxes.titles
    assert title.isprintable()
    assert len(title) <= 36


def test_a_box_shows_its_quantised_array_rather_than_the_scale():
    tree = tree_of(
        [
            "x = f32[8,4] parameter(0)",
            'q = (u8[8,4], f32[]) custom-call(x), custom_call_target="quantise"',
            "scale = f32[] get-tuple-element(q), index=1",
            "half = f32[] negate(scale)",
            "bytes = u8[8,4] get-tuple-element(q), index=0",
            "ROOT y = u8[8,4] not(bytes)",
        ]
    )
    boxes = tree.scene(tree.initial()).boxes
    assert boxes.types[boxes.titles.index("q")] == "u8[8,4]"
