"""Reads a lesson's TOML file. The checks that need its graph are in `queries/lessons.py`."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from inspector.files.bundled import RESOURCES, examples
from inspector.files.text import decode, describe_undecodable
from inspector.model.teaching.lesson import CaptionPage, Lesson, LessonError, WhatIfPage
from inspector.model.worker.context import Run
from inspector.passes.findings import Options, OptionValue
from inspector.passes.job import COMMON_OPTIONS
from inspector.passes.registry import passes

SUFFIX = ".toml"
VERSION = 1
MAX_BYTES = 1 << 20

_LESSON = {"title": str, "teaches": str, "example": str, "graph": str, "pass": str} | {
    "version": int,
    "options": dict,
    "caption": list,
    "what_if": dict,
}
_TARGET_KEYS = {"step": int, "after": str, "conflict": int, "select": str}
_FIGURE_KEYS = dict.fromkeys(("figure", "mesh", "collective"), bool)
_CAPTION = {"text": str, "pass": str, "options": dict, "open": list, **_FIGURE_KEYS, **_TARGET_KEYS}
_WHAT_IF = dict.fromkeys(("question", "answer", "button", "select"), str) | {
    "options": dict,
    "replace": list,
    **_FIGURE_KEYS,
}
_OPTION_TYPES = {"flag": bool, "integer": int, "texts": list} | dict.fromkeys(
    ("choice", "text", "file"), str
)
_TYPE_NAMES = {
    str: "text in quotes",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


@cache
def shipped_lessons() -> Mapping[str, Lesson]:
    """By name, in the order of a course: a file's name is its number and then its name."""
    paths = sorted((RESOURCES / "lessons").glob(f"*{SUFFIX}"))
    return {path.stem.partition("-")[2]: read_lesson(path) for path in paths}


