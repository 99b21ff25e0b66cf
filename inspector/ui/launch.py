"""Opens the window. Importing this loads no Qt, so that a worker can be started first."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from inspector.errors import InspectorError
from inspector.limits import DEFAULT_LIMITS, Limits
from inspector.model.worker.process import Worker
from inspector.passes.findings import Options
from inspector.ui.system import has_display, require_qt

__all__ = ["has_display", "launch"]


def launch(
    files: Sequence[str | Path] = (),
    *,
    pass_name: str | None = None,
    options: Options | None = None,
    module: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    screenshot: Path | None = None,
    present: bool = False,
) -> int:
    """Open a window with a tab for each file, and return when it has closed.

    With `screenshot`, save the first tab once it is complete, and raise what it would have said.
    """
    if screenshot is None and not has_display():
        raise InspectorError(
            "there is no display to open a window on. `graph-inspector check` prints the "
            "answer, and `graph-inspector render` or `--screenshot` writes a picture."
        )
    names = [str(file) for file in (files[:1] if screenshot else files)] or [""]
    with ExitStack() as cleanup:
        spares = [Worker() for _ in names]
        for spare in spares:
            cleanup.callback(spare.stop)

        from inspector.model.queries.opening import DocumentSource
        from inspector.model.state.session import Session
        from inspector.model.worker.context import Run
        from inspector.readers.folder import graph_file, is_folder

        names = [name and str(graph_file(name)) for name in names]
        sessions = [Session(limits, spare) for spare in spares]
        run = Run(pass_name, options or {}) if pass_name else None
        can_pick = not (screenshot or module)
        folders = [Path(name) if name and can_pick and is_folder(name) else None for name in names]
        for session, name, folder in zip(sessions, names, folders, strict=True):
            cleanup.callback(session.close)
            if name == "-":
                session.open(DocumentSource("<stdin>", sys.stdin.buffer.read(), module), run)
            elif folder:
                session.analysis.requested.set(run)
            elif name:
                session.open(DocumentSource(name, None, module), run)
        require_qt()

        from inspector.ui import application

        if screenshot:
            application.take_screenshot(sessions[0], screenshot)
            return 0
        return application.run(sessions, folders, present)
