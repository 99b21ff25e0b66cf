"""Tensor lists, and the `TensorArray` of TensorFlow 1, whose `flow` stands for its contents.

A list counts as a tensor whose first axis runs over its members. One that is made without their
shape has that axis alone until something is written to it.
"""

from __future__ import annotations

from inspector.graph import dims
from inspector.graph.dims import Dim
from inspector.graph.types import Shape
from inspector.ops.arithmetic import as_dim
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.factors.rule import Mark
from inspector.ops.families.elementwise import Copy
from inspector.ops.families.indexing import Take
from inspector.ops.families.library import Layer
from inspector.ops.families.slicing import UpdateSlice
from inspector.ops.families.sources import DimensionSize, Fill
from inspector.ops.flops import NO_FLOPS
from inspector.ops.values import (
    ANY_DTYPE,
    AbstractValue,
    is_empty_list,
    is_list,
    list_of,
    member_of,
)
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import table
from inspector.readers.tensorflow.syntax import ShapeAttribute


def _list(op: SourceOp, *, may_be_empty: bool = False) -> AbstractValue:
    """Input 0, which must be a list whose shape is known."""
    x = op.input()
    if not (is_list(x.dtype) and x.shape) or (is_empty_list(x) and not may_be_empty):
        raise NotUnderstoodError("the shape of the list's members is not known")
    return x


def _new_list(length: Dim, member: Shape | None, dtype: str) -> AbstractValue:
    if member is None or None in member or -1 in member:
        return AbstractValue(list_of(ANY_DTYPE), (length,))
    return AbstractValue(list_of(dtype), (length, *member))


@table.op("EmptyTensorList TensorListReserve")
def reserve(op: SourceOp) -> Fill:
    """A member's shape is a scalar if even its rank is not known."""
    is_reserved = op.name == "TensorListReserve"
    member = op.sizes(0) if is_reserved and op.rank() else None
    length = as_dim(op.scalar(1)) if is_reserved else 0
    new = _new_list(length, member, op.get("element_dtype", ANY_DTYPE))
    return Fill(dtype=new.dtype, shape=new.shape)


@table.op("TensorArrayV3", data=0)
def reserve_array(op: SourceOp) -> Layer:
    stated = op.attributes.get("element_shape")
    member = stated.shape if isinstance(stated, ShapeAttribute) else None
    length = None if op.get("dynamic_size", False) else as_dim(op.scalar(0))
    handle, flow = AbstractValue(ANY_DTYPE, ()), _new_list(length, member, op.get("dtype", ""))
    return Layer(results=(handle, flow), work=NO_FLOPS)


@table.op("TensorListFromTensor", data=1)
def from_tensor(op: SourceOp) -> Copy:
    return Copy(dtype=list_of(op.input().dtype))


@table.op("TensorListStack", data=1)
def stack(op: SourceOp) -> Copy:
    return Copy(dtype=member_of(_list(op).dtype))


@table.op("TensorListGetItem TensorListGather", data=2)
@table.op("TensorArrayReadV3 TensorArrayGatherV3", data=2, last=(1, 0))
def read(op: SourceOp) -> Take:
    return Take(dimension=0, dtype=member_of(_list(op).dtype))


@table.op("TensorListLength")
@table.op("TensorArraySizeV3", data=1, last=(0,))
def length(op: SourceOp) -> DimensionSize:
    _list(op, may_be_empty=True)
    return DimensionSize(dimension=0, dtype="int32")


@table.op("TensorListSetItem", last=(1,))
@table.op("TensorArrayWriteV3", data=3, last=(2, 1, 0))
def write(op: SourceOp) -> UpdateSlice | Layer:
    """The inputs are the list, the member and its index."""
    x, grows = _list(op, may_be_empty=True), op.get("resize_if_index_out_of_bounds", False)
    if not (grows or is_empty_list(x)) and x.dims[1:] == op.shape(1):
        return UpdateSlice(dimension=0, dtype=x.dtype)
    return _with_members(op, None if grows else x.size(0), op.shape(1))


@table.op("TensorListPushBack")
def append(op: SourceOp) -> Layer:
    return _with_members(op, dims.add(_list(op, may_be_empty=True).size(0), 1), op.shape(1))


@table.op("TensorListScatterIntoExistingList")
@table.op("TensorArrayScatterV3", data=3, last=(2, 1, 0))
def write_several(op: SourceOp) -> Layer:
    """The inputs are the list, a stack of members and their indices."""
    count = _list(op, may_be_empty=True).size(0)
    return _with_members(op, count, op.shape(1, at_least=1)[1:])


def _with_members(op: SourceOp, count: Dim, member: Shape) -> Layer:
    """A list of `count` members, which are those of input 0 and the last axes of input 1."""
    x, lead = op.input(), op.rank(1) - len(member)
    known = member if is_empty_list(x) else x.dims[1:]
    if len(known) != len(member):
        raise NotUnderstoodError("the list's members have different ranks")
    shape = [new if old in (new, None) else None for old, new in zip(known, member, strict=True)]
    links = [
        op.link({1: lead + axis} | ({} if is_empty_list(x) else {0: axis + 1}), {0: axis + 1})
        for axis in range(len(member))
        if not dims.provably_differ(known[axis], member[axis])
    ]
    if lead:  # The indices usually count the members, and then each stays where it is.
        links.append(op.link({0: 0, 1: 0, 2: 0}, {0: 0}, mark=Mark.BLOCKED))
    result = AbstractValue(list_of(op.input(1).dtype), (count, *shape))
    return Layer(results=(result,), dtype=result.dtype, links=tuple(links), work=NO_FLOPS)
