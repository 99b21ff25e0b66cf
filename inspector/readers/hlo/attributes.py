"""Decodes HLO's attributes into the canonical ones of the definitions in `ops`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from inspector.graph.attributes import Attributes, WindowDimension
from inspector.ops.definition import Trait
from inspector.ops.errors import InvalidOpError, MissingAttributeError
from inspector.ops.families.windows import dimension_labels
from inspector.ops.promotion import Promotion
from inspector.ops.registry import kinds_with
from inspector.readers.hlo.opcodes import kind_of
from inspector.readers.hlo.syntax import BRACKETS, without_comments
from inspector.readers.scanning import unquote

Written = Mapping[str, str]

_REQUIRED = """
    custom_call_target dim_labels dimensions direction dynamic_slice_sizes feature_index
    index_vector_dim iota_dimension k padding slice slice_sizes to_apply
""".split()  # noqa: SIM905
"""An op that has a decoder for one of these, and no default, must give it."""


def make_attributes(opcode: str, text: str, **known: Any) -> Attributes:
    """`text` is `a=1, b={2}`. `known` holds what comes from elsewhere on the op's line."""
    return Attributes(lambda: split_attributes(text), lambda w: _decode(opcode, w) | known)


def split_attributes(text: str) -> dict[str, str]:
    written: dict[str, str] = {}
    for piece in BRACKETS.split(without_comments(text)):
        name, _, value = (part.strip() for part in piece.partition("="))
        if name == "device_ids" and "replica_groups" in written:
            # `mesh['x'=2], device_ids=(1,0) {'x'}` is one value, comma and all.
            written["replica_groups"] += f", {piece}"
        else:
            written[name] = value
    return written


class _Decoder(NamedTuple):
    """One written attribute, and the canonical ones that it gives."""

    written: str
    parse: Callable[[str], Mapping[str, Any]]
    """Raises `ValueError` if the text is malformed."""
    default: str | None = None


def _decode(opcode: str, written: Written) -> dict[str, Any]:
    kind = kind_of(opcode)
    decoders = _DECODERS.get(kind, ())
    if kind == "custom_call" and "dim_labels" in written:
        decoders += _DECODERS["convolution"]
    canonical: dict[str, Any] = {"promotion": Promotion.FLOATS, "broadcasts": False}
    for decoder in decoders:
        if (text := written.get(decoder.written, decoder.default)) is None:
            if decoder.written in _REQUIRED:
                canonical["error"] = MissingAttributeError(decoder.written)
            continue
        try:
            canonical |= decoder.parse(text)
        except InvalidOpError as error:
            canonical["error"] = error
        except ValueError:
            continue  # Perhaps a newer spelling, so the op is only not understood.
    if kind in kinds_with(Trait.COLLECTIVE) and opcode.endswith("-start"):
        canonical["asynchronous"] = True
    if opcode == "dynamic-reshape":
        canonical["data_count"] = 1
    return canonical


def _integers(text: str) -> tuple[int, ...]:
    inner = text.strip("{} \n\t")
    return tuple(map(int, inner.split(","))) if inner else ()


def _only_integer(text: str) -> int:
    (only,) = _integers(text)
    return only


def _known_trip_count(text: str) -> int:
    if not (found := re.search(r"known_trip_count\W+n\W+([0-9]{1,18})", text)):
        raise ValueError
    return int(found[1])


def _slice(text: str) -> dict[str, Any]:
    ranges = [[*map(int, found.split(":")), 1] for found in re.findall(r"\[([^\[\]]*+)\]", text)]
    return _columns(ranges, "starts", "limits", "strides")


def _padding(text: str) -> dict[str, Any]:
    dims = [[*map(int, dim.split("_")), 0] for dim in text.split("x") if dim]
    return _columns(dims, "lows", "highs", "interiors")


def _columns(rows: list[list[int]], *names: str) -> dict[str, Any]:
    if any(len(row) < len(names) for row in rows):
        raise ValueError
    return {name: tuple(row[index] for row in rows) for index, name in enumerate(names)}


_WINDOW_FIELDS = {
    "size": "size",
    "stride": "stride",
    "lhs_dilate": "base_dilation",
    "rhs_dilate": "window_dilation",
}


def _window(text: str) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for part in text.strip("{}").split():
        name, _, values = part.partition("=")
        if name == "pad":
            padding = _padding(values)
            columns |= {"low": padding["lows"], "high": padding["highs"]}
        elif name == "rhs_reversal":
            columns["reversed"] = [bool(int(value)) for value in values.split("x")]
        elif name in _WINDOW_FIELDS:
            columns[_WINDOW_FIELDS[name]] = list(map(int, values.split("x")))
        else:
            raise ValueError
    rows = zip(*columns.values(), strict=True)
    return {
        "window": tuple(WindowDimension(**dict(zip(columns, row, strict=True))) for row in rows)
    }


