from inspector.diff.counts import counted_ops
from inspector.diff.structure import compare_structure
from inspector.layout.tree.op_counts import expanded_op_count
from inspector.model.document import Document

PLAIN = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""
CALLING = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.tanh %x : tensor<4xf32>
  %1 = func.call @f(%0, %0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
func.func private @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.add %a, %b : tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""


def added_to_plain(text):
    before, after = (Document.from_text(one, "graph.mlir").graph for one in (PLAIN, text))
    growth = expanded_op_count(after) - expanded_op_count(before)
    return counted_ops(after, compare_structure(before, after).added), growth


def test_the_added_ops_are_the_growth_of_the_total():
    assert added_to_plain(CALLING) == ("2 ops", 2)


def test_an_added_argument_is_mentioned_though_it_is_no_op():
    text = PLAIN.replace("%x: tensor<4xf32>", "%x: tensor<4xf32>, %y: tensor<2xf32>")
    assert added_to_plain(text) == ("1 argument", 0)
