"""Changes the operands, ranks, attributes and sizes of a binary graph, but not its encoding."""

import base64
import copy
import io
import re
import struct
import zipfile
from collections import defaultdict

from google.protobuf import json_format

from inspector.files.flatbuffer import FlatTable
from inspector.readers.tensorflow import outermost_message
from inspector.readers.tensorflow.schema import messages
from inspector.readers.tflite.schema import (
    BufferSlot,
    ModelSlot,
    OperatorSlot,
    SubgraphSlot,
    TensorSlot,
)
from tests.support.fx import program_of, zipped
from tests.support.mutations import changed_items, changed_number

_NOT_STRUCTURE = {
    *("metadata", "module_call_graph", "device", "strides", "requires_grad", "layout"),
    *("debugInfo", "metaInfoDef", "s"),
}


def mutated_binary(data, random):
    """The file, after up to four changes."""
    count = random.choice([1, 2, 3, 4])
    if data[4:8] == b"TFL3":
        return _tflite(bytearray(data), count, random)
    if message := outermost_message(data):
        record = json_format.MessageToDict(messages()[message].FromString(data))
        _change_json(record, count, random)
        try:
            return json_format.ParseDict(record, messages()[message]()).SerializeToString()
        except json_format.ParseError:  # A number does not fit its field.
            return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name, program = program_of(members)
    _change_json(program["graph_module"], count, random)
    return zipped(members | {name: program})


def _places(record, field=""):
    """Yield each container with each of its keys, and the name of the field that it stands for."""
    for key in record if isinstance(record, dict) else range(len(record)):
        if key not in _NOT_STRUCTURE:
            name = key if isinstance(record, dict) else f"{field}[]"
            yield record, key, name
            if isinstance(record[key], dict | list):
                yield from _places(record[key], name)


def _change_json(record, count, random):
    """Every field is as likely as any other, however often it occurs."""
    by_field = defaultdict(list)
    for container, key, field in _places(record):
        by_field[field, type(container[key])].append((container, key))
    for _ in range(count):
        (field, _), places = random.choice([*by_field.items()])
        (container, key), (other, other_key) = random.choice(places), random.choice(places)
        container[key] = _changed(field, container[key], other[other_key], random)


def _changed(field, value, other, random):
    """`other` is a value that the same field has elsewhere."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return min(changed_number(value, random), 1 << 20)
    if isinstance(value, list):
        return changed_items(value, random) if value else other
    if field == "tensorContent" and 4 <= len(content := bytearray(base64.b64decode(value))) <= 64:
        _change_integer(content, 4 * random.randrange(len(content) // 4), random)
        return base64.b64encode(content).decode()
    if field in ("size", "i[]", "int64Val[]") and re.fullmatch(r"-?\d+", str(value)):
        return str(changed_number(int(value), random))  # A proto's 64-bit integers are strings.
    return copy.deepcopy(other)


def _change_integer(data, position, random):
    (number,) = struct.unpack_from("<i", data, position)
    struct.pack_into("<I", data, position, changed_number(number, random) % (1 << 32))


def _tflite(data, count, random):
    """Changes numbers where they lie, and shortens vectors."""
    model = FlatTable(bytes(data), 0, {})
    subgraphs = model.tables(ModelSlot.SUBGRAPHS)
    tensors = [each for graph in subgraphs for each in graph.tables(SubgraphSlot.TENSORS)]
    operators = [each for graph in subgraphs for each in graph.tables(SubgraphSlot.OPERATORS)]
    options = list(filter(None, (each.table(OperatorSlot.OPTIONS_TYPE + 1) for each in operators)))
    vectors = [
        (subgraphs, [SubgraphSlot.INPUTS, SubgraphSlot.OUTPUTS]),
        (tensors, [TensorSlot.SHAPE, TensorSlot.SHAPE_SIGNATURE]),
        (operators, [OperatorSlot.INPUTS, OperatorSlot.INPUTS, OperatorSlot.OUTPUTS]),
        (model.tables(ModelSlot.BUFFERS), [BufferSlot.DATA]),
    ]
    scalars = [
        (tensors, [TensorSlot.TYPE, TensorSlot.BUFFER]),
        (operators, [OperatorSlot.OPCODE_INDEX]),
        (options, range(6)),
    ]
    for _ in range(count):
        tables, slots = choice = random.choice([each for each in vectors + scalars if each[0]])
        table, slot = random.choice(tables), random.choice(slots)
        if slot not in table.slots():
            continue
        if choice in scalars:
            position = table.position + table._fields[slot]
            data[position] = changed_number(data[position], random) % 256
        elif length := (vector := table.vector(slot))[1]:
            if random.random() < 0.3:
                struct.pack_into("<I", data, vector[0] - 4, random.randrange(length))
            else:
                elements = min(length // 4, 16) if slots == [BufferSlot.DATA] else length
                _change_integer(data, vector[0] + 4 * random.randrange(elements or 1), random)
    return bytes(data)
