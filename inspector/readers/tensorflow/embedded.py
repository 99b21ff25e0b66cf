"""The StableHLO inside each `XlaCallModule`, which is how jax2tf saves a JAX function."""

from __future__ import annotations

from inspector.errors import ReadError
from inspector.graph.ir import Module, Problem
from inspector.graph.mlir_types import from_mlir_dtype
from inspector.graph.order import nested_ops
from inspector.graph.types import Tensor, tensor
from inspector.limits import Limits
from inspector.progress import Progress
from inspector.readers.bytecode.printing import print_bytecode
from inspector.readers.tensorflow.listing import ProgramListing
from inspector.readers.tensorflow.syntax import Program

_HELP = "Until then, what the module computes is not known."


def serialized_modules(program: Program) -> dict[bytes, str]:
    """Each distinct module, with the name of a node that runs it."""
    return {
        data: f"{graph.name}/{node.name}"
        for graph in program.graphs
        for node in graph.nodes
        if node.op == "XlaCallModule" and isinstance(data := node.attributes.get("module"), bytes)
    }


def embedded_modules(
    program: Program, listing: ProgramListing, limits: Limits, progress: Progress
) -> dict[bytes, Module | Problem]:
    """Read each module, and add its text to the listing. One that cannot be read is a problem."""
    modules: dict[bytes, Module | Problem] = {}
    for data, name in serialized_modules(program).items():
        from inspector.readers.mlir.read import read_text  # Few files need it.

        progress("Decoding with jaxlib", 0)
        try:
            text = print_bytecode(data, "This `XlaCallModule` holds StableHLO bytecode", limits)
            before = listing.append(f"The module of {name}", text)
            module = read_text("\n" * before + text, name, limits, progress).modules[0]
        except ReadError as error:
            modules[data] = Problem("undefined-function", str(error), help=_HELP)
        else:
            modules[data] = _adapted(module)
    return modules


def _adapted(module: Module) -> Module:
    """Values pass between the two, so `f32` must be spelt `float32`."""
    for function in module.functions:
        function.declares_types = True
    ops = (op for function in module.functions for op in nested_ops(function))
    for value in (value for op in ops for value in op.results):
        if isinstance(value.type, Tensor):
            value.type = tensor(from_mlir_dtype(value.type.dtype), value.type.shape)
    return module
