"""The name by which every view calls a scope."""

from __future__ import annotations

from collections import Counter, defaultdict

from inspector.layout.summaries import ScopeSummaries
from inspector.layout.tree.file_scopes import ScopeKind
from inspector.layout.tree.scopes import ROOT, ScopeTree


class DisplayNames:
    """Names that tell siblings apart. They are made when first needed, a family at a time."""

    def __init__(self, scopes: ScopeTree, summaries: ScopeSummaries) -> None:
        self._scopes = scopes
        self._summaries = summaries
        self._names = {ROOT: (scopes.heading(ROOT), "")}

    def title(self, scope: int) -> str:
        """The name without its summary, for a closed box, which always shows one: `linear`."""
        return self._parts(scope)[0]

    def name(self, scope: int) -> str:
        """`linear · query` beside other linear layers, or `matmul #2` if nothing else differs."""
        title, detail = self._parts(scope)
        return f"{title} · {detail}" if detail else title

    def _parts(self, scope: int) -> tuple[str, str]:
        if scope not in self._names:
            self._name_children(self._scopes.parents[scope])
        return self._names[scope]

    def _name_children(self, parent: int) -> None:
        by_title: dict[str, list[int]] = defaultdict(list)
        for scope in self._scopes.children[parent]:
            by_title[self._heading(scope)].append(scope)
        for title, alike in by_title.items():
            if len(alike) == 1:
                self._names[alike[0]] = title, self._usual_detail(alike[0])
                continue
            details, seen = list(map(self._summaries.detail, alike)), Counter[str]()
            is_telling = len(set(details)) > 1
            for scope, detail in zip(alike, details, strict=True):
                seen[detail] += 1
                numbered = f"{title} #{seen[detail]}" if seen[detail] > 1 else title
                self._names[scope] = numbered, detail if is_telling else self._usual_detail(scope)

    def _heading(self, scope: int) -> str:
        """A part that is named after a scope inside it, and holds more, is that scope's block."""
        scopes = self._scopes
        title = scopes.heading(scope)
        if scopes.kinds[scope] is ScopeKind.PART and scopes.children[scope]:
            inner = [scopes.titles[child].lower() for child in scopes.children[scope]]
            return f"{title} block" if title.lower() in inner and "block" not in title else title
        return title

    def _usual_detail(self, scope: int) -> str:
        """A small graph has no closed boxes, so an open function says if it is a norm."""
        is_open = not self._scopes.is_large and self._scopes.kinds[scope] is ScopeKind.BODY
        return "norm" if is_open and self._summaries.detail(scope) == "norm" else ""
