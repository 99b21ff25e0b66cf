"""Exports the sharding examples. It needs JAX, which Graph Inspector itself does not.

python make.py
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 8)

HERE = Path(__file__).parent
ROW = Mesh(np.array(jax.devices()), ("data",))
GRID = Mesh(np.array(jax.devices()).reshape(2, 4), ("data", "model"))


def mlp(x: Array, w_in: Array, w_out: Array) -> Array:
    with jax.named_scope("mlp"):
        return jnp.tanh(x @ w_in) @ w_out


def training_step(x: Array, y: Array, w: Array) -> Array:
    def loss(w: Array) -> Array:
        return jnp.sum((jnp.tanh(x @ w) - y) ** 2)

    return w - 0.01 * jax.grad(loss)(w)


def residual_mlp(x: Array, w_in: Array, w_out: Array) -> Array:
    return x + mlp(x, w_in, w_out)


def forgotten_constraint(x: Array, w_in: Array, w_out: Array) -> Array:
    with jax.named_scope("mlp"):
        hidden = jnp.tanh(x @ w_in)
        # Written when there was only a data axis: `None` means "not split", not "as you like".
        hidden = lax.with_sharding_constraint(hidden, on(GRID, "data", None))
        return hidden @ w_out


def manual_matmul(x: Array, w: Array) -> Array:
    def on_each_device(x: Array, w: Array) -> Array:
        return lax.psum(x @ w, "model")

    specs = PartitionSpec("data", "model"), PartitionSpec("model", None)
    matmul = jax.shard_map(
        on_each_device, mesh=GRID, in_specs=specs, out_specs=PartitionSpec("data")
    )
    return jnp.tanh(matmul(jnp.tanh(x), w))


def language_model_loss(params: Any, batch: Any) -> Array:
    x = lax.with_sharding_constraint(params["embedding"][batch["tokens"]], on(GRID, "data"))
    for name in ("layer_0", "layer_1"):
        with jax.named_scope(name):
            w = params[name]
            hidden = jnp.tanh((x * w["scale"]) @ w["gate"]) * (x @ w["up"])
            x = lax.with_sharding_constraint(x + hidden @ w["down"], on(GRID, "data"))
    logits = x @ params["head"]
    return jnp.mean((logits - jax.nn.one_hot(batch["labels"], logits.shape[-1])) ** 2)


def momentum_step(params: Any, opt_state: Any, batch: Any) -> Any:
    gradients = jax.grad(language_model_loss)(params, batch)
    with jax.named_scope("optimizer"):
        trace = jax.tree.map(lambda m, g: 0.9 * m + g, opt_state["trace"], gradients)
        params = jax.tree.map(lambda w, m: w - 0.01 * m, params, trace)
    return {"params": params, "opt_state": {"trace": trace}}


def export_transposed_spec() -> None:
    # `down` has the spec of `up`, though its dimensions come the other way round.
    spec = on(GRID, "data", "model")
    up, down = floats(1024, 4096, spec), floats(4096, 1024, spec)
    scale = jax.ShapeDtypeStruct((1024,), jnp.float32, sharding=on(GRID))
    layer = {"scale": scale, "gate": up, "up": up, "down": down}
    table, head = floats(8192, 1024, on(GRID, "model", "data")), floats(1024, 8192, spec)
    params = {"embedding": table, "layer_0": layer, "layer_1": layer, "head": head}
    ids = jax.ShapeDtypeStruct((16, 1024), jnp.int32, sharding=on(GRID, "data"))
    state = {"params": params, "opt_state": {"trace": params}}
    kept = jax.tree.map(lambda array: array.sharding, state)
    inputs = *state.values(), {"tokens": ids, "labels": ids}
    export(
        "transposed_spec.mlir", momentum_step, *inputs, out_shardings=kept, donate_argnums=(0, 1)
    )


def on(mesh: Mesh, *axes: str | None) -> NamedSharding:
    return NamedSharding(mesh, PartitionSpec(*axes))


def floats(rows: int, columns: int, sharding: NamedSharding | None = None) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct((rows, columns), jnp.float32, sharding=sharding)


def export(name: str, model: Callable[..., Array], *inputs: Any, **options: Any) -> None:
    text = jax.jit(model, **options).lower(*inputs).as_text(debug_info=True)
    (HERE / name).write_text(text.rstrip() + "\n")


def main() -> None:
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    jax.config.update("jax_traceback_in_locations_limit", 1)
    rows = floats(4096, 1024, on(ROW, "data"))
    export("data_parallel.mlir", training_step, rows, rows, floats(1024, 1024, on(ROW)))
    stored = floats(1024, 2048, on(ROW, "data")), floats(2048, 1024, on(ROW, "data"))
    export("fsdp.mlir", residual_mlp, rows, *stored)
    x = floats(4096, 1024, on(GRID, "data"))
    w_in, w_out = floats(1024, 4096, on(GRID, None, "model")), floats(4096, 1024, on(GRID, "model"))
    export("megatron_mlp.mlir", residual_mlp, x, w_in, w_out)
    export("accidental_all_gather.mlir", forgotten_constraint, x, w_in, w_out)
    export("manual_matmul.mlir", manual_matmul, floats(4096, 1024), floats(1024, 512))
    export_transposed_spec()


if __name__ == "__main__":
    main()
