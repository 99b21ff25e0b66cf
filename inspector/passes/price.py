"""The memory and the time by which a change of layout is judged, beside its traffic."""

from __future__ import annotations

from typing import NamedTuple

from inspector.wording import format_bytes, format_seconds


class Price(NamedTuple):
    """An estimate of what one run costs one device."""

    peak: int
    seconds: float
    hardware: str
    """What the time is for."""
    capacity: int
    is_chosen: bool
    """False if the user named no hardware, so that a common device stands in."""

    @property
    def fits(self) -> bool:
        return self.peak <= self.capacity

    def is_worse_than(self, other: Price) -> bool:
        """Only fitting is worth more time, and more memory is harmless only if it still fits."""
        if self.fits != other.fits:
            return other.fits
        return self.seconds > other.seconds or (self.peak > other.peak and not self.fits)


def format_traffic_change(old: int, new: int) -> list[str]:
    """A sentence, if they differ."""
    change = f"from {format_bytes(old)} to {format_bytes(new)}"
    if format_bytes(old) == format_bytes(new):
        change = f"by {format_bytes(abs(old - new))}"
    way = "falls" if new < old else "rises"
    return [f"The traffic {way} {change} per device."] if new != old else []


def format_price_change(old: Price, new: Price) -> list[str]:
    """A sentence each for the memory and the time, where they differ enough to show."""
    sentences = []
    first, second = format_bytes(old.peak), format_bytes(new.peak)
    if first != second:
        way, fit = "rises" if new.peak > old.peak else "falls", ""
        if new.is_chosen and new.fits != old.fits:
            fit = f", so it {'now' if new.fits else 'no longer'} fits the {new.hardware}"
        sentences.append(f"Peak memory {way} from about {first} to {second}{fit}.")
    first, second = format_seconds(old.seconds), format_seconds(new.seconds)
    if first != second:
        way = "rises" if new.seconds > old.seconds else "falls"
        where = (
            new.hardware
            if new.hardware == old.hardware
            else f"{old.hardware} and the {new.hardware}"
        )
        sentences.append(f"Time on the {where} {way} from about {first} to {second}.")
    return sentences
