import json
import struct
import tracemalloc
import zipfile

import pytest

import inspector
from inspector.errors import LimitError, ReadError
from inspector.graph.dims import divide_down, multiply, symbol
from inspector.limits import Limits
from inspector.readers.load import load, load_bytes
from inspector.readers.pytorch.sizes import parse_size
from tests.support.fx import ARCHIVES, batch, errors, members_of, program_of, zipped
from tests.support.reading import ops_by_name

CURRENT, OLD = "centered-dynamic.pt2", "centered-b3-old.pt2"


@pytest.mark.parametrize("name", [CURRENT, OLD])
def test_both_layouts_give_the_fault_with_its_source_line(name):
    report = batch(ARCHIVES / name)
    assert errors(report) == ["main/mean"]
    assert (report.findings[0].source, report.findings[0].line) == ("torch_models.py:211", None)


def test_weights_and_updates_of_buffers_are_neither_inputs_nor_outputs():
    entry = load(ARCHIVES / "training_norm-b3-core.pt2").modules[0].entry
    assert [op.results[0].name for op in entry.parameters] == ["x"]
    assert len(entry.results) == 1


def test_a_call_with_several_results_goes_by_its_own_name_too():
    report = batch(ARCHIVES / "training_norm-b3-core.pt2")
    assert report.findings[0].message.startswith("`_native_batch_norm_legit_functional` takes")
    assert report.why("_native_batch_norm_legit_functional")[-1].at == "main/getitem"


def test_scopes_come_from_the_module_stack():
    members = members_of(CURRENT)
    name, program = program_of(members)
    stack = "a,,Model;b,encoder,Encoder;c,encoder.layers.0,Layer;d,encoder.layers.0.fc,Linear"
    program["graph_module"]["graph"]["nodes"][0]["metadata"]["nn_module_stack"] = stack
    ops = ops_by_name(load_bytes(zipped(members | {name: program})))
    assert ops["linear"].origin.name == "main/encoder/layers.0/fc/linear"


def test_each_op_is_on_its_line_of_the_listing():
    file = load(ARCHIVES / "fault_in_branch-dynamic.pt2")
    lines = file.text.split("\n")
    assert lines[ops_by_name(file)["cumsum"].line - 1].strip() == (
        "cumsum: float32[s77,4] = aten.cumsum(tanh, dim=0)"
    )
    assert "# torch_models.py:302  return torch.cond(flag > 0" in file.text


def test_a_fixed_batch_is_a_warning_with_the_guard_that_fixed_it():
    members = members_of(OLD)
    name, program = program_of(members)
    program["graph_module"]["graph"]["nodes"][2]["target"] = "torch.ops.aten.amax.default"
    program["graph_module"]["graph"]["nodes"][2]["inputs"][1]["arg"] = {"as_ints": [1]}
    program["graph_module"]["graph"]["tensor_values"]["mean"]["sizes"] = [
        {"as_int": 3},
        {"as_int": 1},
    ]
    program["guards_code"] = ["(4*L['x'].size()[0]) == 12", "L['x'].size()[1] == 4"]
    report = batch(zipped(members | {name: program}))
    (finding,) = report.findings
    assert (report.verdict, finding.code) == ("accepted", "batch-size-declared")
    assert finding.message.endswith("the model's code requires `(4*x.size(0)) == 12`.")
    assert "Dim.DYNAMIC" in finding.help


def test_the_json_alone_and_a_deflated_archive_are_read():
    members = members_of(CURRENT)
    for data in (members[program_of(members)[0]], zipped(members, zipfile.ZIP_DEFLATED)):
        assert errors(batch(data)) == ["main/mean"]


def test_each_program_of_an_archive_is_a_module():
    members = members_of(CURRENT)
    name, program = program_of(members)
    file = load_bytes(zipped(members | {name.replace("model.json", "decoder.json"): program}))
    assert [module.name for module in file.modules] == ["model", "decoder"]


def test_a_weight_is_read_by_its_strides():
    members = members_of(CURRENT)
    name = next(name for name in members if name.endswith("weights_config.json"))
    config = json.loads(members[name])
    weight = config["config"]["second.weight"]
    weight["tensor_meta"] |= {"strides": [{"as_int": 1}, {"as_int": 2}]}
    stored = {f"{name.rpartition('/')[0]}/{weight['path_name']}": struct.pack("<12f", *range(12))}
    op = ops_by_name(load_bytes(zipped(members | {name: config} | stored)))["p_second_weight"]
    assert list(op.attributes["literal"].elements) == [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11]


