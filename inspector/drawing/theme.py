"""Themes, which give each tone its colours. The colours are data, in `resources/themes`."""

from __future__ import annotations

import colorsys
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TypeAlias

from inspector.files.bundled import RESOURCES
from inspector.layout.scene import Family
from inspector.passes.exhibits import Category, Tone

Colour: TypeAlias = str
"""`#rrggbb`."""

THEME_NAMES = ("light", "dark")

_GOLDEN_RATIO = 0.6180339887
_DEVICE_HUES = (0.08, 0.49)
"""From orange to teal. Mesh axes have the hues from blue to pink, and faults have red."""


@dataclass(frozen=True, slots=True)
class Swatch:
    """The colours of one tone."""

    fill: Colour
    """A background that the theme's text can be read on."""
    stroke: Colour
    strong: Colour
    """Text on `fill`, or the background of a badge."""
    on_strong: Colour


@dataclass(frozen=True, slots=True)
class Chrome:
    """The colours of panels, text and the canvas itself."""

    window: Colour
    raised: Colour
    border: Colour
    text: Colour
    muted: Colour
    link: Colour
    accent: Colour
    on_accent: Colour
    hover: Colour
    selection: Colour
    canvas: Colour
    scope: Colour
    scope_border: Colour
    edge: Colour


@dataclass(frozen=True, slots=True, eq=False)
class Theme:
    """All the colours of the light or the dark theme."""

    name: str
    chrome: Chrome
    tones: Mapping[Tone, Swatch]
    """Every tone that is not a series."""
    accepted: Swatch
    series: tuple[Swatch, ...]
    mesh_axes: tuple[Swatch, ...]
    heat: tuple[Swatch, ...]
    families: tuple[Swatch, ...]
    """By `Family`."""
    devices: tuple[Colour, ...]

    def swatch(self, tone: Tone, index: int = 0) -> Swatch:
        series = {Tone.MESH_AXES: self.mesh_axes, Tone.HEAT: self.heat}.get(tone, self.series)
        return series[index % len(series)] if tone.is_series else self.tones[tone]

    def of(self, category: Category) -> Swatch:
        return self.swatch(category.tone, category.index)

    def device(self, device: int) -> Colour:
        """A device's colour. It is pale in every theme, so that `DEVICE_TEXT` can be read on it."""
        return (
            self.devices[device] if 0 <= device < len(self.devices) else _generated_colour(device)
        )


DEVICE_TEXT: Colour = "#14181f"
REPLICATED: Colour = "#cdd2da"
"""A whole value that several devices hold."""


@cache
def load_theme(name: str = "light") -> Theme:
    data = tomllib.loads((RESOURCES / "themes" / f"{name}.toml").read_text(encoding="utf-8"))
    swatches = {key: Swatch(**colours) for key, colours in data["swatches"].items()}
    accepted, neutral = swatches.pop("accepted"), swatches["neutral"]

    def series(rows: Iterable[dict[str, Colour]]) -> tuple[Swatch, ...]:
        return tuple(
            Swatch(**colours, strong=colours["stroke"], on_strong=neutral.on_strong)
            for colours in rows
        )

    return Theme(
        name=name,
        chrome=Chrome(**data["chrome"]),
        tones={Tone(key): swatch for key, swatch in swatches.items()},
        accepted=accepted,
        series=series(data["series"]),
        mesh_axes=series(data["mesh_axes"]),
        heat=series(data["heat"]),
        families=series(data["families"][family.name.lower()] for family in Family),
        devices=tuple(data["devices"]),
    )


@lru_cache(maxsize=1 << 14)
def mix(base: Colour, other: Colour, share: float) -> Colour:
    """`base` with that share of `other` in it."""
    pairs = zip(bytes.fromhex(base[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


@lru_cache(maxsize=1 << 13)
def _generated_colour(number: int) -> Colour:
    """A colour for any number. Neighbours also differ in lightness, for colour-blind users."""
    low, high = _DEVICE_HUES
    hue = low + (number * _GOLDEN_RATIO % 1) * (high - low)
    channels = colorsys.hls_to_rgb(hue, (0.82, 0.56, 0.69)[number % 3], 0.6)
    return "#" + bytes(round(channel * 255) for channel in channels).hex()
