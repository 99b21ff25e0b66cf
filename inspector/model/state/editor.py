"""Editing the graph's text. An edit never changes the file, and is never dropped without asking."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from inspector.files.saving import save
from inspector.model.events import Observable
from inspector.model.queries import editing
from inspector.model.queries.editing import EditDiagnostic
from inspector.model.queries.opening import FileSummary
from inspector.model.state.opener import Opened, OpenedDocument
from inspector.model.worker.client import RequestSlot, WorkerClient

Proceed = Callable[[], object]


class EditorState:
    """The edited text, whether it can be read, and whether it has been saved."""

    def __init__(
        self,
        client: WorkerClient,
        opened: OpenedDocument,
        show: Callable[[Opened], object],
    ) -> None:
        """`show` is called when the worker holds another version of the graph."""
        self.is_open = Observable(False)
        self.draft: Observable[str | None] = Observable(None)
        """What has been typed, good or not. None while that is the file's own text."""
        self.diagnostic: Observable[EditDiagnostic | None] = Observable(None)
        self.saved_as: Observable[Path | None] = Observable(None)
        self.confirm_discard: Callable[[Proceed], object] = lambda proceed: proceed()
        """Asks the user what to do with an unsaved edit, and proceeds unless they cancel."""
        self._client = client
        self._opened = opened
        self._show = show
        self._original = ""
        self._saved_text: str | None = None
        """A draft that can be dropped without asking: it was saved, or it is a lesson's."""
        self._text_request = RequestSlot(client)
        self._request = RequestSlot(client, "Reading the edit")
        self._commit_request = RequestSlot(client)
        opened.connect(self._follow_file)

    @property
    def text(self) -> str:
        return self._original if self.draft.value is None else self.draft.value

    @property
    def is_unsaved(self) -> bool:
        return self.draft.value not in (None, self._saved_text)

    @property
    def is_unapplied(self) -> bool:
        """Whether the graph is not yet that of the text, so that their lines may not agree."""
        opened = self._opened.value
        return opened is not None and opened.source.edit != self.draft.value

    def open(self) -> None:
        if self.draft.value is None and not self.is_unapplied:
            self._text_request.send(self._open_on, editing.editable_text)
        else:
            self.is_open.set(True)

    def close(self) -> None:
        """Stop editing. The edit stays applied."""
        self.is_open.set(False)

    def type(self, text: str) -> None:
        """Record the text. Call `apply` when the typing pauses."""
        self.draft.set(None if text == self._original else text)

    def apply(self) -> None:
        if self.is_unapplied:
            self._request.send(
                partial(self._on_prepared, self.draft.value), editing.prepare, self.text
            )
        else:
            self._request.cancel()
            self.diagnostic.set(None)

    def substitute(self, original: str, edited: str) -> None:
        """Make an edit that is not the user's work."""
        self._original, self._saved_text = original, edited
        self.saved_as.set(None)
        self.type(edited)
        self.apply()

    def resume(self, draft: str) -> None:
        """Go on with an edit from an earlier run."""

        def edit(original: str) -> None:
            self._original = original
            self.draft.set(draft)
            self.is_open.set(True)
            self.apply()

        if (source := self._opened.source) and source.edit is None:
            self._text_request.send(edit, editing.editable_text)
        else:  # Its file has gone.
            edit("")

    def revert(self) -> None:
        if self.draft.value is not None and not self._original:
            self._client.error.set("the file is missing, so there is no text to revert to.")
            return
        self.type(self._original)
        self.apply()

    def save_as(self, path: Path, then: Proceed | None = None) -> None:
        with self._client.showing_errors():
            self._opened.refuse_to_overwrite(path)
            save(path, self.text.encode(errors="replace"))
            self._saved_text = self.draft.value
            self.saved_as.set(path)
            if then:
                then()

    def after_confirming(self, proceed: Proceed) -> None:
        """Call `proceed`, which drops the edit, asking first if that is unsaved."""
        if self.is_unsaved:
            self.confirm_discard(proceed)
        else:
            proceed()

    def forget(self) -> None:
        self._original, self._saved_text = "", None
        self.is_open.set(False)
        self.draft.set(None)
        self.diagnostic.set(None)
        self.saved_as.set(None)

    def _open_on(self, text: str) -> None:
        self._original = text
        self.is_open.set(True)

    def _follow_file(self, opened: Opened | None) -> None:
        """Fetch the file's text again, since it may have changed and `revert` needs it."""

        def renew(text: str) -> None:
            self._original = text
            self.draft.set(self.draft.value)

        is_in_use = self.is_open.value or self.draft.value is not None
        if opened and opened.source.edit is None and is_in_use:
            self._text_request.send(renew, editing.editable_text)

    def _on_prepared(self, draft: str | None, outcome: FileSummary | EditDiagnostic) -> None:
        if isinstance(outcome, EditDiagnostic):
            self.diagnostic.set(outcome)
        elif opened := self._opened.value:
            self._client.cancel_all()
            self._commit_request.send(lambda _: None, editing.commit)
            self._show(Opened(replace(opened.source, edit=draft), outcome))
            self.diagnostic.set(None)
            # What was typed meanwhile has just been cancelled with all the rest.
            self.apply()
