"""One module of one file, and the results of the passes that have run on it.

The window's process imports this but opens no document, so the readers and ops are imported late.
"""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from inspector.graph.instances import Instances
from inspector.graph.ir import File
from inspector.graph.names import Names
from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.passes.findings import Options
from inspector.passes.job import Job
from inspector.passes.registry import pass_named
from inspector.passes.result import Result
from inspector.progress import Progress, silent

if TYPE_CHECKING:
    from inspector.layout.view import ViewTree

MAX_CACHED_RESULTS = 8
"""Enough to switch between all passes without running them again."""


def tune_garbage_collector() -> None:
    """Collect rarely in a process of our own: passes make many objects and almost no cycles.

    A collection cannot be cancelled, so the middle generation is kept as small as it can be.
    """
    gc.set_threshold(100_000, 0, 200)


class Document:
    """A module with its calls expanded, and a cache of the passes' results."""

    def __init__(
        self,
        file: File,
        module: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
        progress: Progress = silent,
    ) -> None:
        """`module` is a name or a number; without it, the first module that has ops is taken."""
        from inspector.ops.expansion import expand
        from inspector.readers.load import pick_module

        self.file = file
        self.limits = limits
        self.module = pick_module(file, module)
        self.graph = expand(self.module, limits, progress)
        self.names = Names(self.graph)
        self.view_tree = cache(partial(_view_tree, self.graph, self.names))
        """Not a method, since a job that referred to its document would form a cycle."""
        inferred = partial(_inferred_scopes, self.view_tree)
        self._last_job = Job(self.graph, self.names, {}, limits, file=file, infer_scopes=inferred)
        self._results: dict[Hashable, Result] = {}

    @classmethod
    def open(
        cls,
        path: str | Path,
        module: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
        progress: Progress = silent,
    ) -> Document:
        from inspector.readers.folder import pick_file
        from inspector.readers.load import load

        path, module = pick_file(path, module)
        return cls(load(path, limits=limits, progress=progress), module, limits, progress)

    @classmethod
    def from_text(
        cls,
        text: str,
        name: str = "<text>",
        module: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
        progress: Progress = silent,
    ) -> Document:
        from inspector.readers.load import load_text

        file = load_text(text, name=name, limits=limits, progress=progress)
        return cls(file, module, limits, progress)

    def options_for(self, pass_name: str, options: Options) -> Options:
        """The options that a pass runs with. A workspace's document adds its stored ones."""
        return given_options(options)

    def run(
        self, pass_name: str, options: Options | None = None, progress: Progress = silent
    ) -> Result:
        given = self.options_for(pass_name, options or {})
        key = (pass_name, frozenset(given.items()), _file_versions(pass_name, given))
        result = self._results.pop(key, None)
        if result is None:
            job = self._last_job = self._last_job.with_options(given, progress)
            result = _with_advice(pass_named(pass_name).run(job), job)
        self._results[key] = result
        if len(self._results) > MAX_CACHED_RESULTS:
            del self._results[next(iter(self._results))]
        return result


def _view_tree(graph: Instances, names: Names) -> ViewTree:
    from inspector.layout.view import ViewTree

    return ViewTree(graph, names)


def _inferred_scopes(view_tree: Callable[[], ViewTree]) -> Sequence[str]:
    scopes = view_tree().scopes
    paths = scopes.display_paths(scopes.titles.__getitem__)
    return [paths[scope] for scope in scopes.of_item[: scopes.node_count].tolist()]


def _with_advice(result: Result, job: Job) -> Result:
    """Only the rewriter, which no pass may use, can tell whether it would repair a model."""
    if not (job.file and job.graph.module.is_resizable and result.findings):
        return result
    from inspector.passes.batch.interface import BatchResult
    from inspector.rewrite.advice import with_repair_advice
    from inspector.rewrite.request import RebatchRequest

    if not isinstance(result, BatchResult):
        return result
    return with_repair_advice(RebatchRequest(job.file, result, job.options, job.limits))


def _file_versions(pass_name: str, options: Options) -> tuple[int, ...]:
    """When each file that the options name was last changed, so that no result is stale."""
    named = (options.get(option.name) for option in pass_named(pass_name).options)
    paths = (path for path in named if isinstance(path, str))
    return tuple(Path(path).stat().st_mtime_ns for path in filter(os.path.isfile, paths))


def given_options(options: Options) -> Options:
    """The options without the empty ones, so that equal calls compare equal."""
    return {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value != () and value != ""
    }
