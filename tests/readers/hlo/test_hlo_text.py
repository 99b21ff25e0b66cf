import re

import pytest

from inspector.errors import ReadError
from inspector.graph.attributes import WindowDimension
from inspector.model.document import Document
from inspector.ops.expansion import expand
from inspector.ops.registry import bind
from inspector.passes.findings import Verdict
from inspector.readers.load import load, load_text
from tests.support.reading import (
    SAMPLES,
    all_ops,
    meaning,
    ops_by_name,
    own_attributes,
    problems_in,
)

ZOO = (SAMPLES / "zoo.hlo").read_text(encoding="utf-8")


def entry(*lines):
    return "ENTRY main {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def last_op(*lines):
    file = load_text(entry(*lines))
    assert not file.modules[0].problems
    return file.modules[0].entry.ops[-1]


@pytest.fixture(scope="module")
def zoo():
    return ops_by_name(load(SAMPLES / "zoo.hlo"))


def test_every_op_has_the_attributes_that_its_definition_needs(zoo):
    assert all(bind(op).kind == op.kind for op in zoo.values())


@pytest.mark.parametrize(
    ("name", "attribute", "value"),
    [
        (
            "conv",
            "window",
            (WindowDimension(3, 2, 1, 0), WindowDimension(3, 1, 2, 2, window_dilation=2)),
        ),
        ("conv", "kernel_spatial_dims", (0, 1)),
        ("conv", "kernel_output_dim", 3),
        ("conv", "feature_group_count", 1),
        ("spread", "collapsed_slice_dims", (0,)),
        ("gram", "lhs_batch_dims", ()),
        ("cut", "limits", (4, 6)),
        ("cut", "strides", (2, 2)),
        ("padded", "lows", (0, -1)),
        ("padded", "interiors", (1, 0)),
        ("count", "dimension", 1),
        ("kernel", "target", 'my"kernel'),
        ("kernel", "config", '{"tile":[1,2],"note":"}"}'),
    ],
)
def test_attributes_are_canonical(zoo, name, attribute, value):
    assert zoo[name].attributes[attribute] == value


def test_bodies_are_in_canonical_order(zoo):
    assert [body.name for body in zoo["picked"].bodies] == ["yes", "no"]
    assert [body.name for body in zoo["loop"].bodies] == ["test", "step"]


def test_metadata_is_the_origin_and_no_attribute(zoo):
    assert zoo["conv"].origin[:3] == ("jit(f)/conv", "model.py", 12)
    assert zoo["x"].origin.name == "images['größe']"
    assert list(zoo["x"].attributes.written) == ["sharding"]


def test_ops_that_differ_only_in_metadata_share_their_attributes():
    lines = [f'{n} = f32[2] reverse(x), dimensions={{0}}, metadata={{op_name="{n}"}}' for n in "ab"]
    ops = ops_by_name(load_text(entry("x = f32[2] parameter(0)", *lines)))
    assert ops["a"].attributes is ops["b"].attributes


def test_attributes_after_the_metadata_and_lookalikes_in_strings_are_kept():
    op = last_op(
        'c = f32[] custom-call(), custom_call_target="a, metadata={b", '
        'metadata={op_name="}" profile_type={1}}, backend_config="calls=f // no comment"'
    )
    assert own_attributes(op) == {"target": "a, metadata={b", "config": "calls=f // no comment"}
    assert op.origin.name == "}"


@pytest.mark.parametrize(
    "groups",
    ["[2,4]<=[4,2]T(1,0)", "mesh['a'=2,'b'=2] {'a'}", "mesh['a'=2], device_ids=(1,0) {'a'}"],
)
def test_replica_groups_stay_whole(groups):
    line = f"y = f32[4] all-gather(x), replica_groups={groups}, dimensions={{0}}"
    written = last_op("x = f32[2] parameter(0)", line).attributes.written
    assert written == {"replica_groups": groups, "dimensions": "{0}"}


