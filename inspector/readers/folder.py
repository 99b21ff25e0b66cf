"""Lists a dump folder, such as `--xla_dump_to` fills: its modules, and the stages of each."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from inspector.errors import OptionError, ReadError
from inspector.files.text import decode
from inspector.readers.format import formats
from inspector.readers.sniffing import detect_format

_HEAD = 1 << 15
_MOST_FILES = 20_000
_MOST_DEPTH = 2
_MOST_NAMED = 12
_XLA_NAME = re.compile(
    r"(?:.*\.)?module_(?P<number>\d{1,9})\."
    # A module's name may end in a number, but four digits before a pass's name count the passes.
    r"(?P<module>[^.]+(?:\.(?!\d{4}\..*\.after_)\d+)*)\.(?P<stage>.+)"
)
_JAX_NAME = re.compile(r"jax_ir(?P<number>\d{1,9})_(?P<module>.+)_(?P<stage>[a-z]+)")
_ENDINGS = re.compile(r"(?:\.(?:txt|hlo|pb|pbtxt|mlir|mlirbc|onnx|tflite|gz|xz))+$")
_COMPRESSED_GRAPH = re.compile(r"(?:optimizations\.txt|\.(?:hlo|pb|pbtxt|mlir|onnx))\.(?:gz|xz)$")
_SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")
_REPORT = re.compile(r"buffer-assignment|memory-usage|live-range|thunk_|\.ll$|\.ptx$")


@dataclass(frozen=True, slots=True)
class Stage:
    """One file of a dump: a module at one point of its compilation."""

    title: str
    """`before_optimizations`."""
    path: Path
    size: int
    """In bytes."""


@dataclass(frozen=True, slots=True)
class DumpedModule:
    """A module in a dump folder, with each stage at which it was dumped."""

    name: str
    number: int | None
    """The compiler's own, from the file's name."""
    stages: tuple[Stage, ...]
    """Earliest first. The first is the graph as the model's author would know it."""


def graph_file(path: str | Path) -> str | Path:
    """The file that holds the graph, if the path is a SavedModel's folder. Else the path itself."""
    files = (Path(path, name) for name in _SAVED_MODEL_FILES) if is_folder(path) else ()
    return next(filter(os.path.isfile, files), path)


def is_folder(path: str | Path) -> bool:
    try:
        return str(path) != "-" and Path(path).is_dir()
    except OSError:
        return False


def list_folder(folder: str | Path) -> list[DumpedModule]:
    """The graphs in a folder and just below it, by content. Raises `ReadError` if there is none."""
    stages: dict[tuple[int | None, str], dict[str, Stage]] = {}
    for path in islice(_files(Path(folder)), _MOST_FILES):
        if not _REPORT.search(path.name) and _is_graph(path):
            number, module, title = _parts_of_name(path, Path(folder))
            known = stages.setdefault((number, module), {})
            # Of one stage in several forms, text has lines to point at.
            if title not in known or path.suffix == ".txt":
                known[title] = Stage(title, path, path.stat().st_size)
    if not stages:
        raise ReadError(f"{folder} is a folder, and no file in it contains a graph.")
    return [
        DumpedModule(name, number, tuple(sorted(stages[number, name].values(), key=_stage_order)))
        for number, name in sorted(stages, key=lambda key: (key[0] is None, key))
    ]


def pick_file(path: str | Path, wanted: str | None) -> tuple[str | Path, str | None]:
    """Resolve `--module` in a folder. Returns the path to load, and the module to pick in it."""
    path = graph_file(path)
    if wanted is None or not is_folder(path):
        return path, wanted
    modules = list_folder(path)
    number = int(wanted) if re.fullmatch(r"[0-9]{1,9}", wanted) else -1
    matching = [module for module in modules if wanted == module.name or number == module.number]
    if len(matching) == 1:
        return matching[0].stages[0].path, None
    count = "several modules" if matching else "no module"
    raise OptionError(f"{path} has {count} called `{wanted}`.\n{describe(matching or modules)}")


def compiled_stage(name: str) -> Path | None:
    """The last stage of a module in XLA's dump folder, given the file of its first."""
    path = Path(name)
    module, is_first, _ = path.name.partition(".before_optimizations.")
    stages = path.parent.glob(f"{glob.escape(module)}.*after_optimizations.txt") if is_first else ()
    return min(stages, default=None)


def describe(modules: list[DumpedModule]) -> str:
    """The largest modules with their stages, and how to pick one."""
    largest = sorted(modules, key=lambda module: -module.stages[0].size)[:_MOST_NAMED]
    lines = []
    for module in (module for module in modules if module in largest):
        titles = [stage.title for stage in module.stages]
        if len(titles) > 3:
            titles[1:-1] = [f"{len(titles) - 2} more"]
        number = "" if module.number is None else module.number
        lines.append(f"  {number:>4}  {module.name}: {', '.join(titles)}")
    if len(modules) > len(largest):
        lines.append(f"        and {len(modules) - len(largest)} smaller ones")
    lines.append(
        "Pick a module's first stage with --module NAME_OR_NUMBER, or give a stage's own file, "
        f"such as {largest[0].stages[0].path}"
    )
    return "\n".join(lines)


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        is_deep = len(Path(parent).relative_to(folder).parts) >= _MOST_DEPTH
        folders[:] = [] if is_deep else sorted(name for name in folders if name[0] != ".")
        yield from (Path(parent, name) for name in sorted(names))


def _is_graph(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except OSError:
        return False
    if _COMPRESSED_GRAPH.search(path.name) or path.suffix == ".onnx":
        return True
    if any(format_.is_binary and format_.is_binary(head) for format_ in formats()):
        return True
    return "\0" not in (text := decode(head)) and detect_format(text) is not None


def _parts_of_name(path: Path, folder: Path) -> tuple[int | None, str, str]:
    """The module's number and name, and the stage."""
    stem = _ENDINGS.sub("", path.name)
    # Shardy's stages are files in a folder that is named after the module.
    for name in (stem, f"{path.parent.name}.{stem.replace('.', '_')}"):
        if found := _XLA_NAME.fullmatch(name) or _JAX_NAME.fullmatch(name):
            return int(found["number"]), found["module"], found["stage"]
    return None, path.relative_to(folder).with_name(stem or path.name).as_posix(), path.name


def _stage_order(stage: Stage) -> tuple[bool, bool, str]:
    title = stage.title
    return title != "before_optimizations", title.endswith("after_optimizations"), title