def _dim_labels(text: str) -> dict[str, Any]:
    """`b01f_01io->b01f`."""
    image, kernel, output = re.split("_|->", text)
    if "?" in text:  # It stands for an axis that the convolution passes over.
        raise ValueError
    return dimension_labels(image, kernel, output)


def _decoder(
    written: str, parse: Callable[[str], Any], name: str = "", default: str | None = None
) -> _Decoder:
    return _Decoder(written, lambda text: {name or written: parse(text)}, default)


def _lists(*names: str, **renamed: str) -> tuple[_Decoder, ...]:
    """Lists of integers that are empty by default. A keyword is the canonical name."""
    pairs = {**{name: name for name in names}, **renamed}
    return tuple(_decoder(written, _integers, name, "{}") for name, written in pairs.items())


_DIMENSIONS = _lists("dimensions")
_DIMENSION = (_decoder("dimensions", _only_integer, "dimension"),)
_FEATURE_INDEX = (_decoder("feature_index", int),)
_INDEX_VECTOR_DIM = _decoder("index_vector_dim", int)
_WINDOW = _Decoder("window", _window, "{}")
_TO_APPLY = _Decoder("to_apply", lambda _: {})
_DOT = _lists("lhs_batch_dims", "rhs_batch_dims", "lhs_contracting_dims", "rhs_contracting_dims")

_DECODERS: dict[str, tuple[_Decoder, ...]] = {
    "iota": (_decoder("iota_dimension", int, "dimension"),),
    "get_tuple_element": (_decoder("index", int),),
    **dict.fromkeys(("broadcast", "transpose", "reverse"), _DIMENSIONS),
    **dict.fromkeys(("call", "map"), (_TO_APPLY,)),
    "reduce": (*_DIMENSIONS, _TO_APPLY),
    **dict.fromkeys(("concatenate", "sort", "scan"), _DIMENSION),
    "all_to_all": (
        _decoder("dimensions", _only_integer, "dimension", "{}"),
        _decoder("dimensions", _only_integer, "concat_dimension", "{}"),
    ),
    **dict.fromkeys(("all_gather", "reduce_scatter"), _DIMENSION),
    **dict.fromkeys(("get_dimension_size", "set_dimension_size"), _DIMENSION),
    "while": (_decoder("backend_config", _known_trip_count, "trip_count"),),
    "slice": (_Decoder("slice", _slice),),
    "pad": (_Decoder("padding", _padding),),
    "compare": (_decoder("direction", str),),
    "dynamic_slice": (_decoder("dynamic_slice_sizes", _integers, "sizes"),),
    "top_k": (_decoder("k", int),),
    "triangular_solve": (_decoder("left_side", lambda text: text == "true"),),
    "dot": _DOT,
    "scaled_dot": _DOT,
    "ragged_dot": (*_DOT, *_lists("lhs_ragged_dims", "rhs_group_dims")),
    "convolution": (
        _Decoder("dim_labels", _dim_labels),
        _decoder("feature_group_count", int, default="1"),
        _decoder("batch_group_count", int, default="1"),
        _WINDOW,
    ),
    "reduce_window": (_WINDOW, _TO_APPLY),
    "select_and_scatter": (_WINDOW,),
    "fft": _lists(lengths="fft_length"),
    "batch_norm_inference": _FEATURE_INDEX,
    "batch_norm_training": _FEATURE_INDEX,
    "batch_norm_grad": _FEATURE_INDEX,
    "gather": (
        *_lists("offset_dims", "collapsed_slice_dims", "start_index_map"),
        *_lists("operand_batching_dims", "start_indices_batching_dims"),
        _decoder("slice_sizes", _integers),
        _INDEX_VECTOR_DIM,
    ),
    "scatter": (
        *_lists(
            offset_dims="update_window_dims",
            collapsed_slice_dims="inserted_window_dims",
            operand_batching_dims="input_batching_dims",
            start_indices_batching_dims="scatter_indices_batching_dims",
            start_index_map="scatter_dims_to_operand_dims",
        ),
        _INDEX_VECTOR_DIM,
    ),
    "custom_call": (
        _decoder("custom_call_target", unquote, "target"),
        _decoder(
            "backend_config", lambda text: unquote(text) if text[:1] == '"' else text, "config", ""
        ),
    ),
}
