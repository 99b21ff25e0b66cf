"""Inputs' names as paths in the model's tree, whichever framework spelt them."""

from __future__ import annotations

import difflib
import fnmatch
import re
from collections.abc import Collection
from functools import cached_property

from inspector.errors import OptionError
from inspector.graph.instances import Instances
from inspector.graph.names import Names

_KEY = re.compile(r"[^\[\]'\"./~\\]+")
_NUMBER = re.compile(r"\d+")


def model_path(name: str) -> tuple[str, ...]:
    """The keys of `params['mlp/~/up'][0].kernel`: `params`, `mlp`, `up`, `0`, `kernel`."""
    return tuple(_KEY.findall(name)) or (name,)


def without_numbers(name: str) -> str:
    """What the like parameters of all layers have in common: `layer_*.mlp.kernel`."""
    return _NUMBER.sub("*", name)


class InputPaths:
    """Finds the entry function's inputs by their paths, in which `*` stands for any text."""

    def __init__(self, graph: Instances, names: Names) -> None:
        self._graph, self._names = graph, names
        self._matches: dict[str, list[int]] = {}

    @cached_property
    def of(self) -> dict[int, tuple[str, ...]]:
        return {v: self._path(self._names.short(v)) for v in self._graph.entry.parameters}

    @cached_property
    def _are_boxed(self) -> bool:
        """Flax keeps each array in a box, whose attribute `value` ends most of the names."""
        names = list(map(self._names.short, self._graph.entry.parameters))
        return 2 * sum(name.endswith(".value") for name in names) > len(names)

    def _path(self, name: str) -> tuple[str, ...]:
        return model_path(name.removesuffix(".value") if self._are_boxed else name)

    @cached_property
    def _dotted(self) -> dict[int, str]:
        return {value: ".".join(path) for value, path in self.of.items()}

    def find(self, text: str) -> list[int]:
        """The one value that a name means, or the inputs that a pattern matches."""
        if "*" in text and (matches := self._matching(text)):
            return matches
        try:
            return [self._names.find(text)]
        except OptionError:
            if "*" in text:
                raise OptionError(f"no input matches `{text}`.{self._hint(text)}") from None
            if len(matches := self._matching(text)) != 1:
                raise
            return matches

    def patterns(self, values: Collection[int]) -> list[str]:
        """Few names and patterns that together mean exactly these values."""
        left, found = dict.fromkeys(values), []
        for value in values:
            if value in left:
                pattern, matches = self._widest_pattern(value, values)
                found.append(pattern)
                left = {other: None for other in left if other not in matches}
        return found

    def _widest_pattern(self, value: int, allowed: Collection[int]) -> tuple[str, set[int]]:
        if not self._names.model_name(value):
            return self._names.unique(value), {value}
        first, *keys = path = self.of[value]
        ends = [".".join([f"{first}.*", *keys[start:]]) for start in range(1, len(keys))]
        name = ".".join(path)
        best = self._names.unique(value), {value}
        wider = map(without_numbers, [name, *ends]) if len(allowed) > 1 else ()
        for pattern in dict.fromkeys([name, *wider]):
            matches = set(self._matching(pattern))
            is_better = len(matches) > len(best[1]) or (pattern == name and matches == {value})
            if is_better and value in matches and matches.issubset(allowed) and "=" not in pattern:
                best = pattern, matches
        return best

    def _matching(self, text: str) -> list[int]:
        if text not in self._matches:
            is_match = re.compile(fnmatch.translate(".".join(self._path(text)))).match
            self._matches[text] = [value for value, name in self._dotted.items() if is_match(name)]
        return list(self._matches[text])

    def _hint(self, text: str) -> str:
        close = difflib.get_close_matches(text, self._dotted.values(), 1, cutoff=0)
        return f" A pattern must match a whole name, such as `{close[0]}`." if close else ""
