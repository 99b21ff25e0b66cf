"""Chooses what each module runs: a signature, or failing that what looks like the model."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from inspector.graph.types import Tensor, tensor
from inspector.progress import Progress
from inspector.readers.tensorflow.attributes import shape_of
from inspector.readers.tensorflow.decoding import GraphDecoder
from inspector.readers.tensorflow.schema import dtype_of
from inspector.readers.tensorflow.syntax import (
    Dataflow,
    DataType,
    Entry,
    Node,
    Program,
    ShapeAttribute,
    needed,
    recorded_type,
)
from inspector.wording import counted

_DEFAULT = "serving_default"
_PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "_Arg")
_NOT_AN_INPUT = re.compile(r"saver_filename|unused_control_flow_input(_\d+)?")
"""The placeholder for a SavedModel's checkpoint, and those that freezing leaves behind a loop."""
_TRACED_OUTPUT = re.compile(r"Identity(_\d+)?")
_NOT_THE_MODEL = re.compile(r"__inference_+(traced_(save|restore)|backward|internal_grad)|_grad_")
_MOST_FUNCTIONS = 16


def read_program(meta_graph: Any, progress: Progress) -> Program:
    """A bare `GraphDef` is given as a `MetaGraph` that has nothing else."""
    graph_def, info = meta_graph.graph_def, meta_graph.meta_info_def
    decoder = GraphDecoder(graph_def, info.stripped_op_list.op, progress)
    top = decoder.top()
    opcodes = Counter(node.op for node in top.nodes)
    opcodes.update(node.op for function in decoder.library.values() for node in function.node_def)
    program = Program("tensorflow", [top], decoder.functions, [], opcodes)
    if info.tensorflow_version:
        program.header.append(f"# TensorFlow {info.tensorflow_version}: {', '.join(info.tags)}")

    signatures = {e.key: e.value for e in meta_graph.signature_def if not e.key.startswith("__")}
    restoring = _restoring(top, meta_graph.saver_def.restore_op_name, decoder)
    for name in sorted(signatures, key=lambda name: (name != _DEFAULT, name)):
        keys = [key for key, _, _ in _tensors(signatures[name].outputs)]
        program.entries.append(Entry(name, _signature(top, signatures[name]), restoring, keys))
        program.header += _format_signature(name, signatures[name])
    if not signatures and (inputs := _inputs(top)):
        program.entries.append(Entry("main", _whole(top, inputs)))
    elif not signatures:
        _add_functions(program, decoder, restoring)
    for entry in program.entries:
        decoder.decode_callees(n for graph in (entry.graph, *entry.others) for n in graph.nodes)
    program.graphs += (decoder.functions[n] for n in decoder.library if n in decoder.functions)
    if unlisted := len(decoder.library) - len(decoder.functions):
        program.header.append(f"# Not shown: {counted(unlisted, 'function')} that no module calls.")
    return program


def _signature(top: Dataflow, signature: Any) -> Dataflow:
    """The part of the top graph that the signature's outputs need."""
    definer = {node.outputs[0]: node for node in top.nodes if len(node.outputs) == 1}
    given = {
        definer[name]: _as_input(definer[name], key, type_)
        for key, name, type_ in _tensors(signature.inputs)
        if name in definer
    }
    nodes = [given.get(node, node) for node in top.nodes]
    outputs = [name for _, name, _ in _tensors(signature.outputs)]
    kept = {*needed(nodes, (n for n in nodes if not {*outputs}.isdisjoint(n.outputs)))}
    kept.update(given.values())
    return replace(
        top, nodes=[n for n in nodes if n in kept], inputs=list(given.values()), outputs=outputs
    )


def _tensors(entries: Any) -> Iterator[tuple[str, str, Tensor | None]]:
    """Yield the key, the value's name and the type of each, by key. A sparse one has three."""
    for entry in sorted(entries, key=lambda entry: entry.key):
        sparse = entry.value.coo_sparse
        for part in ("indices", "values", "dense_shape"):
            if name := getattr(sparse, f"{part}_tensor_name"):
                yield f"{entry.key}.{part}", name.removesuffix(":0"), None
        for index, info in enumerate((entry.value, *entry.value.composite_tensor.components)):
            if info.name:
                type_ = tensor(dtype_of(info.dtype), shape_of(info.tensor_shape))
                key = f"{entry.key}.{index - 1}" if index else entry.key
                yield key, info.name.removesuffix(":0"), type_


def _format_signature(name: str, signature: Any) -> Iterator[str]:
    yield f"# signature {name}"
    for role, entries in (("input", signature.inputs), ("output", signature.outputs)):
        yield from (f"#   {role} {key} = {value}" for key, value, _ in _tensors(entries))