RESPELLINGS = {
    "no sigils": lambda text: text.replace("%", ""),
    "no header": lambda text: text.partition("\n")[2],
    "no ROOT": lambda text: text.replace("ROOT ", ""),
    "no ENTRY": lambda text: text.replace("ENTRY ", ""),
    "no signatures": lambda text: re.sub(r" \(\w: .* -> .* \{", " {", text),
    "one line": lambda text: text.replace("\n", " "),
    "broken after commas": lambda text: text.replace(", ", ",\n      "),
    "broken before commas": lambda text: text.replace("), ", ")\n    , "),
    "broken after equals": lambda text: text.replace(" = ", " =\n    "),
    "tight": lambda text: text.replace(" = ", "=").replace(", %", ",%"),
    "line comments": lambda text: text.replace("\n", " // it's (not) \"HLO {\n"),
    "block comments": lambda text: text.replace(", %", ", /*index=5*/%").replace(
        "  %zero", "  /* q = f32[] parameter(9)\n */ %zero"
    ),
    "operand shapes": lambda text: text.replace(
        "(%conv,", "(f32[4,4,8,6]{3,2,1,0:T(8,128)} %conv,"
    ),
}


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_spelling_does_not_matter(respell):
    file = load_text(respell(ZOO))
    (module,) = file.modules
    assert (module.problems, module.entry.name) == ([], "main")
    assert list(map(meaning, all_ops(file))) == list(map(meaning, all_ops(load_text(ZOO))))


def test_an_instruction_knows_its_lines():
    op = last_op("x = f32[2] parameter(0)", "y = f32[2] reverse(x),", "  dimensions={0}", "// end")
    assert (op.line, op.last_line) == (3, 4)


@pytest.mark.parametrize(
    ("shape", "spelt"),
    [
        ("f32[<=128,?]{1,0:T(8,128)(2,1)S(1)}", "f32[<=128,?]"),
        ("((), (u4[2]{0:E(4)}, /*index=1*/token[]))", "((), (u4[2], token[]))"),
    ],
)
def test_shapes(shape, spelt):
    assert str(last_op(f"x = {shape} parameter(0)").results[0].type) == spelt


def test_a_shape_that_is_left_out_follows_from_the_operands():
    op = last_op("x = f32[2] parameter(0)", "y = add(x, x)", "ROOT t = tuple(y, x)")
    assert str(op.results[0].type) == "(f32[2], f32[2])"


@pytest.mark.parametrize(
    ("shape", "text", "elements"),
    [
        ("f32[]", "-inf", [float("-inf")]),
        ("s32[2,2]", "{ /*i0=0*/ {1, 2}, {3, 4} }", [1, 2, 3, 4]),
        ("pred[3]", "{true, 1, true}", [True]),
        ("c64[2]", "{(1, 2), (3, -4)}", [1 + 2j, 3 - 4j]),
        ("f32[64]", "{...}", None),
        ("s32[3]", "{1, 1}", None),
    ],
)
def test_literals(shape, text, elements):
    assert last_op(f"c = {shape} constant({text})").attributes["literal"].elements == elements


def test_a_bitcast_has_both_layouts():
    op = last_op("x = f32[2,3]{0,1} parameter(0)", "y = f32[3,2] bitcast(x)")
    assert own_attributes(op) == {"operand_order": (0, 1), "result_order": (1, 0)}


def test_a_malformed_attribute_is_left_out():
    op = last_op("x = f32[2] parameter(0)", "y = f32[2] reverse(x), dimensions={a}")
    assert (own_attributes(op), op.attributes.written) == ({}, {"dimensions": "{a}"})


def test_stack_frames_that_are_their_own_parents():
    tables = (
        'HloModule m\n\nFileNames\n1 "a.py"\n2 "b.py"\n\nFunctionNames\n1 "f"\n\nFileLocations\n'
        "1 {file_name_id=1 line=3}\n2 {file_name_id=2 line=9 end_line=10}\n\nStackFrames\n"
        "1 {file_location_id=1 parent_frame_id=1}\n2 {file_location_id=2 parent_frame_id=2}\n\n"
    )
    text = tables + entry("x = f32[] parameter(0), metadata={stack_frame_id=2}")
    assert all_ops(load_text(text))[0].origin.source == "b.py:9"


def test_asynchronous_collectives_keep_their_kind():
    text = entry(
        "x = f32[2] parameter(0)",
        "s = (f32[2], f32[4]) all-gather-start(x), dimensions={0}",
        "d = f32[4] all-gather-done(s)",
    )
    _, start, done = all_ops(load_text(text))
    assert (start.kind, done.kind) == ("all_gather", "collective_done")
    assert start.attributes["asynchronous"]


