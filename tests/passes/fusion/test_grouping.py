import pytest

from inspector.errors import OptionError
from tests.support.relax import chain, dataflow, function, groups, module, node, run, tensor

STATIC = f"x: {tensor(8, 8)}, w: {tensor(8, 8)}"
MATMUL = "h = R.matmul(x, w)"


def fuse(bindings, outputs=None, **options):
    return run(chain(bindings, STATIC, outputs), **options)


def stops(result):
    names = result.names
    return {f"{names.short(r.source)}>{names.short_of_node(r.target)}": r for r in result.rejected}


@pytest.mark.parametrize(
    ("bindings", "wanted"),
    [
        (f"{MATMUL}; a = R.exp(h); b = R.abs(h); y = R.add(a, b)", ["h a b y"]),
        (f"{MATMUL}; g = R.matmul(w, x); y = R.add(h, g)", ["h y"]),
        ("a = R.exp(x); b = R.abs(a); s = R.sum(b); y = R.sqrt(s)", ["a b s"]),
        ("a = R.exp(x); t = R.split(a, 2); p = t[0]; q = t[1]; y = p + q", ["a t y"]),
        ("a = R.exp(x); b = R.abs(x); pair = (a, b); y = R.concat(pair)", []),
        ("a = R.exp(x); z = R.zeros_like(a); y = R.add(z, w)", ["z y"]),
        ("dead = R.exp(x); too = R.abs(dead); y = R.exp(x)", []),
    ],
)
def test_groups(bindings, wanted):
    assert groups(fuse(bindings)) == wanted


@pytest.mark.parametrize(
    ("bindings", "edge", "code", "in_the_way"),
    [
        ("a = R.exp(x); y = R.sort(a)", "a>y", "opaque-op", "`y` (`R.sort`) is opaque"),
        (
            "a = R.exp(x); b = R.abs(a); s = R.sort(b); y = a + s",
            "a>y",
            "opaque-op",
            "`s` (`R.sort`) is opaque",
        ),
        ("a = R.exp(x); dead = R.abs(a); y = R.exp(a)", "a>y", "paths-diverge", "at `dead`"),
        ("s = R.sum(x); y = R.sqrt(s)", "s>y", "after-reduction", "`s` (`R.sum`)"),
        (f"{MATMUL}; g = R.matmul(w, x); y = h + g", "g>y", "two-anchors", "fused with `h`"),
        ("a = R.exp(x); y = R.matmul(a, w)", "a>y", "before-anchor", "`y` (`R.matmul`)"),
        (f"{MATMUL}; y = R.permute_dims(h)", "h>y", "after-anchor", "is injective"),
        ("t = R.permute_dims(x); y = R.sum(t)", "t>y", "injective-blocked", "is a reduction"),
        ("e = R.exp(x); s = R.sum(e); y = e / s", "e>y", "way-blocked", "`s` (`R.sum`)"),
    ],
)
def test_an_unfused_edge_names_the_rule_and_the_op_in_the_way(bindings, edge, code, in_the_way):
    result = fuse(bindings)
    rejection = stops(result)[edge]
    assert rejection.code.name == f"fusion-{code}"
    assert in_the_way in result.explain(rejection)


def test_an_output_ends_its_group():
    result = fuse("a = R.exp(x); y = R.abs(a)", "a, y")
    assert stops(result)["a>y"].code.name == "fusion-value-is-output"


def test_max_depth_limits_a_group():
    result = fuse(
        "; ".join(["v0 = x + x", *(f"v{i + 1} = R.exp(v{i})" for i in range(4))]), max_depth=3
    )
    assert groups(result) == ["v0 v1 v2", "v3 v4"]
    assert "more than 3 ops" in result.explain(stops(result)["v2>v3"])


def test_users_that_meet_too_far_away_are_not_searched_for():
    steps = "; ".join(f"v{i + 1} = R.exp(v{i})" for i in range(600))
    result = fuse(f"v0 = R.exp(x); {steps}; y = v0 + v600")
    assert stops(result)["v0>y"].code.name == "fusion-group-too-large"


def test_an_unpacked_weight_is_opaque():
    parameters = f"x: {tensor(8)}, p: R.Tuple({tensor(8)})"
    body = dataflow("w = p[0]; a = R.exp(w); y = a + x")
    result = run(module(function(f'R.func_attr({{"num_input": 1}})\n{body}', parameters)))
    assert list(stops(result)) == ["w>a"]


def test_nothing_inside_a_branch_is_fused():
    block = "with R.dataflow():;   a = R.exp(x);   y = R.abs(a);   R.output(y)"
    parameters = f"x: {tensor(8)}, c: {tensor(dtype='bool')}"
    result = run(module(function(f"if c:;  {block}; else:;  y = x; return y", parameters)))
    assert groups(result) == []
    assert "a branch" in result.explain(stops(result)["a>y"])


def test_a_group_that_feeds_itself_through_a_cast_is_an_error():
    result = fuse(f"a = R.exp(x); b = R.match_cast(a, {tensor(8, 8)}); y = a + b")
    (finding,) = result.findings
    assert (finding.code.name, finding.node) == ("fusion-cycle", node(result, "b"))
    assert result.verdict == "rejected"


def test_an_op_that_is_not_understood_leaves_it_undecided_until_it_is_pinned():
    bindings = f"a: {tensor(8, 8)} = R.emit_te(mine, x); y = R.exp(a)"
    assert fuse(bindings).verdict == "undecided"
    pinned = fuse(bindings, pin=("a=anchor",))
    assert (pinned.verdict, groups(pinned)) == ("accepted", ["a y"])
    with pytest.raises(OptionError, match="elementwise"):
        fuse(bindings, pin=("a=0",))


def test_two_nodes_are_related_by_the_first_edge_that_parts_them():
    result = fuse(
        f"{MATMUL}; a = R.exp(h); s = R.sort(a); y = R.abs(s); other = R.exp(w)", "y, other"
    )

    def relate(first, second):
        return result.relate(node(result, first), node(result, second))

    assert "are fused, in `fused_matmul_tir_exp`" in relate("h", "a")
    assert "`a` is not fused with `s`" in relate("y", "h")
    assert "neither depends on the other" in relate("other", "h")


def test_each_of_two_like_ops_names_its_own_operand_of_unknown_shape():
    result = run(chain("a = R.exp(x); y = R.exp(a)", 'x: R.Tensor(dtype="float32", ndim=2)'))
    assert "the shape of `x` is unknown" in result.describe(result.names.find("a"))
    assert "the shape of `a` is unknown" in result.describe(result.names.find("y"))
