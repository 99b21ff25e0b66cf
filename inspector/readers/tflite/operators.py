"""What TFLite's operators mean: most are TensorFlow's under another name."""

from __future__ import annotations

from dataclasses import replace

from inspector.graph import dims
from inspector.ops.definition import OpDef
from inspector.ops.errors import NotUnderstoodError
from inspector.ops.families.contractions import FlatMatmul, Matmul
from inspector.ops.families.elementwise import Pointwise
from inspector.ops.families.indexing import Take
from inspector.ops.families.layout import Reshape
from inspector.ops.families.library import Layer
from inspector.ops.families.slicing import Concatenate
from inspector.ops.families.windows import Convolution, Pool, TransposedConvolution
from inspector.ops.flops import multiply_adds
from inspector.ops.registry import definition_of
from inspector.readers.op_table import OpTable, SourceOp, TableEntry
from inspector.readers.tensorflow import operators as tensorflow
from inspector.readers.tensorflow.operators import images
from inspector.readers.tflite.options import FLEX

CONTROL_FLOW = {
    "CALL": ("call", ("subgraph",)),
    "CALL_ONCE": ("call", ("init_subgraph_index",)),
    "IF": ("conditional", ("then_subgraph_index", "else_subgraph_index")),
    "STABLEHLO_COMPOSITE": ("call", ("decomposition_subgraph_index",)),
    "WHILE": ("while", ("cond_subgraph_index", "body_subgraph_index")),
}

_SAME_NAME = """
    ABS ADD_N ARG_MAX ARG_MIN ATAN2 BITCAST BITWISE_XOR BROADCAST_ARGS BROADCAST_TO BUCKETIZE CAST
    CEIL COMPLEX_ABS COS CUMSUM DEPTH_TO_SPACE ELU EQUAL EXP EXPAND_DIMS FILL FLOOR FLOOR_DIV
    FLOOR_MOD GATHER GATHER_ND GREATER GREATER_EQUAL IMAG LEAKY_RELU LESS LESS_EQUAL LOG LOGICAL_AND
    LOGICAL_NOT LOGICAL_OR LOG_SOFTMAX MATRIX_DIAG MATRIX_SET_DIAG MAXIMUM MEAN MINIMUM MIRROR_PAD
    MULTINOMIAL NEG NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 NOT_EQUAL ONE_HOT PACK PAD POW
    RANDOM_STANDARD_NORMAL RANDOM_UNIFORM RANGE RANK REAL RELU RELU6 RESIZE_BILINEAR
    RESIZE_NEAREST_NEIGHBOR REVERSE_SEQUENCE REVERSE_V2 RIGHT_SHIFT ROUND RSQRT SCATTER_ND
    SEGMENT_SUM SELECT SELECT_V2 SHAPE SIGN SIN SLICE SOFTMAX SPACE_TO_DEPTH SPARSE_TO_DENSE SPLIT
    SPLIT_V SQRT SQUARE SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUM TANH TILE TRANSPOSE UNIQUE
    UNPACK UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM
    WHERE ZEROS_LIKE
"""
_TENSORFLOW_NAMES = {
    **{name: name.title().replace("_", "") for name in _SAME_NAME.split()},
    **{f"REDUCE_{name.upper()}": name for name in ("All", "Any", "Max", "Min", "Prod")},
    "ASSIGN_VARIABLE": "AssignVariableOp",
    "BATCH_MATMUL": "BatchMatMulV2",
    "BATCH_TO_SPACE_ND": "BatchToSpaceND",
    "FAKE_QUANT": "FakeQuantWithMinMaxArgs",
    "HASHTABLE": "HashTableV2",
    "HASHTABLE_FIND": "LookupTableFindV2",
    "L2_NORMALIZATION": "LRN",
    "LOCAL_RESPONSE_NORMALIZATION": "LRN",
    "LOGISTIC": "Sigmoid",
    "PADV2": "PadV2",
    "READ_VARIABLE": "ReadVariableOp",
    "RFFT2D": "RFFT2D",
    "SPACE_TO_BATCH_ND": "SpaceToBatchND",
    "TOPK_V2": "TopKV2",
    "VAR_HANDLE": "VarHandleOp",
    "constant": "Const",
    "variable": "VariableV2",
}
_ARITHMETIC = {"ADD": "add", "DIV": "divide", "MUL": "multiply", "SUB": "subtract"}

