"""Makes a whole training step of a model: draws a plan, sizes and an optimizer, and lowers it."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

_SIZES = {
    "batch": (32, 64),
    "seq": (64, 256),
    "side": (16, 32),
    "embed": (128, 256, 512),
    "mlp": (512, 1024),
    "heads": (8, 16),
    "head": (16, 32),
    "vocab": (1024, 4096),
    "expert": (8, 16),
    "layer": (3, 4),
}


class Plan(NamedTuple):
    """For each mesh axis, the dimensions that it splits, the preferred first."""

    meshes: tuple[tuple[int, ...], ...]
    activations: dict[str, str]
    weights: dict[str, str]
    moments: dict[str, str] | None = None
    """Those of the optimizer's state, if they differ from the weights'."""


_TENSOR = "mlp heads vocab"
_FLAT, _GRID, _CUBE = ((8,), (16,)), ((2, 4), (4, 2), (4, 4), (8, 2)), ((2, 2, 2), (2, 4, 2))
_PLANS = (
    Plan(_FLAT, {"data": "batch"}, {}),
    Plan(_FLAT, {"data": "batch"}, {}, {"data": "embed mlp"}),
    Plan(_FLAT, {"fsdp": "batch"}, {"fsdp": "embed mlp"}),
    Plan(_GRID, {"data": "batch", "fsdp": "batch"}, {"fsdp": "embed mlp"}),
    Plan(_GRID, {"data": "batch", "tensor": _TENSOR}, {"tensor": _TENSOR}),
    Plan(_GRID, {"fsdp": "batch", "tensor": _TENSOR}, {"fsdp": "embed", "tensor": _TENSOR}),
    Plan(_GRID, {"data": "batch", "tensor": f"{_TENSOR} seq"}, {"tensor": _TENSOR}),
    Plan(_GRID, {"fsdp": "batch", "context": "seq"}, {"fsdp": "embed"}),
    Plan(_GRID, {"fsdp": "batch", "expert": "expert batch"}, {"fsdp": "embed", "expert": "expert"}),
    Plan(
        _CUBE,
        {"data": "batch", "fsdp": "batch", "tensor": _TENSOR},
        {"fsdp": "embed", "tensor": _TENSOR},
    ),
)


class Model(NamedTuple):
    """A loss, or a step that is not trained. Each array is named with its dimensions.

    A leading `#` means integers, and a dimension that ends in `_` is never split.
    """

    function: Callable[..., Any]
    weights: dict[str, str]
    inputs: dict[str, str]
    is_trained: bool


def model(
    models: dict[str, Model], inputs: dict[str, str], is_trained: bool = True, **weights: str
) -> Callable[[Any], Any]:
    def register(function: Any) -> Any:
        models[function.__name__] = Model(function, weights, inputs, is_trained)
        return function

    return register


class Step:
    """The choices of one step. `at(x, "batch seq embed")` constrains an activation."""

    def __init__(self, draw: random.Random, devices: Callable[[int], Sequence[Any]]) -> None:
        self.plan = draw.choice(_PLANS)
        shape = draw.choice(self.plan.meshes)
        grid = np.array(devices(math.prod(shape))).reshape(shape)
        self.mesh = Mesh(grid, tuple(self.plan.activations))
        self.sizes = {name: draw.choice(sizes) for name, sizes in _SIZES.items()}
        self.dtype = draw.choice([jnp.bfloat16, jnp.float32])
        self.constrains, self.scans, self.remats, self.clips, self.accumulates = (
            draw.random() < chance for chance in (0.8, 0.6, 0.5, 0.5, 0.15)
        )

    def sharding(self, dims: str, shape: Sequence[int], rules: dict[str, str]) -> NamedSharding:
        names, spec = dims.lstrip("#").split(), [()] * len(shape)
        for axis, liked in rules.items():
            dim = next((names.index(name) for name in liked.split() if name in names), None)
            if dim is not None:
                shards = math.prod(self.mesh.shape[a] for a in (*spec[dim], axis))
                spec[dim] += () if shape[dim] % shards else (axis,)
        return NamedSharding(self.mesh, PartitionSpec(*(axes or None for axes in spec)))

    def arrays(self, declared: dict[str, str], rules: dict[str, str]) -> dict[str, Any]:
        arrays = {}
        for name, dims in declared.items():
            words = dims.lstrip("#").replace("_", "").split()
            shape = [self.sizes.get(word) or int(word) for word in words]
            dtype, sharding = (
                "int32" if "#" in dims else "float32",
                self.sharding(dims, shape, rules),
            )
            arrays[name] = jax.ShapeDtypeStruct(shape, dtype, sharding=sharding)
        return arrays

    def __call__(self, value: Any, dims: str) -> Any:
        if not self.constrains:
            return value
        return lax.with_sharding_constraint(
            value, self.sharding(dims, value.shape, self.plan.activations)
        )

    def layers(self, layer: Callable[[Any, Any], Any], x: Any, weights: dict[str, Any]) -> Any:
        """Apply a layer once for each slice of the weights whose names begin with `l_`."""
        stacked = {name[2:]: w for name, w in weights.items() if name.startswith("l_")}
        layer = jax.checkpoint(layer) if self.remats else layer
        if self.scans:
            return lax.scan(lambda y, w: (layer(y, w), None), x, stacked)[0]
        for index in range(2):
            x = layer(x, {name: w[index] for name, w in stacked.items()})
        return x

    def cast(self, tree: Any) -> Any:
        return jax.tree.map(lambda x: x.astype(self.dtype) if x.dtype == jnp.float32 else x, tree)


def lowered_step(chosen: Model, seed: str, devices: Callable[[int], Sequence[Any]]) -> Any:
    at = Step(random.Random(seed), devices)
    weights = at.arrays(chosen.weights, at.plan.weights)
    inputs = at.arrays(chosen.inputs, at.plan.activations)

    def forward(weights: Any, inputs: Any) -> Any:
        return chosen.function(at, at.cast(weights), **at.cast(inputs))

    if not chosen.is_trained:
        return jax.jit(forward).lower(weights, inputs)

    def train_step(weights: Any, moments: Any, inputs: Any) -> Any:
        loss, gradients = _gradients(at, forward, weights, inputs)
        if at.clips:
            norm = jnp.sqrt(sum((g**2).sum() for g in gradients.values()))
            gradients = {name: g / jnp.maximum(norm, 1) for name, g in gradients.items()}
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, moments[0], gradients)
        squares = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, moments[1], gradients)
        weights = jax.tree.map(lambda w, m, v: w - m / jnp.sqrt(v + 1e-8), weights, means, squares)
        return weights, (means, squares), loss

    moments = (at.arrays(chosen.weights, at.plan.moments or at.plan.weights),) * 2
    kept = jax.tree.map(lambda array: array.sharding, (weights, moments))
    step = jax.jit(train_step, out_shardings=(*kept, None), donate_argnums=(0, 1))
    return step.lower(weights, moments, inputs)


def _gradients(at: Step, forward: Callable[..., Any], weights: Any, inputs: Any) -> Any:
    differentiated = jax.value_and_grad(lambda *both: forward(*both).astype(jnp.float32))
    if not at.accumulates:
        return differentiated(weights, inputs)

    def add(total: Any, microbatch: Any) -> Any:
        return jax.tree.map(jnp.add, total, differentiated(weights, microbatch)), None

    halves = jax.tree.map(lambda x: x.reshape(-1, 2, *x.shape[1:]).swapaxes(0, 1), inputs)
    return lax.scan(add, (0.0, jax.tree.map(jnp.zeros_like, weights)), halves)[0]