def test_the_short_form_of_async_start_gets_its_body():
    text = entry(
        "x = f32[4] parameter(0)",
        "s = ((f32[4]), f32[2], s32[]) slice-start(x), slice={[0:2]}",
        "d = f32[2] slice-done(s)",
    )
    (module,) = load_text(text).modules
    _, start, done = module.entry.ops
    wrapped = start.bodies[0].ops[-1]
    assert (start.kind, done.kind, wrapped.kind) == ("async_start", "async_done", "slice")
    assert (wrapped.attributes["limits"], str(wrapped.results[0].type)) == ((2,), "f32[2]")
    assert module.opcodes == {"parameter": 1, "slice-start": 1, "slice-done": 1}
    assert not expand(module).problems


def test_a_computation_written_in_place():
    op = last_op(
        "x = f32[2] parameter(0)",
        "y = f32[2] fusion(x), calls={",
        "  p = f32[2] parameter(0)",
        "  ROOT n = f32[2] negate(p)",
        "}, kind=kLoop",
    )
    assert [inner.opcode for inner in op.bodies[0].ops] == ["parameter", "negate"]
    assert op.attributes.written["kind"] == "kLoop"


def test_instructions_alone_are_a_graph_but_not_beside_a_module():
    loose = "x = f32[2] parameter(0)\ny = f32[2] negate(x)\n"
    assert load_text(loose).modules[0].entry.results[0].name == "y"
    assert [module.name for module in load_text(loose + ZOO + loose).modules] == ["zoo"]


def test_several_modules():
    one = entry("x = f32[] parameter(0)")
    file = load_text(f"HloModule a, num_partitions=2\n{one}HloModule b\n{one}// -----\n{one}")
    assert [(m.name, m.attributes, m.problems) for m in file.modules] == [
        ("a", {"num_partitions": "2"}, []),
        ("b", {}, []),
        ("main", {}, []),
    ]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("W0101 retrying (attempt 2", "unreadable-line"),
        ("y = f32[2] negate(x", "unreadable-line"),
        ("y = f32[two] negate(x)", "unreadable-line"),
        ('y = f32[2] negate(x), metadata={op_name="a', "unreadable-line"),
        ("y = f32[2] negate(x), dimensions={0", "unreadable-line"),
        ("y = f32[2] negate(x),", "unreadable-line"),
        ("y = f32[2] add(x, ghost)", "undefined-value"),
        ("y = f32[2] add(x, z)", "undefined-value"),
        ("y = f32[2] call(x), to_apply=ghost", "undefined-function"),
        ("x = f32[2] negate(x)", "ill-formed"),
        ("y = f32[2] parameter(2)", "ill-formed"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_read(line, code):
    text = entry("x = f32[2] parameter(0)", line, "ROOT z = f32[2] abs(x)")
    assert problems_in(text) == [(code, 3)]
    assert load_text(text).modules[0].entry.results[0].name == "z"


def test_wherever_a_dump_is_cut_that_is_said():
    start = ZOO.index("%b = ")
    for end in range(start, len(ZOO) - 2, 7):
        assert "file-cut-short" in dict(problems_in(ZOO[:end])), end


def test_a_dump_that_is_cut_before_its_entry_opens_on_its_largest_computation():
    text = """HloModule m
    inner {\n a = f32[2] parameter(0)\n b = f32[2] abs(a)\n ROOT c = f32[2] abs(b)\n}
    outer {\n d = f32[2] parameter(0)\n ROOT e = f32[2] call(d), to_apply=inner\n}
    last {\n f = f32[2] parameter(0)\n"""
    assert load_text(text).modules[0].entry.name == "outer"


def test_a_fault_in_a_dump_that_is_cut_before_its_entry_is_not_certain():
    text = "f {\n a = f32[8,2] parameter(0)\n ROOT b = f32[8,2] reverse(a), dimensions={0}\n}"
    assert Document.from_text(text).run("batch").verdict is Verdict.REJECTED
    cut = Document.from_text(text + "\ng {\n c = f32[2] parameter(0)\n")
    assert cut.run("batch").verdict is Verdict.UNDECIDED


def test_a_dump_that_lacks_its_beginning():
    assert "file-cut-short" in dict(problems_in(ZOO[ZOO.index("  %b = ") :]))


def test_a_header_alone():
    with pytest.raises(ReadError, match="has no instruction"):
        load_text("HloModule m\n")
