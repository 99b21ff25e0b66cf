"""Replays the real compilers' recorded answers, which needs none of them installed."""

import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from tools.checking import checks, command, expand_ranges

TOOLS = Path(__file__).parents[2] / "tools"
CHECKERS = sorted(main.parent.name for main in TOOLS.glob("verify_*/__main__.py"))
FALSIFIED = {
    "verify_batch": ('"accepted"', '"rejected"'),
    "verify_cost": ('"peak": ', '"peak": 9'),
    "verify_fusion": ('"elementwise"', '"opaque"'),
    "verify_onnx_nodes": ('"accepted"', '"rejected"'),
    "verify_rebatch": ('"7": "', '"7": "0'),
    "verify_sharding": (r"\[0, ", "[1, "),
    "verify_tensorflow": ('"accepted"', '"rejected"'),
    "verify_torch": (r"\[\[0\]", "[[]"),
    "verify_traffic": ('"bytes": ', '"bytes": 9'),
    "verify_transformers": ('"fault": null', '"fault": "differs"'),
}


def compare(checker, *arguments):
    return CliRunner().invoke(command(f"tools.{checker}"), ["compare", *map(str, arguments)])


@pytest.mark.parametrize("checker", CHECKERS)
def test_we_agree_with_every_recorded_answer(checker):
    sample = TOOLS / checker / "sample"
    results = list(checks(f"tools.{checker}", sample))
    assert {name for name, _ in results} == {answer.stem for answer in sample.glob("*.json")}
    assert [(name, check) for name, check in results if check.difference] == []
    assert compare(checker).exit_code == 0


@pytest.mark.parametrize("checker", CHECKERS)
def test_another_answer_fails_the_comparison(checker, tmp_path):
    shutil.copytree(TOOLS / checker / "sample", tmp_path, dirs_exist_ok=True)
    for answer in tmp_path.glob("*.json"):
        answer.write_text(re.sub(*FALSIFIED[checker], answer.read_text()))
    result = compare(checker, tmp_path)
    assert isinstance(result.exception, SystemExit)
    assert result.exit_code == 1


def test_a_folder_without_answers_fails_the_comparison(tmp_path):
    assert compare("verify_batch", tmp_path).exit_code == 1


def test_ranges_include_both_ends():
    expanded = expand_ranges(["8..10", "batch-1..2", "mlp"])
    assert list(expanded) == ["8", "9", "10", "batch-1", "batch-2", "mlp"]
