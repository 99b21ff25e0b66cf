import pytest
from onnx import parser

from inspector.api import check, load
from inspector.drawing.svg import scene_svg
from inspector.files.bundled import EXAMPLES
from inspector.layout.elision import elide_apart
from inspector.layout.first_line import FirstLine
from inspector.layout.scene import BoxKind, Family
from inspector.layout.tree.paths import weight_name, weight_owner
from inspector.layout.view import ViewTree
from tests.support.onnx_models import document
from tests.support.scenes import titles, tree_of, tree_of_text


@pytest.mark.parametrize(
    ("opcode", "title", "detail", "line"),
    [
        ("reduce", "reduce.31", "add, axis 0", "reduce.31 add, axis 0"),
        ("dot_general", "%12", "", "dot_general %12"),
        ("dot", "dot_general.5", "", "dot dot_general.5"),
        ("Conv", "Conv", "3×3", "Conv 3×3"),
        ("", "stage 2", "residual block ×4", "stage 2 · residual block ×4"),
    ],
)
def test_the_opcode_leads_and_is_not_said_twice(opcode, title, detail, line):
    assert str(FirstLine.of(opcode, title, detail)) == line


def test_names_that_differ_only_in_the_middle_keep_their_middles():
    names = [
        f"a_very_long_module_path_{word}_projection_with_a_long_end" for word in ("key", "query")
    ]
    key, query, short = elide_apart([*names, "short"])
    assert ("_key_" in key, "_query_" in query, short) == (True, True, "short")
    assert max(len(key), len(query)) <= 36


@pytest.mark.parametrize(
    ("name", "chip", "owner"),
    [
        ("params['layers'][0]['wq']", "wq", "wq"),
        ("model.layers.3.q_proj.weight", "q_proj.weight", "q_proj"),
        ("opt_state.mu.fc1.bias", "opt_state…fc1.bias", "fc1"),
        ("%arg12", "%arg12", ""),
    ],
)
def test_a_weight_keeps_the_part_of_its_name_that_tells_it_apart(name, chip, owner):
    assert (weight_name(name), weight_owner(name)) == (chip, owner)