def _as_input(node: Node, label: str = "", stated: Tensor | None = None) -> Node:
    """The node with its type. Any tensor can be fed, and then it is not computed."""
    dtype, shape = node.attributes.get("dtype") or node.attributes.get("T"), None
    if isinstance(attribute := node.attributes.get("shape"), ShapeAttribute):
        shape = attribute.shape
    dtype = str(dtype) if isinstance(dtype, DataType) else (stated or node.recorded[0]).dtype
    shapes = (shape, node.recorded[0].shape, stated.shape if stated else None)
    type_ = recorded_type(dtype, next((shape for shape in shapes if shape is not None), None))
    return replace(node, inputs=(), controls=(), recorded=[type_], label=label)


def _restoring(top: Dataflow, restore_op: str, decoder: GraphDecoder) -> list[Dataflow]:
    """The function that restores the variables, if it says what they hold; else its call."""
    roots = [node for node in top.nodes if node.name == restore_op.partition(":")[0]]
    if not roots:
        return []
    decoder.decode_callees(roots)
    for name in (name for node in roots for name in node.callees() if name in decoder.functions):
        if all(node.recorded[0].dtype != "resource" for node in decoder.functions[name].inputs):
            return [decoder.functions[name]]
    kept = set(needed(top.nodes, roots))
    return [replace(top, nodes=[node for node in top.nodes if node in kept])]


def _inputs(top: Dataflow) -> list[Node]:
    placeholders = (n for n in top.nodes if n.op in _PLACEHOLDERS and len(n.outputs) == 1)
    return [node for node in placeholders if not _NOT_AN_INPUT.fullmatch(node.name)]


def _whole(top: Dataflow, placeholders: Sequence[Node]) -> Dataflow:
    given = {node: _as_input(node) for node in placeholders}
    nodes = [given.get(node, node) for node in top.nodes]
    inputs = list(given.values())
    return replace(top, nodes=nodes, inputs=inputs, outputs=_outputs(nodes, inputs))


def _outputs(nodes: Sequence[Node], inputs: Sequence[Node]) -> list[str]:
    """What a traced function returns; or else the unread results of the inputs' data."""
    if returned := [name for node in nodes if node.op == "_Retval" for name in node.inputs]:
        return returned
    read = {name for node in nodes for name in node.inputs}
    read.update(name for node in nodes for name in node.controls)
    unread = [node for node in nodes if node.outputs and read.isdisjoint(node.outputs)]
    if traced := [n for n in unread if n.op == "Identity" and _TRACED_OUTPUT.fullmatch(n.name)]:
        return sorted((node.name for node in traced), key=lambda name: (len(name), name))
    fed = _computed_from(inputs, nodes)
    computed = (node for node in unread if node not in inputs)
    return [name for node in computed for name in _results(node) if name in fed]


def _computed_from(inputs: Sequence[Node], nodes: Sequence[Node]) -> set[str]:
    """The values that depend on the inputs' data, and not only on their shapes."""
    fed = {node.name for node in inputs}
    waiting = defaultdict[str, list[Node]](list)  # The nodes may be in any order.
    pending = [node for node in nodes[::-1] if node.op not in ("Shape", "ShapeN", "Size", "Rank")]
    while pending:
        node = pending.pop()
        if fed.isdisjoint(node.inputs):
            for name in node.inputs:
                waiting[name].append(node)
        else:
            fed.update(node.outputs)
            for name in node.outputs:
                pending += waiting.pop(name, ())
    return fed


def _results(node: Node) -> Sequence[str]:
    """Those of an unread node's results that its author would have wanted."""
    has_extras = node.op.startswith(("Merge", "FusedBatchNorm")) or "CrossEntropy" in node.op
    return () if node.op == "Switch" else node.outputs[: 1 if has_extras else None]


def _add_functions(program: Program, decoder: GraphDecoder, restoring: list[Dataflow]) -> None:
    """Without signatures or placeholders, the largest of the functions that nothing calls."""
    protos = (node for function in decoder.library.values() for node in function.node_def)
    values = (entry.value for node in protos for entry in node.attr)
    called = {name.name for value in values for name in (*value.func, *value.list.func)}
    called.update(name for node in program.graphs[0].nodes for name in node.callees())
    names = [
        name for name in decoder.library if not (name in called or _NOT_THE_MODEL.search(name))
    ]
    names.sort(key=lambda name: -len(decoder.library[name].node_def))
    for name in names[:_MOST_FUNCTIONS]:
        program.entries.append(Entry(name, decoder.function(name), restoring))
    if names:
        program.notes.append(
            "It has no signatures, so its functions are the modules. To check what is served, "
            "save it with `signatures=`."
        )
    else:
        program.entries.append(Entry("main", _whole(program.graphs[0], ())))
