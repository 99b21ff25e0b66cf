"""Each parameter and each piece of optimizer state is paired with the result that replaces it."""

from benchmarks.generators.other_shapes import running_sums
from inspector.model.document import Document
from inspector.passes.job import Job

# SGD with momentum and an L2 penalty, with the update in a function of its own, as JAX lowers it.
DECAYED_STEP = """
func.func @main(%w: T loc("params"), %m: T loc("opt_state"), %x: T loc("batch")) -> (T, T) {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (T, T) -> T
  %g = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (T, T) -> T
  %decayed = stablehlo.add %g, %w : T
  %new:2 = call @update(%w, %m, %decayed) : (T, T, T) -> (T, T)
  return %new#0, %new#1 : T, T
}
func.func private @update(%w: T, %m: T, %g: T) -> (T, T) {
  %trace = stablehlo.add %m, %g : T
  %next = stablehlo.subtract %w, %trace : T
  return %next, %trace : T, T
}
""".replace("T", "tensor<8x8xf32>")


def updates(text):
    document = Document.from_text(text)
    inputs = Job(document.graph, document.names, {}).inputs
    return list(map(inputs.update_of, document.graph.entry.parameters))


def test_a_gradient_that_reads_its_parameter_does_not_swap_the_updates():
    assert updates(DECAYED_STEP) == [0, 1, None]


def test_each_input_is_replaced_by_the_first_result_that_reads_it():
    assert updates(running_sums(50)) == list(range(50))
