"""Exports the cost examples. It needs JAX, which Graph Inspector itself does not.

python make.py
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 8)

HERE = Path(__file__).parent
Weights = dict[str, Array]
Layer = Callable[[Array, Weights], tuple[Array, None]]


def layer(x: Array, weights: Weights) -> tuple[Array, None]:
    with jax.named_scope("mlp"):
        hidden = jnp.tanh(x @ weights["up"].astype(x.dtype))
        return x + hidden @ weights["down"].astype(x.dtype), None


def train_step(
    apply: Layer, params: Weights, momentum: Weights, x: Array
) -> tuple[Weights, Weights]:
    def loss(params: Weights) -> Array:
        return jnp.square(lax.scan(apply, x, params)[0]).sum()

    gradients = jax.grad(loss)(params)
    with jax.named_scope("optimizer"):
        momentum = jax.tree.map(lambda old, new: 0.9 * old + new, momentum, gradients)
        return jax.tree.map(lambda weight, step: weight - 0.01 * step, params, momentum), momentum


def export(name: str, apply: Layer, layers: int, rows: int, devices: int) -> None:
    mesh = Mesh(np.array(jax.devices()[:devices]), ("data",))
    whole, split = (NamedSharding(mesh, PartitionSpec(*axes)) for axes in ((), ("data",)))
    shapes = {"up": (layers, 4096, 16384), "down": (layers, 16384, 4096)}
    place = {"sharding": whole} if devices > 1 else {}
    weights = {key: jax.ShapeDtypeStruct(s, jnp.float32, **place) for key, s in shapes.items()}
    x = jax.ShapeDtypeStruct((rows, 4096), jnp.bfloat16, sharding=split if devices > 1 else None)
    step = partial(train_step, apply)
    step.__name__ = train_step.__name__
    lowered = jax.jit(step, donate_argnums=(0, 1)).lower(weights, weights, x)
    (HERE / name).write_text(lowered.as_text(debug_info=True).rstrip() + "\n")


def main() -> None:
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    jax.config.update("jax_traceback_in_locations_limit", 1)
    export("replicated_weights.mlir", jax.checkpoint(layer), layers=64, rows=65536, devices=8)
    export("saved_activations.mlir", layer, layers=24, rows=32768, devices=1)
    export("rematerialised.mlir", jax.checkpoint(layer), layers=24, rows=32768, devices=1)


if __name__ == "__main__":
    main()
