"""Small models, each with its batch size built in another way. Every input is batched on axis 0."""

import numpy as np
import onnx
import onnx.parser


def model(text, opset=18, ir_version=9, **weights):
    """`weights` are arrays, or the shapes of random ones. Shapes are recorded, as exporters do."""
    imports = f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]>'
    text = text.replace("FUNCTION", f'<domain: "local", opset_import: ["": {opset}, "local": 1]>')
    proto, random = onnx.parser.parse_model(f"{imports} g {text}"), np.random.default_rng(0)
    for name, given in weights.items():
        array = random.normal(size=given).astype("f") if isinstance(given, tuple) else given
        proto.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    for tensor in proto.graph.initializer if ir_version < 4 else ():
        described = onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        proto.graph.input.append(described)
    return onnx.shape_inference.infer_shapes(proto, data_prop=True)


def rows(count, *shape):
    """Equal rows."""
    return np.arange(np.prod(shape), dtype="f").reshape(1, *shape).repeat(count, 0) / 100


FLATTEN = "(float[4,2,3] x) => (float[4,5] y) { f = Reshape(x, s) y = MatMul(f, w) }"

MENDABLE = {
    "declared": model(
        "(float[4,6] x) => (float[4,5] y) { h = Relu(x) y = MatMul(h, w) }", w=(6, 5)
    ),
    "flatten": model(FLATTEN, s=[4, 6], w=(6, 5)),
    "flatten_with_wildcard": model(FLATTEN, s=[4, -1], w=(6, 5)),
    "flatten_at_one": model(FLATTEN.replace("[4,", "[1,"), s=[1, -1], w=(6, 5)),
    "input_edited": model(FLATTEN.replace("[4,2", "[N,2"), s=[4, 6], w=(6, 5)),
    "weights_as_inputs": model(FLATTEN, 8, 3, s=[4, 6], w=(6, 5)),
    "constant_shared_with_a_weight": model(
        """(float[4,2,3] x) => (float[4,4] y) {
        f = Reshape(x, s) v = Reshape(w, s) t = Transpose(v) y = MatMul(f, t) }""",
        s=[4, 6],
        w=(24,),
    ),
    "constant_shared_with_an_expand": model(
        """(float[4,2,3] x) => (float[4,12] y) { s = Constant<value = int64[2] {4, 6}>()
        f = Reshape(x, s) e = Expand(w, s) y = Concat<axis=1>(f, e) }""",
        w=(1, 6),
    ),
    "one_row_read_by_gather_elements": model(
        """(float[1,2,3] x) => (float[1,2] y) {
        i = ArgMax<axis=2, keepdims=0>(x) y = GatherElements<axis=1>(w, i) }""",
        w=(1, 3),
    ),
    "one_row_scattered_into": model(
        """(float[1,2,3] x) => (float[1,2,5] y) {
        i = ArgMax<axis=2>(x) v = GatherElements<axis=2>(x, i)
        y = ScatterElements<axis=2>(w, i, v) }""",
        w=(1, 2, 5),
    ),
    "row_numbers_folded_into_a_flat_index": model(
        """(float[2,3] x) => (float[2] y) {
        i = ArgMax<axis=1, keepdims=0>(x) f = Reshape(x, s) j = Add(i, starts)
        y = Gather(f, j) }""",
        s=[6],
        starts=[0, 3],
    ),
    "two_heads_at_batch_two": model(
        """(float[2,3,8] x) => (float[2,3,8] y) {
        t = Transpose<perm=[1,0,2]>(x) a = Reshape(t, merged) b = Softmax(a)
        c = Reshape(b, apart) y = Transpose<perm=[1,0,2]>(c) }""",
        merged=[3, 4, 4],
        apart=[3, 2, 8],
    ),
    "heads_merged": model(
        """(float[2,3,8] x) => (float[2,3,8] y) {
        a = Reshape(x, split) b = Transpose<perm=[0,2,1,3]>(a) c = Reshape(b, merged)
        k = Transpose<perm=[0,2,1]>(c) p = MatMul(c, k) m = Add(p, mask) o = MatMul(m, c)
        d = Reshape(o, apart) e = Transpose<perm=[0,2,1,3]>(d) y = Reshape(e, joined) }""",
        split=[2, 3, 2, 4],
        merged=[4, 3, 4],
        apart=[2, 2, 3, 4],
        joined=[2, 3, 8],
        mask=rows(2, 2, 3, 3).reshape(4, 3, 3),
    ),
    "time_major_at_one": model(
        """(float[1,3,8] x) => (float[1,3,8] y) {
        t = Transpose<perm=[1,0,2]>(x) a = Reshape(t, heads) b = Softmax(a) c = Reshape(b, flat)
        d = MatMul(c, w) e = Reshape(d, back) y = Transpose<perm=[1,0,2]>(e) }""",
        heads=[3, 2, 4],
        flat=[3, 8],
        back=[3, 1, 8],
        w=(8, 8),
    ),
    "open_sequence": model(
        """(float[4,seq,6] x) => (float[4,seq,2,3] y) {
        n = Shape<start=1, end=2>(x) s = Concat<axis=0>(four, n, rest) y = Reshape(x, s) }""",
        four=[4],
        rest=[2, 3],
    ),
    "wildcard_for_the_sequence": model(
        """(float[4,seq,6] x) => (float[4,6] y) {
        t = Transpose<perm=[1,0,2]>(x) r = Reshape(t, s) m = ReduceSum<keepdims=0>(r, first)
        y = Flatten(m) }""",
        s=[-1, 4, 2, 3],
        first=[0],
    ),
    "class_token_expanded": model(
        "(float[4,3,2] x) => (float[4,4,2] y) { e = Expand(w, s) y = Concat<axis=1>(e, x) }",
        w=(1, 1, 2),
        s=[4, 1, 2],
    ),
    "class_token_tiled": model(
        "(float[4,3,2] x) => (float[4,4,2] y) { e = Tile(w, s) y = Concat<axis=1>(e, x) }",
        w=(1, 1, 2),
        s=[4, 1, 1],
    ),
    "class_token_folded_at_one": model(
        "(float[1,3,2] x) => (float[1,4,2] y) { y = Concat<axis=1>(w, x) }", w=(1, 1, 2)
    ),
    "large_constant_of_equal_rows": model(
        "(float[4,900] x) => (float[4,900] y) { n = Neg(w) y = Add(x, n) }", w=rows(4, 900)
    ),
    "fill": model(
        """(float[4,3] x) => (float[4,3] y) {
        ones = ConstantOfShape<value = float[1] {1}>(s) y = Add(x, ones) }""",
        s=[4, 3],
    ),
    "fill_that_is_an_output_too": model(
        """(float[4,3] x) => (float[4,3] y, float[4,3] twos) {
        ones = ConstantOfShape<value = float[1] {1}>(s)
        twos = Add(ones, ones) y = Add(x, twos) }""",
        s=[4, 3],
    ),
    "mask_expanded": model(
        "(float[4,1,3] x) => (float[4,3,3] y) { y = Expand(x, s) }", s=[4, 3, 3]
    ),
    "resize": model(
        "(float[4,1,2,2] x) => (float[4,1,4,4] y) { y = Resize(x, , , s) }", s=[4, 1, 4, 4]
    ),
    "lstm_state": model(
        """(float[4,3,2] x) => (float[4,5] y) { t = Transpose<perm=[1,0,2]>(x)
        all, last = LSTM<hidden_size=5>(t, w, r, , , zeros, zeros) y = Squeeze(last, first) }""",
        w=(1, 20, 2),
        r=(1, 20, 5),
        zeros=np.zeros((1, 4, 5), "f"),
        first=[0],
    ),
    "squeeze": model("(float[4,1,3] x) => (float[4,3] y) { s = Squeeze(x) y = Softmax(s) }"),
    "squeeze_in_an_old_opset": model("(float[4,1,3] x) => (float[4,3] y) { y = Squeeze(x) }", 11),
    "branches": model(
        """(float[4,2,3] x) => (float[4,6] y) { total = ReduceSum<keepdims=0>(w)
        c = Greater(total, zero)
        y = If(c) <then_branch = a () => (float[4,6] r) { r = Reshape(x, s) },
                   else_branch = b () => (float[4,6] r) { n = Neg(x) r = Reshape(n, s) }> }""",
        s=[4, 6],
        w=(100,),
        zero=np.float32(0),
    ),
    "loop": model(
        """(float[4,2,3] x) => (float[4,6] y) {
        y = Loop(trips, , start) <body = b (int64 i, bool c, float[4,6] h) => (bool d, float[4,6] o)
            { d = Identity(c) f = Reshape(x, s) a = Add(h, f) o = Tanh(a) }> }""",
        s=[4, 6],
        trips=3,
        start=rows(4, 6),
    ),
    "scan": model(
        """(float[4,3,2] x) => (float[4,2] y, float[4,3,2] z) { t = Transpose<perm=[1,0,2]>(x)
        y, all = Scan(start, t) <num_scan_inputs=1,
            body = b (float[4,2] h, float[4,2] step) => (float[4,2] o, float[4,2] p)
            { o = Add(h, step) p = Tanh(o) }>
        z = Transpose<perm=[1,0,2]>(all) }""",
        start=rows(4, 2),
    ),
    "function": model(
        """(float[4,2,3] x) => (float[4,6] y) { a = local.flat(x) b = local.flat(a) y = Add(a, b) }
        FUNCTION flat (v) => (r) { s = Constant<value_ints=[4, 6]>() r = Reshape(v, s) }"""
    ),
    "function_shared_with_a_weight": model(
        """(float[4,2,3] x) => (float[4,4] y) {
        a = local.outer(x, s) b = local.outer(w, s) t = Transpose(b) y = MatMul(a, t) }
        FUNCTION inner (v, s) => (r) { r = Reshape(v, s) }
        FUNCTION outer (v, s) => (r) { f = local.inner(v, s) r = Relu(f) }""",
        s=[4, 6],
        w=(24,),
    ),
    "mask_indexed_by_folded_columns": model(
        "(float[2,3] x) => (float[2,1,3] y) { y = GatherND(x, i) }",
        i=[[[[row, column] for column in (2, 0, -2)]] for row in range(2)],
    ),
    "mask_indexed_when_flat": model(
        """(float[1,70] x) => (float[1,1,70,1] y) {
        f = Flatten<axis=2>(x) m = Mul(row, stride) i = Add(columns, m) y = Gather(f, i) }""",
        row=[[[0]]],
        stride=[70],
        columns=[[list(range(70))[::-1]]],
    ),
    "token_picked_by_columns": model(
        """(float[4,3,2] x) => (float[4,2] y) { s = ReduceSum<keepdims=0>(x, last)
        best = ArgMax<axis=1>(s) i = Concat<axis=-1>(numbers, best) y = GatherND(x, i) }""",
        last=[2],
        numbers=[[0], [1], [2], [3]],
    ),
    **{
        f"token_picked_when_flat_at_{count}": model(
            f"""(float[{count},3,2] x) => (float[{count},2] y) {{ f = Flatten<axis=2>(x)
            s = ReduceSum<keepdims=0, axes=[2]>(x) best = ArgMax<axis=1, keepdims=0>(s)
            i = Add(best, starts) y = Gather(f, i) }}""",
            12,
            starts=np.arange(count) * 3,
        )
        for count in (1, 4)
    },
    "two_batches_joined_and_split": model(
        """(float[4,3] x) => (float[4,3] y) { n = Neg(x) c = Concat<axis=0>(x, n) e = Exp(c)
        a, b = Split(e, s) y = Sub(a, b) }""",
        s=[4, 4],
    ),
    "dead_node": model(
        "(float[4,3] x) => (float[4,3] y) { unused = Add(x, w) y = Relu(x) }", w=(4, 3)
    ),
}

