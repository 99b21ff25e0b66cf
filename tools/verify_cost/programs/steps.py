"""Makes a network into a program: a forward pass or a training step, on one device or eight."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

MODES = {"infer": 1, "train": 1, "fsdp": 8}
"""With the number of devices. `fsdp` trains with the batch and the weights split."""


def lowered(
    network: Callable[..., Any], batch: jax.ShapeDtypeStruct, mode: str, devices: Sequence[Any]
) -> jax.stages.Lowered:
    dtype = batch.dtype if jnp.issubdtype(batch.dtype, jnp.floating) else jnp.bfloat16
    mesh = Mesh(np.array(devices), ("data",))

    def placed(leaf: Any) -> jax.ShapeDtypeStruct:
        splits = leaf.ndim > 1 and leaf.shape[0] % len(devices) == 0 and len(devices) > 1
        spec = PartitionSpec("data") if splits else PartitionSpec()
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, sharding=NamedSharding(mesh, spec))

    def predict(params: list[jax.Array], x: jax.Array) -> jax.Array:
        remaining = iter(params)
        return network(lambda *_: next(remaining).astype(dtype), x)

    def loss(params: list[jax.Array], x: jax.Array) -> jax.Array:
        return -jax.nn.log_softmax(predict(params, x).astype(jnp.float32))[..., 0].mean()

    def train(params: list[jax.Array], opt_state: Any, x: jax.Array) -> Any:
        value, gradients = jax.value_and_grad(loss)(params, x)
        updates, opt_state = optimizer.update(gradients, opt_state, params)
        return optax.apply_updates(params, updates), opt_state, value

    shapes: list[tuple[int, ...]] = []
    jax.eval_shape(lambda x: network(lambda *s: shapes.append(s) or jnp.zeros(s, dtype), x), batch)
    params = [jax.ShapeDtypeStruct(s, dtype if mode == "infer" else jnp.float32) for s in shapes]
    if mode == "infer":
        return jax.jit(predict).lower(*jax.tree.map(placed, (params, batch)))
    optimizer = optax.adamw(1e-3)
    arguments = jax.tree.map(placed, (params, jax.eval_shape(optimizer.init, params), batch))
    state = jax.tree.map(lambda leaf: leaf.sharding, arguments[:2])
    return jax.jit(train, donate_argnums=(0, 1), out_shardings=(*state, None)).lower(*arguments)
