"""The expected kinds of collective are those in XLA's output after its SPMD partitioner."""

import pytest

from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from tests.support.sharded import DOT, codes, collectives, hlo, shardy, use_everything


def on_pinned(op, *inputs, result):
    """Check one op. Each input is a shape and a layout."""
    arguments = ", ".join(
        f"%{name}: t<{shape}>" for name, (shape, _) in zip("ab", inputs, strict=False)
    )
    pins = tuple(f"{name}={pin}" for name, (_, pin) in zip("ab", inputs, strict=False))
    body = f"%zero = stablehlo.constant dense<0.0> : t<>\n%0 = {op}\nreturn %0 : t<{result}>"
    return shardy(arguments, body, f"t<{result}>", pin=pins)


@pytest.mark.parametrize(
    ("have", "want", "expected"),
    [
        ("[d, -]", '[{"d"}, {"m"}]', []),
        ("[m, -]", "[{}, {}]", [("all-gather", 3072)]),
        ("[m, -]", '[{}, {"m"}]', [("all-to-all", 768)]),
        ("[d*m, -]", '[{"m", "d"}, {}]', [("collective-permute", 512)]),
        ("[m, -]", '[{"d"}, {}]', [("collective-permute", 1024), ("all-gather", 1024)]),
        ("[d, -]", '[{}, {"m", "d"}]', [("all-to-all", 256)]),
        ("[d, m]", '[{"m"}, {}]', [("all-to-all", 768), ("all-gather", 512)]),
    ],
)
def test_reshards(have, want, expected):
    op = f"sdy.sharding_constraint %a <@mesh, {want}> : t<32x32>"
    assert collectives(on_pinned(op, ("32x32", have), result="32x32")) == expected


@pytest.mark.parametrize(
    ("left", "right", "expected", "found"),
    [
        ("[-, m]", "[m, -]", ("all-reduce", 768), []),
        ("[-, d*m]", "[-, -]", ("all-reduce", 896), ["one-sided-sum"]),
        ("[-, m]", "[-, -]", ("all-gather", 1536), ["reshard"]),
        ("[-, -]", "[m, -]", ("all-gather", 192), ["reshard"]),
    ],
)
def test_a_split_contraction(left, right, expected, found):
    op = DOT.format("%a", "%b", "32x16", "16x4", "32x4")
    result = on_pinned(op, ("32x16", left), ("16x4", right), result="32x4")
    assert collectives(result) == [expected]
    assert codes(result.findings) == found
    assert result.verdict == "accepted"


def window(size, stride, low):
    return f""""stablehlo.reduce_window"(%a, %zero) <{{window_dimensions = array<i64: 1, {size}>,
        window_strides = array<i64: 1, {stride}>,
        padding = dense<[[0, 0], [{low}, 0]]> : tensor<2x2xi64>}}> ({{
        ^bb0(%p: t<>, %q: t<>):
          stablehlo.return %p : t<>
        }}) : (t<8x32>, t<>) -> t<8x{32 // stride}>"""


@pytest.mark.parametrize(
    ("op", "result", "expected"),
    [
        (window(2, 2, 0), "8x16", []),
        (window(3, 1, 2), "8x32", [("collective-permute", 64)]),
        (window(32, 1, 31), "8x32", [("all-gather", 768)]),
        ("stablehlo.reverse %a, dims = [1] : t<8x32>", "8x32", [("collective-permute", 256)]),
        ("stablehlo.slice %a [0:8, 0:32:2] : (t<8x32>) -> t<8x16>", "8x16", []),
        (
            "stablehlo.slice %a [0:8, 0:16] : (t<8x32>) -> t<8x16>",
            "8x16",
            [("collective-permute", 128), ("collective-permute", 128)],
        ),
        (
            "stablehlo.concatenate %a, %a, dim = 1 : (t<8x32>, t<8x32>) -> t<8x64>",
            "8x64",
            [("all-to-all", 384), ("all-to-all", 192), ("all-to-all", 192)],
        ),
    ],
)
def test_ops_along_a_split_dimension(op, result, expected):
    assert collectives(on_pinned(op, ("8x32", "[-, m]"), result=result)) == expected


@pytest.mark.parametrize(
    ("table", "indices", "expected"),
    [
        ("[m, -]", "[d, -]", {"all-reduce"}),
        ("[-, m]", "[d, -]", {"all-gather"}),
        ("[-, d*m]", "[d*m, -]", {"all-gather", "all-to-all"}),
        ("[d*m, -]", "[d*m, -]", {"all-gather"}),
    ],
)
def test_a_lookup_keeps_the_split_that_takes_least_memory(table, indices, expected):
    body = """%0 = "stablehlo.gather"(%a, %b) <{slice_sizes = array<i64: 1, 32>,
          dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
          start_index_map = [0], index_vector_dim = 1>}>
          : (t<96x32>, tensor<256x1xi32>) -> t<256x32>
        return %0 : t<256x32>"""
    pins = f"a={table}", f"b={indices}", f"main/0={indices}"
    result = shardy("%a: t<96x32>, %b: tensor<256x1xi32>", body, "t<256x32>", pin=pins)
    assert {kind for kind, _ in collectives(result)} == expected


