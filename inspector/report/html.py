"""Results as one HTML page that needs no other file and runs no script."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from inspector.drawing.page import ExportPage
from inspector.drawing.picture import Picture
from inspector.drawing.style import PictureStyle
from inspector.drawing.svg import SvgPainter, chart_svg, exhibit_svg, scene_svg, thumbnail_svg
from inspector.files.bundled import RESOURCES
from inspector.graph.ir import File
from inspector.passes.exhibits import Devices, Exhibit, MemoryChart, Tiles
from inspector.passes.findings import Severity, Verdict
from inspector.passes.result import Result
from inspector.report.chain import format_path
from inspector.report.pictures import PictureBuilder
from inspector.report.places import place_of, quoted_line
from inspector.report.selection import first_of_each_code
from inspector.version import __version__
from inspector.wording import printable


class _EmbeddedSvg(NamedTuple):
    svg: Markup
    width: float


def html_page(file: File, results: Mapping[str, Result], pictures: PictureBuilder) -> str:
    """A whole page. `results` are by the names of their passes."""
    return _render("page.html", file, results, pictures)


def html_fragment(file: File, results: Mapping[str, Result], pictures: PictureBuilder) -> str:
    """A fragment for a notebook's cell. Its styles apply to nothing else."""
    return _render("results.html", file, results, pictures)


def _render(name: str, file: File, results: Mapping[str, Result], pictures: PictureBuilder) -> str:
    graph = pictures.graph
    leading = [name for name, result in results.items() if result.leads_report()]

    def figure(exhibit: Exhibit) -> Markup:
        if isinstance(exhibit, Tiles | Devices):
            return Markup(exhibit_svg(exhibit, pictures.theme))
        if isinstance(exhibit, MemoryChart):
            return Markup(chart_svg(exhibit, pictures.theme))
        return Markup()

    return (
        _templates()
        .get_template(name)
        .render(
            title=Path(file.name).name,
            module=graph.module,
            version=__version__,
            results=dict(sorted(results.items(), key=lambda item: item[0] not in leading)),
            leading=leading,
            thumbnail=cache(
                lambda tiles: Markup(thumbnail_svg(tiles, pictures.theme) if tiles else "")
            ),
            pictures=pictures,
            diagram=_diagram,
            figure=figure,
            tone=_tone,
            first_of_each_code=first_of_each_code,
            place_of=partial(place_of, file, graph),
            quoted_line=partial(quoted_line, file, graph),
            format_path=format_path,
        )
    )


def _diagram(picture: Picture) -> _EmbeddedSvg:
    """The page has its own headings and background. Without one, no node is dimmed either."""
    picture = PictureStyle(is_transparent=True, title="").apply(picture)
    bounds = ExportPage(picture, SvgPainter().measure).bounds
    return _EmbeddedSvg(Markup(scene_svg(picture)), bounds.width)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(RESOURCES / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    templates.filters["sentence"] = _sentence
    return templates


def _tone(result: Result) -> str:
    """Neither warnings nor a pass with nothing to check should look as if all were well."""
    if result.is_vacuous:
        return "inapplicable"
    has_warnings = any(finding.severity is Severity.WARNING for finding in result.findings)
    return "warnings" if has_warnings and result.verdict is Verdict.ACCEPTED else result.verdict


def _visible(value: object) -> object:
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return "\n".join(map(printable, str(value).split("\n"))) if is_plain else value


def _sentence(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]*)`", r"<code>\1</code>", str(escape(printable(text)))))
