"""The shipped files: inside the package in a wheel, beside it in a checkout."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent

RESOURCES = _ROOT / "resources"
EXAMPLES = _ROOT / "example_graphs"
MANUAL = _ROOT / "docs"
HARDWARE = RESOURCES / "hardware"


@cache
def hardware_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in HARDWARE.iterdir()))


def is_shipped(path: Path) -> bool:
    return any(path.resolve().is_relative_to(folder) for folder in (RESOURCES, EXAMPLES))


@dataclass(frozen=True, slots=True)
class Example:
    """A shipped graph, with the pass that it shows."""

    path: Path
    title: str
    teaches: str
    pass_name: str
    options: Mapping[str, bool | int | str | tuple[str, ...]]


@cache
def examples() -> tuple[Example, ...]:
    """Each folder of examples has a `gallery.json`, and is named after the pass that they show."""
    return tuple(
        Example(
            gallery.parent / entry["file"],
            entry["title"],
            entry["teaches"],
            gallery.parent.name,
            {
                k: tuple(v) if isinstance(v, list) else v
                for k, v in entry.get("options", {}).items()
            },
        )
        for gallery in sorted(EXAMPLES.glob("*/gallery.json"))
        for entry in json.loads(gallery.read_text(encoding="utf-8"))
    )