def test_weights_are_not_loaded(tmp_path):
    members = members_of(CURRENT)
    weight = next(name for name in members if name.endswith("weight_0"))
    (path := tmp_path / "large.pt2").write_bytes(zipped(members | {weight: bytes(70 << 20)}))
    load(ARCHIVES / CURRENT)  # So that imports are not counted.
    tracemalloc.start()
    load(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 << 20


@pytest.mark.parametrize("name", [CURRENT, OLD])
def test_an_archive_that_is_cut_short(name):
    with pytest.raises(ReadError, match="archive, but it is truncated"):
        load_bytes((ARCHIVES / name).read_bytes()[:-200])


def test_an_archive_that_unpacks_past_the_limit():
    data = zipped({"serialized_exported_program.json": b" " * 9000}, zipfile.ZIP_DEFLATED)
    with pytest.raises(LimitError, match="--max-bytes"):
        load_bytes(data, limits=Limits(bytes=8000))


def test_an_archive_of_compiled_code_says_what_to_save_instead():
    with pytest.raises(ReadError, match=r"AOTInductor.*torch\.export\.save"):
        load_bytes(zipped({"model/archive_format": b"pt2", "model/data/aotinductor/a.so": b""}))


def test_a_call_that_does_not_fit_its_definition_is_undecided():
    members = members_of("fault_in_branch-dynamic.pt2")
    name, program = program_of(members)
    text = json.dumps(program).replace("aten.cumsum.default", "aten.unsqueeze.default")
    assert (
        inspector.check(zipped(members | {name: text.encode()}), batch="0:0").verdict == "undecided"
    )


@pytest.mark.parametrize(
    ("strides", "verdict"), [([6, 1], "accepted"), ([6, 0], "accepted"), ([6, 2], "undecided")]
)
def test_as_strided_keeps_an_axis_that_nothing_else_steps_within(strides, verdict):
    members = members_of(OLD)
    name, program = program_of(members)
    node = program["graph_module"]["graph"]["nodes"][3]
    given = {
        "self": node["inputs"][0]["arg"],
        "size": {"as_ints": [3, 6]},
        "stride": {"as_ints": strides},
    }
    node["target"] = "torch.ops.aten.as_strided.default"
    node["inputs"] = [{"name": key, "arg": value} for key, value in given.items()]
    assert batch(zipped(members | {name: program})).verdict == verdict


def test_as_strided_may_be_given_the_open_batch_size():
    members = members_of(CURRENT)
    name, program = program_of(members)
    graph = program["graph_module"]["graph"]
    node = graph["nodes"][3]
    x, count = node["inputs"][0]["arg"], {"as_sym_int": {"as_name": "rows"}}
    meta = graph["tensor_values"][x["as_tensor"]["name"]]
    graph["sym_int_values"]["rows"] = meta["sizes"][0]
    given = {
        "self": x,
        "size": {"as_sym_ints": [count["as_sym_int"], meta["sizes"][1]]},
        "stride": {"as_ints": [6, 1]},
    }
    node["target"] = "torch.ops.aten.as_strided.default"
    node["inputs"] = [{"name": key, "arg": value} for key, value in given.items()]
    measure = [{"name": "self", "arg": x}, {"name": "dim", "arg": {"as_int": 0}}]
    size = {"target": "torch.ops.aten.sym_size.int", "inputs": measure, "outputs": [count]}
    graph["nodes"].insert(3, node | size)
    assert batch(zipped(members | {name: program})).verdict == "accepted"


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("Mul(Integer(2), Symbol('s7', positive=True, integer=True))", multiply(2, symbol("s7"))),
        ("FloorDiv(Symbol('s7', integer=True), Integer(2))", divide_down(symbol("s7"), 2)),
        ("TruncToInt(Mul(Float('2.0', precision=53), ToFloat(s7)))", multiply(2, symbol("s7"))),
        ("((s7 - 1)//2)*0 + s7**2", multiply(symbol("s7"), symbol("s7"))),
        ("TruncToInt(1.5*ToFloat(s7))", None),
        ("__import__('os').getpid()", None),
        ("((9**8)**8)**8", None),
    ],
)
def test_sizes_are_parsed_and_never_evaluated(text, size):
    assert parse_size(text) == size
