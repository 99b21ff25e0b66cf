"""The workspace file. Every version that was ever written must load here: see docs/what-if.md."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from inspector.errors import ReadError
from inspector.files.saving import save
from inspector.files.text import decode, describe_undecodable
from inspector.model.workspace.detection import MARKER, MAX_BYTES
from inspector.passes.findings import Options, OptionValue
from inspector.passes.registry import passes

T = TypeVar("T")

VERSION = 2
"""Version 1 differs only in the names of scopes: see `migration`."""
SUFFIX = ".workspace.json"
"""Only a suggestion: a workspace is known by its content."""
_KINDS = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}


class SavedViewport(NamedTuple):
    """The middle of the view, as shares of the picture's width and height, and the zoom."""

    x: float
    y: float
    zoom: float


@dataclass(frozen=True, slots=True)
class Workspace:
    """The contents of a workspace file."""

    graph: str
    """Relative to the workspace's folder, with forward slashes."""
    sha256: str = ""
    module: str | None = None
    pass_name: str | None = None
    options: Mapping[str, Options] = field(default_factory=dict)
    """By pass."""
    pinned: Mapping[str, str] = field(default_factory=dict)
    """By the name of each pinned value, its `identity`."""
    open_scopes: tuple[str, ...] | None = None
    selected: str | None = None
    viewport: SavedViewport | None = None
    left_to_right: bool = False
    version: int = VERSION


def write_workspace(path: Path, workspace: Workspace) -> None:
    graph = {"path": workspace.graph, "sha256": workspace.sha256, "module": workspace.module}
    view = {"open": workspace.open_scopes, "selected": workspace.selected, "at": workspace.viewport}
    direction = {"left-to-right": workspace.left_to_right or None}
    content = {
        MARKER: workspace.version,
        "graph": _present(graph),
        "pass": workspace.pass_name,
        "options": _stored(workspace.options, lambda file: relative_path(Path(file), path)),
        "pinned": dict(workspace.pinned),
        "view": _present(view | direction),
    }
    save(path, json.dumps(_present(content), indent=2) + "\n")


def read_workspace(path: Path) -> Workspace:
    try:
        return _parse(path, _checked(_read_json(path), dict, "the file"))
    except _FormatError as error:
        raise ReadError(f"the workspace {path} is damaged: {error}.") from None


def _read_json(path: Path) -> object:
    try:
        with path.open("rb") as file:
            return json.loads(decode(file.read(MAX_BYTES), errors="strict"))
    except OSError as error:
        raise ReadError(f"{path} cannot be read: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        cause = f"its JSON is invalid on line {error.lineno}"
    except UnicodeDecodeError as error:
        cause = describe_undecodable(error)
    except (ValueError, RecursionError):
        cause = "it is not JSON"
    raise _FormatError(cause)


def relative_path(file: Path, workspace: Path) -> str:
    try:
        return Path(os.path.relpath(file.resolve(), workspace.parent.resolve())).as_posix()
    except ValueError:  # Windows has no path from one drive to another.
        return file.name


def _stored(
    options: Mapping[str, Options], convert_path: Callable[[str], str]
) -> dict[str, Options]:
    """By pass, the options that a workspace may hold. Opening one must never run its graph."""
    stored: dict[str, Options] = {}
    for name, given in options.items():
        kept = dict(given)
        for option in passes()[name].options if name in passes() else ():
            if option.runs_graph:
                kept.pop(option.name, None)
            elif option.kind == "file" and isinstance(file := kept.get(option.name), str):
                kept[option.name] = convert_path(file)
        if kept:
            stored[name] = kept
    return stored


class _FormatError(Exception):
    pass


def _present(content: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if value not in (None, {}, "")}


def _parse(path: Path, content: dict[str, Any]) -> Workspace:
    version = _checked(content.get(MARKER), int, f"`{MARKER}`")
    if version > VERSION:
        raise ReadError(
            f"{path} is a workspace of version {version}, and this Graph Inspector reads up to "
            f"version {VERSION}. Upgrade it to open the file."
        )
    graph = _checked(content.get("graph"), dict, "`graph`")
    view = _optional(content, "view", dict) or {}
    options = _optional(content, "options", dict) or {}
    pinned = _optional(content, "pinned", dict) or {}
    scopes = _optional(view, "open", list)
    return Workspace(
        _checked(graph.get("path"), str, "`path`"),
        _optional(graph, "sha256", str) or "",
        _optional(graph, "module", str),
        _optional(content, "pass", str),
        _stored(
            {name: _options(name, given) for name, given in options.items()},
            lambda file: str(path.absolute().parent / file),
        ),
        {name: _checked(text, str, f"`{name}`") for name, text in pinned.items()},
        None if scopes is None else _texts(scopes, "open"),
        _optional(view, "selected", str),
        _viewport(_optional(view, "at", list)),
        view.get("left-to-right") is True,
        version,
    )


def _options(pass_name: str, given: Any) -> Options:
    def option(name: str, value: Any) -> OptionValue:
        if isinstance(value, int | str | None):
            return value
        if isinstance(value, float):
            raise _FormatError(f"`{name}` should be a whole number, not {value}")
        return _texts(_checked(value, list, f"`{name}`"), name)

    named = _checked(given, dict, f"`{pass_name}`")
    return {name: option(name, value) for name, value in named.items()}


def _viewport(numbers: list[Any] | None) -> SavedViewport | None:
    """Read a viewport. An invalid one is dropped, so that the pins still load."""
    if numbers is None or len(numbers) != len(SavedViewport._fields):
        return None
    is_sane = all(isinstance(n, int | float) and abs(n) < 1e6 for n in numbers)
    return SavedViewport(*numbers) if is_sane and numbers[-1] > 0 else None


def _texts(items: list[Any], key: str) -> tuple[str, ...]:
    return tuple(_checked(item, str, f"each item of `{key}`") for item in items)


def _optional(content: dict[str, Any], key: str, kind: type[T]) -> T | None:
    return None if content.get(key) is None else _checked(content[key], kind, f"`{key}`")


def _checked(value: Any, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise _FormatError(f"{what} should be {_KINDS[kind]}")
    return value
