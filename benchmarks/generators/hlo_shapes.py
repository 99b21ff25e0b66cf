"""Graphs of unusual shapes, as HLO text."""

from __future__ import annotations

from collections.abc import Sequence

_MATRIX = "f32[8,16]"
_INPUT = f"  x = {_MATRIX} parameter(0)"
_ADD = "add {\n  a = f32[] parameter(0)\n  b = f32[] parameter(1)\n  ROOT s = f32[] add(a, b)\n}"
_UNARY = ("tanh", "negate", "abs", "exponential", "sine", "cosine", "sqrt", "log")


def scattered(i: int, n: int) -> int:
    """A fixed number below n that does not repeat in short runs."""
    return (i * 2654435761 >> 7) % n


def _module(body: Sequence[str], before: Sequence[str] = (), header: str = "") -> str:
    return "\n".join([f"HloModule m{header}", *before, "ENTRY main {", *body, "}", ""])


def _root_tuple(names: Sequence[str]) -> str:
    return f"  ROOT out = ({', '.join([_MATRIX] * len(names))}) tuple({', '.join(names)})"


def _named(path: str) -> str:
    return f', metadata={{op_name="{path}"}}'


def chain(n: int) -> str:
    """One line of like ops, with no scopes."""
    return _module(
        [
            f"  v0 = {_MATRIX} parameter(0)",
            *(f"  v{i + 1} = {_MATRIX} tanh(v{i})" for i in range(n)),
        ]
    )


def irregular(n: int) -> str:
    """No scopes and no repeats: each op reads two of the 50 before it."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(1, n + 1):
        op = ("add", "multiply", "subtract", "maximum")[scattered(i * i, 4)]
        body.append(f"  v{i} = {_MATRIX} {op}(v{i - 1}, v{max(0, i - 1 - scattered(i, 50))})")
    return _module(body)


def fan(n: int) -> str:
    """One value read n times, and one concatenate of all n."""
    body = [_INPUT, *(f"  v{i} = {_MATRIX} {_UNARY[scattered(i, 8)]}(x)" for i in range(n))]
    operands = ", ".join(f"v{i}" for i in range(n))
    return _module([*body, f"  ROOT c = f32[8,{16 * n}] concatenate({operands}), dimensions={{1}}"])


def inputs(n: int) -> str:
    """n inputs, summed."""
    body = [f"  p{i} = {_MATRIX} parameter({i})" for i in range(n)] + [f"  s0 = {_MATRIX} tanh(p0)"]
    return _module(body + [f"  s{i} = {_MATRIX} add(s{i - 1}, p{i})" for i in range(1, n)])


def skips(n: int) -> str:
    """Each op also reads one from anywhere before it, in a scope of its own layer."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(1, n + 1):
        scope = _named(f"net/layer_{i // 10}/add")
        body.append(f"  v{i} = {_MATRIX} add(v{i - 1}, v{scattered(i, i)}){scope}")
    return _module(body)


def densenet(n: int) -> str:
    """Every layer reads all those before it: n edges in all."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(1, int((2 * n) ** 0.5)):
        wide, operands = f"f32[8,{16 * i}]", ", ".join(f"v{j}" for j in range(i))
        body += [
            f"  c{i} = {wide} concatenate({operands}), dimensions={{1}}{_named(f'l{i}/cat')}",
            f"  v{i} = {_MATRIX} slice(c{i}), slice={{[0:8], [0:16]}}{_named(f'l{i}/slice')}",
        ]
    return _module(body)


def faults(n: int) -> str:
    """n batch faults, one after each step of a chain."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(n):
        body += [
            f"  v{i + 1} = {_MATRIX} tanh(v{i})",
            f"  r{i} = {_MATRIX} reverse(v{i + 1}), dimensions={{0}}",
        ]
    return _module([*body, _root_tuple([f"r{i}" for i in range(n)])])


