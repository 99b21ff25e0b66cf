"""The expected layouts are those of Shardy's own propagation."""

from hypothesis import given
from hypothesis import strategies as st

from tests.support.sharded import DOT, codes, collectives, hlo, layout, shardy, use_everything

ADD = "%0 = stablehlo.add %a, %b : t<8x8>\nreturn %0 : t<8x8>"


def test_axes_travel_forwards_and_backwards():
    body = f"%0 = {DOT.format('%x', '%w', '8x4', '4x16', '8x16')}\nreturn %0 : t<8x16>"
    result = shardy('%x: t<8x4> s[{"d"}, {}], %w: t<4x16>', body, 't<8x16> s[{?}, {"m"}]')
    assert [layout(result, name) for name in "0w"] == ["[d, m]", "[-, m]"]
    assert "because of the annotation on the result" in result.describe(result.names.find("w"))
    assert collectives(result) == []


def test_operands_that_disagree_leave_the_result_whole():
    result = shardy('%a: t<8x8> s[{"d"}, {}], %b: t<8x8> s[{"m"}, {}]', ADD, "t<8x8>")
    assert layout(result, "0") == "[-, -]"
    assert set(codes(result.rejected)) == {"axes-disagree"}


def test_the_earlier_priority_spreads_first():
    result = shardy('%a: t<8x8> s[{"d"}p1, {}], %b: t<8x8> s[{"m"}, {}]', ADD, "t<8x8>")
    assert [layout(result, name) for name in "0a"] == ["[m, -]", "[d, -]"]


def test_the_larger_operand_wins_an_axis():
    body = f"%0 = {DOT.format('%x', '%w', '8x4', '4x32', '8x32')}\nreturn %0 : t<8x32>"
    result = shardy('%x: t<8x4> s[{"m"}, {}], %w: t<4x32> s[{}, {"m"}]', body, "t<8x32>")
    assert layout(result, "0") == "[-, m]"
    assert codes(result.rejected) == ["axis-taken"]
    assert "already uses `m` on dimension 1" in result.explain(result.rejected[0])


def test_a_reshape_cuts_an_axis_into_parts():
    body = """%0 = stablehlo.reshape %x : (t<16>) -> t<2x8>
        %1 = stablehlo.reshape %0 : (t<2x8>) -> t<16>
        return %1 : t<16>"""
    result = shardy('%x: t<16> s[{"m"}]', body, "t<16>")
    assert [layout(result, name) for name in "01"] == ["[m:(1)2, m:(2)2]", "[m]"]


def test_a_minor_split_does_not_survive_a_merge():
    body = "%0 = stablehlo.reshape %x : (t<8x16>) -> t<128>\nreturn %0 : t<128>"
    result = shardy('%x: t<8x16> s[{}, {"m"}]', body, "t<128>")
    assert codes(result.rejected) == ["does-not-divide"]
    assert collectives(result) == [("all-gather", 384)]


def test_a_constant_does_not_carry_axes_between_its_users():
    body = """%c = stablehlo.constant dense<1.0> : t<8>
        %0 = stablehlo.add %a, %c : t<8>
        %1 = stablehlo.add %b, %c : t<8>
        return %0, %1 : t<8>, t<8>"""
    result = shardy('%a: t<8> s[{"d"}], %b: t<8>', body, "t<8>, t<8>")
    assert layout(result, "b") == "[-]"
    assert collectives(result) == []


def test_an_op_that_nothing_needs_sways_nothing():
    body = "%0 = stablehlo.add %a, %b : t<8>\nreturn %b : t<8>"
    result = shardy('%a: t<8> s[{"d"}], %b: t<8>', body, "t<8>")
    assert [layout(result, name) for name in "0b"] == ["[d]", "[-]"]


def test_a_sharding_group_shares_its_layout():
    body = """sdy.sharding_group %a group_id=0 : t<8>
        sdy.sharding_group %b group_id=0 : t<8>
        return %b : t<8>"""
    assert layout(shardy('%a: t<8> s[{"d"}], %b: t<8>', body, "t<8>"), "b") == "[d]"


def test_a_barrier_lets_axes_through_one_way():
    def across(way):
        body = f"%0 = sdy.propagation_barrier %a allowed_direction={way} : t<8>\nreturn %0 : t<8>"
        return layout(shardy('%a: t<8> s[{"d"}]', body, "t<8>"), "0")

    assert [across(way) for way in ("FORWARD", "BACKWARD", "NONE")] == ["[d]", "[-]", "[-]"]


def test_a_loop_is_counted_and_its_state_shared():
    body = f"""%zero = stablehlo.constant dense<0> : tensor<i32>
        %one = stablehlo.constant dense<1> : tensor<i32>
        %five = stablehlo.constant dense<5> : tensor<i32>
        %r:2 = stablehlo.while(%i = %zero, %h = %x) : tensor<i32>, t<8x8>
        cond {{
          %go = stablehlo.compare LT, %i, %five : (tensor<i32>, tensor<i32>) -> tensor<i1>
          stablehlo.return %go : tensor<i1>
        }} do {{
          %j = stablehlo.add %i, %one : tensor<i32>
          %y = {DOT.format("%h", "%w", "8x8", "8x8", "8x8")}
          stablehlo.return %j, %y : tensor<i32>, t<8x8>
        }}
        return %r#1 : t<8x8>"""
    result = shardy('%x: t<8x8>, %w: t<8x8> s[{}, {"m"}]', body, "t<8x8>")
    assert [layout(result, name) for name in ("x", "r#1")] == ["[-, m]"] * 2
    assert "5 times (" in result.findings[0].message
    use_everything(result)


