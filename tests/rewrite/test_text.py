import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.cli import run
from inspector.errors import InspectorError
from inspector.model.document import Document
from inspector.rewrite.request import RebatchRequest
from inspector.rewrite.sizes import resized_types
from inspector.rewrite.text.rebatch import rebatch_text
from tests.support.hlo import batch, module
from tests.support.random_graphs import RandomGraph


def rebatch(text, size, *axes):
    document, options = Document.from_text(text), {"batch": axes or ("0:0",)}
    result = document.run("batch", options)
    assert result.verdict == "accepted"
    return rebatch_text(RebatchRequest(document.file, result, options, document.limits), size)


def at(template, size):
    """`$B` is the batch size, and `$3B` three times that."""
    return re.sub(r"\$(\d*)B", lambda found: str(int(found[1] or 1) * size), template)


HLO = """HloModule m, entry_computation_layout={(f32[$B,4]{1,0}, /*index=1*/f32[4,4])->(f32[$B,4], f32[4,4])}

// f32[4,4] in a comment.
%inner (p: (f32[$B,4], f32[4,4])) -> f32[$B,4] {
  %p = (f32[$B,4]{1,0}, f32[4,4]) parameter(0)
  ROOT %g = f32[$B,4] get-tuple-element((f32[$B,4], f32[4,4]) %p), index=0
}

ENTRY %main (x: f32[$B,4], w: f32[4,4]) -> (f32[$B,4], f32[4,4]) {
  %x = f32[$B,4]{1,0:T(4,128)} parameter(0), metadata={op_name="f32[4,4]"}
  %w = f32[4,4] parameter(1)
  %zero = f32[] constant(0)
  %i = s32[] constant(0)
  %d = f32[$B,4] dot(f32[$B,4]{1,0} %x, f32[4,4]{1,0} %w),
     lhs_contracting_dims={1}, rhs_contracting_dims={0}
  %two = f32[$2B,4] pad(%d, %zero), padding=$B_0x0_0
  %half = f32[$B,4] slice(%two), slice={[$B:$2B], [0:4]}
  %ds = f32[$B,4] dynamic-slice(%half, %i, %i), dynamic_slice_sizes={$B,4}
  %cols = s32[4] constant({3, 2, 1, 0})
  %picked = f32[$B,4] gather(%ds, %cols), offset_dims={0}, collapsed_slice_dims={1}, start_index_map={1}, index_vector_dim=1, slice_sizes={$B,1}
  %image = f32[1,$B,4] reshape(%picked)
  %kernel = f32[$B,1,4] reshape(%x)
  %conv = f32[1,$B,4] convolution(%image, %kernel), window={size=4 pad=3_0}, dim_labels=bf0_oi0->bf0, feature_group_count=$B
  %rows = f32[$B,4] reshape(%conv)
  %t = (f32[$B,4], f32[4,4]) tuple(%rows, %w)
  %c = f32[$B,4] call(%t), to_apply=%inner
  ROOT %r = (f32[$B,4], f32[4,4]) tuple(%c, %w)
}
"""  # noqa: E501

PRETTY = """module {
  func.func @main(%x: tensor<$Bx4xf32> loc("tensor<4x4xf32>"), %w: tensor<4x4xf32>)
      -> (tensor<$Bx4xf32> {a = dense<0> : tensor<4xi32>}) {
    %z = stablehlo.constant dense<0.0> : tensor<$Bx4xf32>
    %p = stablehlo.constant dense<true> : tensor<i1>
    %0:2 = stablehlo.while(%h = %z, %v = %w) : tensor<$Bx4xf32>, tensor<4x4xf32>
    cond {
      stablehlo.return %p : tensor<i1>
    } do {
      %1 = stablehlo.dot_general %h, %v, contracting_dims = [1] x [0] : (tensor<$Bx4xf32>, tensor<4x4xf32>) -> tensor<$Bx4xf32>
      %2 = stablehlo.add %1, %x : tensor<$Bx4xf32>
      stablehlo.return %2, %v : tensor<$Bx4xf32>, tensor<4x4xf32>
    }
    %3 = stablehlo.concatenate %0#0, %x, dim = 0 : (tensor<$Bx4xf32>, tensor<$Bx4xf32>) -> tensor<$2Bx4xf32>
    %4 = stablehlo.slice %3 [$B:$2B, 0:4] : (tensor<$2Bx4xf32>) -> tensor<$Bx4xf32>
    %5 = stablehlo.compare LT, %4, %x : (tensor<$Bx4xf32>, tensor<$Bx4xf32>) -> tensor<$Bx4xi1>
    %6 = stablehlo.select %5, %4, %x : tensor<$Bx4xi1>, tensor<$Bx4xf32>
    return %6 : tensor<$Bx4xf32>
  }
}
"""  # noqa: E501

