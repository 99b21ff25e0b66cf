"""The controls for pinning one value, as plain data, so that no view depends on a pass."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class PinButton(NamedTuple):
    """A button that sets a pin."""

    label: str
    fact: str
    """What pressing it pins the value as, spelt as after the `=` of `--pin`."""
    is_on: bool = False
    """It is true of the value now."""


class SwitchRow(NamedTuple):
    """Buttons that belong together, such as the mesh axes for one dimension."""

    label: str
    switches: Sequence[PinButton]


class PinForm(NamedTuple):
    """The controls with which the user can pin one value."""

    subject: str
    """What a pin sets: "batch axis", "sharding"."""
    rows: Sequence[SwitchRow]
    typed: str | None = None
    """The present fact as a pin spells it, if typing can say more than the switches do."""
    hint: str = ""
