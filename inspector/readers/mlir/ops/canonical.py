"""Decodes MLIR's attributes into the canonical ones of the definitions in `ops`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import starmap
from typing import Any, TypeAlias

from inspector.graph.attributes import Literal, WindowDimension
from inspector.graph.types import Shape, Tensor, Type
from inspector.ops.definition import Trait, check_operand_count
from inspector.ops.errors import InvalidOpError, MissingAttributeError
from inspector.ops.families.windows import dimension_labels
from inspector.ops.promotion import Promotion
from inspector.ops.registry import definition_of, kinds_with
from inspector.readers.mlir.aliases import Aliases
from inspector.readers.mlir.ops.literals import parse_literal
from inspector.readers.mlir.ops.opcodes import CALLEES, DATA_COUNTS, hlo_name
from inspector.readers.mlir.syntax import fields, string
from inspector.readers.mlir.types import parse_type

_MAX_SPLAT = 4096
"""No list of dimensions is longer, so a splat that claims to be is malformed."""

_DECODED_WITH_TYPES = frozenset({"constant", "convolution", "sort", "take"})
_GATHER_NAMES = """
    offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims
    start_index_map index_vector_dim
"""
_DIRECTION = re.compile(r"\b(EQ|NE|LT|LE|GT|GE)\b")
_LABELS = re.compile(r"\[([^\[\]]*+)\]")
_INTEGER = re.compile(r"[^\s,\[\]]++")


@dataclass(frozen=True, slots=True)
class RawAttributes:
    """An op's attributes as text, with the types and aliases needed to decode them."""

    opcode: str
    written: Mapping[str, str]
    operand_types: Sequence[Type]
    result_types: Sequence[Type]
    aliases: Aliases
    is_generic: bool

    def operand_shape(self, index: int) -> Shape:
        type_ = self.operand_types[index]
        if not isinstance(type_, Tensor) or type_.shape is None:
            raise ValueError("the rank is unknown")
        return type_.shape


Decoder: TypeAlias = Callable[[RawAttributes], Any]
"""Raises `ValueError` or `LookupError` if the attribute is malformed or absent."""


def decode(kind: str, raw: RawAttributes) -> dict[str, Any]:
    decoded: dict[str, Any] = {}
    if raw.opcode.startswith(("stablehlo.", "mhlo.")):
        decoded = {"promotion": Promotion.NONE, "broadcasts": False}
    try:
        if (name := hlo_name(raw.opcode) or "") in DATA_COUNTS:
            count = DATA_COUNTS[name]
            decoded |= {"data_count": count, "has_dynamic_padding": name == "dynamic_conv"}
            check_operand_count(len(raw.operand_types) or count + 1, count + 1, count + 1)
        if kind == "convolution":
            with suppress(ValueError, LookupError):
                decoded |= _dimension_numbers(raw)
        for name, decoder in _DECODERS.get(kind, {}).items():
            decoded |= _decode_one(kind, name, decoder, raw)
    except InvalidOpError as error:
        decoded["error"] = error
    return decoded


def _decode_one(kind: str, name: str, decoder: Decoder, raw: RawAttributes) -> dict[str, Any]:
    """A pretty form may only spell an attribute in a way that is not known here."""
    try:
        return {name: decoder(raw)}
    except KeyError as absent:
        if raw.is_generic and hlo_name(raw.opcode) and not hasattr(definition_of(kind), name):
            raise MissingAttributeError(absent.args[0]) from None
    except (ValueError, IndexError):
        pass
    return {}


def depends_on_types(opcode: str, kind: str) -> bool:
    """Whether the op's canonical attributes depend on its types as well as on their text."""
    return kind in _DECODED_WITH_TYPES or hlo_name(opcode) in ("dot", "broadcast", *DATA_COUNTS)


def parse_integers(text: str) -> tuple[int, ...]:
    """Read `[1, 2]`, `array<i64: 1, 2>` or `dense<…> : tensor<…>`. Rows are run together."""
    if text.startswith("dense<"):
        return _dense_integers(text)
    if text.startswith("array<"):
        text = text[:-1].partition(":")[2]
    words = _INTEGER.findall(re.sub(r":\s*+\w++", "", text))
    return tuple(int(word == "true" if word in ("true", "false") else word) for word in words)


def _dense_integers(text: str) -> tuple[int, ...]:
    type_ = parse_type(text.rpartition(":")[2].strip())
    numbers = parse_literal(text, type_).elements
    integers = tuple(int(n) for n in numbers or () if isinstance(n, int))
    if numbers is None or len(integers) != len(numbers) or not isinstance(type_, Tensor):
        raise ValueError(text)
    if len(integers) == 1:
        for size in type_.shape or ():
            if not isinstance(size, int) or size * len(integers) > _MAX_SPLAT:
                raise ValueError(text)
            integers *= size
    return integers