def is_lesson(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def read_lesson(path: Path) -> Lesson:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise LessonError(path, None, "this is too large to be a lesson.")
        text = decode(data, errors="strict")
        table = tomllib.loads(text)
    except OSError as error:
        raise LessonError(path, None, f"it cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise LessonError(path, None, f"{describe_undecodable(error)}.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LessonError(path, None, f"a lesson is TOML, and this is not: {error}.") from error
    except ValueError as error:  # From Python's limit on the digits of an integer.
        raise LessonError(path, None, "one of its numbers has too many digits.") from error
    return _LessonParser(path, text).lesson(table)


class _LessonParser:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._lines = text.split("\n")

    def lesson(self, table: dict[str, Any]) -> Lesson:
        self._check_version(table.get("version"))
        self._check(table, "a lesson", _LESSON, ("title", "pass", "caption"), None)
        run = self._run(table, None)
        headers = self._lines_matching(r"\[\[\s*caption\s*\]\]")
        captions = tuple(
            self._caption(
                caption, number, run, headers[number - 1] if number <= len(headers) else None
            )
            for number, caption in enumerate(table["caption"], 1)
        )
        return Lesson(
            self._path,
            table["title"],
            table.get("teaches", ""),
            self._graph(table),
            run,
            captions,
            self._what_if(table["what_if"], run.pass_name) if "what_if" in table else None,
            table.get("version"),
        )

    def _check_version(self, version: object) -> None:
        """This is checked first, because a later version may have keys that are unknown here."""
        if type(version) is not int or version == VERSION:
            return
        message = (
            "this lesson was written for a later release of Graph Inspector. Upgrade to open it."
            if version > VERSION
            else f"`version` must be {VERSION}."
        )
        raise self._error(self._line_of("version"), message)

    def _run(self, table: dict[str, Any], line: int | None) -> Run:
        if (name := table["pass"]) not in passes():
            raise self._error(self._line_of("pass", line), _no_such("pass", name, passes()))
        return Run(name, self._options(table.get("options", {}), name, line))

    def _graph(self, table: dict[str, Any]) -> Path:
        if ("graph" in table) == ("example" in table):
            raise self._error(None, "give either `graph` (a file) or `example` (a built-in one).")
        if "graph" in table:
            path: Path = self._path.absolute().parent / table["graph"]
            if not os.path.isfile(path):  # noqa: PTH113 (never raises)
                raise self._error(self._line_of("graph"), f"there is no file {path}.")
            return path
        shipped = {example.path.stem: example.path for example in examples()}
        if (name := table["example"]) not in shipped:
            raise self._error(self._line_of("example"), _no_such("example", name, shipped))
        return shipped[name]

    def _caption(self, table: object, number: int, run: Run, line: int | None) -> CaptionPage:
        if not isinstance(table, dict):
            raise self._error(line, "each caption is a table that starts with `[[caption]]`.")
        self._check(table, f"caption {number}", _CAPTION, ("text",), line)
        if len(targets := [f"`{key}`" for key in _TARGET_KEYS if key in table]) > 1:
            raise self._error(line, f"caption {number} has {' and '.join(targets)}. Keep one.")
        keys = {key: value for key, value in table.items() if key not in ("pass", "options")}
        if "pass" in table:
            keys["run"] = self._run(table, line)
        elif "options" in table:
            changes = self._options(table["options"], run.pass_name, line)
            keys["run"] = run._replace(options={**run.options, **changes})
        if "open" in table:
            keys["open"] = tuple(map(str, table["open"]))
        return CaptionPage(line, **keys)

    def _what_if(self, table: dict[str, Any], pass_name: str) -> WhatIfPage:
        line = next(iter(self._lines_matching(r"\[\s*what_if\s*\]")), None)
        self._check(table, "the what-if", _WHAT_IF, ("question", "answer"), line)
        pairs = table.get("replace", [])
        if not all(isinstance(p, list) and [*map(type, p)] == [str, str] and p[0] for p in pairs):
            shape = '`replace` is a list of pairs: `[["old text", "new text"]]`.'
            raise self._error(self._line_of("replace", line), shape)
        options = self._options(table.get("options", {}), pass_name, line)
        if not (pairs or options):
            raise self._error(line, "the what-if changes nothing. Give it `options` or `replace`.")
        table.update(options=options, replace=tuple(map(tuple, pairs)))
        return WhatIfPage(line, **table)

    def _options(self, table: dict[str, Any], pass_name: str, line: int | None) -> Options:
        declared = (*passes()[pass_name].options, *COMMON_OPTIONS)
        types = {option.name: _OPTION_TYPES[option.kind] for option in declared}
        listed = {k: [v] for k, v in table.items() if types.get(k) is list and isinstance(v, str)}
        table, line = table | listed, self._line_of("options", line)
        self._check(table, f"the {pass_name} pass", types, (), line, noun="option")
        options: dict[str, OptionValue] = {
            name: tuple(map(str, value)) if isinstance(value, list) else value
            for name, value in table.items()
        }
        for option in (option for option in declared if option.name in table):
            if option.runs_graph:
                raise self._error(line, f"a lesson may not run a graph, as `{option.name}` does.")
            if option.kind == "file":
                options[option.name] = str(self._path.absolute().parent / table[option.name])
        return options

    def _check(
        self,
        table: dict[str, Any],
        subject: str,
        types: Mapping[str, type],
        needed: Collection[str],
        line: int | None,
        noun: str = "key",
    ) -> None:
        for key, value in table.items():
            if key not in types:
                message = _no_such(noun, key, types, f"{subject} has")
                raise self._error(self._line_of(key, line), message)
            if type(value) is not types[key]:
                message = f"`{key}` must be {_TYPE_NAMES[types[key]]}."
                raise self._error(self._line_of(key, line), message)
            if isinstance(value, int) and value.bit_length() > 64:
                raise self._error(self._line_of(key, line), f"`{key}` has too many digits.")
        if missing := [key for key in needed if not table.get(key)]:
            raise self._error(line, f"{subject} needs `{missing[0]}`.")

    def _lines_matching(self, pattern: str) -> list[int]:
        """The TOML library keeps no positions, so a mistake's line is looked for in the text."""
        return [n for n, line in enumerate(self._lines, 1) if re.match(rf"\s*{pattern}", line)]

    def _line_of(self, key: str, start: int | None = None) -> int | None:
        lines = self._lines_matching(rf"\[*{re.escape(key)}\s*[=\]]")
        return next((line for line in lines if line >= (start or 0)), start)

    def _error(self, line: int | None, message: str) -> LessonError:
        return LessonError(self._path, line, message)


def _no_such(noun: str, name: str, known: Collection[str], subject: str = "there is") -> str:
    close = difflib.get_close_matches(name, known, n=1)
    hint = f"Did you mean `{close[0]}`?" if close else f"Choose from {', '.join(known)}."
    return f"{subject} no {noun} `{name}`. {hint}"