def mismatches(n: int) -> str:
    """n ops whose shapes do not fit."""
    body = [f"  v0 = {_MATRIX} parameter(0)", "  w = f32[8,6] parameter(1)"]
    return _module(body + [f"  v{i + 1} = {_MATRIX} add(v{i}, w)" for i in range(n)])


def undefined(n: int) -> str:
    """n ops that each read a name that is not defined."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    return _module(body + [f"  v{i + 1} = {_MATRIX} add(v{i}, gone{i})" for i in range(n)])


def unknown_ops(n: int) -> str:
    """n custom calls, each with a target of its own."""
    call = '  v{1} = {2} custom-call(v{0}), custom_call_target="kernel_{0}"'
    return _module(
        [f"  v0 = {_MATRIX} parameter(0)", *(call.format(i, i + 1, _MATRIX) for i in range(n))]
    )


def big_tuple(n: int) -> str:
    """A loop that carries a tuple of n elements, as a scanned optimiser's state does."""
    tuple_ = f"({', '.join([_MATRIX] * n)})"
    cond = ["cond {", f"  t = {tuple_} parameter(0)", "  ROOT p = pred[] constant(true)", "}"]
    body = ["body {", f"  t = {tuple_} parameter(0)"]
    for i in range(n):
        body += [
            f"  g{i} = {_MATRIX} get-tuple-element(t), index={i}",
            f"  h{i} = {_MATRIX} tanh(g{i})",
        ]
    body += [_root_tuple([f"h{i}" for i in range(n)]), "}"]
    main = [
        _INPUT + ", sharding={devices=[2,1]<=[2]}",
        f"  t = {tuple_} tuple({', '.join(['x'] * n)})",
        f"  ROOT w = {tuple_} while(t), condition=cond, body=body",
    ]
    return _module(main, cond + body)


def shift_loop(n: int) -> str:
    """A loop whose n carried values each move along one place, as a pipeline's stages do."""
    tuple_ = f"({', '.join([_MATRIX] * n)})"
    cond = ["cond {", f"  t = {tuple_} parameter(0)", "  ROOT p = pred[] constant(true)", "}"]
    body = ["body {", f"  t = {tuple_} parameter(0)"]
    body += [f"  g{i} = {_MATRIX} get-tuple-element(t), index={i}" for i in range(n)]
    body += [f"  h{i} = {_MATRIX} tanh(g{max(i - 1, 0)})" for i in range(n)]
    body += [_root_tuple([f"h{i}" for i in range(n)]), "}"]
    main = [
        _INPUT + ", sharding={devices=[2,1]<=[2]}",
        "  c = f32[] constant(0)",
        f"  z = {_MATRIX} broadcast(c), dimensions={{}}",
        f"  t = {tuple_} tuple({', '.join(['x'] + ['z'] * (n - 1))})",
        f"  ROOT w = {tuple_} while(t), condition=cond, body=body",
    ]
    return _module(main, cond + body)


def nested_loops(n: int) -> str:
    """Loops n deep. Each starts a sum at zero, and adds the batch to it."""
    pair, before = f"({_MATRIX}, {_MATRIX})", list[str]()

    def loop(i: int) -> list[str]:
        return [
            "  c = f32[] constant(0)",
            f"  z = {_MATRIX} broadcast(c), dimensions={{}}",
            f"  s = {pair} tuple(x, z)",
            f"  w = {pair} while(s), condition=cond{i}, body=body{i}",
            f"  y = {_MATRIX} get-tuple-element(w), index=1",
        ]

    for i in range(n):
        start = f"  t = {pair} parameter(0)"
        before += [
            f"cond{i} {{",
            start,
            "  ROOT p = pred[] constant(true)",
            "}",
            f"body{i} {{",
            start,
        ]
        before += [
            f"  {name} = {_MATRIX} get-tuple-element(t), index={k}" for k, name in enumerate("xa")
        ]
        before += loop(i - 1) if i else [f"  y = {_MATRIX} tanh(x)"]
        before += [f"  b = {_MATRIX} add(a, y)", f"  ROOT r = {pair} tuple(x, b)", "}"]
    return _module([_INPUT + ", sharding={devices=[2,1]<=[2]}", *loop(n - 1)], before)


