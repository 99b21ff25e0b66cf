"""Helpers for messages: counts, lists, sizes, and text from a file made safe to show."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Sequence
from functools import lru_cache


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 value`, `2,048 values`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 4, conjunction: str = "and") -> str:
    """`a`, `a and b`, `a, b, c and 7 more`."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def quoted(code: str) -> str:
    """Between backticks, unless there is nothing to quote."""
    return f"`{code}`" if code else ""


def capitalised(text: str) -> str:
    """With its first letter in upper case, and the others as they are."""
    return text[:1].upper() + text[1:]


@lru_cache(maxsize=1024)
def natural_order(text: str) -> str:
    """A key by which `layer_9` comes before `layer_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def shell_word(text: str) -> str:
    """`text` as one argument of a command that the user may paste into their shell."""
    if sys.platform != "win32":
        return shlex.quote(text)
    if re.fullmatch(r"[\w\-./\\:=]+", text):
        return text
    if not re.search(r'["“”„$`%!]|\\$', text):
        return f'"{text}"'  # cmd and PowerShell read this alike.
    # Only PowerShell can quote the rest. It takes curly quotes for straight ones.
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def format_bytes(count: int) -> str:
    """`512 B`, `1.5 MiB`."""
    units = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")
    power = min((max(count, 1).bit_length() - 1) // 10, len(units) - 1)
    return f"{count / 1024**power:,.1f}".removesuffix(".0") + f" {units[power]}"


def format_count(count: float, unit: str) -> str:
    """`512 FLOP`, `1.5 TFLOP`."""
    prefixes = ("", "k", "M", "G", "T", "P", "E")
    power = min((len(f"{float(f'{count:.3g}'):.0f}") - 1) // 3, len(prefixes) - 1)
    return f"{count / 1000**power:.3g} {prefixes[power]}{unit}"


def format_seconds(seconds: float) -> str:
    """`12 µs`, `1.37 ms`, `2.5 s`."""
    for unit, size in (("µs", 1e-6), ("ms", 1e-3), ("s", 1.0)):
        if seconds < 999.5 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds:,.0f} s"


def format_share(share: float) -> str:
    """`37%`, `0.4%`."""
    return f"{share:.1%}" if share < 0.0095 else f"{share:.0%}"


def printable(text: str) -> str:
    """`text`, with control characters and other invisible ones spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
