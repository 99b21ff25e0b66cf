"""The definition that each TensorFlow op stands for: one module for each family, found by itself.

An entry must read each attribute that can change what an op means. An op that has any other, but
for those in `_HARMLESS`, keeps its types and loses its rule.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from inspector.files.packages import import_modules
from inspector.graph.types import is_variable
from inspector.ops.definition import OpDef
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.families.library import Unknown
from inspector.ops.families.variables import MeshTransfer, Restore, UpdateState
from inspector.ops.inference import UnresolvedAttributes
from inspector.ops.values import ANY_DTYPE, AbstractValue, is_list
from inspector.readers.op_table import OpTable, SourceOp, TableEntry
from inspector.readers.tensorflow.syntax import DataType

table = OpTable()

CONTROL_FLOW = {
    name: meaning
    for names, meaning in {
        "BatchFunction LegacyCall PartitionedCall StatefulPartitionedCall": ("call", ("f",)),
        "Case StatelessCase": ("conditional", ("branches",)),
        "If StatelessIf": ("conditional", ("then_branch", "else_branch")),
        "StatelessWhile While": ("while", ("cond", "body")),
    }.items()
    for name in names.split()
}
"""The kind of each op that runs functions, and the attributes that name them."""

_RESULT_DTYPES = ("DstT", "out_type", "output_type", "output_dtype", "Tout", "dtype", "type")
"""The attributes that give the element type of an op's first result."""
RESULT_DTYPE = "result.dtype"
"""The attribute under which an entry finds that type, wherever the file gives it."""
_WITHOUT_RULES = (MeshTransfer, Restore, UpdateState)
_HARMLESS = frozenset(
    """
    N Truncate adjoint align align_corners allowed_devices antialias bad_indices_policy
    binary_output clear_after_read clip_boxes container dct_method debug_name depth_radius device
    encoding end exclusive fancy_upscaling fill fill_mode frame_name grad_a grad_b grad_x grad_y
    half_pixel_centers identical_element_shapes incompatible_shape_error init interpolation
    is_constant kernel_type key little_endian lower message method narrow_range num num_bits
    num_buckets num_outs num_split output_stream parallel_iterations pattern precision
    replace_global reverse rewrite round_mode scientific seed seed2 separator shared_name sharding
    shortest signed_input sorted sparse_gradient summarize tensor_array_name try_recover_truncated
    unspecified_dims use_cudnn_on_gpu use_locking use_node_name_sharing validate_indices
    validate_shape width layout global_shape ratio num_elements element_shape Ndense

    asymmetric_quantize_inputs approximate fused_activation_function pot_scale_int16
    quantized_bias_type radius values_count num_splits in_data_type out_data_type depth_multiplier
    diagonal_recurrent_tensors weights_format table_id key_dtype value_dtype idx_out_type
    output_type out_type
    """.split()  # noqa: SIM905
)
"""TensorFlow's, then TFLite's, that bear on neither an op's shapes nor which axes it mixes. Nor
does any attribute that holds floats or element types."""


def entry_of(name: str) -> TableEntry | None:
    import_modules(__name__)
    return table.get(name)


class _WatchedAttributes(Mapping[str, Any]):
    """Notes which attributes an entry has not asked about."""

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self._attributes = attributes
        self.unread = {name for name, value in attributes.items() if _may_matter(name, value)}

    def __getitem__(self, name: str) -> Any:
        self.unread.discard(name)
        return self._attributes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._attributes)

    def __len__(self) -> int:
        return len(self._attributes)


def _may_matter(name: str, value: object) -> bool:
    """An attribute that starts with `_`, or has a dialect's prefix, is an annotation."""
    items = value if type(value) is tuple else (value,)
    is_annotation = name.startswith("_") or "." in name
    return not (
        is_annotation or name in _HARMLESS or all(isinstance(i, float | DataType) for i in items)
    )


def attributes_for(
    entry: TableEntry | None,
    template: SourceOp,
    written: Callable[[], Mapping[str, str]],
    dtype: str | None = None,
) -> UnresolvedAttributes:
    """For the ops that are like `template`, whose inputs are only present or left out.

    `dtype` is that of their first result, if the file records it.
    """
    chosen = (template.attributes.get(name) for name in _RESULT_DTYPES)
    dtype = dtype or next((str(name) for name in chosen if isinstance(name, DataType)), None)
    if dtype and (dtype == ANY_DTYPE or "variant" in dtype or "resource" in dtype):
        dtype = None
    all_attributes = {**template.attributes, RESULT_DTYPE: dtype or ANY_DTYPE}

    def resolve(operands: Sequence[AbstractValue]) -> OpDef:
        if entry is None:
            is_update = not template.outputs and any(is_variable(x.dtype) for x in operands)
            return UpdateState() if is_update else Unknown()
        op = template.with_operands(operands)
        op.attributes = attributes = _WatchedAttributes(all_attributes)
        definition = entry.resolve(op)
        own = definition.dtype or ""
        if dtype and not (is_list(own) or is_variable(own)):
            definition.dtype = dtype
        definition.result_count = len(template.outputs)
        if attributes.unread and not isinstance(definition, _WITHOUT_RULES):
            reason = f"its attribute `{min(attributes.unread)}` is not known"
            return Unknown(results=tuple(definition.result_types(operands)), reason=reason)
        return definition

    return UnresolvedAttributes(written, resolve, trusts_record=True)


def choice(op: SourceOp, name: str, default: str, others: str) -> str:
    """An attribute that is one of a few words. A word that is new to us may mean anything."""
    if (word := op.get(name, default)) not in (default, *others.split()):
        raise NotUnderstoodError(f"`{word}` is not a `{name}` that is known")
    return word
