"""Whatever an op is given, its entry ends in a definition or in an `OpError`."""

import math
import random
from dataclasses import replace

import pytest

from inspector.graph.attributes import NO_ATTRIBUTES
from inspector.graph.dims import symbol
from inspector.graph.ir import Op, Value
from inspector.ops.errors import OpError
from inspector.ops.rulebook import rule_of
from inspector.ops.values import AbstractValue, small_shape
from inspector.ops.verification import verify
from inspector.readers.op_table import SourceOp
from inspector.readers.tensorflow import operators as tensorflow
from inspector.readers.tensorflow.syntax import DataType, ShapeAttribute
from inspector.readers.tflite import operators as tflite

tensorflow.entry_of("")
ENTRIES = tensorflow.table | tflite.table
TRIALS = 60
SIZES = [0, 1, 1, 2, 2, 3, 4, None, symbol("n")]
ATTRIBUTES = {
    **dict.fromkeys(
        ("axis", "batch_dims", "batch_dim", "seq_dim", "block_size", "k"), (-1, 0, 1, 2, 9)
    ),
    **dict.fromkeys(
        ("stride_w", "stride_h", "filter_width", "num_sparse", "channels"), (-1, 0, 1, 2)
    ),
    **{
        f"{name}_mask": (0, 1, 2, 3, -1)
        for name in ("begin", "ellipsis", "new_axis", "shrink_axis")
    },
    **dict.fromkeys(
        ("strides", "ksize", "ksizes", "dilations", "rates", "squeeze_dims", "explicit_paddings"),
        ((), (1,), (1, 2, 2, 1), (1, 0, 1, 1), (1, 1, 1, 1, 1), "x"),
    ),
    "padding": ("SAME", "VALID", "EXPLICIT", 1),
    "data_format": ("NHWC", "NCHW"),
    "equation": ("ab,bc->ac", "...a->a", "aa"),
    "shape": (ShapeAttribute(None), ShapeAttribute((None, 2)), 3),
    "dense_shapes": ((), (ShapeAttribute((2,)),)),
    **dict.fromkeys(("Tdense", "dtypes"), ((), (DataType("float32"),), 1)),
    **dict.fromkeys(("out_type", "dtype", "element_dtype"), (DataType("int8"), 2)),
}


def operand(rng):
    shape = tuple(rng.choices(SIZES, k=rng.choice([0, 0, 1, 1, 1, 2, 3, 4, 4])))
    dtype = rng.choice(
        ["float32", "int32", "sequence<float32>", "resource<float32>", "sequence<?>"]
    )
    if small_shape(shape) is None or dtype != "int32":
        return AbstractValue(dtype, None if rng.random() < 0.05 else shape)
    return AbstractValue(dtype, shape, tuple(rng.choices([-1, *SIZES], k=math.prod(shape))))


@pytest.mark.parametrize("name", ENTRIES)
def test_random_operands_and_attributes(name):
    rng = random.Random(name)
    for _ in range(TRIALS):
        operands = [operand(rng) for _ in range(rng.choice([0, 1, 2, 2, 3, 3, 4, 5]))]
        chosen = {
            key: rng.choice(values) for key, values in ATTRIBUTES.items() if rng.random() < 0.7
        }
        outputs = (True,) * rng.choice([0, 1, 1, 1, 2, 3])
        template = SourceOp.template(name, operands, outputs, chosen)
        try:
            definition = ENTRIES[name].resolve(replace(template, inputs=operands))
            results = [result.type for result in definition.evaluate(operands)]
            types = [each.type for each in operands]
            values = [[Value("", type_) for type_ in side] for side in (types, results)]
            op = Op(
                name,
                definition.kind,
                *values,
                NO_ATTRIBUTES.with_canonical(definition.attributes()),
            )
            rule = rule_of(verify(op, types, results), types, results)
        except OpError:
            continue
        assert [len(layout) for layout in rule.operands] == [each.rank for each in operands]
