from inspector.layout.tree.op_counts import expanded_op_count
from tests.support.onnx_models import document, model


def test_a_function_that_is_copied_for_each_call_counts_once_for_each():
    function = """<domain: "local", opset_import: ["": 21]>
        twice <along> (v) => (r) { r = Concat<axis: int = @along>(v, v) }"""
    body = "a = local.twice<along=0>(x) y = local.twice<along=1>(a)"
    graph = document(model("float[2,3] x", body, function)).graph
    assert (graph.module.opcodes.total(), expanded_op_count(graph)) == (3, 4)
