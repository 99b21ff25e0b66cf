"""The slots of the fields that we read, and the names in the enumerations of TFLite's schema."""

from __future__ import annotations

import tflite

from inspector.ops.values import ANY_DTYPE


class ModelSlot:
    OPERATOR_CODES, SUBGRAPHS, DESCRIPTION, BUFFERS, SIGNATURES = 1, 2, 3, 4, 7


class OperatorCodeSlot:
    DEPRECATED_BUILTIN_CODE, CUSTOM_CODE, BUILTIN_CODE = 0, 1, 3


class SubgraphSlot:
    TENSORS, INPUTS, OUTPUTS, OPERATORS, NAME = range(5)


class TensorSlot:
    SHAPE, TYPE, BUFFER, NAME, QUANTIZATION = range(5)
    IS_VARIABLE, SPARSITY, SHAPE_SIGNATURE, HAS_RANK = range(5, 9)


class QuantizationSlot:
    SCALE, ZERO_POINT, QUANTIZED_DIMENSION = 2, 3, 6


class OperatorSlot:
    """The table of some options is in the slot after that of their type."""

    OPCODE_INDEX, INPUTS, OUTPUTS, OPTIONS_TYPE, CUSTOM_OPTIONS, OPTIONS_2_TYPE = 0, 1, 2, 3, 5, 11


class BufferSlot:
    DATA, OFFSET, SIZE = range(3)


class SignatureSlot:
    INPUTS, OUTPUTS, KEY, SUBGRAPH_INDEX = 0, 1, 2, 4


class TensorMapSlot:
    NAME, TENSOR_INDEX = range(2)


def names_of(enum: type) -> dict[int, str]:
    return {number: name for name, number in vars(enum).items() if not name.startswith("_")}


_DTYPES = {number: name.lower() for number, name in names_of(tflite.TensorType).items()}


def dtype_of(number: int) -> str:
    return _DTYPES.get(number, ANY_DTYPE)
