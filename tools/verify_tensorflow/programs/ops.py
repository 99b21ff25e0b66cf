"""Small programs of an op or two. Each of their axes in turn is tried as the batch."""

import numpy as np
import tensorflow as tf

raw, nn, image, linalg = tf.raw_ops, tf.nn, tf.image, tf.linalg


def weights(*shape):
    return np.random.default_rng(1).normal(size=shape).astype("float32")


def size(x, axis=0):
    return tf.shape(x)[axis]


def chain(*functions):
    """Many elementwise ops at once, each of which affects the result."""
    return lambda *xs: tf.add_n([tf.cast(function(*xs), "float32") for function in functions])


def unit(x):
    return tf.sigmoid(x) * 0.9


def well_conditioned(x):
    return x @ linalg.matrix_transpose(x) + tf.eye(size(x, -2))


def batch_norm(x, training, data_format="NHWC"):
    ones = np.ones(5, "float32")
    return tf.compat.v1.nn.fused_batch_norm(
        x, ones, ones, ones, ones, is_training=training, data_format=data_format
    )[0]


def upsampled(x, rows):
    shape = [rows, 2 * size(x, 1), 2 * size(x, 2), 2]
    return nn.conv2d_transpose(x, weights(3, 3, 2, 5), shape, 2)


def written(x):
    array = tf.TensorArray("float32", size=2).write(0, x).write(1, x * x)
    return array.stack(), array.read(1)


def grown(x):
    array = tf.TensorArray("float32", size=0, dynamic_size=True)
    return tf.while_loop(lambda i, _: i < 3, lambda i, a: (i + 1, a.write(i, x)), (0, array))[
        1
    ].stack()


def repeated(x, count, step):
    return tf.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, step(y)), (0, x))[1]


def asserted(x, condition):
    with tf.control_dependencies([tf.Assert(condition, [x])]):
        return tf.identity(x)