def _one_integer(text: str) -> int:
    (only,) = parse_integers(text)
    return only


def _integers(name: str) -> Decoder:
    return lambda raw: parse_integers(raw.written[name])


def _integer(name: str, default: int | None = None) -> Decoder:
    def decoder(raw: RawAttributes) -> int:
        is_default = default is not None and name not in raw.written
        return _one_integer(str(default) if is_default else raw.written[name])

    return decoder


def _dims(attribute: str, field: str) -> Decoder:
    """A list in a struct of dimension numbers, which leaves out those that are empty."""
    return lambda raw: parse_integers(fields(raw.written[attribute]).get(field, "[]"))


def _indexing(attribute: str, names: str) -> dict[str, Decoder]:
    def index_vector_dim(raw: RawAttributes) -> int:
        return _one_integer(fields(raw.written[attribute]).get("index_vector_dim", "0"))

    lists = (_dims(attribute, name) for name in names.split())
    return dict(zip(_GATHER_NAMES.split(), (*lists, index_vector_dim), strict=True))


def _contraction(attribute: str) -> dict[str, Decoder]:
    return {
        f"{side}_{role}_dims": _dims(attribute, f"{side}_{written}_dimensions")
        for role, written in (("batch", "batching"), ("contracting", "contracting"))
        for side in ("lhs", "rhs")
    }


def _dot(name: str, general: Decoder) -> Decoder:
    """A plain `dot` contracts the last dimension on the left with the first on the right."""

    def decoder(raw: RawAttributes) -> Any:
        if hlo_name(raw.opcode) != "dot":
            return general(raw)
        if name == "lhs_contracting_dims":
            return (len(raw.operand_shape(0)) - 1,)
        return (0,) if name == "rhs_contracting_dims" else ()

    return decoder


def _ragged(name: str, field: str) -> Decoder:
    """CHLO has all the dimension numbers in one struct, and MHLO nests those of a `dot`."""

    def decoder(raw: RawAttributes) -> tuple[int, ...]:
        numbers = fields(raw.written[name])
        numbers |= fields(numbers.get("dot_dimension_numbers", "{}"))
        return parse_integers(numbers.get(field, "[]"))

    return decoder


def _broadcast_dimensions(raw: RawAttributes) -> tuple[int, ...]:
    if hlo_name(raw.opcode) != "broadcast":
        return parse_integers(raw.written["broadcast_dimensions"])
    added = len(parse_integers(raw.written["broadcast_sizes"]))
    return tuple(range(added, added + len(raw.operand_shape(0))))


def _axis(name: str, default: int | None = None) -> Decoder:
    """An axis of operand 0, which counts from the end if it is negative."""

    def decoder(raw: RawAttributes) -> int:
        axis: int = _integer(name, default)(raw)
        return axis if axis >= 0 else axis + len(raw.operand_shape(0))

    return decoder


def _literal(raw: RawAttributes) -> Literal:
    return parse_literal(raw.written["value"], raw.result_types[0], raw.aliases.resource)


def _direction(raw: RawAttributes) -> str:
    direction: str = _DIRECTION.findall(raw.written["comparison_direction"])[0]
    return direction


def _config(raw: RawAttributes) -> str:
    written = raw.written
    return string(written.get("mhlo.backend_config") or written.get("backend_config", ""))


def _windows(
    raw: RawAttributes, sizes: Sequence[int], base: str, window: str
) -> tuple[WindowDimension, ...]:
    def column(name: str, default: int, per_dimension: int = 1) -> tuple[int, ...]:
        written = parse_integers(raw.written.get(name, "[]"))
        return written or (default,) * (len(sizes) * per_dimension)

    padding = column("padding", 0, 2)
    rows = zip(
        sizes,
        column("window_strides", 1),
        padding[::2],
        padding[1::2],
        column(base, 1),
        column(window, 1),
        map(bool, column("window_reversal", 0)),
        strict=True,
    )
    return tuple(starmap(WindowDimension, rows))


def _pooling_windows(raw: RawAttributes) -> tuple[WindowDimension, ...]:
    sizes = parse_integers(raw.written["window_dimensions"])
    return _windows(raw, sizes, "base_dilations", "window_dilations")


def _convolution_windows(raw: RawAttributes) -> tuple[WindowDimension, ...]:
    """The sizes are the kernel's. One that is not known counts as 1."""
    dims = _dimension_numbers(raw)["kernel_spatial_dims"]
    sizes = [1] * len(dims)
    with suppress(ValueError):
        kernel = raw.operand_shape(1)
        sizes = [size if isinstance(size := kernel[dim], int) else 1 for dim in dims]
    return _windows(raw, sizes, "lhs_dilation", "rhs_dilation")


