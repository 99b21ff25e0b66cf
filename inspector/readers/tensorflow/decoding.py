"""Turns a `GraphDef` and its library into graphs in which every value has one name.

A node's first result has the node's name, and result k is `NODE:k`. Inside a function the file
writes `NODE:ARGUMENT:INDEX` instead, so it takes the op's signature to tell which result is meant.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from inspector.graph.types import Tensor, tensor, variable_dtype
from inspector.ops.values import ANY_DTYPE
from inspector.progress import REPORT_EVERY, Progress
from inspector.readers.tensorflow.attributes import AttributeDecoder, shape_of
from inspector.readers.tensorflow.schema import dtype_of
from inspector.readers.tensorflow.syntax import (
    Dataflow,
    DataType,
    Node,
    ShapeAttribute,
    recorded_type,
)

_MOST_RESULTS = 1 << 16
_BATCH_NORM = "y batch_mean batch_variance reserve_space_1 reserve_space_2"
_OUTPUTS = {
    """Assert AssignAddVariableOp AssignSubVariableOp AssignVariableOp DestroyResourceOp
    DisableCopyOnRead MergeV2Checkpoints NoOp PrintV2 SaveV2 _Retval""": "",
    "BatchFunction": "out_tensors*Tout",
    "Case If PartitionedCall StatefulPartitionedCall StatelessCase StatelessIf": "output*Tout",
    "CombinedNonMaxSuppression": "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
    "FusedBatchNorm FusedBatchNormV2": _BATCH_NORM,
    "FusedBatchNormV3": f"{_BATCH_NORM} reserve_space_3",
    "IdentityN StatelessWhile While": "output*T",
    "Merge RefMerge": "output value_index",
    "NonMaxSuppressionV4": "selected_indices valid_outputs",
    "NonMaxSuppressionV5": "selected_indices selected_scores valid_outputs",
    "ParseExample": """sparse_indices*Nsparse sparse_values*sparse_types sparse_shapes*Nsparse
        dense_values*Tdense""",
    "ParseExampleV2": """sparse_indices*num_sparse sparse_values*sparse_types
        sparse_shapes*num_sparse dense_values*Tdense ragged_values*ragged_value_types
        ragged_row_splits*ragged_split_types""",
    "RefSwitch Switch": "output_false output_true",
    "RestoreV2": "tensors*dtypes",
    "ShapeN": "output*N",
    "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits": "loss backprop",
    "Split SplitV": "output*num_split",
    "StatelessRandomGetKeyCounter": "key counter",
    "TensorArrayV3": "handle flow",
    "TopK TopKV2": "values indices",
    "Unique": "y idx",
    "Unpack": "output*num",
    "XlaCallModule": "output*Tout",
    "_SwitchN": "outputs*num_outs",
}
"""The output arguments of the known ops that do not have just one result. After a `*` is the
attribute that says how many results an argument stands for. Only a SavedModel lists these."""


class _Output(NamedTuple):
    """One output argument of an op."""

    name: str
    length: int | str = 1
    """Or the attribute that holds the number of results, or a list of their types."""
    dtype: str = ""
    dtype_attribute: str = ""

    def dtypes(self, attributes: Mapping[str, Any]) -> Sequence[str]:
        count = attributes.get(self.length) if isinstance(self.length, str) else self.length
        if isinstance(count, tuple):
            return list(map(_dtype, count))
        dtype = self.dtype or _dtype(attributes.get(self.dtype_attribute))
        return [dtype] * min(count, _MOST_RESULTS) if isinstance(count, int) else ()


_KNOWN_OUTPUTS = {
    op: [_Output(name, count or 1) for name, _, count in (a.partition("*") for a in args.split())]
    for ops, args in _OUTPUTS.items()
    for op in ops.split()
}


def value_name(node: str, index: int) -> str:
    return f"{node}:{index}" if index else node


class GraphDecoder:
    """Decodes the graphs of one `GraphDef`. A function is decoded when something calls it."""

    def __init__(self, graph_def: Any, op_defs: Iterable[Any], progress: Progress) -> None:
        self._graph_def = graph_def
        self._progress = progress
        self._attributes = AttributeDecoder()
        self.library = {each.signature.name: each for each in graph_def.library.function}
        self.functions: dict[str, Dataflow] = {}
        signatures = (*op_defs, *(function.signature for function in self.library.values()))
        self._outputs = _KNOWN_OUTPUTS | {
            signature.name: list(map(_declared_output, signature.output_arg))
            for signature in signatures
        }
        self._total = len(graph_def.node) + sum(len(f.node_def) for f in self.library.values())
        self._count = 0
        self._forms: dict[bytes, tuple[str, dict[str, Any], Sequence[Tensor]]] = {}
        """The op, the attributes and the recorded shapes, which like nodes share."""
        self._results: dict[object, tuple[dict[str, int], list[Tensor]]] = {}

    def top(self) -> Dataflow:
        return Dataflow("main", self._nodes(self._graph_def.node, ())[0])

    def decode_callees(self, nodes: Iterable[Node]) -> None:
        """Add to `functions` all that these nodes call, directly or not."""
        pending = list(nodes) if self.library else []
        while pending:
            node = pending.pop()
            for name in (node.op, *node.callees()):
                if name in self.library and name not in self.functions:
                    pending += self.function(name).nodes

    def function(self, name: str) -> Dataflow:
        if name in self.functions:
            return self.functions[name]
        proto = self.library[name]
        attributes = {entry.key: self._attributes(entry.value.attr) for entry in proto.arg_attr}
        arguments = [
            _argument(argument, attributes.get(index, {}))
            for index, argument in enumerate(proto.signature.input_arg)
        ]
        returned = {entry.key: entry.value for entry in proto.ret}
        references = [returned.get(a.name, a.name) for a in proto.signature.output_arg]
        nodes, outputs = self._nodes(proto.node_def, references)
        self.functions[name] = Dataflow(name, arguments + nodes, arguments, outputs)
        return self.functions[name]

    def _nodes(self, protos: Any, returned: Sequence[str]) -> tuple[list[Node], list[str]]:
        """The nodes, and the names of the values that `returned` refers to."""
        nodes = list(map(self._node, protos))
        references = (*returned, *(name for node in nodes for name in node.inputs))
        parsed = {text: _parse_reference(text) for text in references if ":" in text}
        used: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for name, argument, index in parsed.values():
            used[name][argument] = max(used[name].get(argument, 0), index + 1)
        offsets = {node.name: self._add_outputs(node, used.get(node.name, {})) for node in nodes}
        names = {}
        for reference, (name, argument, index) in parsed.items():
            offset = offsets.get(name, {}).get(argument) if argument else 0
            names[reference] = reference if offset is None else value_name(name, offset + index)
        for node in nodes if names else ():
            node.inputs = [names.get(reference, reference) for reference in node.inputs]
        return nodes, [names.get(reference, reference) for reference in returned]

    def _node(self, proto: Any) -> Node:
        """The name and the inputs are taken out of the proto, so that the rest can be cached."""
        self._count += 1
        if self._count % REPORT_EVERY == 0:
            self._progress("Reading", self._count / self._total)
        name, inputs, controls = proto.name, [], list[str]()
        for reference in proto.input[:]:
            if reference.startswith("^"):
                controls.append(reference[1:])
            else:
                inputs.append(reference or "?")
        proto.ClearField("name")
        proto.ClearField("input")
        if (form := self._forms.get(rest := proto.SerializeToString())) is None:
            attributes = self._attributes(proto.attr)
            if proto.device:
                attributes["device"] = proto.device
            form = self._forms[rest] = proto.op, attributes, _recorded_shapes(attributes)
        op, attributes, recorded = form
        return Node(name, op, inputs, (), attributes, recorded, controls or ())

    def _add_outputs(self, node: Node, used: Mapping[str, int]) -> dict[str, int]:
        """Name and type the node's results, and return where each output argument starts."""
        key = (id(node.attributes), *used.items())  # Each form has attributes of its own.
        if (results := self._results.get(key)) is None:
            results = self._results[key] = self._result_types(node, used)
        offsets, node.recorded = results
        count = len(node.recorded)
        node.outputs = (
            (node.name,) if count == 1 else [value_name(node.name, i) for i in range(count)]
        )
        return offsets

    def _result_types(
        self, node: Node, used: Mapping[str, int]
    ) -> tuple[dict[str, int], list[Tensor]]:
        outputs = self._outputs.get(node.op)
        if outputs is None:
            counts = dict(used or {"": 1})
            if len(counts) == 1:
                counts = {name: max(count, len(node.recorded)) for name, count in counts.items()}
            outputs = [_Output(name, count) for name, count in counts.items()]
        offsets, dtypes = {}, list[str]()
        for output in outputs:
            offsets[output.name] = len(dtypes)
            dtypes += output.dtypes(node.attributes)
        shapes = [type_.shape for type_ in node.recorded]
        shapes = shapes if len(shapes) == len(dtypes) else [None] * len(dtypes)
        return offsets, list(map(recorded_type, dtypes, shapes))


