"""Each text format, saved in each of the ways that people save text, gives the same graph."""

import bz2
import gzip
import json
import lzma
import pprint
import textwrap

import pytest

from inspector.readers.load import load, load_bytes
from tests.support.reading import TEXT_SAMPLES, all_ops, meaning

LOG_BEFORE = "I0102 03:04:05.678 service.cc:145] Compiling (it's slow) {\nWARNING: no GPU\n"
LOG_AFTER = "I0102 03:04:09.001 service.cc:150] Done in 3.2 s (cached: 0)\nloss: 0.25 at step 1\n"


def prefixed(prefix):
    def form(text):
        lines = enumerate(text.splitlines(), 95)
        return "".join(f"{prefix.format(n=n)}{line}".rstrip() + "\n" for n, line in lines)

    return form


SAME_LINES = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "gzip of UTF-16": lambda text: gzip.compress(text.encode("utf-16")),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CRLF written in text mode": lambda text: text.replace("\n", "\r\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "indented": lambda text: textwrap.indent(text, "    "),
    "tabs": lambda text: textwrap.indent(text, "\t"),
    "no-break spaces": lambda text: text.replace("  ", "\xa0\xa0"),
    "no last line end": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "fence as in a chat": lambda text: f"```{text.rstrip()}```",
    "log after": lambda text: text + LOG_AFTER,
    "prefix on the first line": lambda text: "I0102 03:04:05.678 dump.cc:9] Lowered: " + text,
    "glog": prefixed("I0102 03:04:05.{n}  4242 dump.cc:{n}] "),
    "Python logging": prefixed("2025-01-02 03:04:05,{n} INFO jax._src: "),
    "CI timestamps": prefixed("2025-01-02T03:04:05.{n}Z "),
    "ranks": prefixed("[rank0]:"),
    "Ray": prefixed("\x1b[36m(Worker pid=77)\x1b[0m "),
    "grep's colours": lambda text: text.replace("e", "\x1b[01;31m\x1b[Ke\x1b[m\x1b[K"),
    "quoted": prefixed("> "),
    "numbered": prefixed("{n:4}\t"),
    "repr": repr,
    "repr of bytes": lambda text: repr(text.encode()),
    "repr in a notebook": lambda text: f"In [3]: lowered.as_text()\nOut[3]: {text!r}\n",
    "repr without quotes": lambda text: repr(text)[1:-1],
    "pprint": pprint.pformat,
    "JSON": lambda text: json.dumps({"level": "info", "graph": text}),
}
TWO_LINES_DOWN = {
    "blank lines": lambda text: f"\n \n{text}\n\n",
    "escapes after a comment": lambda text: repr(f"// It's 'mine'\n\n{text}")[1:-1],
    "fence": lambda text: f"It's this module:\n```text\n{text}```\nAny idea (why)?\n",
    "quoted fence": lambda text: prefixed("> ")(f"Mine:\n~~~\n{text}~~~\n"),
    "log around": lambda text: LOG_BEFORE + text + LOG_AFTER,
    "all in a log": lambda text: prefixed("[{n}] ")(f"Starting\nThe graph:\n{text}Finished\n"),
}
FORMS = {name: (form, 0) for name, form in SAME_LINES.items()}
FORMS |= {name: (form, 2) for name, form in TWO_LINES_DOWN.items()}
each_sample = pytest.mark.parametrize("sample", TEXT_SAMPLES, ids=lambda path: path.name)


def saved(sample, form):
    data = form(sample.read_text(encoding="utf-8"))
    return load_bytes(data if isinstance(data, bytes) else data.encode())


@each_sample
@pytest.mark.parametrize("name", FORMS)
def test_same_graph_on_the_same_lines(sample, name):
    form, shift = FORMS[name]
    clean, file = load(sample), saved(sample, form)
    assert [module.problems for module in file.modules] == [[] for _ in clean.modules]
    assert [m.attributes for m in file.modules] == [m.attributes for m in clean.modules]
    assert list(map(meaning, all_ops(file))) == list(map(meaning, all_ops(clean)))
    lines = [op.line and op.line - shift for op in all_ops(file)]
    assert lines == [op.line for op in all_ops(clean)]


@each_sample
def test_double_spacing(sample):
    file = saved(sample, lambda text: text.replace("\n", "\n\n"))
    assert not file.modules[0].problems
    assert list(map(meaning, all_ops(file))) == list(map(meaning, all_ops(load(sample))))


@each_sample
def test_a_clean_file_is_left_alone_and_a_wrapped_one_has_notes(sample):
    clean = load(sample)
    assert (clean.notes, clean.text) == ([], sample.read_text(encoding="utf-8"))
    file = saved(sample, lambda text: gzip.compress(SAME_LINES["glog"](text).encode()))
    assert file.notes == ["Decompressed from gzip.", "Removed a log's prefixes."]
