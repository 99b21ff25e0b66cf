"""Asks XLA's GPU back end how much memory a program needs."""

from __future__ import annotations

import lzma
from pathlib import Path

import jax
from jax.experimental import topologies

from tools.checking import CompilerError, Json
from tools.verify_cost.programs.models import HELD_OUT, TUNED
from tools.verify_cost.programs.steps import MODES, lowered

jax.config.update("jax_platforms", "cpu")

_SETS = {"tuned": TUNED, "held-out": HELD_OUT}
H100 = """
platform_name: "CUDA"
device_description_str: "NVIDIA H100 80GB HBM3"
runtime_version { major: 12 minor: 9 }
dnn_version_info { major: 9 minor: 22 }
gpu_device_info {
  cuda_compute_capability { major: 9 }
  core_count: 132 fpus_per_core: 128 clock_rate_ghz: 1.98
  device_memory_size: 85049802752 memory_bandwidth: 3352320000000 l2_cache_size: 52428800
  threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472 registers_per_core_limit: 65536 registers_per_block_limit: 65536
}
"""


def cases(selected: list[str]) -> dict[str, tuple[str, str, str]]:
    """Each case's set, network and mode."""
    return {
        f"{name}.{mode}": (group, name, mode)
        for group, networks in _SETS.items()
        for name in networks
        for mode in MODES
        if not selected or {group, f"{name}.{mode}"}.intersection(selected)
    }


def record(program: tuple[str, str, str], case: Path) -> Json:
    group, name, mode = program
    topology = topologies.get_topology_desc(
        platform="cuda", target_config=H100, topology=f"1x1x{MODES[mode]}"
    )
    before = lowered(*_SETS[group][name], mode, topology.devices)
    try:
        after = before.compile({"xla_gpu_autotune_level": "0"})
    except jax.errors.JaxRuntimeError as error:
        raise CompilerError(error) from error
    for suffix, text in (("mlir", before.as_text(debug_info=True)), ("hlo", after.as_text())):
        portable = text.replace(f"{Path.cwd()}/", "")
        Path(f"{case}.{suffix}.xz").write_bytes(lzma.compress(portable.encode()))
    memory = after.memory_analysis()
    outputs = memory.output_size_in_bytes - memory.alias_size_in_bytes
    peak = memory.argument_size_in_bytes + outputs + memory.temp_size_in_bytes
    return {"set": group, "arguments": memory.argument_size_in_bytes, "peak": peak}