def test_a_value_moves_between_single_devices():
    body = """a = f32[4] parameter(0), sharding={maximal device=0}
        ROOT b = f32[4] negate(a), sharding={maximal device=1}"""
    assert collectives(hlo(body)) == [("collective-permute", 16)]


@pytest.mark.parametrize(
    ("name", "found", "predicted"),
    [
        ("data_parallel", [], [True]),
        ("megatron_mlp", [], [True]),
        ("fsdp", ["inputs-gathered"], [True, True]),
        ("accidental_all_gather", ["costly-annotation"], [True, True]),
        ("manual_matmul", [], [False]),
    ],
)
def test_examples(name, found, predicted):
    result = Document.open(EXAMPLES / "sharding" / f"{name}.mlir").run("sharding")
    assert codes(result.findings) == found
    assert [label.predicted for label in result.edge_labels()] == predicted
    use_everything(result)


def test_the_remedy_of_an_accidental_all_gather_leaves_only_what_is_meant():
    document = Document.open(EXAMPLES / "sharding" / "accidental_all_gather.mlir")
    remedy = document.run("sharding").findings[0].remedy
    assert remedy.options == {"pin": ("main/2=[data, model]",)}
    mended = document.run("sharding", remedy.options)
    assert (mended.findings, collectives(mended)) == ([], [("all-reduce", 12 << 20)])


def test_what_is_meant_is_listed_with_its_layout_cost_line_and_annotation():
    result = Document.open(EXAMPLES / "sharding" / "megatron_mlp.mlir").run("sharding")
    table = result.overview()[-1]
    ((collective, size, _, _, source, layout, origin, *_),) = table.rows
    assert (collective, size, layout, origin) == ("all-reduce", "12 MiB", "[data, -]", "`w_in`")
    assert source.startswith("make.py:")
    assert "an all-reduce of 12 MiB" in result.details(table.nodes[0])[-1].text


def test_two_slips_are_not_blamed_on_the_batch_that_both_meet():
    arguments = '%x: t<8x8> s[{"d"}, {}], %a: t<8x8> s[{}, {"d"}], %b: t<8x8> s[{}, {"d"}]'
    body = """%0 = stablehlo.add %x, %a : t<8x8>
        %1 = stablehlo.add %x, %b : t<8x8>
        return %0, %1 : t<8x8>, t<8x8>"""
    first, second = shardy(arguments, body, "t<8x8>, t<8x8>").findings
    assert first.message.startswith("`%a` is resharded")
    assert second.message.startswith("`%b` is resharded")


def test_one_odd_annotation_among_many_layers_comes_first():
    dot = DOT.format("{}", "{}", "8x8", "8x8", "8x8")
    arguments, lines = ['%h0: t<8x8> s[{"d"}, {}]', '%odd: t<8x8> s[{}, {"d"}]'], []
    for layer in range(4):
        arguments.append(f'%w{layer}: t<8x8> s[{{}}, {{"m"}}]')
        lines.append(f"%u{layer} = {dot.format(f'%h{layer}', f'%w{layer}')}")
        lines.append(f"%h{layer + 1} = {dot.format(f'%u{layer}', '%odd')}")
    result = shardy(", ".join(arguments), "\n".join([*lines, "return %h4 : t<8x8>"]), "t<8x8>")
    (first,) = result.findings
    assert (codes([first]), result.names.short(first.value)) == (["costly-annotation"], "%odd")
    assert first.remedy.options == {"pin": ("main/odd=[-, -]",)}


def test_an_output_is_shown_as_it_leaves():
    body = "return %a : t<8x8>"
    result = shardy('%a: t<8x8> s[{"d"}, {}]', body, 't<8x8> s[{}, {"m"}]')
    look = result.outputs[result.names.find("a")]
    assert (look.badge, look.category.label) == ("● [-, m]", "split over m")
    assert look.thumbnail.pieces == (1, 4)


def test_an_update_of_a_value_of_the_wrong_rank_can_be_explained():
    body = """%0 = stablehlo.dynamic_update_slice %s, %u, %i : (t<>, t<8>, tensor<i32>) -> t<16>
    return %0 : t<16>"""
    use_everything(shardy("%s: t<>, %u: t<8>, %i: tensor<i32>", body, 't<16> s[{"d"}]'))
