"""Splits a closed stack into runs of layers that have the same facts and findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby

import numpy as np

from inspector.layout.arrays import ints
from inspector.layout.scene import Ints
from inspector.layout.tree.box_graph import BoxGraph, UseGraph
from inspector.layout.tree.scopes import ScopeTree
from inspector.passes.result import Result

_MAX_RUNS = 9


class LayerComparer:
    """Compares layers by their facts and findings."""

    def __init__(
        self, scopes: ScopeTree, uses: UseGraph, box_graph: BoxGraph, result: Result, colours: Ints
    ) -> None:
        self._scopes = scopes
        # A shared constant belongs to the first layer only, so chips would set that one apart.
        values = np.flatnonzero(box_graph.is_box[uses.producer])
        self._value_scopes = scopes.of_item[uses.producer[values]]
        self._colours = colours[values]
        self._categories = result.categories
        found = [finding for finding in result.findings if finding.node is not None]
        self._finding_scopes = scopes.of_item[ints(finding.node or 0 for finding in found)]
        self._codes = [finding.code.name for finding in found]
        self._keys: dict[int, Sequence[object]] = {}

    def keys(self, stack: int) -> Sequence[object]:
        """A key per layer: the finest that leaves the stack in a few runs."""
        if stack not in self._keys:
            self._keys[stack] = self._choose_keys(self._scopes.children[stack])
        return self._keys[stack]

    def _choose_keys(self, layers: list[int]) -> Sequence[object]:
        findings = self._count_words(layers, self._finding_scopes, self._codes)
        labels = [category.label for category in self._categories]
        tones = [category.tone.value for category in self._categories]
        for words in (labels, tones):
            facts = self._count_words(layers, self._value_scopes, words, self._colours)
            for keys in (facts, [tuple(map(bool, counts)) for counts in facts]):
                if _run_count(paired := list(zip(keys, findings, strict=True))) <= _MAX_RUNS:
                    return paired
        if _run_count(findings) <= _MAX_RUNS:
            return findings
        # Too many differ to show them all: pick out the first few that are not like most.
        ((usual, _),) = Counter(findings).most_common(1)
        odd = [index for index, key in enumerate(findings) if key != usual][: _MAX_RUNS // 2]
        return [index if index in odd else None for index in range(len(layers))]

    def _count_words(
        self, layers: list[int], scopes: Ints, words: list[str], which: Ints | None = None
    ) -> list[tuple[int, ...]]:
        """By layer, how often each word is inside it."""
        numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        columns = ints(numbers[word] for word in words)[slice(None) if which is None else which]
        inside = (scopes >= layers[0]) & (scopes < self._scopes.ends[layers[-1]])
        counts = np.zeros((len(layers), len(numbers)), dtype=np.int64)
        np.add.at(
            counts, (np.searchsorted(layers, scopes[inside], "right") - 1, columns[inside]), 1
        )
        return [tuple(row) for row in counts.tolist()]


def _run_count(keys: Sequence[object]) -> int:
    return sum(1 for _ in groupby(keys))


def similar_runs(
    layers: Sequence[int], keys: Sequence[object] | None, unstacked: Collection[int]
) -> list[list[int]]:
    """The runs of layers with equal keys. One that is `unstacked` is a run of its own."""
    marks = zip(keys or [None] * len(layers), layers, strict=True)
    runs = groupby(marks, key=lambda mark: (mark[0], mark[1] in unstacked and mark[1]))
    return [[layer for _, layer in run] for _, run in runs]
