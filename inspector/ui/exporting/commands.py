"""The window's commands that export."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from inspector.drawing.picture import Picture
from inspector.drawing.style import PictureStyle
from inspector.files.saving import refuse_to_overwrite, save
from inspector.model.queries.reports import save_report
from inspector.model.state.analysis import AnalysisState
from inspector.model.state.opener import OpenedDocument
from inspector.model.teaching.lesson import Lesson
from inspector.model.worker.client import RequestSlot, WorkerClient
from inspector.passes.exhibits import ParameterTree, parameters_in
from inspector.ui.exporting.picture_files import FORMATS, save_picture
from inspector.ui.file_commands import FileCommands


class ExportCommands:
    """Saves or copies the picture, and saves the HTML report and the parameters."""

    def __init__(
        self,
        parent: QWidget,
        client: WorkerClient,
        opened: OpenedDocument,
        analysis: AnalysisState,
        files: FileCommands,
        picture: Callable[[], Picture | None],
        notify: Callable[[str], object],
    ) -> None:
        """`picture` gives what is in view, and `notify` shows a few words for a moment."""
        self._parent = parent
        self._client = client
        self._opened = opened
        self._analysis = analysis
        self._files = files
        self._picture = picture
        self._notify = notify
        self._report_request = RequestSlot(client, "Writing the report")
        self._slides_request = RequestSlot(client, "Making the slides")
        self._style = PictureStyle()

    def ask_to_export(self) -> None:
        from inspector.ui.exporting.picture_dialog import PictureDialog

        if picture := self._picture():
            PictureDialog(self._parent, picture, self._style, self._ask_where_to_export).open()

    def _ask_where_to_export(self, style: PictureStyle) -> None:
        # The next picture has a title of its own, but one that was left out stays out.
        self._style = style._replace(title=None) if style.title else style
        formats = {suffix: kind.title for suffix, kind in FORMATS.items()}
        self._ask_where("Export the picture", formats, partial(self.export, style=style))

    def export(self, path: Path, style: PictureStyle | None = None) -> None:
        if picture := self._picture():
            self._save(path, partial(save_picture, (style or self._style).apply(picture)))

    def copy_picture(self) -> None:
        from inspector.ui.exporting.painting import picture_image

        if picture := self._picture():
            QApplication.clipboard().setImage(picture_image(self._style.apply(picture)))

    def ask_to_save_report(self) -> None:
        self._ask_where("Save the report", {".html": "Web page"}, self.save_report)

    def save_report(self, path: Path) -> None:
        analysis = self._analysis
        with self._client.showing_errors():
            self._opened.refuse_to_overwrite(path)
            self._report_request.send(
                lambda _: self._notify(f"Saved `{path}`."),
                save_report,
                path.absolute(),
                dict(analysis.options),
                analysis.shown.options if analysis.shown else {},
            )

    def ask_to_save_slides(self, lesson: Lesson) -> None:
        then = partial(self.save_slides, lesson)
        self._ask_where("Export the lesson", {".pdf": "PDF document"}, then, lesson.path)

    def save_slides(self, lesson: Lesson, path: Path) -> None:
        from inspector.model.queries.slides import Slide, lesson_slides
        from inspector.ui.exporting.slides import slides_pdf

        def write(slides: list[Slide]) -> None:
            self._save(
                path, lambda to: save(to, slides_pdf(lesson, slides)), lesson.path, lesson.graph
            )

        self._slides_request.send(write, lesson_slides, lesson)

    @property
    def parameters(self) -> ParameterTree | None:
        outcome = self._analysis.outcome.value
        return parameters_in(outcome.overview) if outcome else None

    def ask_to_save_parameters(self) -> None:
        self._ask_where("Export the parameters", {".csv": "Table"}, self.save_parameters)

    def save_parameters(self, path: Path) -> None:
        from inspector.report.csv_text import table_csv

        if parameters := self.parameters:
            self._save(path, lambda to: save(to, table_csv(parameters.records)))

    def _save(self, path: Path, write: Callable[[Path], object], *sources: Path) -> None:
        """Write a file, unless it is the graph's or one of `sources`, and say what happened."""
        with self._client.showing_errors():
            self._opened.refuse_to_overwrite(path)
            refuse_to_overwrite(path, sources)
            write(path)
            self._notify(f"Saved `{path}`.")

    def _ask_where(
        self,
        title: str,
        formats: Mapping[str, str],
        then: Callable[[Path], object],
        named_after: Path | None = None,
    ) -> None:
        """Ask for a file name. `formats` are titles by suffix, and the first is the default."""
        if not (source := self._opened.source):
            return
        suffixes = {f"{name} (*{suffix})": suffix[1:] for suffix, name in formats.items()}
        dialog = self._files.save_dialog(title, then)
        dialog.setNameFilters(list(suffixes))
        dialog.setDefaultSuffix(next(iter(suffixes.values())))
        dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
        named_after = named_after or source.path
        dialog.selectFile(named_after.stem.replace(".", "-") if named_after else "graph")
        dialog.open()