def scheduled_loops(n: int) -> str:
    """Loops n deep, around one all-reduce."""
    text = nested_loops(n).replace("tanh(x)", "all-reduce(x), replica_groups={}, to_apply=add")
    return text.replace("HloModule m\n", f"HloModule m, replica_count=2\n{_ADD}\n")


def deep_calls(n: int) -> str:
    """Functions that each call the next, n deep."""
    before = []
    for i in range(n):
        inner = f"call(x), to_apply=f{i - 1}" if i else "tanh(x)"
        before += [f"f{i} {{", _INPUT, f"  ROOT y = {_MATRIX} {inner}", "}"]
    return _module([_INPUT, f"  ROOT y = {_MATRIX} call(x), to_apply=f{n - 1}"], before)


def deep_scopes(n: int) -> str:
    """n/10 ops, each one scope deeper than the last."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(n // 10):
        body.append(f"  v{i + 1} = {_MATRIX} tanh(v{i}){_named('s/' * (i + 1) + 'tanh')}")
    return _module(body)


def flat_scopes(n: int) -> str:
    """n sibling scopes, with names and contents that differ."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(n):
        word = "".join("abcdefghij"[int(digit)] for digit in str(i))
        body += [
            f"  u{i} = {_MATRIX} {_UNARY[scattered(i, 8)]}(v{i}){_named(f'{word}/first')}",
            f"  v{i + 1} = {_MATRIX} add(u{i}, v{scattered(i, i + 1)}){_named(f'{word}/second')}",
        ]
    return _module(body)


def constant(n: int) -> str:
    """One inline constant of 100 n numbers."""
    row = "{" + ", ".join(f"{i % 97}.5" for i in range(100 * n // 8)) + "}"
    type_ = f"f32[8,{100 * n // 8}]"
    literal = ", ".join([row] * 8)
    return _module(
        [
            f"  x = {type_} parameter(0)",
            f"  c = {type_} constant({{{literal}}})",
            f"  ROOT y = {type_} add(x, c)",
        ]
    )


def devices(n: int) -> str:
    """20 changes of layout, on n devices."""
    type_ = "f32[65536,65536]"
    layouts = (f"[{n},1]<=[{n}]", f"[1,{n}]<=[{n}]", f"[{n // 4},4]<=[4,{n // 4}]T(1,0)")
    body = [f"  v0 = {type_} parameter(0), sharding={{devices={layouts[0]}}}"]
    for i in range(1, 21):
        body.append(f"  v{i} = {type_} tanh(v{i - 1}), sharding={{devices={layouts[i % 3]}}}")
    return _module(body, header=f", num_partitions={n}")


def device_groups(n: int) -> str:
    """20 all-reduces and one ring, on n devices."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(20):
        groups = f"replica_groups=[{n // 4},4]<=[{n}], use_global_device_ids=true"
        body.append(
            f"  v{i + 1} = {_MATRIX} all-reduce(v{i}), channel_id={i + 1}, {groups}, to_apply=add"
        )
    pairs = ",".join(f"{{{i},{(i + 1) % n}}}" for i in range(n))
    body.append(
        f"  p = {_MATRIX} collective-permute(v20), channel_id=99, source_target_pairs={{{pairs}}}"
    )
    return _module(body, [_ADD], f", num_partitions={n}")


def collectives(n: int) -> str:
    """n all-reduces, of which every other names a device twice."""
    body = [f"  v0 = {_MATRIX} parameter(0)"]
    for i in range(n):
        groups = f"replica_groups={{{{0,1}},{{2,{3 - i % 2}}}}}"
        body.append(f"  v{i + 1} = {_MATRIX} all-reduce(v{i}), {groups}, to_apply=add")
    return _module(body, [_ADD], ", replica_count=4")
