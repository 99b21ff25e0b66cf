"""`graph-inspector lesson`."""

from __future__ import annotations

from pathlib import Path

import click

from inspector.cli.output import printed_page
from inspector.errors import OptionError
from inspector.files.saving import is_stream, refuse_to_overwrite, save
from inspector.model.teaching.lesson import Lesson
from inspector.model.teaching.lesson_file import is_lesson, read_lesson, shipped_lessons
from inspector.wording import counted


@click.command("lesson")
@click.argument("name", metavar="[NAME_OR_FILE]", required=False)
@click.option("--present", is_flag=True, help="Start in presentation mode.")
@click.option(
    "--check",
    is_flag=True,
    help="Check every page of the lesson for errors, without opening a window.",
)
@click.option(
    "--slides",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="OUT.pdf",
    help="Write the lesson as a PDF of slides, without opening a window.",
)
def command(name: str | None, present: bool, check: bool, slides: Path | None) -> int:
    """Open a built-in lesson, or a lesson file of your own. With no name, list the lessons."""
    from inspector.ui.launch import launch

    if name is None:
        if slides:
            raise OptionError("name the lesson to export. `graph-inspector lesson` lists them.")
        _list_lessons()
        return 0
    lesson = shipped_lessons().get(name) or _read(Path(name))
    if slides:
        _export(lesson, slides)
    elif check:
        _check(lesson)
    else:
        return launch([lesson.path], present=present)
    return 0


def _read(path: Path) -> Lesson:
    if not is_lesson(path):
        names = ", ".join(shipped_lessons())
        raise OptionError(f"there is no lesson `{path}`. Name a .toml file, or one of {names}.")
    return read_lesson(path)


def _list_lessons() -> None:
    lessons = shipped_lessons()
    width = max(map(len, lessons)) + 2
    with printed_page() as page:
        for name, lesson in lessons.items():
            page.paragraph(lesson.teaches, name.ljust(width), bold=True)
        page.gap()
        page.line(f"The files are in {next(iter(lessons.values())).path.parent}")


def _export(lesson: Lesson, path: Path) -> None:
    from inspector.ui.system import require_qt

    if path.suffix.lower() != ".pdf" and not is_stream(path):
        raise OptionError(
            f"slides are written as PDF, so the name must end in .pdf, unlike {path}."
        )
    refuse_to_overwrite(path, [lesson.path, lesson.graph])
    require_qt()
    from inspector.model.queries.slides import lesson_slides
    from inspector.model.worker.context import WorkerContext
    from inspector.ui.exporting.slides import slides_pdf

    save(path, slides_pdf(lesson, lesson_slides(WorkerContext(), lesson)))


def _check(lesson: Lesson) -> None:
    from inspector.model.document import Document
    from inspector.model.queries.lessons import validate_lesson
    from inspector.model.worker.context import WorkerContext

    context = WorkerContext()
    context.set_document(Document.open(lesson.graph))
    validate_lesson(context, lesson)
    with printed_page() as page:
        page.line(f"{lesson.path.name} is valid and has {counted(lesson.page_count, 'page')}.")
