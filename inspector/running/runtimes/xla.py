"""Runs HLO and StableHLO on XLA's CPU backend, which comes with JAX."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.extend import backend, mlir
from jax.interpreters.mlir import make_ir_context
from jaxlib import xla_client
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func, stablehlo

from inspector.running.plan import (
    Array,
    CannotRunError,
    InputSpec,
    Probe,
    RunError,
    RunnableProgram,
)
from inspector.running.runtimes import brief

_ELIDED = re.compile(r"constant\(\{\.\.\.\}\)|__elided__")
_DEVICE_COUNTS = ("mhlo.num_partitions", "mhlo.num_replicas")
_HEADER = re.compile(r"(?m)^\s*+HloModule [^\n]*+")
_ENTRY = re.compile(r"(?ms)^ENTRY [^\n]*+(.*?)^\s*+\}[^\n,)}]*+(?:,[^\n]*+)?$")


class Xla:
    """A module, which is compiled for each shape of its inputs."""

    def __init__(self, program: RunnableProgram, inputs: Sequence[InputSpec]) -> None:
        self.title = f"XLA (jaxlib {jax.lib.__version__})"
        self._proto = program.content if program.format == "hlo" else None
        self._has_whole_text = not _ELIDED.search(program.text) and (
            program.is_listing or not self._proto
        )
        if not (self._proto or self._has_whole_text):
            raise CannotRunError("its weights are missing: the text leaves large constants out")
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_enable_x64", True)
        if "lapack" in program.text:
            jax.scipy.linalg.lu(np.eye(1))  # JAX registers these custom calls on first use.
        self._program = program
        self._device = jax.devices("cpu")[0]
        self._executables: dict[object, Any] = {}

    def run(self, inputs: Sequence[Array], probes: Sequence[Probe]) -> list[Array | None]:
        shapes = tuple(array.shape for array in inputs)
        key = shapes, tuple(probe.name for probe in probes)
        try:
            if key not in self._executables:
                self._executables[key] = self._compile(shapes, probes)
            values = self._executables[key].execute(jax.device_put(list(inputs), self._device))
            return [np.array(value) for value in values]
        except (RuntimeError, ValueError, ir.MLIRError) as error:
            # Only with open sizes can the first compilation fail because of the inputs.
            if self._executables or self._program.batch_size is None:
                raise RunError(brief(str(error))) from error
            message = f'{self.title} cannot compile it: "{brief(str(error))}"'
            raise CannotRunError(message) from error

    def _compile(self, shapes: Sequence[tuple[int, ...]], probes: Sequence[Probe]) -> Any:
        if probes and not self._has_whole_text:
            raise RunError("only a module's text can be edited to show its values")
        if self._proto and not probes:
            code = mlir.hlo_to_stablehlo(self._proto)
        elif self._program.format == "hlo":
            module = _parse_hlo(_hlo_exposing(self._program.text, probes))
            code = mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto())
        else:
            code = _stablehlo_exposing(self._program, probes, shapes)
        options = backend.get_compile_options(1, 1)
        return self._device.client.compile_and_load(code, [self._device], options)


load = Xla


def _parse_hlo(text: str) -> Any:
    try:
        return xla_client.hlo.hlo_module_from_text(text)
    except RuntimeError:
        # jaxlib 0.10 has an older spelling for a total order, and a top-k that is always stable.
        text = re.sub(r"( topk\(.*), is_stable=true", r"\1", text)
        return xla_client.hlo.hlo_module_from_text(text.replace("order=TOTAL", "type=TOTALORDER"))


def _hlo_exposing(text: str, probes: Sequence[Probe]) -> str:
    """The module with the probes as its outputs, if there are any."""
    if not probes:
        return text

    def entry(found: re.Match[str]) -> str:
        body = re.sub(r"(?m)^(\s*+)ROOT ", r"\1", found[1])
        return f"ENTRY main {{{body}ROOT probes = tuple({', '.join(p.name for p in probes)})\n}}"

    return _ENTRY.sub(entry, _HEADER.sub("HloModule probed", text), count=1)


def _stablehlo_exposing(
    program: RunnableProgram, probes: Sequence[Probe], shapes: Sequence[tuple[int, ...]]
) -> bytes:
    """The module with the probes as its outputs, and with any open size made that of `shapes`."""
    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(program.text)
        functions = (op for op in module.body.operations if isinstance(op, func.FuncOp))
        main = next((each for each in functions if each.name.value == program.entry), None)
        if main is None:
            raise CannotRunError("its ops are in no function")
        main.attributes["sym_name"] = ir.StringAttr.get("main")
        for name in _DEVICE_COUNTS:  # Shardings do not change what is computed.
            if name in module.operation.attributes:
                del module.operation.attributes[name]
        if probes:
            _return_probes(main, probes)
        is_open = any(not type_.has_static_shape for type_ in main.type.inputs)
        if is_open:
            _call_with_static_shapes(module, main, shapes)
        code: bytes = module.operation.get_asm().encode()
    return mlir.refine_polymorphic_shapes(code) if is_open else code


def _return_probes(main: Any, probes: Sequence[Probe]) -> None:
    *ops, terminator = main.entry_block.operations
    values = [ops[probe.op_index].results[probe.result_index] for probe in probes]
    terminator.erase()
    with ir.InsertionPoint(main.entry_block):
        func.ReturnOp(values)
    signature = ir.FunctionType.get(main.type.inputs, [value.type for value in values])
    main.attributes["function_type"] = ir.TypeAttr.get(signature)
    if "res_attrs" in main.attributes:
        del main.attributes["res_attrs"]
    if "arg_attrs" in main.attributes:  # They may donate an input to an output that is gone.
        del main.attributes["arg_attrs"]


def _call_with_static_shapes(module: Any, main: Any, shapes: Sequence[tuple[int, ...]]) -> None:
    """Give the module a new `main`, from whose static inputs XLA can work out every size."""
    main.attributes["sym_name"] = ir.StringAttr.get("main_with_open_sizes")
    main.attributes["sym_visibility"] = ir.StringAttr.get("private")
    types = [
        ir.RankedTensorType.get(shape, type_.element_type)
        for shape, type_ in zip(shapes, main.type.inputs, strict=True)
    ]
    with ir.InsertionPoint(module.body):
        caller = func.FuncOp("main", (types, main.type.results))
    with ir.InsertionPoint(caller.add_entry_block()):
        arguments = list(map(stablehlo.convert, main.type.inputs, caller.arguments))
        func.ReturnOp(func.CallOp(main, arguments).results)
