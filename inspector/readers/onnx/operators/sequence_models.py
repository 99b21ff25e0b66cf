"""Recurrent layers, attention, and the fused operators of transformers."""

from __future__ import annotations

from collections.abc import Iterable

from inspector.graph.dims import Dim, add, divide_down, multiply, product, provably_differ
from inspector.graph.types import Shape
from inspector.ops.definition import Axes
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.factors.rule import Mark
from inspector.ops.families.library import AxisLink, Layer, Unknown, WeightedLayer
from inspector.ops.flops import attention_flops, multiply_adds, per_element
from inspector.ops.shapes import replaced
from inspector.ops.values import AbstractValue
from inspector.readers.onnx.operators import preview, runtime, standard
from inspector.readers.op_table import SourceOp


@standard.op("GRU LSTM RNN")
@runtime.op("DynamicQuantizeLSTM")
def recurrent(op: SourceOp) -> Layer:
    width, directions = op.get("hidden_size", 0) or op.size(2, 2), op.size(1, 0)
    if op.get("layout", 0):
        rows, steps, _ = op.shape(0, 3)
        every, last = (rows, steps, directions, width), (rows, directions, width)
        links = op.aligned([0], (0, 4, 5, 6), (0, 1, 2))
    else:
        steps, rows, _ = op.shape(0, 3)
        every, last = (steps, directions, rows, width), (directions, rows, width)
        mark = Mark.MIXED if op.name == "DynamicQuantizeLSTM" else None  # Rows share one scale.
        links = (op.link({0: 1, 4: 0, 5: 1, 6: 1}, {0: 2, 1: 1, 2: 1}, mark=mark),)
    weights = add(product(op.shape(1)), product(op.shape(2)))
    results = (op.like(every), op.like(last), op.like(last))
    return Layer(results=results, links=links, work=multiply_adds(steps, rows, weights))


@standard.op("Attention")
def attention(op: SourceOp) -> Layer:
    query, key, value = (op.shape(index, 3 if op.rank() == 3 else 4) for index in range(3))
    result: Shape
    if len(query) == 3:
        heads, shared = op.require("q_num_heads"), op.require("kv_num_heads")
        key, value = ((s[0], shared, s[1], divide_down(s[2], shared)) for s in (key, value))
        result = (*query[:2], multiply(heads, value[3]))
    else:
        heads, result = query[1], (*query[:3], value[3])
    length = add(key[2], op.size(4, 2) if op.has(4) else 0)
    caches = (op.like(replaced(shape, {2: length})) for shape in (key, value))
    scores = op.like([query[0], heads, query[-2], length])
    links = [op.link(_first_axes([0, 1, 2, 4, 5, 6]), _first_axes(range(4)), _mask_axis(op, -4))]
    if not (op.get("is_causal", 0) or any("window" in name for name in op.attributes)):
        queries = len(query) - 2
        links.append(op.link({0: queries}, {0: queries, 3: 2}, _mask_axis(op, -2)))
    if len(query) == 4:
        links += (op.link({2: 3, 5: 3}, {0: 3, 2: 3}), *_heads(op, (1, 2, 4, 5), (1, 2)))
    results = (op.like(result), *caches, scores)
    return Layer(results=results, links=tuple(links), work=attention_flops(query, length))


def _mask_axis(op: SourceOp, axis: int) -> dict[int, int]:
    """The mask broadcasts against the scores, so its axes count from the end."""
    return {3: op.rank(3) + axis} if op.has(3) and op.rank(3) >= -axis else {}


def _heads(op: SourceOp, keys: Axes, caches: Axes) -> list[AxisLink]:
    """The heads of queries and of keys correspond, unless several of the first share a second."""
    queries, shared, mask = op.size(0, 1), op.size(1, 1), _mask_axis(op, -3)
    if shared == 1:
        return [op.link({0: 1}, {0: 1, 3: 1}, mask)]
    link = op.link(dict.fromkeys((0, *keys), 1), dict.fromkeys((0, 3, *caches), 1), mask)
    return [] if provably_differ(queries, shared) else [link]


