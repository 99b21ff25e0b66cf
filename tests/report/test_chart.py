"""The memory chart in pictures and reports."""

import pytest

from inspector.cli import run
from inspector.files.bundled import EXAMPLES


@pytest.mark.parametrize(
    ("command", "name"), [(["render", "--run", "cost"], "out.svg"), (["report"], "out.html")]
)
def test_the_chart_is_exported(tmp_path, command, name):
    graph, output = EXAMPLES / "cost" / "replicated_weights.mlir", tmp_path / name
    assert run([*command, str(graph), "--hardware", "h100", "-o", str(output)]) == 0
    text = output.read_text()
    assert all(words in text for words in ("H100: 80 GiB", "optimizer state", "loop ×64"))
