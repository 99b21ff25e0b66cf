"""Pins as people write them, and what they take along."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.errors import OptionError
from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.sharding.mesh import mesh_of
from inspector.sharding.partition_spec import format_partition_spec, read_partition_spec
from inspector.sharding.sharding import closed_sharding
from tests.support.sharded import DOT, collectives, hlo, layout, shardy

TEXT = (EXAMPLES / "sharding" / "transposed_spec.mlir").read_text()


def pinned(*pins, text=TEXT):
    return Document.from_text(text).run("sharding", {"pin": pins})


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ('P("model", "data")', "[model, data]"),
        ("PartitionSpec('model',)", "[model, -]"),
        ("jax.sharding.PartitionSpec(None, ('data', 'model'))", "[-, data*model]"),
        ("P(model, data)", "[model, data]"),
        ("P()", "[-, -]"),
        ("('model', None)", "[model, -]"),
        ("NamedSharding(mesh=Mesh('data': 2), spec=P('model',), memory_kind=device)", "[model, -]"),
    ],
)
def test_spellings(spec, expected):
    assert layout(pinned(f"params.head={spec}"), "params.head") == expected


def test_an_unconstrained_dimension_is_open():
    sharding = read_partition_spec("P(P.UNCONSTRAINED, None)", mesh_of([("a", 2)]))
    assert [dim.is_open for dim in sharding.dims] == [True, False]


@given(st.permutations("abc"), st.lists(st.integers(0, 3), min_size=3, max_size=3))
def test_a_spec_is_read_back(names, places):
    mesh = mesh_of([("a", 2), ("b", 3), ("c", 4)])
    placed = list(zip(map(mesh.axis, names), places, strict=True))
    sharding = closed_sharding(mesh, [tuple(a for a, at in placed if at == d) for d in range(3)])
    assert read_partition_spec(format_partition_spec(sharding), mesh, 3) == sharding


@pytest.mark.parametrize(
    ("pin", "message"),
    [
        ('params.head=P("tensor")', "no axis `tensor`, only data=2 × model=4"),
        ('params.head=P("data", None, None)', "3 dimensions, but the value has 2"),
        ('params.head=P("data"', "expected `\\)`"),
        ('params.layer_0.*=P("data", "model")', "`params.layer_0.scale` cannot be pinned"),
        ("*.dwn=P()", "no input matches `\\*.dwn`.*such as `params"),
    ],
)
def test_a_wrong_pin_is_refused_with_its_cause(pin, message):
    with pytest.raises(OptionError, match=message):
        pinned(pin)


@pytest.mark.parametrize("name", ["params.*.down", "*/down", "params['layer_*']['down']"])
def test_a_pattern_gives_the_traffic_of_the_fixed_program(name):
    wrong = 'tensor<4096x1024xf32> {%ssdy.sharding = #sdy.sharding<@mesh, [{"data"}, {"model"}]>'
    fixed = TEXT.replace(wrong % "", (wrong % "").replace('"data"}, {"model', '"model"}, {"data'))
    fixed = fixed.replace(
        """['down']", sdy.sharding = #sdy.sharding<@mesh, [{"data"}, {"model"}]""",
        """['down']", sdy.sharding = #sdy.sharding<@mesh, [{"model"}, {"data"}]""",
    )
    result = pinned(f'{name}=P("model", "data")')
    assert layout(result, "opt_state.trace.layer_1.down") == "[model, data]"
    assert collectives(result) == collectives(pinned(text=fixed)) != collectives(pinned())


def test_a_later_pin_overrides_a_pattern_and_a_follower():
    result = pinned("params.*.down=P()", "params.layer_1.down=P('model')", "opt*0.down=P('data')")
    names = (
        "params.layer_0",
        "params.layer_1",
        "opt_state.trace.layer_0",
        "opt_state.trace.layer_1",
    )
    found = [layout(result, f"{name}.down") for name in names]
    assert found == ["[-, -]", "[model, -]", "[data, -]", "[model, -]"]


def test_in_hlo_the_annotations_on_the_way_out_follow_the_state():
    whole, rows = "sharding={replicated}", "sharding={devices=[8,1]<=[8]}"
    body = f"""x = f32[8,8] parameter(0), {rows}
        w = f32[8,8] parameter(1), {rows}
        moment = f32[8,8] parameter(2), {whole}
        gradient = f32[8,8] dot(x, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
        mean = f32[8,8] add(moment, gradient)
        new = f32[8,8] subtract(w, mean)
        out = f32[8,8] reshape(mean), {whole}
        ROOT all = (f32[8,8], f32[8,8]) tuple(new, out), sharding={{{rows[9:]}, {whole[9:]}}}"""
    result = hlo(body, pin=("w=P('a')",))
    assert [layout(result, name) for name in ("moment", "out", "all{1}")] == ["[a, -]"] * 3


def update(state):
    arguments = f'%x: t<8x8> s[{{"d"}}, {{}}], %w: t<8x8> s[{{}}, {{}}], %moment: t<8x8> s{state}'
    body = f"""%held = sdy.sharding_constraint %w <@mesh, [{{}}, {{}}]> : t<8x8>
        %gradient = {DOT.format("%x", "%held", "8x8", "8x8", "8x8")}
        %mean = stablehlo.add %moment, %gradient : t<8x8>
        %new = stablehlo.subtract %w, %mean : t<8x8>
        return %new, %mean : t<8x8>, t<8x8>"""
    return shardy(arguments, body, "t<8x8>, t<8x8>", pin=('w=P(None, "m")',))


def test_a_constraint_that_repeats_a_parameters_spec_follows_it():
    assert layout(update("[{}, {}]"), "held") == "[-, m]"


def test_state_keeps_the_further_split_of_zero():
    assert layout(update('[{"d"}, {}]'), "moment") == "[d, m]"


def test_a_sharding_keeps_its_hue_when_a_pin_removes_another():
    document = Document.open(EXAMPLES / "sharding" / "megatron_mlp.mlir")
    batch = document.names.unique(document.graph.entry.parameters[0])
    before, after = (
        {category.label: category for category in document.run("sharding", options).categories}
        for options in ({}, {"pin": (f"{batch}=P()",)})
    )
    assert "split over data" in before.keys() - after.keys()
    assert after["split over model"] == before["split over model"]