ELEMENTWISE = {
    "unary": (
        "f:ab",
        chain(
            *(tf.abs, tf.negative, tf.exp, tf.sin, tf.cos, tf.tanh, tf.sigmoid, tf.square, tf.sign),
            *(tf.floor, tf.math.ceil, tf.round, tf.stop_gradient, tf.ones_like, tf.zeros_like),
        ),
    ),
    "unary_of_unit": (
        "f:ab",
        lambda x: chain(tf.sqrt, tf.math.rsqrt, tf.math.log, tf.math.log1p, tf.math.reciprocal)(
            unit(x)
        ),
    ),
    "special": (
        "f:ab",
        lambda x: chain(
            *(tf.acos, tf.asin, tf.atan, tf.tan, tf.sinh, tf.cosh, tf.asinh, tf.atanh),
            *(tf.math.erf, tf.math.erfc, tf.math.erfinv, tf.math.lgamma, tf.math.digamma),
            *(tf.math.expm1, tf.math.rint, tf.math.is_nan, tf.math.is_inf, tf.math.is_finite),
        )(unit(x)),
    ),
    "activations": (
        "f:ab",
        chain(nn.relu, nn.relu6, nn.elu, nn.selu, nn.leaky_relu, nn.softplus, nn.silu, nn.gelu),
    ),
    "binary": (
        "f:abc f:bk",
        chain(
            *(tf.add, tf.subtract, tf.multiply, tf.divide, tf.maximum, tf.minimum, tf.atan2),
            *(tf.math.squared_difference, tf.math.divide_no_nan, tf.math.floormod),
        ),
    ),
    "comparisons": (
        "i:ab i:b",
        chain(tf.equal, tf.not_equal, tf.less, tf.less_equal, tf.greater, tf.greater_equal),
    ),
    "logic": ("p:ab p:ak", lambda p, q: (p & q) | ~p),
    "bits": ("i:ab i:b", chain(tf.bitwise.bitwise_xor, tf.bitwise.right_shift)),
    "outer_sum": ("f:a", lambda x: x[:, None] + x[None]),
    "clip": ("f:ab", lambda x: raw.ClipByValue(t=x, clip_value_min=0.0, clip_value_max=1.0)),
    "select": ("p:ab f:ab f:b", tf.where),
    "select_rows": ("p:a f:ab f:ab", lambda p, x, y: raw.Select(condition=p, x=x, y=y)),
    "bias": ("f:abc f:c", nn.bias_add),
    "bias_first": ("f:abc f:b", lambda x, y: nn.bias_add(x, y, data_format="NCHW")),
    "bitcast": ("f:ab", lambda x: tf.bitcast(x, "uint8")),
    "bucketize": ("f:ab", lambda x: raw.Bucketize(input=x, boundaries=[0.0, 0.5])),
    "fake_quant": ("f:ab", tf.quantization.fake_quant_with_min_max_args),
    "fake_quant_range": (
        "f:ab",
        lambda x: tf.quantization.quantize_and_dequantize_v2(x, 0.0, 0.0, num_bits=4),
    ),
    "identities": ("f:ab f:c", lambda x, y: tf.identity_n([x, y])),
    "ensure_shape": ("f:ab", lambda x: tf.ensure_shape(x, [3, None])),
    "check_numerics": ("f:ab", lambda x: tf.debugging.check_numerics(x, "")),
    "strings": ("i:ab", lambda x: tf.strings.to_hash_bucket_fast(tf.as_string(x) + "!", 1000)),
}
LAYOUT = {
    "transpose": ("f:abc", lambda x: tf.transpose(x, [2, 0, 1])),
    "flatten": ("f:abc", lambda x: tf.reshape(x, [size(x), -1])),
    "merge": ("f:abc", lambda x: tf.reshape(x, [-1, size(x, 2)])),
    "fixed_reshape": ("f:abc", lambda x: tf.reshape(x, [3, 20])),
    "squeeze": ("f:akb", lambda x: tf.squeeze(x, 1)),
    "expand_dims": ("f:ab", lambda x: tf.expand_dims(x, -2)),
    "broadcast": ("f:ak f:cab", lambda x, y: tf.broadcast_to(x, tf.shape(y))),
    "tile": ("f:ab", lambda x: tf.tile(x, [1, 2])),
    "tile_rows": ("f:ab", lambda x: x + tf.tile(weights(1, 4), [size(x), 1])),
    "repeat": ("f:ab", lambda x: tf.repeat(x, 2, axis=1)),
    "reverse": ("f:abc", lambda x: tf.reverse(x, [-2])),
    "roll": ("f:abc", lambda x: tf.roll(x, 1, 1)),
    "reverse_sequence": ("f:abc i:a", lambda x, n: tf.reverse_sequence(x, n + 1, 1, 0)),
    "concat": ("f:ab f:ac", lambda x, y: tf.concat([x, y], -1)),
    "old_concat": ("f:ab f:ac", lambda x, y: raw.Concat(concat_dim=1, values=[x, y])),
    "stack": ("f:ab f:ab", lambda x, y: tf.stack([x, y], 1)),
    "unstack": ("f:abc", lambda x: tf.unstack(x, 4, 1)),
    "split": ("f:ad", lambda x: tf.split(x, 3, 1)),
    "split_sizes": ("f:ad", lambda x: tf.split(x, [1, -1, 2], 1)),
    "slice": ("f:abc", lambda x: tf.slice(x, [0, 1, 0], [-1, 2, -1])),
    "slice_by_size": ("f:ab", lambda x: tf.slice(x, [0, 0], [size(x), 2])),
    "strided": ("f:abc", lambda x: x[:, 1:, ::2]),
    "backwards": ("f:abc", lambda x: x[:, ::-1]),
    "indexed": ("f:abc", lambda x: x[:, -1]),
    "ellipsis": ("f:abcd", lambda x: x[None, ..., 1, None, :]),
    "first_and_new": ("f:abc", lambda x: x[0, :, None]),
    "cut_by_size": ("f:a f:ah", lambda x, y: y[:, : size(x)]),
    "indexed_by_size": ("f:a f:ah", lambda x, y: y[:, size(x)]),
    "pad": ("f:abc", lambda x: tf.pad(x, [[0, 0], [1, 2], [0, 0]])),
    "pad_value": ("f:ab", lambda x: tf.pad(x, [[0, 0], [1, 0]], constant_values=2.0)),
    "pad_with_size": ("i:ab", lambda x: tf.pad(x, [[0, 0], [1, 0]], constant_values=size(x))),
    "pad_mirror": ("f:ab", lambda x: tf.pad(x, [[0, 0], [1, 1]], "REFLECT")),
    "depth_to_space": ("f:abch", lambda x: nn.depth_to_space(x, 2)),
    "space_to_depth": ("f:abdc", lambda x: nn.space_to_depth(x, 2)),
    "through_batch": (
        "f:adc",
        lambda x: tf.batch_to_space(tf.tanh(tf.space_to_batch(x, [2], [[0, 0]])), [2], [[0, 0]]),
    ),
    "band": ("f:abc", lambda x: linalg.band_part(x, -1, 0)),
    "diagonal": ("f:ab", linalg.diag),
    "diagonal_part": ("f:abc", linalg.diag_part),
    "set_diagonal": ("f:abc f:ab", linalg.set_diag),
}
SOURCES = {
    "zeros": ("f:ab", lambda x: tf.concat([x, tf.zeros([size(x), 2])], 1)),
    "filled_with_size": ("i:ab", lambda x: x + tf.fill(tf.shape(x), size(x))),
    "range": ("i:ab", lambda x: x + tf.range(size(x, 1))),
    "size": ("i:ab", lambda x: x * tf.size(x)),
    "rank": ("i:ab", lambda x: x * raw.Rank(input=x)),
    "shapes": ("f:ab f:ac", lambda x, y: tf.reshape(x, [tf.shape_n([x, y])[1][0], -1])),
    "broadcast_shapes": (
        "f:ak f:b",
        lambda x, y: tf.broadcast_to(x, tf.broadcast_dynamic_shape(tf.shape(x), tf.shape(y))),
    ),
    "linspace": ("f:ab", lambda x: x + tf.linspace(0.0, 1.0, size(x, 1))),
    "noise": ("f:ab", lambda x: x + tf.random.stateless_normal(tf.shape(x), [1, 2])),
    "dropout": ("f:ab", lambda x: nn.dropout(x, 0.5)),
    "sample": ("f:ab", lambda x: tf.random.categorical(x, 9)),
    "one_hot": ("i:ab", lambda x: tf.one_hot(x, 5, axis=1)),
    "sequence_mask": ("i:a f:ab", lambda n, x: tf.sequence_mask(n, size(x, 1))),
    "longest_mask": ("i:a", lambda n: tf.sequence_mask(n + size(n))),
}
REDUCTIONS = {
    "sum": ("f:abc", lambda x: tf.reduce_sum(x, [0, -1])),
    "mean": ("f:abc", lambda x: x - tf.reduce_mean(x, 1, keepdims=True)),
    "extremes": (
        "f:ab",
        lambda x: tf.reduce_max(x, 1) * tf.reduce_min(x, 1) * tf.reduce_prod(x, 1),
    ),
    "any_and_all": ("p:ab", lambda p: tf.stack([tf.reduce_any(p, 1), tf.reduce_all(p, 1)], 1)),
    "whole_sum": ("f:ab", lambda x: x / tf.reduce_sum(x)),
    "no_axes": ("f:ab", lambda x: tf.reduce_sum(x, [])),
    "euclidean": ("f:ab", lambda x: tf.math.reduce_euclidean_norm(x, 1)),
    "l2_loss": ("f:ab", nn.l2_loss),
    "l2_normalize": ("f:ab", lambda x: nn.l2_normalize(x, -1)),
    "argmax": ("f:abc", lambda x: tf.argmax(x, 1) + tf.argmin(x, 1)),
    "softmax": ("f:abc", lambda x: nn.softmax(x) + nn.log_softmax(x)),
    "softmax_middle": ("f:abc", lambda x: nn.softmax(x, 1)),
    "cumsum": ("f:abc", lambda x: tf.cumsum(x, 1, reverse=True)),
    "cumprod": ("f:ab", lambda x: tf.math.cumprod(x, -1)),
    "top_k": ("f:abc", lambda x: tuple(nn.top_k(x, 2))),
    "in_top_k": ("i:a f:ab", lambda t, x: nn.in_top_k(t, x, 2)),
    "sort": ("f:abc", lambda x: tf.sort(x, 1)),
    "searchsorted": ("f:ab f:ac", lambda x, y: tf.searchsorted(tf.sort(x), y)),
    "cross_entropy": ("f:ab f:ab", lambda y, x: nn.softmax_cross_entropy_with_logits(unit(y), x)),
    "sparse_cross_entropy": ("i:a f:ab", nn.sparse_softmax_cross_entropy_with_logits),
    "norm_inference": ("f:abdc", lambda x: batch_norm(x, False)),
    "norm_training": ("f:abdc", lambda x: batch_norm(x, True)),
    "norm_channels_first": ("f:acbd", lambda x: batch_norm(x, False, "NCHW")),
    "local_response": ("f:abdc", nn.local_response_normalization),
    "spectrum": ("f:ah", lambda x: tf.abs(tf.signal.rfft(x, [8]))),
    "spectrogram": ("f:ai", lambda x: tf.abs(tf.signal.stft(x, 8, 4))),
    "fourier": ("f:abh", lambda x: tf.math.real(tf.signal.fft2d(tf.complex(x, x)))),
    "inverse_spectrum": ("f:ac", lambda x: tf.signal.irfft(tf.complex(x, x), [8])),
}
PRODUCTS = {
    "matmul": ("f:ab f:bc", tf.matmul),
    "matmul_transposed": ("f:ba f:cb", lambda x, y: tf.matmul(x, y, True, True)),
    "gram": ("f:ab", lambda x: tf.matmul(x, x, transpose_b=True)),
    "batch_matmul": ("f:dabc f:acn", tf.matmul),
    "batch_adjoint": ("f:acb f:adc", lambda x, y: tf.matmul(x, y, adjoint_a=True, adjoint_b=True)),
    "dense": ("f:abc", lambda x: nn.relu(x @ weights(5, 6) + weights(6))),
    "flat_dense": ("f:abc", lambda x: tf.reshape(x, [-1, 20]) @ weights(20, 6)),
    "tensordot": ("f:abc", lambda x: tf.tensordot(x, weights(5, 6), 1)),
    "einsum": ("f:abc f:adc", lambda x, y: tf.einsum("abc,adc->adb", x, y)),
    "einsum_ellipsis": ("f:abc", lambda x: tf.einsum("...c,cde->...de", x, weights(5, 2, 3))),
    "cholesky": ("f:abc", lambda x: linalg.cholesky(well_conditioned(x))),
    "inverse": ("f:abc", lambda x: linalg.inv(well_conditioned(x))),
    "determinant": ("f:abc", lambda x: linalg.det(well_conditioned(x))),
    "solve": ("f:abc f:abd", lambda x, y: linalg.solve(well_conditioned(x), y)),
    "triangular": ("f:abc f:abd", lambda x, y: linalg.triangular_solve(well_conditioned(x), y)),
    "cross": ("f:bn f:bn", linalg.cross),
}
INDEXING = {
    "gather": ("f:abc i:d", lambda x, i: tf.gather(x, i, axis=1)),
    "embedding": ("i:ab", lambda i: nn.embedding_lookup(weights(9, 5), i)),
    "batch_gather": ("f:abc i:ad", lambda x, i: tf.gather(x, i, batch_dims=1)),
    "gather_nd": ("f:abc i:de", tf.gather_nd),
    "batch_gather_nd": ("f:abc i:adk", lambda x, i: tf.gather_nd(x, i, batch_dims=1)),
    "own_row": ("f:abc i:a", lambda x, i: tf.gather_nd(x, tf.stack([tf.range(size(x)), i], 1))),
    "other_row": (
        "f:abc i:a",
        lambda x, i: tf.gather_nd(x, tf.stack([i, tf.range(size(x)) % 3], 1)),
    ),
    "scatter": ("i:ak f:ab", lambda i, x: tf.scatter_nd(i, x, [3, size(x, 1)])),
    "scatter_add": ("f:ab i:ck f:cb", tf.tensor_scatter_nd_add),
    "segment_sum": ("f:ab i:a", lambda x, i: tf.math.unsorted_segment_sum(x, i, 3)),
    "sorted_segments": ("f:ab", lambda x: tf.math.segment_sum(x, tf.range(size(x)) // 2)),
    "where": ("p:ab", tf.where),
    "boolean_mask": ("f:ab p:a", tf.boolean_mask),
    "unique": ("i:a", lambda x: tf.unique(x)[1]),
    "bincount": ("i:ab", lambda x: tf.math.bincount(x, minlength=3, maxlength=3, axis=-1)),
}
IMAGES = {
    "conv": ("f:abdc", lambda x: nn.conv2d(x, weights(3, 2, 5, 4), [1, 2, 1, 1], "SAME")),
    "conv_valid": ("f:atdc", lambda x: nn.conv2d(x, weights(2, 2, 5, 4), 1, "VALID", dilations=2)),
    "conv_pointwise": ("f:abdc", lambda x: nn.conv2d(x, weights(1, 1, 5, 4), 1, "SAME")),
    "conv_explicit": (
        "f:abdc",
        lambda x: nn.conv2d(x, weights(2, 2, 5, 4), 1, [[0, 0], [1, 2], [0, 1], [0, 0]]),
    ),
    "conv_groups": ("f:abcd", lambda x: nn.conv2d(x, weights(2, 2, 3, 4), 1, "SAME")),
    "conv_1d": ("f:atc", lambda x: nn.conv1d(x, weights(3, 5, 4), 2, "SAME")),
    "conv_3d": ("f:abdtc", lambda x: nn.conv3d(x, weights(2, 2, 3, 5, 4), [1, 1, 2, 3, 1], "SAME")),
    "atrous": ("f:atdc", lambda x: nn.atrous_conv2d(x, weights(3, 3, 5, 4), 2, "SAME")),
    "depthwise": (
        "f:abdc",
        lambda x: nn.depthwise_conv2d(x, weights(2, 3, 5, 2), [1] * 4, "VALID"),
    ),
    "transposed": ("f:abdc", lambda x: upsampled(x, size(x))),
    "transposed_fixed": ("f:abdc", lambda x: upsampled(x, 3)),
    "transposed_3d": (
        "f:abdec",
        lambda x: nn.conv3d_transpose(x, weights(2, 2, 2, 3, 5), [size(x), 8, 12, 4, 3], 2),
    ),
    "max_pool": ("f:atdc", lambda x: nn.max_pool2d(x, [3, 1], [2, 1], "SAME")),
    "average_pool": ("f:atdc", lambda x: nn.avg_pool2d(x, 2, 2, "VALID")),
    "pool_3d": (
        "f:abdtc",
        lambda x: nn.max_pool3d(x, 2, 2, "SAME") + nn.avg_pool3d(x, 2, 2, "SAME"),
    ),
    "dilation": (
        "f:abdc",
        lambda x: nn.dilation2d(x, weights(2, 2, 5), [1] * 4, "SAME", "NHWC", [1] * 4),
    ),
    "patches": (
        "f:abdc",
        lambda x: image.extract_patches(x, [1, 2, 2, 1], [1, 2, 2, 1], [1] * 4, "VALID"),
    ),
    "resize": ("f:abdc", lambda x: image.resize(x, [9, 7]) + image.resize(x, [9, 7], "nearest")),
    "resize_cubic": ("f:abdc", lambda x: image.resize(x, [9, 7], "bicubic")),
    "resize_smooth": ("f:abdc", lambda x: image.resize(x, [2, 2], antialias=True)),
    "resize_by_size": ("f:abdc", lambda x: image.resize(x, [size(x), 7])),
    "crop_and_resize": (
        "f:abdc f:tb",
        lambda x, y: image.crop_and_resize(x, unit(y), tf.zeros([size(y)], "int32"), [2, 2]),
    ),
    "colours": ("f:abdn", lambda x: image.adjust_hue(image.rgb_to_hsv(unit(x)), 0.1)),
    "contrast": ("f:abdn", lambda x: image.adjust_contrast(x, 2.0)),
    "standardise": ("f:abdn", image.per_image_standardization),
    "suppress": ("f:ab f:a", lambda x, y: image.non_max_suppression(unit(x), y, 2)),
}
CONTROL = {
    "branch": ("f:ab p:", lambda x, p: tf.cond(p, lambda: x * 2, lambda: tf.tanh(x))),
    "mixing_branch": (
        "f:ab p:",
        lambda x, p: tf.cond(p, lambda: tf.cumsum(x), lambda: tf.cumsum(x) + 1),
    ),
    "branch_on_rows": ("f:ab", lambda x: tf.cond(tf.reduce_sum(x) > 0, lambda: x, lambda: -x)),
    "branch_on_size": ("f:ab", lambda x: tf.cond(size(x) > 4, lambda: x, lambda: -x)),
    "nested_branches": (
        "f:ab p: p:",
        lambda x, p, q: tf.cond(p, lambda: tf.cond(q, lambda: x, lambda: -x), lambda: x * x),
    ),
    "switch": ("f:ab i:", lambda x, i: tf.switch_case(i, [lambda: x, lambda: -x, lambda: x * x])),
    "loop": ("f:ab", lambda x: repeated(x, 3, lambda y: tf.tanh(y) + x)),
    "mixing_loop": ("f:ab", lambda x: repeated(x, 3, tf.cumsum)),
    "loop_by_size": ("f:ab", lambda x: repeated(x, size(x), tf.tanh)),
    "nested_loops": ("f:ab", lambda x: repeated(x, 2, lambda y: repeated(y, 2, nn.softmax))),
    "branch_in_loop": (
        "f:ab p:",
        lambda x, p: repeated(x, 2, lambda y: tf.cond(p, lambda: y + 1, lambda: nn.softmax(y))),
    ),
    "scan": ("f:abc", lambda x: tf.scan(lambda s, y: tf.tanh(s + y), x)),
    "map": ("f:abc", lambda x: tf.map_fn(nn.softmax, x)),
    "list": ("f:ab", written),
    "growing_list": ("f:ab", grown),
    "assert_values": ("f:ab", lambda x: asserted(x, tf.reduce_all(x < 100))),
    "assert_size": ("f:ab", lambda x: asserted(x, size(x) == 3)),
}
OPS = ELEMENTWISE | LAYOUT | SOURCES | REDUCTIONS | PRODUCTS | INDEXING | IMAGES | CONTROL
