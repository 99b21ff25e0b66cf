"""The options that several commands share. Those of the passes come from their declarations."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inspector.cli.output import print_error
from inspector.errors import OptionError
from inspector.limits import DEFAULT_LIMITS, UNITS, Limits
from inspector.model.document import Document, given_options
from inspector.passes.findings import Options
from inspector.passes.job import COMMON_OPTIONS, PIN, Option
from inspector.passes.registry import passes
from inspector.wording import listed

if TYPE_CHECKING:
    from inspector.api import Graph

Callback = Callable[..., int | None]


class _PassName(click.Choice):  # type: ignore[type-arg]
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """`check model.hlo` is the first thing that a new user types."""
        is_file = value not in passes() and os.path.exists(value)  # noqa: PTH110 (never raises)
        if is_file and isinstance(param, click.Argument):
            example = f"{ctx.info_name if ctx else ''} {next(iter(passes()))} {value}"
            raise click.UsageError(
                f"name a pass before the file, as in `{example}`. "
                f"The passes are {', '.join(passes())}."
            )
        return super().convert(value, param, ctx)


pass_names = _PassName(list(passes()))
pass_argument = click.argument("pass_name", metavar="PASS", type=pass_names)
run_option = click.option("--run", "pass_name", type=pass_names, help="Colour the graph by a pass.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

PASSES_HELP = "\b\nPASS is one of:\n" + "\n".join(
    f"  {p.name:13}{p.question}" for p in passes().values()
)


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """How to read a file."""

    module: str | None
    limits: Limits

    def load(self, path: str) -> Graph:
        from inspector.api import Graph
        from inspector.api.sources import ModelSource

        return Graph(ModelSource(path, None), self.module, self.limits, warn=print_error)

    def open(self, path: str) -> Document:
        return self.load(path).document


def output_option(help_text: str, metavar: str = "OUT") -> Callable[[Callback], Callback]:
    path = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", required=True, type=path, metavar=metavar, help=help_text)


def read_options(callback: Callback) -> Callback:
    """Add `--module` and the limits, and pass them on as `reader`."""
    names = [field.name for field in fields(Limits)]

    @wraps(callback)
    def gather(module: str | None, **given: Any) -> int | None:
        limits = Limits(**{name: given.pop(f"max_{name}") for name in names})
        return callback(reader=ReadOptions(module, limits), **given)

    for name in reversed(names):
        default = getattr(DEFAULT_LIMITS, name)
        help_text = f"Refuse a graph with more than N {UNITS[name]} (default {default:,})."
        click.option(
            f"--max-{name}", type=click.IntRange(1), default=default, metavar="N", help=help_text
        )(gather)
    help_text = "The module to use, if the file has several."
    return click.option("--module", metavar="NAME_OR_NUMBER", help=help_text)(gather)


def pass_options(callback: Callback) -> Callback:
    """Add every pass's options, and pass those that were given on as `options`."""
    owners: dict[Option, list[str]] = {}
    for each in passes().values():
        for option in each.options:
            owners.setdefault(option, []).append(each.name)
    declared = [*owners, *COMMON_OPTIONS]

    @wraps(callback)
    def gather(**given: Any) -> int | None:
        options = given_options({o.name: given.pop(o.name.replace("-", "_")) for o in declared})
        if "pass_name" in given:
            _check_ownership(options, owners, given["pass_name"])
        return callback(options=options, **given)

    for option in reversed(declared):
        owner = f"{listed(owners[option]).capitalize()}: " if option in owners else ""
        click.option(f"--{option.name}", help=owner + option.help, **_settings(option))(gather)
    return gather


def _check_ownership(
    options: Options, owners: Mapping[Option, list[str]], pass_name: str | None
) -> None:
    for option, names in owners.items():
        if option.name in options and pass_name not in (*names, None):
            whose = f"the {listed(names)} {'pass' if len(names) == 1 else 'passes'}"
            raise OptionError(f"--{option.name} is an option of {whose}, not {pass_name}.")


def implied_pass(
    pass_name: str | None, options: Options, otherwise: str | None = None
) -> str | None:
    """The pass to run: `--batch 0:0` can only mean `--run batch`."""
    # Where passes share an option, it is the own of the one that lists it earliest.
    places = {
        p.name: [place for place, option in enumerate(p.options) if option.name in options]
        for p in passes().values()
    }
    owners = iter(sorted(filter(places.get, places), key=lambda n: (-len(places[n]), places[n])))
    implied = pass_name or next(owners, otherwise)
    if implied is None and PIN.name in options:
        raise OptionError("--pin has a different meaning in each pass. Choose a pass with --run.")
    return implied


def _settings(option: Option) -> dict[str, Any]:
    if option.kind == "flag":
        return {"is_flag": True}
    if option.kind == "choice":
        return {"type": click.Choice(option.choices)}
    if option.kind == "integer":
        return {"type": click.IntRange(1), "metavar": option.metavar or "N"}
    return {"multiple": option.kind == "texts", "metavar": option.metavar or None}
