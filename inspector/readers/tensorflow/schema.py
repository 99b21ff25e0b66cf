"""The parts of TensorFlow's protos that we read, in `protos`' notation."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from inspector.files.protos import message_classes
from inspector.ops.values import ANY_DTYPE
from inspector.readers.weights import BOOKMARK, TensorPaths

_DATA_TYPES = """
    INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32
    BFLOAT16 QINT16 QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2
    FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ FLOAT8_E5M2FNUZ INT4 UINT4 INT2 UINT2
    FLOAT4_E2M1FN
""".split()  # noqa: SIM905
_PYTHON_NAMES = {"INVALID": ANY_DTYPE, "FLOAT": "float32", "DOUBLE": "float64", "HALF": "float16"}
_REFERENCE = 100
"""What a type's number gains when it is that of a reference to a TensorFlow 1 variable."""

_MESSAGES = {
    "SavedModel": "saved_model_schema_version=1 meta_graphs=2:MetaGraph*",
    "MetaGraph": """meta_info_def=1:MetaInfo graph_def=2:GraphDef saver_def=3:Saver
        signature_def=5:SignatureEntry*""",
    "MetaInfo": "stripped_op_list=2:OpList tags=4:string* tensorflow_version=5:string",
    "OpList": "op=1:OpDef*",
    "Saver": "restore_op_name=3:string",
    "SignatureEntry": "key=1:string value=2:Signature",
    "Signature": "inputs=1:TensorInfoEntry* outputs=2:TensorInfoEntry*",
    "TensorInfoEntry": "key=1:string value=2:TensorInfo",
    "TensorInfo": """name=1:string dtype=2:DataType tensor_shape=3:Shape coo_sparse=4:Sparse
        composite_tensor=5:Composite""",
    "Sparse": """values_tensor_name=1:string indices_tensor_name=2:string
        dense_shape_tensor_name=3:string""",
    "Composite": "components=2:TensorInfo*",
    "GraphDef": "node=1:Node* library=2:Library debug_info=5:DebugInfo",
    "Library": "function=1:Function*",
    "Function": """signature=1:OpDef node_def=3:Node* ret=4:StringEntry*
        arg_attr=7:ArgumentEntry*""",
    "StringEntry": "key=1:string value=2:string",
    "ArgumentEntry": "key=1:uint32 value=2:ArgumentAttributes",
    "ArgumentAttributes": "attr=1:AttributeEntry*",
    "OpDef": "name=1:string input_arg=2:Argument* output_arg=3:Argument*",
    "Argument": """name=1:string type=3:DataType type_attr=4:string number_attr=5:string
        type_list_attr=6:string handle_data=7:Handle*""",
    "Handle": "dtype=1:DataType shape=2:Shape",
    "Node": "name=1:string op=2:string input=3:string* device=4:string attr=5:AttributeEntry*",
    "AttributeEntry": "key=1:string value=2:Attribute",
    # Declared as lists, the members of a `oneof` show that they are there even when they are 0.
    "Attribute": """list=1:AttributeList s=2:bytes* i=3* f=4:float* b=5:bool* type=6:DataType*
        shape=7:Shape* tensor=8:Tensor* func=10:FunctionName*""",
    "AttributeList": """s=2:bytes* i=3* f=4:float* b=5:bool* type=6:DataType* shape=7:Shape*
        tensor=8:Tensor* func=9:FunctionName*""",
    "FunctionName": "name=1:string",
    "Shape": "dim=2:Dim* unknown_rank=3:bool",
    "Dim": "size=1",
    "Tensor": f"""dtype=1:DataType tensor_shape=2:Shape tensor_content=4:bytes float_val=5:float*
        double_val=6:double* int_val=7:int32* string_val=8:bytes* int64_val=10* bool_val=11:bool*
        half_val=13:int32* uint32_val=16:uint32* uint64_val=17:uint64* bookmark={BOOKMARK}:bytes""",
    "DebugInfo": """files=1:string* traces=2:NamedTrace* frames_by_id=4:NumberedFrame*
        name_to_trace_id=5:TraceNumber* traces_by_id=6:NumberedTrace*""",
    "NamedTrace": "key=1:string value=2:Trace",
    "NumberedFrame": "key=1:fixed64 value=2:Frame",
    "TraceNumber": "key=1:string value=2:fixed64",
    "NumberedTrace": "key=1:fixed64 value=2:Trace",
    "Trace": "file_line_cols=1:Frame* frame_id=2:fixed64*",
    "Frame": "file_index=1:int32 line=2:int32 func=4:string",
}

TENSOR_PATHS = TensorPaths(
    inner={
        "SavedModel": {2: "MetaGraph"},
        "MetaGraph": {2: "GraphDef"},
        "GraphDef": {1: "node", 2: "library"},
        "library": {1: "function"},
        "function": {3: "node"},
        "node": {5: "entry"},
        "entry": {2: "attribute"},
        "attribute": {8: "tensor"},
        "tensor": {},
    },
    # Strings stay, since they name the tensors of a checkpoint.
    dropped={"tensor": {4, 5, 6, 7, 9, 10, 11, 12, 13, 16, 17, 18}, "MetaGraph": {4, 7}},
    divisible={"MetaGraph", "GraphDef", "library"},
)


def dtype_of(number: int) -> str:
    """As TensorFlow's Python interface spells it."""
    index = number - _REFERENCE if number > _REFERENCE else number
    name = _DATA_TYPES[index] if 0 <= index < len(_DATA_TYPES) else "INVALID"
    return _PYTHON_NAMES.get(name, name.lower())


@cache
def messages() -> Mapping[str, Any]:
    """Each message's class, by name."""
    unused = map(str, range(len(_DATA_TYPES), _REFERENCE))
    names = (*_DATA_TYPES, *unused, *(f"{name}_REF" for name in _DATA_TYPES))
    return message_classes(
        "tensorflow", _MESSAGES, {"DataType": " ".join(f"DT_{name}" for name in names)}
    )