def test_only_free_axes_enter_a_manual_computation():
    body = """%0 = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"d"}, {?}]>]
          out_shardings=[<@mesh, [{"d"}, {?}]>] manual_axes={"d"} (%tile: t<4x8>) {
          %1 = stablehlo.negate %tile : t<4x8>
          sdy.return %1 : t<4x8>
        } : (t<8x8>) -> t<8x8>
        return %0 : t<8x8>"""
    result = shardy('%x: t<8x8> s[{?}, {"m"}]', body, "t<8x8>")
    assert [layout(result, name) for name in "x10"] == ["[d, m]", "[-, m]", "[d, m]"]
    assert collectives(result) == []
    use_everything(result)
    assert shardy("%x: t<8x8>", body.replace("t<4x8>", "t<2x8>"), "t<8x8>").verdict == "rejected"


def test_the_header_says_which_parameters_gspmd_may_split():
    body = """a = f32[8] parameter(0), sharding={devices=[8]<=[8]}
        b = f32[8] parameter(1)
        c = f32[8] parameter(2)
        d = f32[8] add(a, b)
        ROOT e = f32[8] add(d, c)"""
    result = hlo(body, "allow_spmd_sharding_propagation_to_parameters={false,true,false}")
    assert [layout(result, name) for name in "bcd"] == ["[a]", "[-]", "[a]"]
    assert collectives(result) == [("all-gather", 28)]


def test_shardy_annotations_that_jax_carries_through_hlo():
    def border(target, name):
        sharding = r'"#sdy.sharding_per_value<[<@mesh, [{\"d\"}]>]>"'
        axes = r'xla.sdy.manual_axes="#sdy<manual_axes{\"d\"}>"'
        attributes = f"frontend_attributes={{xla.sdy.{name}={sharding},{axes}}}"
        return f'custom_call_target="xla.sdy.{target}", {attributes}'

    body = f"""x = f32[8] parameter(0)
        t = f32[4] custom-call(x), {border("GlobalToLocalShape", "in_shardings")}
        u = f32[4] negate(t)
        ROOT y = f32[8] custom-call(u), {border("LocalToGlobalShape", "out_shardings")}"""
    result = hlo(body, 'frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["d"=2]>}}')
    assert [layout(result, name) for name in "xy"] == ["[d]", "[d]"]
    assert result.categories[result.colours[result.names.find("u")]].label == "manual"
    assert result.findings == []


_DIMS = ["{}", "{?}", '{"d"}', '{"m", ?}p1', '{"m":(1)2}', '{"d", "m"}', '{"m":(2)2, ?}']
_OPS = [
    "stablehlo.add {}, {} : t<12x12>",
    DOT.format("{}", "{}", "12x12", "12x12", "12x12"),
    "stablehlo.transpose {}, dims = [1, 0] : (t<12x12>) -> t<12x12>",
    "stablehlo.reverse {}, dims = [0] : t<12x12>",
    'sdy.sharding_constraint {} <@mesh, [{{"m"}}, {{?}}]> : t<12x12>',
]


@given(
    st.lists(st.sampled_from(_DIMS), min_size=4, max_size=4),
    st.lists(st.tuples(st.sampled_from(_OPS), st.integers(0), st.integers(0)), max_size=6),
)
def test_any_program_is_explained_and_every_remedy_helps(dims, ops):
    lines = [f"%{n} = {op.format(f'%{a % n}', f'%{b % n}')}" for n, (op, a, b) in enumerate(ops, 2)]
    arguments = "%0: t<12x12> s[{}, {}], %1: t<12x12> s[{}, {}]".format(*dims)
    program = arguments, "\n".join([*lines, f"return %{len(ops) + 1} : t<12x12>"]), "t<12x12>"
    result = shardy(*program)
    use_everything(result)
    assert all(size > 0 for _, size in collectives(result))
    for remedy in (finding.remedy for finding in result.findings if finding.remedy):
        fixed = shardy(*program, **remedy.options)
        old, new = result.price(), fixed.price()
        assert new.seconds <= old.seconds
        assert fixed.communication() < result.communication() or new != old


def test_reading_a_shape_moves_no_data():
    body = "%0 = stablehlo.get_dimension_size %x, dim = 0 : (t<8x4>) -> tensor<i32>\n"
    result = shardy('%x: t<8x4> s[{"d"}, {}]', body + "return %0 : tensor<i32>", "tensor<i32>")
    assert collectives(result) == []


def test_a_broadcast_that_adds_a_dimension_of_size_one_propagates_as_early_as_a_reshape():
    """So the batch of an embedding's indices reaches its result before a weight's layout does."""
    body = """%0 = stablehlo.broadcast_in_dim %x, dims = [0] : (t<8>) -> t<8x1>
        %1 = stablehlo.concatenate %0, %0, dim = 1 : (t<8x1>, t<8x1>) -> t<8x2>
        %2 = DOT
        return %2 : t<8x8>""".replace("DOT", DOT.format("%1", "%w", "8x2", "2x8", "8x8"))
    result = shardy('%x: t<8> s[{"d"}], %w: t<2x8> s[{"d"}, {}]', body, "t<8x8>")
    assert layout(result, "1") == "[d, -]"
