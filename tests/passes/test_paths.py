import pytest

from inspector.passes.paths import PathTree


def test_a_path_reads_as_the_list_from_its_origin():
    tree = PathTree({5: 3, 4: 3, 3: 1}.get)
    path = tree.path_to(5).extended([9])
    assert list(tree.path_to(4)) == [1, 3, 4]
    assert path == [1, 3, 5, 9]
    assert (len(path), path[0], path[1], path[-1]) == (4, 1, 3, 9)
    assert (path[-2:], path[1:-1], path[::-2], path[4:]) == ([5, 9], [3, 5], [9, 3], [])
    with pytest.raises(IndexError):
        path[4]


def test_a_path_round_a_loop_has_each_value_once():
    tree = PathTree({1: 3, 2: 1, 3: 2, 4: 3}.get)
    assert [list(tree.path_to(value)) for value in (4, 1)] == [[1, 2, 3, 4], [2, 3, 1]]


def test_paths_down_one_chain_ask_for_each_predecessor_once():
    asked = []
    tree = PathTree(lambda value: asked.append(value) or (value - 1 if value else None))
    assert [len(tree.path_to(value)) for value in range(50)] == list(range(1, 51))
    assert asked == list(range(50))
