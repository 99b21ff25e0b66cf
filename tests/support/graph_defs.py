"""Small GraphDefs as text protos, written a node at a time."""

import json
import re

import inspector

DTYPES = {
    float: ("DT_FLOAT", "float_val"),
    int: ("DT_INT32", "int_val"),
    bool: ("DT_BOOL", "bool_val"),
}


class Raw(str):
    """An attribute's value as the text proto has it."""


def shape(*sizes):
    return Raw("shape { " + " ".join(f"dim {{ size: {size} }}" for size in sizes) + " }")


def func(name):
    return Raw(f'func {{ name: "{name}" }}')


FLOAT = Raw("type: DT_FLOAT")


def _value(value):
    if isinstance(value, Raw):
        return value
    if isinstance(value, list):
        return "list { " + " ".join(map(_value, value)) + " }"
    field = {bool: "b", int: "i", float: "f", str: "s"}[type(value)]
    return f"{field}: {json.dumps(value)}"


def node(name, op, *inputs, **attributes):
    lines = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{each}"' for each in inputs)]
    lines += (f'attr {{ key: "{k}" value {{ {_value(v)} }} }}' for k, v in attributes.items())
    return "node {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def placeholder(name, *sizes, dtype=FLOAT):
    return node(name, "Placeholder", dtype=dtype, shape=shape(*sizes))


def const(name, value, *after):
    """A scalar or a vector."""
    items = value if isinstance(value, list) else [value]
    dtype, field = DTYPES[type(items[0])]
    sizes = f"tensor_{shape(len(items))}" if isinstance(value, list) else ""
    listed = " ".join(f"{field}: {json.dumps(item)}" for item in items)
    return node(name, "Const", *after, value=Raw(f"tensor {{ dtype: {dtype} {sizes} {listed} }}"))


def function(name, arguments, nodes, *returned):
    inputs = "".join(f'input_arg {{ name: "{each}" }}\n' for each in arguments.split())
    outputs = "".join(f'output_arg {{ name: "r{i}" }}\n' for i in range(len(returned)))
    rets = "".join(f'ret {{ key: "r{i}" value: "{each}" }}\n' for i, each in enumerate(returned))
    body = re.sub(r"(?m)^node ", "node_def ", "".join(nodes))
    return f'function {{\nsignature {{\nname: "{name}"\n{inputs}{outputs}}}\n{body}{rets}}}\n'


def library(*functions):
    return "library {\n" + "".join(functions) + "}\n"


X = placeholder("x", -1, 4)


def graph(*parts):
    """`x`, a batch of rows of 4, is at hand."""
    return inspector.load(X + "".join(parts))


def verdict(*parts):
    """The verdict on `x`'s first axis, then the code and the place of each finding."""
    report = inspector.check(graph(*parts), batch={"x": 0})
    return [str(report.verdict), *((each.code, each.at) for each in report.findings)]


def types(loaded):
    instances, names = loaded.document.graph, loaded.document.names
    return {names.plain(value): str(type_) for value, type_ in enumerate(instances.types)}