GENERIC = """"builtin.module"() ({
  "func.func"() <{function_type = (tensor<$Bx4xf32>) -> tensor<$Bx4xf32>, sym_name = "main"}> ({
  ^bb0(%x: tensor<$Bx4xf32>):
    %c = "stablehlo.constant"() <{value = dense<1.0> : tensor<$Bx4xf32>}> : () -> tensor<$Bx4xf32>
    %0 = "stablehlo.concatenate"(%c, %x) <{dimension = 0 : i64}> : (tensor<$Bx4xf32>, tensor<$Bx4xf32>) -> tensor<$2Bx4xf32>
    %1 = "stablehlo.slice"(%0) <{limit_indices = array<i64: $2B, 4>, start_indices = array<i64: $B, 0>, strides = array<i64: 1, 1>}> : (tensor<$2Bx4xf32>) -> tensor<$Bx4xf32>
    "func.return"(%1) : (tensor<$Bx4xf32>) -> ()
  }) : () -> ()
}) : () -> ()
"""  # noqa: E501


@pytest.mark.parametrize("template", [HLO, PRETTY, GENERIC], ids=["hlo", "pretty", "generic"])
@pytest.mark.parametrize("size", [2, 13])
def test_only_the_batch_changes_although_other_sizes_equal_it(template, size):
    assert rebatch(at(template, 4), size) == at(template, size)


def test_comments_in_mlir_hide_nothing_and_are_kept():
    template = GENERIC.replace("xf32>):\n", "xf32>): // %x: tensor<4x4xf32> })\n")
    assert rebatch(at(template, 4), 3) == at(template, 3)


def test_a_splat_of_bounds_is_written_out():
    template = """func.func @main(%x: tensor<$Bx4xf32>) -> tensor<$Bx4xf32> {
  %0 = "mhlo.slice"(%x) {limit_indices = dense<LIMITS> : tensor<2xi64>,
      start_indices = dense<0> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>}
      : (tensor<$Bx4xf32>) -> tensor<$Bx4xf32>
  return %0 : tensor<$Bx4xf32>
}"""
    old, new = at(template, 4).replace("LIMITS", "4"), at(template, 6).replace("LIMITS", "[6, 4]")
    assert rebatch(old, 6) == new


def test_the_factor_sizes_of_a_sharding_rule_follow():
    template = """func.func @main(%x: tensor<$Bx4xf32>) -> tensor<$Bx4xf32> {
  %0 = stablehlo.custom_call @Sharding(%x) {sdy.sharding_rule =
      #sdy.op_sharding_rule<([i, j])->([i, j]) {i=$B, j=4}, custom>}
      : (tensor<$Bx4xf32>) -> tensor<$Bx4xf32>
  return %0 : tensor<$Bx4xf32>
}"""
    assert rebatch(at(template, 4), 6) == at(template, 6)


def test_a_type_that_cannot_be_located_is_refused_at_its_line():
    text = """!rows = tensor<4xf32>
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.sine %x : !rows
  return %0 : tensor<4xf32>
}"""
    with pytest.raises(InspectorError, match="line 3 spells its types"):
        rebatch(text, 6)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 100_000))
def test_there_and_back_gives_the_same_shapes(seed):
    graph = RandomGraph(seed)
    axes, document = f"0:{graph.axis}", Document.from_text(graph.text)
    result = document.run("batch", {"batch": (axes,)})
    if result.verdict != "accepted" or result.findings:
        return
    larger = rebatch(graph.text, 7, axes)
    output = document.graph.entry.results[0]
    resized = Document.from_text(larger).graph
    assert resized.types[resized.entry.results[0]] is resized_types(result, 7)[output]
    restored = Document.from_text(rebatch(larger, 4, axes)).graph
    assert restored.types[restored.entry.results[0]] is document.graph.types[output]


def test_a_broadcast_shared_with_the_weights_is_cloned():
    text = rebatch(
        module("""x = f32[4,4] parameter(0)
w = f32[4,4] parameter(1)
b = f32[4,4] broadcast(zero), dimensions={}
v = f32[4,4] maximum(w, b)
y = f32[4,4] maximum(x, b)
d = f32[4,4] dot(y, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}"""),
        3,
    )
    assert "b.clone.1 = f32[4,4] broadcast(zero), dimensions={}\nb = f32[3,4] broadcast" in text
    assert "v = f32[4,4] maximum(w, b.clone.1)\ny = f32[3,4] maximum(x, b)" in text