def _dimension_numbers(raw: RawAttributes) -> dict[str, Any]:
    """Read `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`, or the older struct that names each axis."""
    text = raw.written["dimension_numbers"]
    if "=" not in text:
        image, kernel, output = (re.sub(r"[\s,]", "", labels) for labels in _LABELS.findall(text))
        if "?" in text:  # It stands for an axis that the convolution passes over.
            raise ValueError(text)
        return dimension_labels(image, kernel, output)
    numbers: dict[str, Any] = {f"{side}_spatial_dims": () for side in ("input", "kernel", "output")}
    for field, value in fields(re.sub(r"<\s*+raw\b", "<", text)).items():
        name = re.sub(r"(kernel_\w+put)_feature", r"\1", field).replace("_dimension", "_dim")
        numbers[name] = parse_integers(value) if "spatial" in name else _one_integer(value)
    return numbers


_DIMENSION = {"dimension": _integer("dimension")}
_DIMENSIONS = {"dimensions": _integers("dimensions")}
_FEATURE_INDEX = {"feature_index": _integer("feature_index")}
_BROADCASTING = {"broadcast_dimensions": _integers("broadcast_dimensions")}
_RAGGED_NAMES = """
    lhs_batch_dims rhs_batch_dims lhs_contracting_dims rhs_contracting_dims lhs_ragged_dims
    rhs_group_dims
"""
_RAGGED_FIELDS = """
    lhs_batching_dimensions rhs_batching_dimensions lhs_contracting_dimensions
    rhs_contracting_dimensions lhs_ragged_dimensions rhs_group_dimensions
"""

_DECODERS: dict[str, Mapping[str, Decoder]] = {
    **dict.fromkeys(kinds_with(Trait.ELEMENTWISE), _BROADCASTING),
    "all_gather": {"dimension": _integer("all_gather_dim")},
    "all_to_all": {
        "dimension": _integer("split_dimension"),
        "concat_dimension": _integer("concat_dimension"),
    },
    "batch_norm_grad": _FEATURE_INDEX,
    "batch_norm_inference": _FEATURE_INDEX,
    "batch_norm_training": _FEATURE_INDEX,
    "broadcast": {"dimensions": _broadcast_dimensions},
    "compare": {"direction": _direction, **_BROADCASTING},
    "concatenate": _DIMENSION,
    "conditional": {"shares_arguments": lambda raw: raw.opcode in CALLEES},
    "constant": {"literal": _literal},
    "convolution": {
        "feature_group_count": _integer("feature_group_count", 1),
        "batch_group_count": _integer("batch_group_count", 1),
        "window": _convolution_windows,
    },
    "custom_call": {"target": lambda s: string(s.written["call_target_name"]), "config": _config},
    "dot": {name: _dot(name, d) for name, d in _contraction("dot_dimension_numbers").items()},
    "dynamic_slice": {"sizes": _integers("slice_sizes")},
    "einsum": {"equation": lambda raw: string(raw.written["einsum_config"])},
    "fft": {"lengths": _integers("fft_length")},
    "gather": {"slice_sizes": _integers("slice_sizes")}
    | _indexing(
        "dimension_numbers",
        "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "
        "start_index_map",
    ),
    "get_dimension_size": _DIMENSION,
    "get_tuple_element": {"index": _integer("index")},
    "iota": {"dimension": _integer("iota_dimension")},
    "pad": {
        "lows": _integers("edge_padding_low"),
        "highs": _integers("edge_padding_high"),
        "interiors": _integers("interior_padding"),
    },
    "ragged_dot": {
        name: _ragged("ragged_dot_dimension_numbers", field)
        for name, field in zip(_RAGGED_NAMES.split(), _RAGGED_FIELDS.split(), strict=True)
    },
    "reduce": _DIMENSIONS,
    "reduce_scatter": {"dimension": _integer("scatter_dimension")},
    "reduce_window": {"window": _pooling_windows},
    "reverse": _DIMENSIONS,
    "scaled_dot": _contraction("dot_dimension_numbers"),
    "scan": _DIMENSION,
    "scatter": _indexing(
        "scatter_dimension_numbers",
        "update_window_dims inserted_window_dims input_batching_dims "
        "scatter_indices_batching_dims scatter_dims_to_operand_dims",
    ),
    "select_and_scatter": {"window": _pooling_windows},
    "set_dimension_size": _DIMENSION,
    "slice": {
        "starts": _integers("start_indices"),
        "limits": _integers("limit_indices"),
        "strides": _integers("strides"),
    },
    "sort": {"dimension": _axis("dimension", -1)},
    "take": {"dimension": _axis("dim"), "batch_dim_count": _integer("batch_dims")},
    "top_k": {"k": _integer("k")},
    "triangular_solve": {"left_side": lambda raw: raw.written["left_side"].startswith("true")},
    "transpose": {"dimensions": _integers("permutation")},
}
