"""Every command takes a SavedModel's folder and a TFLite file."""

import pytest

from inspector.files.bundled import EXAMPLES
from tests.support.reading import SAMPLES

SAVED = EXAMPLES / "batch" / "normalised_over_all_axes"
LITE = EXAMPLES / "batch" / "converted_at_batch_one.tflite"


@pytest.mark.parametrize(("path", "title"), [(SAVED, "TensorFlow"), (LITE, "TFLite")])
def test_info_diff_and_report(command, tmp_path, path, title):
    assert f": {title}, " in command("info", path)[1]
    assert command("diff", "batch", path, path)[0] == 0
    command("report", path, "-o", tmp_path / "report.html")
    assert "Dynamic batching is rejected" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_diff_tells_two_models_apart(command):
    assert command("diff", "batch", SAVED, SAMPLES / "served.pbtxt")[0] == 1


@pytest.mark.parametrize("path", [SAVED, LITE])
def test_rebatch_declines_and_is_not_advised(command, tmp_path, path):
    status, _, errors = command("rebatch", path, "--size", "8", "-o", tmp_path / "out")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "which rebatch does not write" in errors
    assert "rebatch" not in command("check", "batch", path)[1]
