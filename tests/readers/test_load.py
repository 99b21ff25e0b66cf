import gc
import gzip
import io
import json
import os
import pickle
import subprocess
import sys
import weakref
import zipfile

import pytest

from inspector.errors import LimitError, OptionError, ReadError
from inspector.limits import Limits
from inspector.progress import CancelledError
from inspector.readers import unpacking
from inspector.readers.folder import list_folder, pick_file
from inspector.readers.load import load, load_bytes, load_text, pick_module
from tests.support.reading import SAMPLES

ZOO = (SAMPLES / "zoo.hlo").read_bytes()
TINY = "HloModule {}\nENTRY main {{\n  x = f32[] parameter(0)\n}}\n"


def zipped(member):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(member, "")
    return archive.getvalue()


def test_content_decides_and_not_the_name(tmp_path):
    (path := tmp_path / "模型 1.onnx").write_bytes(ZOO)
    assert load(path).format == "hlo"


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(ZOO))))
    file = load("-")
    assert (file.name, file.modules[0].name) == ("<stdin>", "zoo")


@pytest.mark.parametrize("data", [ZOO, gzip.compress(ZOO), (SAMPLES / "zoo.pb").read_bytes()])
def test_a_large_file_is_mapped(data, tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "_MAPPED_FROM", 1)
    (path := tmp_path / "graph").write_bytes(data)
    assert load(path).modules[0].name == "zoo"


def test_a_missing_file(tmp_path):
    with pytest.raises(ReadError, match=r"gone\.hlo does not exist"):
        load(tmp_path / "gone.hlo")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"Dear all,\nx = y[2] (roughly)\n", "holds no graph. Graph Inspector reads .*HLO"),
        (bytes(range(256)), "holds no graph"),
        (b"\x1f\x8b" + bytes(range(99)), "gzip, but it is damaged"),
        (gzip.compress(ZOO)[:12], "gzip, but it is truncated"),
        (b'\x08\0\0\0\0\0\0\0{"w":{}}', "safetensors.*no graph"),
        (zipped("model/constants.pkl"), r"TorchScript model.*dynamo=False.*dynamic_axes"),
        (b"graph():\n    %x : [num_users=1] = placeholder[target=x]", r"print\(program\)"),
        (zipped("model/data.pkl"), "PyTorch checkpoint"),
        (zipped("model.weights.h5"), r"Keras model.*load_model.*\.export\('model'\)"),
        (zipped("dump/a.txt"), "zip archive.*Unpack"),
        (pickle.dumps({}), "pickle"),
        (b"{ lambda ; a:f32[4]. let b:f32[4] = sin a in (b,) }", "jaxpr.*as_text"),
    ],
)
def test_what_is_no_graph_gets_one_message(data, message):
    with pytest.raises(ReadError, match=message):
        load_bytes(data)


def test_a_stray_nul_does_not_hide_a_graph():
    (module,) = load_bytes(TINY.format("m").replace("(0)", "(0) // \0").encode()).modules
    assert (module.opcodes, module.problems) == ({"parameter": 1}, [])


def test_an_archive_is_not_read_as_the_graph_inside_it():
    with pytest.raises(ReadError, match="zip archive"):
        load_bytes(zipped("a.hlo") + b"\n" + ZOO)


@pytest.mark.parametrize("quote", [repr, json.dumps, lambda text: repr(text.encode())])
def test_a_quoted_graph_keeps_its_names_and_may_be_cut_short(quote):
    text = TINY.format("m").replace("(0)", """(0), metadata={op_name="l'été/🙂"}""")
    assert load_text(quote(text)).text == text
    (module,) = load_text(quote(text)[:-4]).modules
    assert [problem.code for problem in module.problems] == ["file-cut-short"]


def test_compressed_data_that_breaks_off_is_read_but_not_trusted():
    (module,) = load_bytes(gzip.compress(ZOO)[:-4]).modules
    assert (module.entry.name, [p.code for p in module.problems]) == ("main", ["file-cut-short"])


def test_picking_a_module():
    file = load_text(TINY.format("first") + TINY.format("second"))
    picked = [pick_module(file, wanted).name for wanted in (None, "second", "2")]
    assert picked == ["first", "second", "second"]
    with pytest.raises(OptionError, match=r"no module `3`. It has 1 \(first\), 2 \(second\)"):
        pick_module(file, "3")


def test_cancelling_leaves_the_collector_running():
    def cancel(stage, share):
        raise CancelledError

    with pytest.raises(CancelledError):
        load_bytes(ZOO, progress=cancel)
    assert gc.isenabled()


@pytest.fixture
def dump(tmp_path):
    for name in (
        "0003.jit_f.sm_8.0_gpu_after_optimizations.txt",
        "0003.jit_f.0012.fusion.after_cse.before_dce.txt",
        "0003.jit_f.before_optimizations.txt",
        "0011.Sync.21.before_optimizations.txt",
    ):
        (tmp_path / f"module_{name}").write_text(TINY.format("m"))
    (tmp_path / "module_0003.jit_f.before_optimizations.hlo.pb").write_bytes(
        (SAMPLES / "zoo.pb").read_bytes()
    )
    (tmp_path / "module_0003.jit_f.debug_options").write_text("xla_dump_to: x")
    return tmp_path


