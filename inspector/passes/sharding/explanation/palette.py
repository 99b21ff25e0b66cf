"""The colours of shardings, which depend on their axes but not on the dimensions that have them."""

from __future__ import annotations

from collections.abc import Iterable

from inspector.passes.exhibits import Category, Tone
from inspector.sharding.sharding import Sharding, ShardingKind
from inspector.wording import listed

_HUES = 7
"""As many as a theme has: one for each combination of three mesh axes."""
_OTHER_HUES = {"manual": 4, "partial sums": 5, "on one device": 6}
_REPLICATED = Category("replicated", Tone.NEUTRAL)


def category_label(sharding: Sharding) -> str:
    if sharding.kind is ShardingKind.MAXIMAL:
        return "on one device"
    if sharding.kind is ShardingKind.MANUAL or (sharding.manual and not sharding.axes):
        return "manual"
    if sharding.kind is ShardingKind.UNREDUCED or sharding.unreduced:
        return "partial sums"
    used = {axis.name for axis in sharding.axes}
    names = [axis.name for axis in sharding.mesh.axes if axis.name in used]
    return f"split over {listed(names)}" if names else _REPLICATED.label


class ShardingPalette:
    """Gives a sharding the hue that its axes imply, so that two results on one mesh agree.

    Only if another label has that hue already does it get the next free one.
    """

    def __init__(self, shardings: Iterable[Sharding]) -> None:
        self._by_label = {_REPLICATED.label: _REPLICATED}
        labelled = {category_label(sharding): sharding for sharding in shardings}
        ordered = sorted(
            labelled, key=lambda x: (x == _REPLICATED.label, x in _OTHER_HUES, x.count(" "), x)
        )
        self.categories = [self.category(labelled[label]) for label in ordered]
        """Those of these shardings, in the legend's order."""

    def category(self, sharding: Sharding) -> Category:
        if (label := category_label(sharding)) not in self._by_label:
            taken = {c.index for c in self._by_label.values() if c is not _REPLICATED}
            wanted = _OTHER_HUES.get(label) or _hue_of_axes(sharding)
            hues = [(wanted + step) % _HUES for step in range(_HUES)]
            hue = next((hue for hue in hues if hue not in taken), hues[0])
            self._by_label[label] = Category(label, Tone.MESH_AXES, hue)
        return self._by_label[label]


def _hue_of_axes(sharding: Sharding) -> int:
    """Each axis of the mesh is one bit of a number."""
    names = sorted(name for name, size in sharding.mesh.shape if size > 1)
    used = {axis.name for axis in sharding.axes}
    return sum(1 << bit for bit, name in enumerate(names) if name in used) - 1