def test_nested_functions_called_with_and_without_the_batch_are_cloned():
    type_ = "tensor<4x4xf32>"
    text = rebatch(
        f"""func.func @main(%x: {type_}, %w: {type_}) -> ({type_}, {type_}) {{
  %0 = call @outer(%x) : ({type_}) -> {type_}
  %1 = call @outer(%w) : ({type_}) -> {type_}
  return %0, %1 : {type_}, {type_}
}}
func.func private @outer(%a: {type_}) -> {type_} {{
  %0 = call @inner(%a) : ({type_}) -> {type_}
  return %0 : {type_}
}}
func.func private @inner(%a: {type_}) -> {type_} {{
  return %a : {type_}
}}""",
        3,
    )
    functions = Document.from_text(text).module.functions
    assert {f.name: f.results[0].type.shape[0] for f in functions} == {
        "main": 3,
        "outer": 3,
        "inner": 3,
        "outer_clone1": 4,
        "inner_clone1": 4,
    }
    assert f"call @inner_clone1(%a) : ({type_})" in text


def test_a_constant_with_equal_rows_is_repeated():
    body = """x = f32[2,2] parameter(0)
c = f32[2,2] constant({ {1.5, -inf}, /*i0=1*/ {1.5, -inf} })
y = f32[2,2] add(x, c)"""
    assert "constant({{1.5, -inf}, {1.5, -inf}, {1.5, -inf}})" in rebatch(module(body), 3)


def test_a_hexadecimal_constant_is_repeated():
    row = np.float32([1, 2]).tobytes().hex()
    template = """func.func @main(%x: tensor<$Bx2xf32>) -> tensor<$Bx2xf32> {
  %c = stablehlo.constant dense<"0xROWS"> : tensor<$Bx2xf32>
  %0 = stablehlo.add %x, %c : tensor<$Bx2xf32>
  return %0 : tensor<$Bx2xf32>
}"""
    old, new = (at(template, size).replace("ROWS", row * size) for size in (2, 5))
    assert rebatch(old, 5) == new


def test_row_numbers_and_their_bounds_check_follow():
    body = """x = f32[3,3] parameter(0)
labels = s32[3,1] parameter(1)
rows = s32[3,1] constant({{0}, {1}, {2}})
indices = s32[3,2] concatenate(rows, labels), dimensions={1}
two = s32[] constant(2)
last = s32[3,2] broadcast(two), dimensions={}
inside = pred[3,2] compare(indices, last), direction=LE
picked = f32[3] gather(x, indices), offset_dims={}, collapsed_slice_dims={0,1},
    start_index_map={0,1}, index_vector_dim=1, slice_sizes={1,1}
both = (f32[3], pred[3,2]) tuple(picked, inside)"""
    text = rebatch(module(body), 5, "0:0", "1:0")
    assert "constant({{0}, {1}, {2}, {3}, {4}})" in text
    assert "s32[2] constant({4,2})" in text
    assert "slice_sizes={1,1}" in text


def test_from_a_batch_of_one_a_weight_is_broadcast_and_keeps_its_shape():
    body = "x = f32[1,6] parameter(0)\nbias = f32[1,6] parameter(1)\ny = f32[1,6] add(x, bias)"
    text = rebatch(module(body), 8)
    assert "bias = f32[1,6] parameter(1)" in text
    assert "= f32[8,6] broadcast(reshape.clone.1), dimensions={1}" in text


def test_an_argument_needed_at_two_sizes_has_its_row_repeated():
    callee = """f {
x = f32[4,4] parameter(0)
z = f32[4,4] parameter(1)
y = f32[4,4] add(x, z)
ROOT d = f32[4,4] dot(y, z), lhs_contracting_dims={1}, rhs_contracting_dims={0}
}"""
    body = """x = f32[4,4] parameter(0)
b = f32[4,4] broadcast(zero), dimensions={}
c = f32[4,4] call(x, b), to_apply=f"""
    text = rebatch(module(body, callee), 3)
    assert "f32[1,4] slice(z), slice={[0:1], [0:4]}" in text
    assert "b = f32[4,4] broadcast" in text


def test_a_dead_slice_of_the_last_row_stays_in_bounds():
    body = "x = f32[4] parameter(0)\nlast = f32[1] slice(x), slice={[3:4]}\ny = f32[4] sine(x)"
    assert "f32[1] slice(x), slice={[1:2]}" in rebatch(module(body), 2)