def _parse_reference(text: str) -> tuple[str, str, int]:
    """The node, the output argument if one is named, and the index."""
    name, *rest = text.split(":")
    has_index = rest and rest[-1].isascii() and rest[-1].isdigit() and len(rest[-1]) < 6
    index = int(rest.pop()) if has_index else 0
    return name, ":".join(rest), index


def _dtype(attribute: object) -> str:
    return str(attribute) if isinstance(attribute, DataType) else ANY_DTYPE


def _declared_output(argument: Any) -> _Output:
    count = argument.number_attr or argument.type_list_attr or 1
    dtype = dtype_of(argument.type) if argument.type else ""
    return _Output(argument.name, count, dtype, argument.type_attr)


def _recorded_shapes(attributes: dict[str, Any]) -> Sequence[Tensor]:
    """Takes `_output_shapes` out of the attributes, so that more nodes read alike."""
    if not isinstance(shapes := attributes.pop("_output_shapes", None), tuple):
        return ()
    return [tensor(ANY_DTYPE, s.shape if isinstance(s, ShapeAttribute) else None) for s in shapes]


def _argument(proto: Any, attributes: dict[str, Any]) -> Node:
    shape = next((type_.shape for type_ in _recorded_shapes(attributes)), None)
    type_ = recorded_type(dtype_of(proto.type), shape)
    if type_.dtype == "resource" and len(proto.handle_data) == 1:
        (held,) = proto.handle_data
        type_ = tensor(variable_dtype(dtype_of(held.dtype)), shape_of(held.shape))
    return Node(proto.name, "argument", (), [proto.name], attributes, [type_])
