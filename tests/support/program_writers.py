"""Writes a `RandomProgram` as HLO, with a NumPy function for each op, or as ONNX."""

import re
from typing import NamedTuple

import numpy as np
import onnxruntime
from onnx import parser

from inspector.graph.dims import BATCH_SIZE, divide_exactly, substitute
from tests.support.hlo import module
from tests.support.random_graphs import braces


class Value(NamedTuple):
    name: str
    kind: str
    """`f`, `i` or `b`."""
    shape: tuple


class Writer:
    """What the two formats share. `rows` is the batch size at which the program is traced."""

    def __init__(self, rows):
        self.rows, self.lines, self.inputs = rows, [], []

    def fixed(self, shape):
        return tuple(substitute(size, {"batch": self.rows}) for size in shape)

    def operand(self, given, like):
        """A value, from a value or a number."""
        if isinstance(given, Value):
            return given
        return self.broadcast(self.constant(given), like.shape, ())


def kind_of(array):
    return "f" if array.dtype.kind == "f" else "i"


def divided(a, b):
    return np.trunc(a / b).astype(int)


class HloWriter(Writer):
    lacks = ("idiom_masked_update", "idiom_batch_size")
    TYPES = {"f": "f32", "i": "s32", "b": "pred"}  # noqa: RUF012
    FUNCTIONS = {"divide": divided, "remainder": np.fmod}  # noqa: RUF012
    COMPARISONS = {"EQ": np.equal, "LT": np.less, "LE": np.less_equal}  # noqa: RUF012
    REDUCERS = """
        count { a = s32[] parameter(0) \n b = s32[] parameter(1) \n ROOT c = s32[] add(a, b) }
        least { a = s32[] parameter(0) \n b = s32[] parameter(1) \n ROOT c = s32[] minimum(a, b) }
        any { a = pred[] parameter(0) \n b = pred[] parameter(1) \n ROOT c = pred[] or(a, b) }
        most { a = s32[] parameter(0) \n b = s32[] parameter(1) \n ROOT c = s32[] maximum(a, b) }
    """

    def __init__(self, rows):
        super().__init__(rows)
        self.functions, self.steps = [self.REDUCERS], {}

    def text(self, output):
        root = f"ROOT y = {self.type(output)} copy({output.name})"
        return module("\n".join([*self.lines, root]), "\n".join(self.functions))

    def run(self, output, inputs):
        arrays = dict(inputs)
        for name, (function, operands) in self.steps.items():
            arrays[name] = function(*(arrays[operand.name] for operand in operands))
        return arrays[output.name]

    def type(self, value):
        return f"{self.TYPES[value.kind]}[{','.join(map(str, self.fixed(value.shape)))}]"

    def emit(self, kind, shape, text, function, *operands):
        value = Value(f"v{len(self.lines)}", kind, tuple(shape))
        names = ", ".join(operand.name for operand in operands)
        self.lines.append(f"{value.name} = {self.type(value)} {text.replace('$', names)}")
        self.steps[value.name] = function, operands
        return value

    def function(self, parameters, body):
        """A computation, whose parameters are `p0`, `p1` and so on, and whose root comes last."""
        name = f"f{len(self.functions)}"
        lines = [f"p{index} = {type_} parameter({index})" for index, type_ in enumerate(parameters)]
        self.functions.append("\n".join([f"{name} {{", *lines, body, "}"]))
        return name

    def input(self, name, kind, shape):
        self.inputs.append(value := Value(name, kind, shape))
        self.lines.append(f"{name} = {self.type(value)} parameter({len(self.inputs) - 1})")
        return value

    def constant(self, numbers):
        array = np.asarray(numbers)
        literal = str(array.tolist()).replace("[", "{").replace("]", "}")
        return self.emit(kind_of(array), array.shape, f"constant({literal})", lambda: array)

    def iota(self, size):
        numbers = np.arange(*self.fixed([size]))
        return self.emit("i", [size], "iota(), iota_dimension=0", lambda: numbers)

    def apply(self, kind, a, b):
        function = self.FUNCTIONS.get(kind) or getattr(np, kind)
        return self.emit(a.kind, a.shape, f"{kind}($)", function, a, self.operand(b, a))

    def compare(self, direction, a, b):
        text, function = f"compare($), direction={direction}", self.COMPARISONS[direction]
        return self.emit("b", a.shape, text, function, a, self.operand(b, a))

    def select(self, condition, a, b):
        return self.emit(a.kind, a.shape, "select($)", np.where, condition, a, b)

    def convert(self, a, kind):
        return self.emit(kind, a.shape, "convert($)", lambda a: a.astype(kind), a)

    def reshape(self, a, shape):
        return self.emit(a.kind, shape, "reshape($)", lambda a: a.reshape(self.fixed(shape)), a)

    def transpose(self, a, order):
        text, shape = f"transpose($), dimensions={braces(order)}", [a.shape[i] for i in order]
        return self.emit(a.kind, shape, text, lambda a: a.transpose(order), a)

    def broadcast(self, a, shape, axes):
        new = tuple(axis for axis in range(len(shape)) if axis not in axes)
        return self.emit(
            a.kind,
            shape,
            f"broadcast($), dimensions={braces(axes)}",
            lambda a: np.broadcast_to(np.expand_dims(a, new), self.fixed(shape)),
            a,
        )

    def tile(self, a, count):
        return self.concatenate([a] * self.rows, 0)

    def concatenate(self, pieces, axis):
        shape, text = list(pieces[0].shape), f"concatenate($), dimensions={{{axis}}}"
        shape[axis] *= len(pieces)
        return self.emit(pieces[0].kind, shape, text, lambda *a: np.concatenate(a, axis), *pieces)

    def reduce(self, a, axis, reducer, initial, function):
        text = f"reduce($), dimensions={{{axis}}}, to_apply={reducer}"
        shape, start = a.shape[:axis] + a.shape[axis + 1 :], self.constant(initial)
        return self.emit(a.kind, shape, text, lambda a, _: function(a, axis), a, start)

    def sum(self, a, axis):
        reducer, zero = ("sum", 0.0) if a.kind == "f" else ("count", 0)
        return self.reduce(a, axis, reducer, zero, np.sum)

    def argmax(self, a):
        last, most = a.shape[1] - 1, self.reduce(a, 1, "most", 0, np.max)
        is_most = self.compare("EQ", a, self.broadcast(most, a.shape, [0]))
        steps = self.broadcast(self.iota(last + 1), a.shape, [1])
        return self.reduce(
            self.select(is_most, steps, self.operand(last, a)), 1, "least", last, np.min
        )

    def argsort(self, keys):
        rows, scalar = self.iota(BATCH_SIZE), f"{self.TYPES[keys.kind]}[]"
        less = self.function(
            [scalar, scalar, "s32[]", "s32[]"], "ROOT c = pred[] compare(p0, p1), direction=LT"
        )
        pair, operands = f"t{len(self.lines)}", f"{keys.name}, {rows.name}"
        self.lines.append(
            f"{pair} = ({self.type(keys)}, {self.type(rows)}) sort({operands}), dimensions={{0}}, "
            f"is_stable=true, to_apply={less}"
        )
        text = f"get-tuple-element({pair}), index=1"
        return self.emit("i", keys.shape, text, lambda a: a.argsort(kind="stable"), keys)

    def take(self, a, indices):
        """As JAX writes it: a negative index wraps round, and XLA clamps the rest."""
        wrapped = self.apply("add", indices, *self.fixed(a.shape[:1]))
        indices = self.select(self.compare("LT", indices, 0), wrapped, indices)
        return self.gather(a, self.reshape(indices, (*indices.shape, 1)))

    def gather(self, a, places):
        count, shape = places.shape[1], self.fixed(a.shape)
        text = (
            f"gather($), offset_dims={braces(range(1, len(shape) - count + 1))}, "
            f"collapsed_slice_dims={braces(range(count))}, start_index_map={braces(range(count))}, "
            f"index_vector_dim=1, slice_sizes={braces((1,) * count + shape[count:])}"
        )
        last, result = np.array(shape[:count]) - 1, places.shape[:1] + a.shape[count:]
        return self.emit(a.kind, result, text, lambda a, p: a[tuple(p.clip(0, last).T)], a, places)

    def scatter(self, a, places, updates):
        count, scalar = places.shape[1], f"{self.TYPES[a.kind]}[]"
        second = self.function([scalar], f"ROOT p1 = {scalar} parameter(1)")
        text = (
            f"scatter($), update_window_dims={braces(range(1, len(updates.shape)))}, "
            f"inserted_window_dims={braces(range(count))}, index_vector_dim=1, "
            f"scatter_dims_to_operand_dims={braces(range(count))}, to_apply={second}"
        )

        def written(a, places, updates):
            a, is_inside = a.copy(), ((places >= 0) & (places < a.shape[:count])).all(1)
            a[tuple(places[is_inside].T)] = updates[is_inside]
            return a

        return self.emit(a.kind, a.shape, text, written, a, places, updates)

    def loop(self, starts, test, step, function, result):
        """The bodies read `s0`, `s1` and so on. The step defines `n0`, `n1` and so on."""
        types, name = [self.type(start) for start in starts], f"t{len(self.lines)}"
        state = f"({', '.join(types)})"
        unpack = "".join(
            f"s{index} = {type_} get-tuple-element(p0), index={index}\n"
            for index, type_ in enumerate(types)
        )
        pack = f"\nROOT r = {state} tuple({', '.join(f'n{i}' for i in range(len(types)))})"
        bodies = [self.function([state], unpack + body) for body in (test, step + pack)]
        self.lines += [
            f"{name} = {state} tuple({', '.join(start.name for start in starts)})",
            f"w{name} = {state} while({name}), condition={bodies[0]}, body={bodies[1]}",
        ]
        text = f"get-tuple-element(w{name}), index={result}"
        return self.emit("f", starts[result].shape, text, function, starts[0])

    def map_rows(self, h, slip):
        whole, sizes = self.type(h), (1, *h.shape[1:])
        row, count = self.type(h._replace(shape=sizes)), self.rows - (slip == "stops")
        other = {"carries": "s3", "counts": "number"}.get(slip, "own")
        step = f"""z = s32[] constant(0) \n one = s32[] constant(1)
            end = s32[] constant({self.rows - 1}) \n back = s32[] subtract(end, s2)
            own = {row} dynamic-slice(s0, {"back" if slip == "reverses" else "s2"}, z, z), """
        step += f"""dynamic_slice_sizes={braces(sizes)}
            real = f32[] convert(s2) \n number = {row} broadcast(real), dimensions={{}}
            n3 = {row} add(own, {other}) \n n2 = s32[] add(s2, one)
            n1 = {whole} dynamic-update-slice(s1, n3, s2, z, z) \n n0 = {whole} copy(s0)"""
        test = f"n = s32[] constant({count}) \n ROOT go = pred[] compare(s2, n), direction=LT"

        def mapped(h):
            h, numbers = h[:: -1 if slip == "reverses" else 1], np.arange(len(h))[:, None, None]
            results = {"carries": h.cumsum(0), "counts": h + numbers}.get(slip, h + h)
            return np.where(numbers < count, results, 0)

        zeros = [self.broadcast(self.constant(0.0), shape, ()) for shape in (h.shape, sizes)]
        return self.loop([h, zeros[0], self.constant(0), zeros[1]], test, step, mapped, 1)

    def halve_until_small(self, h, slip):
        whole, mask, rows = self.type(h), self.type(h._replace(kind="b")), f"[{self.rows}]"

        def running(limit):
            return f"""z = f32[] constant(0) \n a = {whole} abs(s0)
                total = f32{rows} reduce(a, z), dimensions={{1,2}}, to_apply=sum
                limit = f32[] constant({limit})
                limits = f32{rows} broadcast(limit), dimensions={{}}
                on = pred{rows} compare(total, limits), direction=GT\n"""

        test = "no = pred[] constant(false) \n ROOT go = pred[] reduce(on, no), dimensions={0}"
        kept = {"unmasked": "half, half", "inverted": "half, quarter"}.get(slip, "half, s0")
        limit = 1 if slip == "other test" else 5
        step = f"""c = f32[] constant(0.5) \n k = {whole} broadcast(c), dimensions={{}}
            half = {whole} multiply(s0, k) \n quarter = {whole} multiply(half, k)
            m = {mask} broadcast(on), dimensions={{0}} \n n0 = {whole} select(m, {kept})"""

        def halved(h):
            while ((total := abs(h).sum((1, 2), keepdims=True)) > 5).any():
                h = np.where(total > limit, h / 2, h / {"unmasked": 2, "inverted": 4}.get(slip, 1))
            return h

        return self.loop([h], f"{running(5)}{test}, to_apply=any", running(limit) + step, halved, 0)


