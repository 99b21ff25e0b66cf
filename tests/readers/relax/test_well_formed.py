import pytest

from inspector.readers.load import load_text
from tests.support.relax import X, function, module, tensor

CONDITION = f"{X}, c: {tensor(dtype='bool')}"
HELPER = function("b = R.exp(a); return b", f"a: {tensor('k', 8)}", "g")
IMPURE = HELPER.replace("R.function", "R.function(pure=False)")
BRANCHES = "if c:;  t = R.exp(x);  y = R.abs(t); else:;  y = x"
ZEROS = 'z = R.zeros((k,), "float32")'
CAST = f"k = T.int64(); y = R.match_cast(x, {tensor('k', 8)})"
PACKED = 'y = R.call_packed("f", x, ty_args=R.Any)'
KERNEL = "@T.prim_func\ndef k(a: T.Buffer((n, 8)), b: T.Buffer((4,))):\n    pass\n"
INNER = f"@R.function; def f(a: {tensor('k', 'n')}):;  return a"


def main(body, *members, **signature):
    return module(*members, function(body, **signature))


def faults(text):
    problems = load_text(text).modules[0].problems
    return [(p.op.results[0].name if p.op else None, p.message) for p in problems]


@pytest.mark.parametrize(
    ("text", "at", "says"),
    [
        (main("y = R.add(x, z); z = R.exp(x); return y"), "y", "before anything binds"),
        (main("with R.dataflow():;  a = R.exp(x); y = R.abs(a); return y"), "y", "dataflow block"),
        (main(f"{BRANCHES}; z = R.add(y, t); return z", parameters=CONDITION), "z", "branch"),
        (main(f"k = T.int64(); {ZEROS}; y = R.exp(z); return y"), "z", "`k` is not defined"),
        (main("return x", parameters=f"x: {tensor('n * 2')}"), "x", "`n` is not defined"),
        (main(f"{CAST}; return y", returns=tensor("k", 8)), None, "result's type"),
        (main(f"k = T.int64(); {INNER}; {ZEROS}; return z"), "z", "`k` is not defined"),
        (main(f"k = T.int64(); {ZEROS}; return z", HELPER), "z", "`k` is not defined"),
        (main(f"{PACKED}; return y"), "y", "declared pure"),
        (main("return x", parameters="x"), None, "has no type"),
        (main("y = R.exp(x); R.output(y); return y"), None, "outside any dataflow block"),
        (main("with R.dataflow():;  R.output(x); return x"), None, "its block does not bind"),
        (main("with R.dataflow():;  y = -x;  R.output(y);  z = -y; return y"), None, "follows"),
        (main(f"y = R.call_tir(Module.k, (x,), {tensor(5)}); return y", KERNEL), "y", "gets [5]"),
        (main(f"y = R.call_tir(Module.k, (), {tensor(4)}); return y", KERNEL), "y", "2 buffers"),
        (
            main("with R.dataflow():;  y = Module.g(x);  R.output(y); return y", IMPURE),
            "y",
            "cannot be called in a dataflow block",
        ),
        (
            main(
                "with R.dataflow():;  if c:;   y = x;  else:;   y = x;  R.output(y); return y",
                parameters=CONDITION,
            ),
            "y",
            "An `if` is not allowed",
        ),
        (
            main("if c:;  y = x; else:;  z = x; return y", parameters=CONDITION),
            "y",
            "the same name",
        ),
        (main("cls = Module; y = cls.h(x); return y"), "y", "no function `h`"),
        (main("y = Module.g(x, x); return y", HELPER), "y", "takes 1 argument"),
        (main('R.func_attr({"global_symbol": "f"}); return x'), None, "global_symbol"),
        (main('y = R.add(x, R.ones((3,), "float32")); return y'), "y", "8 and 3"),
        (main('y = R.matmul(x, R.ones((3, 3), "float32")); return y'), "y", "8 columns"),
        (main(f"y: {tensor('n', 9)} = R.exp(x); return y"), "y", "is declared"),
        (
            "k = T.int64()\n" + main("return x", HELPER, parameters=f"x: {tensor('k')}"),
            "x",
            "both `g` and `main`",
        ),
    ],
)
def test_one_fault_is_one_problem_at_its_binding(text, at, says):
    ((where, message),) = faults(text)
    assert where == at
    assert says in message


@pytest.mark.parametrize(
    "text",
    [
        main("y = R.exp(x); y = R.abs(y); return y"),
        main("return x", parameters=f'x: {tensor("n * 2")}, s: R.Shape(["n"])'),
        main(f"with R.dataflow():;  {CAST.replace('; ', ';  ')}; {ZEROS}; return z"),
        main(f"{BRANCHES}; return y", parameters=CONDITION),
        main(f"{INNER}; return f", parameters=""),
        main(
            f"{INNER}; return f",
            parameters="",
            returns=f"R.Callable(({tensor('a', 'b')},), {tensor('a', 'b')})",
        ),
        main(f"{PACKED}; return y", decorator="(pure=False)"),
        main(f'R.func_attr({{"relax.force_pure": True}}); {PACKED}; return y'),
        main("y = Module.main(x); return y", returns=tensor("n", 8)),
    ],
)
def test_well_formed(text):
    assert faults(text) == []


def test_a_call_has_its_callees_type_in_the_callers_symbols():
    text = module(function("y = Module.g(x); return y"), HELPER)
    assert str(load_text(text).modules[0].entry.results[0].type) == "float32[n,8]"
