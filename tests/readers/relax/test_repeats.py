"""A binding that is copied from an earlier one is read just as it would be alone."""

import pytest

from inspector.files.bundled import EXAMPLES
from inspector.readers.load import load_text
from inspector.readers.relax.functions.repeats import RepeatedBindings
from tests.support.reading import all_ops, meaning
from tests.support.relax import X, chain, function, module, tensor

CAST = f"R.match_cast(x, {tensor('k', 8)})"
ZEROS = 'R.zeros((k,), "float32")'
PACKED = 'R.call_packed("f", x, ty_args=R.Any)'
TEXTS = {
    "same operand twice": chain("a = R.subtract(x, x); b = R.subtract(a, x); c = R.subtract(x, b)"),
    "other types": chain("a = R.sum(x, axis=0); b = R.sum(a, axis=0); c = R.sum(x, axis=0)"),
    "keywords": chain("a = R.add(x2=x, x1=x); b = R.add(x2=a, x1=x); c = R.add(x2=x, x1=b)"),
    "annotations": chain(f"a: {tensor(4)} = R.exp(x); b: {tensor(4)} = R.exp(x); c = R.exp(x)"),
    "tuples": chain("t = (x, x); a = R.concat(t); e = R.exp(x); t = (e, e); b = R.concat(t)"),
    "constants": chain("a = R.add(x, R.const(1.0)); b = R.add(a, R.const(1.0))"),
    "Python values": chain("i = 0; a = R.sum(x, axis=i); i = 1; b = R.sum(x, axis=i)"),
    "a Python value in quotes": chain(
        'i = 2; a = R.zeros(R.shape(["i"]), "int8"); i = 3; b = R.zeros(R.shape(["i"]), "int8")'
    ),
    "a name in a string": chain(
        'a = R.call_pure_packed("x", x, ty_args=R.Any); e = R.exp(x); '
        'b = R.call_pure_packed("e", e, ty_args=R.Any)'
    ),
    "a name like a keyword": chain(
        "axis = R.exp(x); keepdims = R.exp(x); a = R.sum(x, axis=1); b = R.sum(x, keepdims=1)"
    ),
    "a symbol of a branch": module(
        function(
            f"k = T.int64(); if c:;  m = {CAST};  y = {ZEROS}; else:;  y = {ZEROS}; return y",
            f"{X}, c: {tensor(dtype='bool')}",
        )
    ),
    "an impure call": module(
        function(
            f"a = {PACKED}; with R.dataflow():;  b = {PACKED};  R.output(b); return b",
            decorator="(pure=False)",
        )
    ),
    **{path.name: path.read_text(encoding="utf-8") for path in EXAMPLES.glob("fusion/*.relax")},
}


def everything_in(text):
    file = load_text(text)
    ops = [(meaning(op), op.kind, op.line, op.last_line) for op in all_ops(file)]
    return repr(ops), file.opcodes, [(p.message, p.line) for p in file.modules[0].problems]


@pytest.mark.parametrize("name", TEXTS)
def test_copying_changes_nothing(name, monkeypatch):
    copied = everything_in(TEXTS[name])
    monkeypatch.setattr(RepeatedBindings, "remember", lambda *_: None)
    assert copied == everything_in(TEXTS[name])
