"""`python -m benchmarks`."""

from __future__ import annotations

import compileall
import platform
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil

from benchmarks import commands, formats, peers, shapes, tasks, window
from benchmarks.graphs import Graphs
from benchmarks.measuring import ROOT, MeasurementError
from benchmarks.tables import Section, Table

PAGE = ROOT / "docs" / "speed.md"


def _million(graphs: Graphs) -> Section:
    whole, within = commands.million_section(graphs), window.million_section(graphs)
    return Section(whole.columns, whole.rows | within.rows)


SECTIONS = {
    "commands": commands.section,
    "million": _million,
    "formats": formats.section,
    "shapes": shapes.section,
    "window": window.section,
    "tasks": tasks.section,
}
PEERS = "peers"


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice([*SECTIONS, PEERS]))
@click.option(
    "--graphs",
    "folder",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Take the graphs that this folder has, plain or as .xz, instead of making them.",
)
@click.option("--only", default="", metavar="TEXT", help="Measure the rows whose labels have this.")
@click.option("--write", is_flag=True, help="Put the tables into docs/speed.md.")
def main(sections: tuple[str, ...], folder: Path | None, only: str, write: bool) -> None:
    """Measure the sections named, or all. A missed target makes the exit status 1."""
    if only and write:
        raise click.UsageError("--write takes whole tables, so it cannot go with --only.")
    # An installed copy has its bytecode, which a checkout may not.
    compileall.compile_dir(ROOT / "inspector", quiet=1)
    misses: list[str] = []
    click.echo(machine := _machine())
    with TemporaryDirectory() as scratch:
        graphs = Graphs(folder, Path(scratch))
        for name in sections or [*SECTIONS, PEERS]:
            try:
                table = _measure(name, graphs, only)
            except MeasurementError as error:
                misses.append(f"{name}: {error}")
                continue
            if not table.rows:
                continue
            misses += table.misses()
            click.echo(f"\n## {name}\n\n{table.markdown()}")
            if write:  # At once, so that a run that is stopped keeps its finished tables.
                blocks = {"machine": machine, name: table.markdown()}
                PAGE.write_text(filled(PAGE.read_text("utf-8"), blocks), "utf-8")
    click.echo("\nMissed:\n- " + "\n- ".join(misses) if misses else "\nEvery target is met.")
    sys.exit(bool(misses))


def _measure(name: str, graphs: Graphs, only: str) -> Table:
    if name != PEERS:
        return SECTIONS[name](graphs).measure(only)
    return Table([], {}) if only else peers.measure(graphs)


def filled(page: str, blocks: dict[str, str]) -> str:
    """Put each block between the comments that bear its name."""

    def fill(match: re.Match[str]) -> str:
        name = match[1]
        return f"<!-- {name} -->\n{blocks[name]}\n<!-- end -->" if name in blocks else match[0]

    return re.sub(r"<!-- (\w+) -->.*?<!-- end -->", fill, page, flags=re.DOTALL)


def _machine() -> str:
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return (
        f"Measured on {psutil.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"with {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()} "
        f"and Python {platform.python_version()}."
    )


if __name__ == "__main__":
    main()