def test_a_folder_lists_its_modules_and_stages(dump):
    listed = [(m.number, m.name, [s.title for s in m.stages]) for m in list_folder(dump)]
    passes = "0012.fusion.after_cse.before_dce"
    assert listed == [
        (3, "jit_f", ["before_optimizations", passes, "sm_8.0_gpu_after_optimizations"]),
        (11, "Sync.21", ["before_optimizations"]),
    ]
    with pytest.raises(ReadError, match=r"(?s)3  jit_f: before.*Sync\.21.*--module"):
        load(dump)


def test_the_module_option_picks_in_a_folder(dump):
    first = (dump / "module_0003.jit_f.before_optimizations.txt", None)
    assert pick_file(dump, "3") == pick_file(dump, "jit_f") == first
    assert pick_file(first[0], "m") == (first[0], "m")
    with pytest.raises(OptionError, match="no module called `g`"):
        pick_file(dump, "g")


def test_folders_without_graphs(tmp_path):
    with pytest.raises(ReadError, match="no file in it contains a graph"):
        load(tmp_path)
    (tmp_path / "saved_model.pb").touch()
    with pytest.raises(ReadError, match=r"saved_model\.pb is empty"):
        load(tmp_path)


@pytest.mark.parametrize("sample", ["zoo.hlo", "zoo.pb", "small.pbtxt"])
@pytest.mark.parametrize("limit", ["bytes", "ops", "nesting"])
def test_each_limit_names_its_option(sample, limit):
    with pytest.raises(LimitError, match=f"--max-{limit}"):
        load(SAMPLES / sample, Limits(**{limit: 1}))


def nested(opening, middle, closing):
    return opening * 100_000 + middle + closing * 100_000


def doubling_calls(depth):
    head = '<domain: "l", opset_import: ["l": 1]>'
    functions = (
        f"{head} f{n} (a) => (c) {{ b = l.f{n + 1}(a) c = l.f{n + 1}(b) }}" for n in range(depth)
    )
    return "<ir_version: 9>\ng (float[2] x) => (y) { y = l.f0(x) }\n" + "\n".join(functions)


OVERSIZED = {
    "HLO ops": (lambda: "ENTRY e {\n" + "x = f32[] abs(x)\n" * 2_000_001, "ops"),
    "MLIR ops": (lambda: "func.func @f() {\n" + "%0 = a.b %0 : i1\n" * 2_000_001, "ops"),
    "ONNX calls": (lambda: doubling_calls(40), "ops"),
    "gzip bomb": (lambda: gzip.compress(b" " * (1 << 24), 1) * 65, "bytes"),
    "tuples": (lambda: f"ENTRY e {{\n x = {nested('(', 'f32[]', ')')} parameter(0)\n}}", "nesting"),
    "constant": (
        lambda: f"ENTRY e {{\n x = f32[] constant({nested('{', '1', '}')})\n}}",
        "nesting",
    ),
    "computations": (
        lambda: f"ENTRY e {{\n{nested('x = f32[] call(), calls={', '', '}')}",
        "nesting",
    ),
    "text proto": (lambda: f"hlo_module {{ {nested('a {', '', '}')} }}", "nesting"),
}
UNDER_A_CAP = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
from inspector.errors import LimitError
from inspector.readers.load import load
for path in sys.argv[1:]:
    try:
        load(path)
    except LimitError as error:
        print(str(error).split()[-1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_files_past_the_default_limits_are_refused_in_little_memory(tmp_path):
    for name, (make, _) in OVERSIZED.items():
        data = make()
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    command = [sys.executable, "-c", UNDER_A_CAP, *(tmp_path / name for name in OVERSIZED)]
    environment = os.environ | {"PYTHONPATH": str(SAMPLES.parents[2])}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert done.stdout.split() == [f"--max-{limit}." for _, limit in OVERSIZED.values()], (
        done.stderr
    )


@pytest.mark.parametrize("sample", ["small.pbtxt", "tagger.textproto"])
def test_a_text_proto_that_is_cut_shows_its_whole_ops(sample):
    lines = (SAMPLES / sample).read_text(encoding="utf-8").splitlines(keepends=True)
    kept = len(lines) * 2 // 3
    (module,) = load_bytes("".join(lines[:kept]).encode()).modules
    assert [(p.code, p.line) for p in module.problems] == [("file-cut-short", kept)]
    assert 0 < module.opcodes.total() < load(SAMPLES / sample).modules[0].opcodes.total()


def test_mlir_that_is_cut_in_its_first_line():
    with pytest.raises(ReadError, match=r"Line 1: The text ends inside the `builtin\.module`"):
        load_bytes(b"module @jit_f attri")


def test_reading_leaves_the_callers_objects_to_the_collector():
    class Model:
        pass

    model = Model()
    model.itself, watched = model, weakref.ref(model)
    load_bytes(ZOO)
    del model
    gc.collect()
    assert watched() is None
