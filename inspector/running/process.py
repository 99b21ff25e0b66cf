"""Carries out a plan in a child process, which a runtime may crash or hang without harm."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from inspector.progress import Progress
from inspector.running.plan import Observation, RunOutcome, RunPlan
from inspector.wording import counted

# The child finds modules where this process does, and never in the folder that it is started in.
_BOOTSTRAP = (
    "import sys; folder = sys.argv[1]; sys.path[:] = sys.argv[2:]; "
    "from inspector.running.process import serve; serve(folder)"
)
_PLAN, _ANSWER, _LOG = "plan", "answer", "log"
_SECONDS_BETWEEN_REPORTS = 0.1


def observe(plan: RunPlan, time_limit: int, progress: Progress) -> Observation:
    """Run the experiment, for at most `time_limit` seconds."""
    with TemporaryDirectory(prefix="graph-inspector-") as name:
        folder = Path(name)
        (folder / _PLAN).write_bytes(pickle.dumps(plan))
        status = _run_child(folder, time_limit, progress)
        if (folder / _ANSWER).exists():
            answer: Observation = pickle.loads((folder / _ANSWER).read_bytes())
            return answer
        log = (folder / _LOG).read_text(errors="replace").strip()
    if status is None:
        reason = (
            f"it took more than {counted(time_limit, 'second')} (raise the limit with "
            "`--time-limit`)"
        )
    elif status == 1:  # Python's own status for an exception that nothing caught.
        raise RuntimeError(f"the process that runs the graph failed: {log[-500:]}")
    else:
        reason = f"the runtime crashed, with status {status}"
    return Observation(RunOutcome.NOT_RUN, reason=reason)


def _run_child(folder: Path, time_limit: int, progress: Progress) -> int | None:
    """The child's exit status; None if it ran out of time."""
    command = [sys.executable, "-P", "-c", _BOOTSTRAP, str(folder), *sys.path]
    # ONNX Runtime starts its telemetry when it is imported, before a call could turn that off.
    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    start = time.monotonic()
    with (
        (folder / _LOG).open("wb") as log,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment
        ) as child,
    ):
        try:
            while (elapsed := time.monotonic() - start) < time_limit:
                progress("Running the graph", elapsed / time_limit)
                with suppress(subprocess.TimeoutExpired):
                    return child.wait(_SECONDS_BETWEEN_REPORTS)
            return None
        finally:
            child.kill()


def serve(name: str) -> None:
    """The child's main function. Each answer replaces a less detailed one."""
    from inspector.running.experiment import observations

    threading.Thread(target=_exit_with_parent, daemon=True).start()
    folder = Path(name)
    for observation in observations(pickle.loads((folder / _PLAN).read_bytes())):
        (folder / "partial").write_bytes(pickle.dumps(observation))
        (folder / "partial").replace(folder / _ANSWER)
    os._exit(0)  # A runtime's threads can take long to wind down.


def _exit_with_parent() -> None:
    """Nothing is written to standard input, which ends when the parent does."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(2)