class OnnxWriter(Writer):
    lacks = ("idiom_masked_loop",)
    TYPES = {"f": "float", "i": "int64"}  # noqa: RUF012
    NAMES = {"maximum": "Max", "minimum": "Min", "remainder": "Mod"}  # noqa: RUF012
    COMPARISONS = {"EQ": "Equal", "LT": "Less", "LE": "LessOrEqual"}  # noqa: RUF012

    def __init__(self, rows, is_dynamic):
        """A model that is not dynamic has the batch size folded into its constants."""
        super().__init__(rows)
        self.is_dynamic = is_dynamic

    def model(self, output):
        def declared(value):
            shape = value.shape if self.is_dynamic else self.fixed(value.shape)
            return f"{self.TYPES[value.kind]}[{','.join(map(str, shape))}] {value.name}"

        # A runtime also runs the nodes that no output needs, whose faults are only warnings.
        lines, needed = [f"y = Identity({output.name})"], {output.name}
        for line in reversed(self.lines):
            defined, _, call = line.partition(" = ")
            if needed.intersection(defined.split(", ")):
                needed.update(re.findall(r"\w+", call))
                lines.insert(0, line)
        body = "\n".join(lines)
        signature = f"({', '.join(map(declared, self.inputs))}) => (float[] y)"
        return parser.parse_model(
            f'<ir_version: 10, opset_import: ["": 21]> g {signature} {{{body}}}'
        )

    def emit(self, kind, shape, text, *operands):
        value = Value(f"v{len(self.lines)}", kind, tuple(shape))
        self.lines.append(f"{value.name} = {text}({', '.join(each.name for each in operands)})")
        return value

    def input(self, name, kind, shape):
        self.inputs.append(Value(name, kind, shape))
        return self.inputs[-1]

    def constant(self, numbers):
        array = np.asarray(numbers)
        sizes = f"[{','.join(map(str, array.shape))}]" if array.ndim else ""
        tensor = f"{self.TYPES[kind_of(array)]}{sizes} {braces(array.ravel().tolist())}"
        return self.emit(kind_of(array), array.shape, f"Constant<value = {tensor}>")

    def size(self, size):
        if isinstance(size, int) or not self.is_dynamic:
            return self.constant(*self.fixed([size]))
        rows = self.take(self.emit("i", [3], "Shape", self.inputs[0]), self.constant(0))
        return self.apply("multiply", rows, divide_exactly(size, BATCH_SIZE))

    def sizes(self, shape):
        first = self.constant([0])
        pieces = [self.emit("i", [1], "Unsqueeze", self.size(size), first) for size in shape]
        return self.concatenate(pieces, 0)

    def iota(self, size):
        if not self.is_dynamic:
            return self.constant(np.arange(self.rows))._replace(shape=(size,))
        return self.emit("i", [size], "Range", self.constant(0), self.size(size), self.constant(1))

    def operand(self, given, like):
        return given if isinstance(given, Value) else self.constant(given)

    def apply(self, kind, a, b):
        name = self.NAMES.get(kind, kind[:3].title())
        return self.emit(a.kind, a.shape, name, a, self.operand(b, a))

    def compare(self, direction, a, b):
        return self.emit("b", a.shape, self.COMPARISONS[direction], a, self.operand(b, a))

    def select(self, condition, a, b):
        return self.emit(a.kind, a.shape, "Where", condition, a, b)

    def convert(self, a, kind):
        return self.emit(kind, a.shape, f"Cast<to={1 if kind == 'f' else 7}>", a)

    def reshape(self, a, shape):
        return self.emit(a.kind, shape, "Reshape", a, self.sizes(shape))

    def transpose(self, a, order):
        return self.emit(a.kind, [a.shape[i] for i in order], f"Transpose<perm={list(order)}>", a)

    def broadcast(self, a, shape, axes):
        new = self.constant([axis for axis in range(len(shape)) if axis not in axes])
        wider = self.emit(a.kind, (), "Unsqueeze", a, new)
        return self.emit(a.kind, shape, "Expand", wider, self.sizes(shape))

    def tile(self, a, count):
        return self.emit(a.kind, (None, a.shape[1]), "Tile", a, self.sizes([count, 1]))

    def concatenate(self, pieces, axis):
        shape = [len(pieces) if a == axis else size for a, size in enumerate(pieces[0].shape)]
        return self.emit(pieces[0].kind, shape, f"Concat<axis={axis}>", *pieces)

    def reverse(self, a, axis):
        bounds = (self.constant([number]) for number in (-1, -(1 << 62), axis, -1))
        return self.emit(a.kind, a.shape, "Slice", a, *bounds)

    def sum(self, a, axis):
        shape = a.shape[:axis] + a.shape[axis + 1 :]
        return self.emit(a.kind, shape, "ReduceSum<keepdims=0>", a, self.constant([axis]))

    def argmax(self, a):
        return self.emit("i", a.shape[:1], "ArgMax<axis=1, keepdims=0>", a)

    def argsort(self, keys):
        order = self.emit("i", keys.shape, "TopK<largest=0>", keys, self.sizes(keys.shape))
        self.lines[-1] = f"{order.name}_keys, {self.lines[-1]}"
        return order

    def nonzero(self, mask):
        return self.transpose(self.emit("i", (2, None), "NonZero", mask), (1, 0))

    def take(self, a, indices):
        return self.emit(a.kind, indices.shape + a.shape[1:], "Gather", a, indices)

    def gather(self, a, places):
        return self.emit(a.kind, places.shape[:1] + a.shape[2:], "GatherND", a, places)

    def scatter(self, a, places, updates):
        return self.emit(a.kind, a.shape, "ScatterND", a, places, updates)

    def map_rows(self, h, slip):
        start, n = self.broadcast(self.constant(0.0), h.shape[1:], ()), len(self.lines)
        other = {"carries": f"s{n}", "counts": f"real{n}"}.get(slip, f"row{n}")
        body = f"r{n} = Add(row{n}, {other}) t{n} = Identity(r{n})"
        results = f"float[] t{n}, float[] r{n}"
        if slip == "reverses" or (slip in ("", "carries") and n % 2):
            direction = f"scan_input_directions=[{int(slip == 'reverses')}]"
            graph = f"b (float[] s{n}, float[] row{n}) => ({results}) {{ {body} }}"
            text, operands = f"Scan<num_scan_inputs=1, {direction}, body={graph}>", [start, h]
        else:
            count = self.size(BATCH_SIZE)
            count = self.apply("minimum", count, 2) if slip == "stops" else count
            body = f"row{n} = Gather({h.name}, i{n}) real{n} = Cast<to=1>(i{n}) {body}"
            signature = f"(int64 i{n}, bool go{n}, float[] s{n}) => (bool on{n}, {results})"
            text = f"Loop<body=b {signature} {{ on{n} = Identity(go{n}) {body} }}>"
            operands = [count, Value('""', "b", ()), start]
        rows = self.emit("f", h.shape, text, *operands)
        self.lines[-1] = f"{rows.name}_state, {self.lines[-1]}"
        return rows


def onnx_runner(model):
    """Runs the model at any batch size, whatever it declares."""
    free = type(model).FromString(model.SerializeToString())
    for declared in free.graph.input:
        declared.type.tensor_type.shape.dim[0].dim_param = "batch"
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(free.SerializeToString(), options)
    return lambda inputs: session.run(None, inputs)[0]
