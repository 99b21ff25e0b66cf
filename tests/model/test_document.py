import subprocess
import sys

import pytest

from inspector.errors import OptionError
from inspector.model.document import MAX_CACHED_RESULTS, Document
from tests.support.sessions import CENTRED


def test_equal_calls_share_a_result():
    document = Document.from_text(CENTRED)
    first = document.run("batch")
    assert document.run("batch", {"batch": (), "pin": None}) is first
    assert document.run("batch", {"batch": ("0:1",)}) is not first


def test_the_result_least_recently_used_is_dropped():
    document = Document.from_text(CENTRED)
    kept, dropped = document.run("batch"), document.run("batch", {"batch": ("0:1",)})
    for number in range(MAX_CACHED_RESULTS):
        document.run("batch", {"rule": (f"tanh: i j{number} -> i j{number}",)})
        assert document.run("batch") is kept
    assert document.run("batch", {"batch": ("0:1",)}) is not dropped


def test_an_unknown_pass_is_named_beside_the_known_ones():
    with pytest.raises(OptionError, match=r"no pass `bach`.*batch"):
        Document.from_text(CENTRED).run("bach")


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("inspector.cli.commands.check, inspector.passes.batch.sound", "numpy"),
        ("inspector.passes.batch.run", "inspector.passes.batch.diagnostics.diagnose"),
        ("inspector.rewrite.onnx.rebatch", "onnx"),
        ("inspector.ui.launch", "PySide6"),
        ("inspector.cli.commands.open, inspector.ui.application", "inspector.ops"),
    ],
)
def test_importing_is_light(module, heavy):
    script = f"import sys, {module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
