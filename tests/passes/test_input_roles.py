"""Parameters, optimizer state and data are told apart, with and without their names."""

from inspector.passes.input_roles import input_roles
from tests.support import hlo

STEP = """
x = f32[8,16] parameter(0){}
a = f32[16,32] parameter(1){}
p = f32[16,32] parameter(2){}
y = f32[8,32] parameter(3){}
out = f32[8,32] dot(x, a), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
error = f32[8,32] subtract(out, y)
gradient = f32[16,32] dot(x, error), lhs_contracting_dims={{0}}, rhs_contracting_dims={{0}}
moment = f32[16,32] add(p, gradient)
new = f32[16,32] subtract(a, moment)
ROOT both = (f32[16,32], f32[16,32]) tuple(new, moment)
"""


def roles(*names):
    document = hlo.document(STEP.format(*(n and f', metadata={{op_name="{n}"}}' for n in names)))
    return list(input_roles(document.graph, document.names).values())


def test_by_use():
    assert roles("", "", "", "") == ["data", "parameters", "optimizer state", "data"]


def test_a_moment_that_is_named_after_its_weight():
    named = roles("x", "params.dense.kernel", "m.dense.kernel", "y")
    assert named == ["data", "parameters", "optimizer state", "data"]


def test_a_cache_is_data():
    assert roles("x", "params.dense", "cache[0]", "y")[2] == "data"


def test_the_name_that_xla_gives_any_input_tells_nothing():
    assert roles("", "", "", "param") == roles("", "", "", "")
