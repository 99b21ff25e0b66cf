import struct

import pytest

from inspector.errors import ReadError
from inspector.readers.hlo_proto import FORMAT
from inspector.readers.hlo_proto.schema import messages
from inspector.readers.load import load, load_bytes, load_text
from tests.support.reading import SAMPLES, all_ops, meaning, ops_by_name

MODULE = (SAMPLES / "zoo.pb").read_bytes()
SMALL = (SAMPLES / "small.pbtxt").read_text()


def field(number, contents):
    size, length = len(contents), b""
    while size > 0x7F:
        size, length = size >> 7, length + bytes([size & 0x7F | 0x80])
    return bytes([number << 3 | 2]) + length + bytes([size]) + contents


def module_of(*instructions):
    computation = {"name": "main", "instructions": instructions, "root_id": len(instructions)}
    return load_bytes(messages()["Module"](computations=[computation]).SerializeToString())


WRAPPINGS = {
    "HloModuleProto": MODULE,
    "HloProto": field(1, MODULE) + field(3, b""),
    "HloSnapshot": field(1, field(1, MODULE)) + field(2, b"\x12\x01\x01") + field(4, b"Host"),
    "unoptimized snapshot": struct.pack("<Q", len(field(1, MODULE))) + field(1, MODULE) + b"\xff",
}


@pytest.mark.parametrize("data", WRAPPINGS.values(), ids=WRAPPINGS)
def test_a_proto_reads_as_its_text_does(data):
    file, text = load_bytes(data), ops_by_name(load(SAMPLES / "zoo.hlo"))
    assert (file.format, file.is_listing, file.modules[0].problems) == ("hlo", True, [])
    assert ops_by_name(file).keys() == text.keys()
    for name, op in ops_by_name(file).items():
        assert meaning(op) == meaning(text[name])
        assert op.attributes.written == text[name].attributes.written
        assert f"%{name} = " in file.text.split("\n")[op.line - 1]


def test_wherever_a_proto_is_cut_it_shows_its_whole_instructions():
    data, counts = WRAPPINGS["HloProto"], []
    for end in range(200, len(data) - 2, 97):
        (module,) = load_bytes(data[:end]).modules
        assert [problem.code for problem in module.problems] == ["file-cut-short"]
        counts.append(module.opcodes.total())
    assert counts == sorted(counts)
    assert counts[0] < counts[-1] == load_bytes(data).modules[0].opcodes.total()


def test_a_module_that_lacks_its_entry_is_cut_short():
    module = messages()["Module"].FromString(MODULE)
    del module.computations[-1]
    (problem,) = load_bytes(module.SerializeToString()).modules[0].problems
    assert problem.code == "file-cut-short"


def test_a_constant_too_long_to_list_keeps_its_elements():
    shape = {"element_type": "S32", "dimensions": [100]}
    literal = {"shape": shape, "s32s": range(100)}
    file = module_of({"name": "c", "opcode": "constant", "shape": shape, "literal": literal})
    assert "constant({...})" in file.text
    assert all_ops(file)[0].attributes["literal"].elements == list(range(100))


def test_names_that_text_cannot_hold():
    scalar = {"element_type": "F32"}
    file = module_of(
        {"name": "a\n}", "opcode": "parameter", "shape": scalar, "id": 1},
        {"name": "a\n}", "opcode": "abs", "shape": scalar, "id": 2, "operand_ids": [1]},
    )
    first, second = all_ops(file)
    assert (file.modules[0].problems, list(second.operands)) == ([], list(first.results))


def test_a_text_proto_keeps_its_own_lines():
    file = load_text(SMALL)
    x, y = all_ops(file)
    assert (file.text, file.is_listing) == (SMALL, False)
    assert (x.line, x.last_line, y.line) == (7, 12, 14)
    assert x.origin[:3] == ("tokens", "model.py", 7)


@pytest.mark.parametrize(
    "text", [f"hlo {{\n{SMALL}}}\n", SMALL.partition("\n")[2][:-2], " ".join(SMALL.split())]
)
def test_text_protos_of_each_wrapping(text):
    assert load_text(text).modules[0].opcodes == {"parameter": 1, "negate": 1}


def test_a_bad_text_proto_names_the_line():
    with pytest.raises(ReadError, match="at line 17"):
        load_text(SMALL.replace("id: 2\n      op", "id: two\n      op"))
    with pytest.raises(ReadError, match="truncated at line 11"):
        load_text(SMALL[: SMALL.index("    }\n")])


def test_an_onnx_model_is_not_taken_for_hlo():
    node = field(1, b"x") + field(2, b"y") + field(3, b"relu") + field(4, b"Relu")
    assert not FORMAT.is_binary(b"\x08\x08" + field(2, b"pytorch") + field(7, field(1, node)))