table = OpTable()
table.add("GELU HARD_SWISH RELU_0_TO_1 RELU_N1_TO_1", "activation")
table.add("PRELU", "pointwise")
table.add("DENSIFY", "copy")
table.add("DEQUANTIZE", "uniform_dequantize")
table.add("QUANTIZE", "uniform_quantize")
table.add("DYNAMIC_UPDATE_SLICE", "dynamic_update_slice")


def look_up(name: str) -> tuple[str, TableEntry | None]:
    if name in table:
        return name, table[name]
    known = name.removeprefix(FLEX) if name.startswith(FLEX) else _TENSORFLOW_NAMES.get(name, "")
    return known, tensorflow.entry_of(known)


@table.op(" ".join(_ARITHMETIC))
def arithmetic(op: SourceOp) -> Pointwise | OpDef:
    is_plain = op.get("fused_activation_function", "NONE") == "NONE"
    return definition_of(_ARITHMETIC[op.name])() if is_plain else Pointwise()


@table.op("RESHAPE", data=1)
def reshape(op: SourceOp) -> Reshape:
    """An old model has the shape among its options."""
    stated = op.get("new_shape", ())
    return Reshape(target_shape=op.sizes(1) if op.has(1) and op.rank(1) == 1 else stated)


@table.op("CONCATENATION")
def concatenate(op: SourceOp) -> Concatenate:
    return Concatenate(dimension=op.axis())


@table.op("EMBEDDING_LOOKUP", last=(0,))
def embed(op: SourceOp) -> Take:
    return Take(dimension=0)


@table.op("FULLY_CONNECTED")
def fully_connected(op: SourceOp) -> Matmul | FlatMatmul:
    """Unless it keeps their axes, it cuts its input into rows as long as those of the weights."""
    shape, (_, width) = op.shape(at_least=1), op.shape(1, 2)
    if op.get("keep_num_dims", False) or (len(shape) == 2 and shape[1] == width):
        return Matmul(transposed=(False, True))
    for count in reversed(range(len(shape))):
        if dims.product(shape[count:]) == width:
            return FlatMatmul(row_dim_count=count)
    raise NotUnderstoodError("no axes of its input make up a row of its weights")


def _as_tensorflow(op: SourceOp) -> SourceOp:
    """The op with its options for each spatial axis gathered into TensorFlow's lists."""
    letters = "dhw"[5 - len(op.shape(at_least=4)) :]
    attributes = {
        "padding": op.get("padding", "SAME"),
        "strides": (1, *(op.get(f"stride_{letter}", 1) for letter in letters), 1),
        "dilations": (1, *(op.get(f"dilation_{letter}_factor", 1) for letter in letters), 1),
        "ksize": (1, op.get("filter_height", 1), op.get("filter_width", 1), 1),
    }
    return replace(op, attributes=attributes)


@table.op("CONV_2D CONV_3D DEPTHWISE_CONV_2D")
def convolution(op: SourceOp) -> Convolution:
    layout = {"CONV_2D": "O*I", "CONV_3D": "*IO", "DEPTHWISE_CONV_2D": "I*O"}[op.name]
    return images.grouped_convolution(_as_tensorflow(op), layout)


@table.op("CONV_3D_TRANSPOSE TRANSPOSE_CONV", data=3, last=(1, 3, 0))
def transposed_convolution(op: SourceOp) -> TransposedConvolution:
    return images.transposed(_as_tensorflow(op), "O*I" if op.name == "TRANSPOSE_CONV" else "*OI")


@table.op("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D")
def pool(op: SourceOp) -> Pool:
    return images.pool(_as_tensorflow(op))


@table.op("UNIDIRECTIONAL_SEQUENCE_LSTM UNIDIRECTIONAL_SEQUENCE_RNN")
def recurrent(op: SourceOp) -> Layer:
    """Its state is in variables, which have a row for each of the input's."""
    states, weights = ((18, 19), range(1, 9)) if op.name.endswith("LSTM") else ((4,), (1, 2))
    rows, (*leading, _) = int(op.get("time_major", False)), op.shape(0, 3)
    result = op.like((*leading, op.size(states[0], -1)))
    link = op.link({0: rows} | dict.fromkeys(states, 0), {0: rows})
    count = dims.total(dims.product(op.shape(index)) for index in weights if op.has(index))
    return Layer(results=(result,), links=(link,), work=multiply_adds(*leading, count))
