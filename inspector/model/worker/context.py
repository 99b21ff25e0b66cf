"""The state of a worker process, which every query is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, TypeVarTuple

from inspector.model.worker.interrupter import Interrupter
from inspector.passes.findings import Options
from inspector.passes.registry import pass_named
from inspector.progress import Progress, silent

if TYPE_CHECKING:
    from inspector.graph.types import Leaf
    from inspector.layout.view import ViewTree
    from inspector.model.document import Document
    from inspector.passes.result import Result

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Run(NamedTuple):
    """A pass with its options. Queries name one, so the worker has no "current" result to lose."""

    pass_name: str
    options: Options
    batch_size: int | str | None = None
    """If given, shapes are shown as they would be at this batch size."""

    @property
    def analysed_options(self) -> Options:
        """Without those that only change how the result is shown."""
        shown = {o.name for o in pass_named(self.pass_name).options if o.is_for_display}
        return {name: value for name, value in self.options.items() if name not in shown}


class WorkerContext:
    """One document, what has been computed from it, and the progress of the current request."""

    document: Document
    """Set by the first request, which opens it."""

    def __init__(self) -> None:
        self.progress: Progress = silent
        self.interrupter = Interrupter()
        self._cache: dict[object, Any] = {}
        self._latest: dict[object, tuple[tuple[object, ...], Any]] = {}
        self.edited: Document | None = None
        """An edit that has been read, and that is waiting to replace the document."""

    def set_document(self, document: Document) -> None:
        """Replace the document, and drop all that was computed from the old one."""
        self.document, self.edited, self._cache, self._latest = document, None, {}, {}

    def result(self, run: Run) -> Result:
        with self.interrupter.allowed():
            return self.document.run(run.pass_name, run.options, self.progress)

    def retyped(self, run: Run | None) -> Mapping[int, Leaf]:
        """The types to show in place of the file's, by value."""
        if run is None or run.batch_size is None:
            return {}
        from inspector.rewrite.sizes import resized_types

        return self.latest(resized_types, self.result(run), run.batch_size)

    def cached(self, make: Callable[[Document], T]) -> T:
        """`make(document)`, computed when it is first needed and then kept."""
        if make not in self._cache:
            self._cache[make] = make(self.document)
        value: T = self._cache[make]
        return value

    def latest(self, make: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """`make(*arguments)`, which is kept until it is asked for with other arguments."""
        if make not in self._latest or self._latest[make][0] != arguments:
            self._latest[make] = arguments, make(*arguments)
        value: T = self._latest[make][1]
        return value

    def forget_latest(self, make: object) -> None:
        self._latest.pop(make, None)

    @property
    def tree(self) -> ViewTree:
        return self.cached(view_tree)


def view_tree(document: Document) -> ViewTree:
    from inspector.layout.placement.dot import DOT
    from inspector.layout.tree.scopes import SMALL_GRAPH

    tree = document.view_tree()
    if tree.box_graph.is_box.sum() <= SMALL_GRAPH:
        DOT.start()  # It starts up while the window takes in the file's summary.
    return tree
