"""Checks the buffers that a `call_tir` hands to its kernel."""

from __future__ import annotations

from collections.abc import Sequence

from inspector.graph.dims import Dim, format_dim, provably_differ, substitute, symbols_in
from inspector.graph.types import Leaf, Tensor, tensor, types_clash
from inspector.limits import Limits
from inspector.readers.relax.functions.scope import RelaxScope
from inspector.readers.relax.functions.statics import StaticEvaluator
from inspector.readers.relax.kernels.blocks import Kernel
from inspector.readers.relax.types import bound_symbols, format_type


def buffer_mismatch(kernel: Kernel, buffers: Sequence[Tensor], limits: Limits) -> str:
    """What is wrong with calling the kernel on these buffers, if that is certain."""
    names = kernel.parameters
    if not kernel.shapes.keys() >= set(names):
        return ""
    if len(buffers) != len(names):
        return f"takes {len(names)} buffers, results included, but gets {len(buffers)}"
    sizes = StaticEvaluator(RelaxScope({}), limits)
    shapes = [tuple(map(sizes.size, kernel.shapes[name])) for name in names]
    bound = dict.fromkeys(name for shape in shapes for size in shape for name in symbols_in(size))
    bound |= bound_symbols(zip(shapes, (buffer.shape for buffer in buffers), strict=True))
    for name, shape, given in zip(names, shapes, buffers, strict=True):
        dtype = str(kernel.dtypes[name])
        # A flattened kernel keeps booleans in bytes.
        if given.dtype != "bool" and types_clash(tensor(dtype, None), tensor(given.dtype, None)):
            return f"has `{name}` of `{dtype}`, but gets `{given.dtype}`"
        wanted = [substitute(size, bound) for size in shape]
        if given.shape is not None and (
            len(wanted) != len(given.shape) or any(map(provably_differ, wanted, given.shape))
        ):
            shown = [own if size is None else size for own, size in zip(shape, wanted, strict=True)]
            return f"has `{name}` of shape {_format(shown)}, but gets {_format(given.shape)}"
    return ""


def overwrite_mismatch(
    arguments: Sequence[Leaf], results: Sequence[Leaf], indices: Sequence[int]
) -> str:
    """What is wrong with the results of a call that overwrites the arguments at `indices`."""
    if len(indices) != len(results):
        return f"has {len(results)} result(s), but {len(indices)} `inplace_indices`"
    for index, result in zip(indices, results, strict=True):
        if not -1 <= index < len(arguments):
            return f"has no argument {index} to overwrite"
        if index >= 0 and types_clash(arguments[index], result):
            given, declared = format_type(arguments[index]), format_type(result)
            return f"overwrites `{given}`, but its result is declared `{declared}`"
    return ""


def _format(shape: Sequence[Dim]) -> str:
    return f"[{', '.join(map(format_dim, shape))}]"