def test_a_batch_of_one_that_hid_a_row_number_is_refused():
    body = """x = f32[1,3] parameter(0)
labels = s32[1,1] parameter(1)
rows = s32[1,1] constant({{0}})
indices = s32[1,2] concatenate(rows, labels), dimensions={1}
picked = f32[1] gather(x, indices), offset_dims={}, collapsed_slice_dims={0,1},
    start_index_map={0,1}, index_vector_dim=1, slice_sizes={1,1}"""
    with pytest.raises(InspectorError, match="export at 2 or more"):
        rebatch(module(body), 4, "0:0", "1:0")


def test_the_preview_has_merged_axes_and_names():
    result = batch("x = f32[4,3] parameter(0)\ny = f32[12] reshape(x)")
    assert list(map(str, resized_types(result, 10).values())) == ["f32[10,3]", "f32[30]"]
    assert list(map(str, resized_types(result, "n").values())) == ["f32[n,3]", "f32[3*n]"]


class TestCommand:
    @pytest.fixture
    def paths(self, tmp_path):
        (tmp_path / "in.hlo").write_text(at(HLO, 4))
        return tmp_path / "in.hlo", tmp_path / "out.hlo"

    def call(self, source, target, size="6"):
        return run(["rebatch", str(source), "--batch", "0:0", "--size", size, "-o", str(target)])

    @pytest.mark.parametrize("ending", ["\n", "\r\n"])
    def test_it_keeps_line_endings(self, paths, ending):
        paths[0].write_text(at(HLO, 4), newline=ending)
        assert self.call(*paths) == 0
        assert paths[1].read_bytes() == at(HLO, 6).replace("\n", ending).encode()

    @pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
    def test_it_keeps_bytes_that_are_not_utf_8(self, paths, mark):
        text = HLO.replace("a comment", "a café").replace('op_name="', 'op_name="modèle ')
        paths[0].write_bytes(mark + at(text, 4).encode("cp1252"))
        assert self.call(*paths) == 0
        assert paths[1].read_bytes() == mark + at(text, 6).encode("cp1252")

    def test_it_never_overwrites_its_input(self, paths):
        paths[1].symlink_to(paths[0])
        assert self.call(*paths) == 2
        assert paths[0].read_text() == at(HLO, 4)

    @pytest.mark.parametrize(
        ("op", "status", "code"),
        [
            ("reverse(x), dimensions={0}", 1, "batch-rows-mixed"),
            ('custom-call(x), custom_call_target="mine"', 3, "batch-op-unknown"),
        ],
    )
    def test_it_refuses_with_the_findings(self, paths, capsys, op, status, code):
        paths[0].write_text(module(f"x = f32[4] parameter(0)\ny = f32[4] {op}"))
        assert self.call(*paths) == status
        assert code in capsys.readouterr().out
        assert not paths[1].exists()

    @pytest.mark.parametrize("size", ["0", "-1", "2.5", "batch"])
    def test_it_refuses_a_size_that_is_none(self, paths, capsys, size):
        assert self.call(*paths, size) == 2
        assert "--size" in capsys.readouterr().err


def test_a_transposed_batch_of_one_is_refused_even_where_the_reshape_would_fit():
    body = """x = f32[6,1,2] parameter(0)
        y = f32[1,6,2] reshape(x)"""
    with pytest.raises(InspectorError, match="`main/y` would have its elements in another order"):
        rebatch(module(body), 2, "0:1")


ASYNC = """module attributes {mhlo.num_replicas = 2 : i32} {
  func.func @main(%x: tensor<$Bx2xf32>) -> tensor<$Bx4xf32> {
    %0 = "stablehlo.async_start"(%x) ({
    ^bb0(%piece: tensor<$Bx2xf32>):
      %2 = "stablehlo.all_gather"(%piece) <{all_gather_dim = 1 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<$Bx2xf32>) -> tensor<$Bx4xf32>
      stablehlo.return %2 : tensor<$Bx4xf32>
    }) : (tensor<$Bx2xf32>) -> !stablehlo.future<tensor<$Bx4xf32>>
    %1 = "stablehlo.async_done"(%0) : (!stablehlo.future<tensor<$Bx4xf32>>) -> tensor<$Bx4xf32>
    return %1 : tensor<$Bx4xf32>
  }
}"""  # noqa: E501


def test_a_future_is_resized():
    assert rebatch(at(ASYNC, 4), 2) == at(ASYNC, 2)


def test_a_type_that_hides_its_sizes_is_named():
    with pytest.raises(InspectorError, match=r"`!my\.promise<.*` on line 3 has no size to change"):
        rebatch(at(ASYNC, 4).replace("stablehlo.future", "my.promise"), 2)
