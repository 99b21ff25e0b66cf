import re

from inspector.cli import run
from inspector.files.bundled import EXAMPLES


def test_each_diagram_states_its_width_and_only_a_wide_one_can_be_shrunk(tmp_path):
    graph, path = EXAMPLES / "sharding" / "transposed_spec.mlir", tmp_path / "report.html"
    assert run(["report", str(graph), "-o", str(path)]) == 0
    pattern = r'--width: ([\d.]+)px">(.*?)<svg [^>]*?width="([\d.]+)"'
    diagrams = re.findall(pattern, path.read_text(), re.DOTALL)
    assert all(float(stated) == float(drawn) for stated, _, drawn in diagrams)
    choices = {(float(drawn) > 1200, "checkbox" in between) for _, between, drawn in diagrams}
    assert choices == {(True, True), (False, False)}
