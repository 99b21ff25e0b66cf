from PySide6.QtCore import Qt

from inspector.passes.exhibits import Table
from inspector.ui.panels.tables import TableWindow


def first_column(window):
    model = window.view.model()
    return [model.index(row, 0).data() for row in range(model.rowCount())]


def test_a_table_is_sorted_by_its_amounts_and_regrouped(qtbot):
    by_axis = Table("By axis", ("axis", "bytes"), [("data", "2 MiB"), ("model", "1 KiB")])
    rows = [("layer_10", "2 MiB"), ("layer_2", "900 B"), ("layer_9", "1 KiB")]
    amounts = {1: [2 << 20, 900, 1024]}
    table = Table("By scope", ("scope", "bytes"), rows, [5, 6, 7], (), amounts, [by_axis])
    visited = []
    qtbot.addWidget(window := TableWindow(None, table, visited.append))
    assert first_column(window) == ["layer_10", "layer_2", "layer_9"]

    window.view.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    assert first_column(window) == ["layer_10", "layer_9", "layer_2"]
    window.view.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    assert first_column(window) == ["layer_2", "layer_9", "layer_10"]
    window.view.clicked.emit(window.view.model().index(0, 0))
    assert [place.node for place in visited] == [6]

    window.filter.setText("mib")
    window.groupings.setCurrentIndex(1)
    assert first_column(window) == ["data"]
