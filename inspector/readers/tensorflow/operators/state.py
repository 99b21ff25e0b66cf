"""Variables, tables, checkpoints, placement, and the ops that only steer or check."""

from __future__ import annotations

from inspector.graph.types import variable_dtype
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.families.control import Switch
from inspector.ops.families.elementwise import Pointwise
from inspector.ops.families.library import Layer
from inspector.ops.families.sources import Constant
from inspector.ops.families.variables import ReceiveFromMesh, Restore, SendToMesh
from inspector.ops.flops import NO_FLOPS
from inspector.ops.values import ANY_DTYPE, AbstractValue, is_empty_list
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow.operators import table
from inspector.readers.tensorflow.syntax import ShapeAttribute

table.add("Assign AssignVariableOp", "assign_variable")
table.add("ReadVariableOp", "read_variable")
table.add(
    """AssignAdd AssignAddVariableOp AssignSub AssignSubVariableOp ScatterAdd ScatterNdAdd
    ScatterNdUpdate ScatterSub ScatterUpdate StridedSliceAssign""",
    "update_state",
)
table.add("DTensorLayout Relayout XlaSharding", "sharding_constraint")
table.add("Assert", "assertion", data=1)
table.add("DisableCopyOnRead NoOp PrintV2 _Retval", "after_all")


@table.op("VarHandleOp")
def variable(op: SourceOp) -> Constant:
    """MLIR gives the variable's shape in the type of its handle instead."""
    stated = op.require("shape", ShapeAttribute).shape if "shape" in op.attributes else None
    return Constant(dtype=variable_dtype(op.get("dtype", ANY_DTYPE)), shape=stated)


@table.op("HashTableV2 MutableHashTableV2")
def lookup_table(op: SourceOp) -> Constant:
    return Constant(dtype=variable_dtype("table"), shape=())


@table.op("LookupTableFindV2", last=(0,))
def look_up(op: SourceOp) -> Pointwise:
    """The inputs are the keys, the value for a missing one, and the table."""
    if op.rank(1):
        raise NotUnderstoodError("the table's values are not scalars")
    return Pointwise(dtype=op.input(1).dtype, data_count=2)


@table.op("RestoreV2")
def restore(op: SourceOp) -> Restore:
    dtypes = op.require("dtypes", tuple[str, ...]) if "dtypes" in op.attributes else ()
    return Restore(results=tuple(AbstractValue(str(dtype), None) for dtype in dtypes))


@table.op("DTensorSend")
def send(op: SourceOp) -> SendToMesh:
    return SendToMesh(key=op.get("key", ""))


@table.op("DTensorRecv")
def receive(op: SourceOp) -> ReceiveFromMesh:
    return ReceiveFromMesh(key=op.get("key", ""))


@table.op("RefSwitch Switch _SwitchN", data=1)
def switch(op: SourceOp) -> Switch:
    if is_empty_list(op.input()):
        raise NotUnderstoodError("the shape of the list's members is not known")
    return Switch(count=len(op.outputs))


@table.op("ParseExample ParseExampleV2")
def parse_examples(op: SourceOp) -> Layer:
    """The dense results have a row for each record. The others are sparse or ragged."""
    shapes = op.require("dense_shapes", tuple[ShapeAttribute, ...])
    dtypes = op.require("Tdense", tuple[str, ...])
    sparse = min(op.get("num_sparse" if op.name.endswith("2") else "Nsparse", 0), len(op.outputs))
    dense = {
        index: AbstractValue(str(dtype), (*op.shape(), *(each.shape or ())))
        for index, (each, dtype) in enumerate(zip(shapes, dtypes, strict=False), 3 * sparse)
    }
    indices = dict.fromkeys(range(sparse), AbstractValue("int64", (None, op.rank() + 1)))
    vector = AbstractValue(ANY_DTYPE, (None,))
    results = ((indices | dense).get(index, vector) for index in range(len(op.outputs)))
    links = op.aligned(range(op.rank()), [0], dense)
    return Layer(results=tuple(results), links=links, work=NO_FLOPS)