@runtime.op("Attention QAttention")
def projected_attention(op: SourceOp) -> Layer:
    mask, past, bias = (3, 4, 5) if op.name == "Attention" else (5, 8, len(op.inputs))
    (rows, steps, _), heads = op.shape(0, 3), op.require("num_heads")
    width = (op.get("qkv_hidden_sizes", ()) or [divide_down(op.size(1, 1), 3)])[-1]
    _check_mask(op, mask)
    length = _cached_length(op, past, steps)
    dtype = op.input(2 if op.has(2) else 0).dtype
    cache = AbstractValue(dtype, (2, rows, heads, length, divide_down(width, heads)))
    link = op.link({0: 0, past: 1}, {0: 0, 1: 1}, {bias: 0})
    link = _with_mask(op, link, mask)
    per_row = add(product(op.shape(1)), product((2, width, length)))
    results = (AbstractValue(dtype, (rows, steps, width)), cache)
    return Layer(results=results, links=(link,), work=multiply_adds(rows, steps, per_row))


@runtime.op("MultiHeadAttention")
def multi_head_attention(op: SourceOp) -> Layer:
    query, heads = op.shape(at_least=3), op.require("num_heads")
    value = op.shape(2 if op.has(2) else 1 if op.has(1) else 0, at_least=3)
    each = divide_down(value[2], heads) if len(value) == 3 else value[-1]
    _check_mask(op, 4)
    length = _cached_length(op, 6, value[2 if len(value) == 4 else 1])
    cache = op.like([query[0], heads, length, each])
    scores = op.like([query[0], heads, query[1], length])
    link = op.link(_first_axes([0, 1, 2, 4, 6, 7]), _first_axes(range(4)), {5: 0})
    result = op.like([*query[:2], multiply(heads, each)])
    work = attention_flops(result.dims, length)
    return Layer(results=(result, cache, cache, scores), links=(link,), work=work)


@runtime.op("GroupQueryAttention")
def grouped_attention(op: SourceOp) -> Layer:
    rows, steps, width = op.shape(0, 3)
    heads, shared = op.require("num_heads"), op.require("kv_num_heads")
    each = divide_down(width, heads if op.has(1) else heads + 2 * shared)
    cache = op.like([rows, shared, None, each])
    link = op.link(_first_axes([0, 1, 2, 3, 4, 5, 9]), _first_axes(range(4)), {10: 0})
    scores = op.like([rows, heads, steps, None])
    result = op.like([rows, steps, multiply(heads, each)])
    work = attention_flops(result.dims, add(op.size(3, 2) if op.has(3) else 0, steps))
    return Layer(results=(result, cache, cache, scores), links=(link,), work=work)


@standard.op("LinearAttention")
def linear_attention(op: SourceOp) -> Layer:
    (rows, steps, _), shared = op.shape(0, 3), op.require("kv_num_heads")
    heads = op.get("v_num_heads", 0)
    key, value = divide_down(op.size(1, 2), shared), divide_down(op.size(2, 2), heads or shared)
    result = op.like([rows, steps, multiply(heads or op.require("q_num_heads"), value)])
    like, state = op.input(3 if op.has(3) else 0), (heads or shared, key, value)
    states = like.with_shape((rows, *state)), like.with_shape((rows, steps, *state))
    work = multiply_adds(2, rows, steps, *state)
    return Layer(results=(result, *states), links=op.aligned([0], range(6), range(3)), work=work)


@standard.op("CausalConvWithState")
def causal_convolution(op: SourceOp) -> WeightedLayer:
    history = multiply(add(op.size(1, -1), -1), op.get("dilation", 1))
    state = op.like([*op.shape()[:2], history])
    return WeightedLayer(
        results=(op.like(), state),
        links=(*op.aligned([0], (0, 3), (0, 1)), op.link({0: 1, 1: 0, 2: 0, 3: 1}, {0: 1, 1: 1})),
        work=multiply_adds(*op.shape(), op.size(1, -1)),
    )