def test_siblings_drop_the_prefix_that_they_share():
    lines = ["v0 = f32[4] parameter(0)"]
    for n in range(40):
        scope = "torch_nn_modules_" + ("conv_Conv2d", "linear_Linear")[n // 20]
        lines.append(f'v{n + 1} = f32[4] tanh(v{n}), metadata={{op_name="jit(f)/{scope}/op"}}')
    assert tree_of(lines).scopes.titles[1:] == ["conv_Conv2d", "linear_Linear"]


def test_an_output_has_the_name_that_jax_gave_it():
    tree = tree_of_text("""func.func @main(%x: tensor<4xf32>)
        -> (tensor<4xf32> {jax.result_info = "result['loss']"}, tensor<4xf32>) {
      %0 = stablehlo.tanh %x : tensor<4xf32>
      return %0, %x : tensor<4xf32>, tensor<4xf32>
    }""")
    assert titles(tree.scene(tree.initial()), BoxKind.OUTPUT) == ["result.loss", "output 1"]


def test_an_output_whose_shape_cannot_be_inferred_has_its_declared_name_and_type():
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 21, "mine": 1]>
        g (float[batch,4] x) => (float[batch,1] speech) { speech = mine.Detect(x) }""")
    opened = document(model)
    tree = ViewTree(opened.graph, opened.names)
    boxes = tree.scene(tree.initial()).boxes
    assert (boxes.titles[-1], boxes.types[-1]) == ("speech", "float32[batch,1]")
    assert boxes.types[boxes.opcodes.index("Detect")] == "float32[batch,1]"


def test_an_svg_has_room_for_the_badge_of_an_output():
    graph = load(EXAMPLES / "sharding" / "fsdp.mlir")
    picture = graph.pictures.overview(check(graph, "sharding").result)
    badges = [badge for badge in picture.colouring.boxes.badges if badge]
    assert picture.colouring.boxes.badges[picture.scene.boxes.titles.index("result")] == "[data, -]"
    assert scene_svg(picture).count("[data, -]<") == sum("[data, -]" in badge for badge in badges)


def test_the_legend_explains_the_dot_on_a_sharding_that_the_file_states():
    graph = load(EXAMPLES / "sharding" / "fsdp.mlir")
    assert "annotated in the file" in scene_svg(
        graph.pictures.overview(check(graph, "sharding").result)
    )
    assert "annotated in the file" not in scene_svg(graph.pictures.overview(None))


def test_a_quantised_type_shows_its_storage_type_and_shape_but_not_its_scale():
    type_ = "tensor<10x4x!quant.uniform<i8:f32, 0.0039215482917486456:-128>>"
    tree = tree_of_text(f"func.func @main(%x: {type_}) -> {type_} {{\n return %x : {type_}\n}}")
    assert set(tree.scene(tree.initial()).boxes.types) == {"!quant.uniform<i8:f32…>[10,4]"}


def test_an_exported_pytorch_module_is_named_by_its_attribute():
    names = ["container_Sequential_stem_1", "conv_Conv2d_getattr_L__self___body___0___conv_2"]
    lines = ["v0 = f32[4] parameter(0)"]
    for n in range(40):
        scope = f"torch_nn_modules_{names[n // 20]}"
        lines.append(f'v{n + 1} = f32[4] tanh(v{n}), metadata={{op_name="jit(f)/{scope}/op"}}')
    assert tree_of(lines).scopes.titles[1:] == ["stem", "body.0.conv"]


@pytest.mark.parametrize("length", [2, 34])
def test_a_branch_back_to_a_label_makes_a_loop(length):
    chain = "\n".join(f"%v{n + 1} = stablehlo.tanh %v{n} : tensor<f32>" for n in range(length))
    tree = tree_of_text(f"""func.func @main(%p: i1, %x: tensor<f32>) -> tensor<f32> {{
      cf.br ^again(%x : tensor<f32>)
    ^again(%v0: tensor<f32>):
      {chain}
      cf.cond_br %p, ^again(%v{length} : tensor<f32>), ^done(%v{length} : tensor<f32>)
    ^done(%y: tensor<f32>):
      return %y : tensor<f32>
    }}""")
    assert tree.scopes.titles[1:] == ["loop ^again"]
    assert {"^again", "to ^again or ^done"} <= set(tree.scene(tree.initial()).boxes.details)


def test_an_open_function_that_is_a_norm_says_so():
    tree = tree_of_text("""func.func @main(%x: tensor<4x8xf32>) -> tensor<4xf32> {
      %0 = call @f(%x) : (tensor<4x8xf32>) -> tensor<4xf32>
      return %0 : tensor<4xf32>
    }
    func.func private @f(%x: tensor<4x8xf32>) -> tensor<4xf32> {
      %zero = stablehlo.constant dense<0.0> : tensor<f32>
      %0 = stablehlo.multiply %x, %x : tensor<4x8xf32>
      %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1]
        : (tensor<4x8xf32>, tensor<f32>) -> tensor<4xf32>
      %2 = stablehlo.rsqrt %1 : tensor<4xf32>
      return %2 : tensor<4xf32>
    }""")
    assert tree.scene(tree.initial()).outlines.titles == ["f · norm"]


def test_a_custom_call_of_another_dialect_is_described_and_coloured_by_its_target():
    tree = tree_of_text("""func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
      %0 = "vendor.call"(%x) {call_target_name = "int8_gemm"} : (tensor<4xi8>) -> tensor<4xi8>
      return %0 : tensor<4xi8>
    }""")
    boxes = tree.scene(tree.initial()).boxes
    assert boxes.families[boxes.details.index("int8_gemm")] == Family.PRODUCT


def test_a_comparison_shows_its_direction():
    tree = tree_of(["x = f32[4] parameter(0)", "y = pred[4] compare(x, x), direction=GE"])
    assert "GE" in tree.scene(tree.initial()).boxes.details


def test_an_element_of_an_unnamed_tuple_names_no_layer():
    assert weight_owner("wide.param.1{1}") == ""
