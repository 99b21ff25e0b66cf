"""Asks XLA's GPU pipeline which collectives a step needs."""

from __future__ import annotations

import lzma
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jax
from jax.experimental import topologies

from inspector.model.document import Document
from tools.checking import CompilerError, Json
from tools.verify_cost.oracle import H100
from tools.verify_traffic.programs.models import HELD_OUT, TUNED
from tools.verify_traffic.programs.plans import lowered_step

_SETS = {"tuned": TUNED, "held-out": HELD_OUT}
# The passes that follow layout assignment merge collectives, which would hide their number.
_OPTIONS = {"xla_gpu_autotune_level": 0, "xla_early_exit_with_layouts": True}


def cases(selected: list[str]) -> dict[str, tuple[str, str, str]]:
    """Each case's set, model and seed."""
    return {
        f"{name}-{seed}": (group, name, seed)
        for only, _, seed in (word.rpartition("-") for word in selected or ["held-out-0"])
        for group, models in _SETS.items()
        for name in models
        if only in (group, name)
    }


@cache
def _devices(count: int) -> Sequence[Any]:
    layout = f"1x{count}x1"
    return topologies.get_topology_desc(
        platform="cuda", target_config=H100, topology=layout
    ).devices


def record(program: tuple[str, str, str], case: Path) -> Json:
    group, name, seed = program
    lowered = lowered_step(_SETS[group][name], f"{name} {seed}", _devices)
    try:
        compiled = lowered.compile(_OPTIONS).as_text()
    except jax.errors.JaxRuntimeError as error:
        raise CompilerError(error) from error
    Path(f"{case}.mlir.xz").write_bytes(lzma.compress(lowered.as_text().encode()))
    traffic = Document.from_text(compiled).run("collectives").extra_json()["traffic"]
    if traffic["uncounted"]:
        raise CompilerError("its module has collectives whose bytes cannot be counted")
    return {"set": group, "by_kind": traffic["by_kind"]}
