"""What the user has opened and closed."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ViewState:
    """Which scopes are open and which nodes are shown. A `ViewTree` makes and changes it."""

    opened: frozenset[int] = frozenset()
    """Scopes, with unknown ids ignored. One inside a closed scope is hidden until that opens."""
    unstacked: frozenset[int] = frozenset()
    """Layers that are shown on their own although their stack is closed."""
    collapsed_groups: frozenset[int] = frozenset()
    only: frozenset[int] | None = None
    """If given, all other nodes are left out."""
    revealed: int | None = None
    """A node that gets a box although edges normally bypass it."""
