"""The layers that the programs share."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from tools.verify_batch.programs.program import Program


def rows(x):
    return jnp.arange(x.shape[0])


@jax.jit
def dense(x, w):
    return jnp.tanh(x @ w)


def norm(x, axis=-1):
    return (x - x.mean(axis, keepdims=True)) * lax.rsqrt(x.var(axis, keepdims=True) + 0.1)


def attend(q, k, v):
    return jax.nn.softmax(q @ k.mT) @ v


def conv(x, kernel, **options):
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layout, **options)


def rnn(xs, wi, wh, start=None, then=jnp.tanh):
    start = jnp.zeros((xs.shape[1], len(wh))) if start is None else start
    return lax.scan(lambda h, x: (then(x @ wi + h @ wh),) * 2, start, xs)


def lstm(xs, wi, wh):
    def step(state, x):
        i, f, g, o = jnp.split(jax.nn.sigmoid(x @ wi + state[0] @ wh), 4, -1)
        cell = f * state[1] + i * g
        return (o * jnp.tanh(cell), cell), cell

    return lax.scan(step, (jnp.zeros((xs.shape[1], len(wh))),) * 2, xs)[1]


def flax_model(argument, module, faults=0):
    """The weights come first, as they do in `module.apply`."""
    (example,) = Program(argument, module).inputs(2, np.random.default_rng(0))
    leaves, tree = jax.tree.flatten(jax.eval_shape(module.init, jax.random.key(0), example))
    shapes = ["x".join(map(str, leaf.shape)) for leaf in leaves]

    def apply(*arrays):
        return module.apply(tree.unflatten(arrays[:-1]), arrays[-1], mutable=True)[0]

    return Program(" ".join([*shapes, argument]), apply, faults)