@preview.op("FlexAttention")
def flexible_attention(op: SourceOp) -> Layer:
    """With no subgraph to modify its scores: a node that has one is not interpreted."""
    result = op.like([*op.shape()[:3], op.size(2, 3)])
    return Layer(
        results=(result,),
        links=(
            *op.aligned([0], range(3)),
            *_heads(op, (1, 2), ()),
            *op.aligned([2]),
            op.link({2: 3}, {0: 3}),
        ),
        work=attention_flops(op.shape(), op.size(1, 2)),
    )


@standard.op("RotaryEmbedding")
def rotary(op: SourceOp) -> Layer:
    """Without positions, the cosines and the sines are given for each row and step."""
    tables, steps = (3,) if op.has(3) else (1, 2), op.rank() - 2
    links = (
        *op.aligned([0], (0, *tables)),
        op.link({0: steps} | dict.fromkeys(tables, 1), {0: steps}),
        *op.aligned(range(1, steps)),
    )
    return Layer(results=(op.like(),), links=links, work=per_element(op.shape(), 3))


@runtime.op("RotaryEmbedding")
def fused_rotary(op: SourceOp) -> Layer:
    """The positions are one offset for all rows, or a matrix."""
    return Layer(
        results=(op.like(),),
        links=op.aligned([0], (0, 1) if op.rank(1) == 2 else (0,)),
        work=per_element(op.shape(), 3),
    )


@runtime.op("EmbedLayerNormalization QEmbedLayerNormalization")
def embed(op: SourceOp) -> Layer:
    is_quantised = op.name.startswith("Q")
    dtype = "float32" if is_quantised else op.input(2).dtype
    embedded = AbstractValue(dtype, (*op.shape(), op.size(2, 1)))
    link = op.link(_first_axes([0, 1, 7]), _first_axes(range(3)), {} if is_quantised else {8: 0})
    return Layer(
        results=(embedded, AbstractValue("int32", op.shape()[:1]), embedded),
        links=(link,),
        work=per_element(embedded.dims, 9),
    )


@runtime.op("BiasSplitGelu")
def gated_gelu(op: SourceOp) -> Layer:
    result = op.like([*op.shape()[:-1], divide_down(op.size(0, -1), 2)])
    return Layer(
        results=(result,), links=op.aligned(range(op.rank() - 1)), work=per_element(op.shape(), 2)
    )


@runtime.op("MoE QMoE")
def experts(op: SourceOp) -> Layer | Unknown:
    """The router has one row for each token, so its axis may merge two of the input's."""
    if op.rank() != 2:
        return Unknown(results=(op.like(),))
    return Layer(results=(op.like(),), links=op.aligned([0], (0, 1)))


def _with_mask(op: SourceOp, link: AxisLink, index: int) -> AxisLink:
    """A mask has a row for each of the input's, but a matrix of one element stands for all."""
    places = op.link({index: 0}, {}).places if op.has(index) and op.shape(index) != (1, 1) else ()
    return link._replace(places=(*link.places, *places))


def _first_axes(tensors: Iterable[int]) -> dict[int, int]:
    return dict.fromkeys(tensors, 0)


def _cached_length(op: SourceOp, past: int, steps: Dim) -> Dim:
    cached = op.size(past, -2) if op.has(past) else 0
    return cached if op.get("past_present_share_buffer", 0) else add(cached, steps)


def _check_mask(op: SourceOp, index: int) -> None:
    if op.has(index) and op.rank(index) == 1:
        rows = op.size(0, 0)
        if op.size(index, 0) in (multiply(rows, 2), add(multiply(rows, 3), 2)):
            raise NotUnderstoodError("its mask packs several vectors of offsets")
