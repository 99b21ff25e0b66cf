import pytest

from inspector.model.document import Document
from inspector.readers.call_stacks import is_model_source, parse_traceback
from inspector.readers.load import load_text

FLAX = "/env/lib/site-packages/flax/linen/linear.py"
HLO = """HloModule m

FileNames
1 "{outer}"
2 "{inner}"

FileLocations
1 {{file_name_id=1 line=5}}
2 {{file_name_id=1 line=17}}
3 {{file_name_id=2 line=287}}

StackFrames
1 {{file_location_id=1 parent_frame_id={parents[0]}}}
2 {{file_location_id=2 parent_frame_id={parents[1]}}}
3 {{file_location_id=3 parent_frame_id={parents[2]}}}

ENTRY main {{
  x = f32[2] parameter(0)
  ROOT y = f32[2] negate(x), metadata={{op_name="neg" stack_frame_id=3}}
}}
"""
MLIR = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{
  %y = stablehlo.negate %x : tensor<2xf32> loc(#loc5)
  return %y : tensor<2xf32>
}}
#loc1 = loc("{outer}":5:1)
#loc2 = loc("{outer}":17:1)
#loc3 = loc("{inner}":287:1)
#loc4 = loc(callsite(#loc3 at callsite(#loc2 at #loc1)))
#loc5 = loc("neg"(#loc4))
"""


def source(text):
    return Document.from_text(text).graph.ops[-1].origin.source


@pytest.mark.parametrize(("text", "parents"), [(HLO, (0, 1, 2)), (HLO, (1, 2, 3)), (MLIR, ())])
@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [
        ("model.py", FLAX, "model.py:17"),
        ("model.py", "layers.py", "layers.py:287"),
        (FLAX, FLAX, f"{FLAX}:287"),
    ],
)
def test_the_source_is_the_models_innermost_line(text, parents, outer, inner, expected):
    assert source(text.format(outer=outer, inner=inner, parents=parents)) == expected


def test_a_frame_that_is_its_own_parent_ends():
    assert source(HLO.format(outer=FLAX, inner=FLAX, parents=(0, 2, 3))) == f"{FLAX}:287"


@pytest.mark.parametrize(
    ("file", "is_model"),
    [
        ("/envs/torch/lib/python3.11/site-packages/transformers/modeling_toy.py", True),
        ("/home/me/torch/model.py", True),
        ("/work/jax/train.py", True),
        ("<ipython-input-3>", True),
        ("/envs/a/lib/python3.11/site-packages/torch/nn/functional.py", False),
        (r"C:\env\Lib\site-packages\torch\nn\functional.py", False),
        ("torch/nn/modules/linear.py", False),
        ("/src/jax/jax/_src/lax/lax.py", False),
        ("/usr/lib/python3.11/contextlib.py", False),
        ("<eval_with_key>.4", False),
    ],
)
def test_a_framework_is_told_by_its_package(file, is_model):
    assert is_model_source(file) == is_model


@pytest.mark.parametrize(
    "text",
    [
        'File "serve.py", line 9, in main\n  net(x)\nFile "net.py", line 3, in forward\n  x + 1',
        "net.py(3): forward\nserve.py(9): main\n",
    ],
)
def test_a_traceback_is_read_innermost_first(text):
    assert parse_traceback(text) == [("net.py", 3, "forward"), ("serve.py", 9, "main")]


@pytest.mark.parametrize(
    ("location", "stack"),
    [
        ('"f/neg"(callsite(#inner at #outer))', [("net.py", 3, "call"), ("run.py", 9, "main")]),
        ('"f/neg"(#inner)', [("net.py", 3, "call")]),
        ('"f/neg"(#place)', [("net.py", 3, "")]),
        ('fused["f/neg", #outer, #inner]', [("run.py", 9, "main")]),
    ],
)
def test_mlir_keeps_the_whole_stack(location, stack):
    text = f"""#place = loc("net.py":3:1)
#inner = loc("call"(#place))
#outer = loc("main"("run.py":9:1))
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{
  %0 = stablehlo.negate %x : tensor<2xf32> loc({location})
  return %0 : tensor<2xf32>
}}"""
    op = load_text(text).modules[0].entry.ops[-1]
    assert (op.origin_name, op.origin.name, list(op.origin.stack)) == ("f/neg", "f/neg", stack)


@pytest.mark.parametrize(
    ("metadata", "name"),
    [
        ('op_name="f/neg" stack_frame_id=1', "f/neg"),
        (r'op_name="w[\'a\']"', "w['a']"),
        (r'op_name="a\"b\\" source_line=3', 'a"b\\'),
        ('op_type="Neg" op_name="f/neg"', "f/neg"),
        ("", ""),
    ],
)
def test_the_name_alone_is_that_of_the_whole_origin(metadata, name):
    text = f"HloModule m\nENTRY e {{\n  ROOT x = f32[2] parameter(0), metadata={{{metadata}}}\n}}"
    op = load_text(text).modules[0].entry.ops[-1]
    assert op.origin_name == op.origin.name == name


def test_hlo_keeps_the_whole_stack():
    text = HLO.format(outer="model.py", inner=FLAX, parents=(0, 1, 2))
    stack = load_text(text).modules[0].entry.ops[-1].origin.stack
    assert [frame.source for frame in stack] == [f"{FLAX}:287", "model.py:17", "model.py:5"]