UNMENDABLE = {
    "rows_differ": (
        model("(float[4,3] x) => (float[4,3] y) { y = Add(x, w) }", w=(4, 3)),
        "the 4 rows of `w` differ",
    ),
    "rows_are_mixed_too": (
        model(
            "(float[4,2,3] x) => (float[4,6] y) { f = Reshape(x, s) y = Softmax<axis=0>(f) }",
            s=[4, 6],
        ),
        "An error remains",
    ),
    "one_row_repeated_for_beams": (
        model("(float[1,3] x) => (float[5,3] y) { y = Expand(x, s) }", s=[5, 3]),
        "means something else",
    ),
    "batch_squeezed_away": (
        model("(float[1,1,3] x) => (float[1,3] y) { s = Squeeze(x) y = Unsqueeze(s, a) }", a=[0]),
        "lost its batch axis",
    ),
    "rows_swapped": (
        model("(float[2,3] x) => (float[2,3] y) { y = Gather(x, i) }", i=[1, 0]),
        "rows-picked",
    ),
    "first_rows_of_any_number": (
        model("(float[N,3] x) => (float[2,3] y) { y = Gather(x, i) }", i=[0, 1]),
        "rows-picked",
    ),
    "fill_is_summed": (
        model(
            """(float[4,3] x) => (float[4,3] y) { ones = ConstantOfShape<value = float[1] {1}>(s)
            twos = Add(ones, ones) sum = ReduceSum(twos) a = Add(x, twos) y = Div(a, sum) }""",
            s=[4, 3],
        ),
        "An error remains",
    ),
}
