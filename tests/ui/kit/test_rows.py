from inspector.drawing.theme import load_theme
from inspector.model.events import Observable
from inspector.ui.kit.rows import ListRow, RowList, elided_path


def test_a_shortened_path_keeps_the_key_that_tells_it_from_its_twin(qtbot):
    qtbot.addWidget(rows := RowList("Hits", Observable(load_theme()), max_rows=5))
    names = [f"opt_state[0].{moment}.decoder.layer_1.mlp.kernel" for moment in ("mu", "nu")]
    rows.set_rows([ListRow(name, is_code=True) for name in [*names, "params.embedding.table"]])
    shown = [elided_path(rows.topLevelItem(n), rows.fontMetrics(), 130) for n in range(3)]
    assert [text[:4] for text in shown[:2]] == ["…mu…", "…nu…"]
    assert [text.rpartition(".")[2] for text in shown] == ["kernel", "kernel", "table"]
