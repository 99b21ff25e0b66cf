"""A device's capacity and peak rates, read from one of the shipped files or from a user's."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inspector.errors import OptionError
from inspector.files import bundled
from inspector.files.bundled import hardware_names
from inspector.files.text import decode
from inspector.passes.job import Job
from inspector.passes.sharding import HARDWARE

_MATRIX_KEYS = {8: "int8_tflops", 16: "bf16_tflops", 32: "f32_tflops", 64: "f64_tflops"}
_REQUIRED = ("memory_gib", "bandwidth_gb_s", "bf16_tflops")
_NUMBERS = (*_REQUIRED, "int8_tflops", "f32_tflops", "f64_tflops", "vector_tflops", "link_gb_s")
_VECTOR_SHARE = 1 / 16
"""Of the matrix units' rate, where a file gives no other. It is an A100's, and about an H100's."""
_PCIE_GB_S = 32


@dataclass(frozen=True, slots=True)
class Hardware:
    """One device. Rates are peaks, in bytes or operations a second."""

    name: str
    capacity: int
    bandwidth: float
    matrix_rates: Mapping[int, float]
    """By the operands' width in bits."""
    vector_rate: float
    link_bandwidth: float
    """What one device can receive from the others."""

    def matrix_rate(self, bits: int) -> float:
        """That of the narrowest type that is wide enough."""
        return self.matrix_rates[min((b for b in self.matrix_rates if b >= bits), default=64)]


def hardware_of(job: Job) -> Hardware | None:
    return load_hardware(name) if (name := job.text(HARDWARE)) else None


def load_hardware(name_or_file: str) -> Hardware:
    is_shipped = name_or_file.lower() in hardware_names()
    path = bundled.HARDWARE / f"{name_or_file.lower()}.toml" if is_shipped else Path(name_or_file)
    try:
        text = decode(path.expanduser().read_bytes(), errors="strict")
        return _hardware(tomllib.loads(text), path.stem)
    except FileNotFoundError:
        raise OptionError(
            f"--hardware `{name_or_file}` is neither a file nor one of "
            f"{', '.join(hardware_names())}."
        ) from None
    except tomllib.TOMLDecodeError as error:
        raise OptionError(f"the hardware file `{name_or_file}` is not TOML: {error}.") from None
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise OptionError(f"the hardware file `{name_or_file}` cannot be used: {reason}.") from None


def _hardware(table: Mapping[str, Any], default_name: str) -> Hardware:
    for key, number in table.items():
        if key in ("name", "source"):
            continue
        if key not in _NUMBERS:
            raise ValueError(f"`{key}` is not one of name, source, {', '.join(_NUMBERS)}")
        if isinstance(number, str):
            raise ValueError(f'`{key}` should be a number without quotes, not `"{number}"`')
        if type(number) not in (int, float) or not number >= 1e-6:
            raise ValueError(f"`{key}` should be a number above 0, not `{number}`")
        if number >= 1e9:
            raise ValueError(f"`{key}` is {number:g}, which is too large for the unit in its name")
    for key in _REQUIRED:
        if key not in table:
            raise ValueError(f"`{key}` is missing")
    vector = table.get("vector_tflops", table["bf16_tflops"] * _VECTOR_SHARE)
    defaults = dict.fromkeys(_MATRIX_KEYS.values(), table["bf16_tflops"]) | {"f64_tflops": vector}
    return Hardware(
        str(table.get("name", default_name)),
        math.floor(table["memory_gib"] * 2**30),
        table["bandwidth_gb_s"] * 1e9,
        {bits: table.get(key, defaults[key]) * 1e12 for bits, key in _MATRIX_KEYS.items()},
        vector * 1e12,
        table.get("link_gb_s", _PCIE_GB_S) * 1e9,
    )
