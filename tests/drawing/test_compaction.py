import numpy as np
import pytest

from inspector.drawing.compaction import compacted
from inspector.files.bundled import EXAMPLES
from inspector.model.document import Document
from inspector.model.worker.context import view_tree


@pytest.mark.parametrize("left_to_right", [False, True])
def test_a_compacted_scene_is_smaller_but_its_boxes_are_not(left_to_right):
    document = Document.open(EXAMPLES / "sharding" / "megatron_mlp.mlir")
    tree, result = view_tree(document), document.run("sharding", {})
    scene = tree.scene(tree.expand_all(tree.initial()), result, left_to_right=left_to_right)
    small = compacted(scene)
    assert small.width < scene.width
    assert small.height < scene.height
    for before, after in ((scene.boxes, small.boxes), (scene.labels, small.labels)):
        sizes = [table.rects[:, 2:] - table.rects[:, :2] for table in (before, after)]
        assert np.allclose(*sizes)
        assert (after.rects > 0).all()
        assert (after.rects[:, 2:] < (small.width, small.height)).all()
    tips, heads = (
        small.edges.points[small.edges.starts[1:] - 1],
        small.boxes.rects[small.edges.heads],
    )
    assert ((heads[:, :2] - 1 <= tips) & (tips <= heads[:, 2:] + 1)).all()
