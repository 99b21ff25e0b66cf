import os
import stat
import sys

import pytest

from inspector.errors import InspectorError, OptionError
from inspector.files.saving import refuse_to_overwrite, save, writing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="links, modes and pipes of POSIX")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_is_written_through(tmp_path, exists):
    target, link = tmp_path / "target", tmp_path / "link"
    if exists:
        target.write_text("old")
    link.symlink_to(target.name)
    save(link, "new")
    assert link.is_symlink() and target.read_text() == "new"


def test_a_loop_of_links_is_left_alone(tmp_path):
    (link := tmp_path / "link").symlink_to("link")
    with pytest.raises(InspectorError, match="cannot be written"):
        save(link, "new")
    assert link.is_symlink()


@pytest.mark.parametrize("mode", [0o600, 0o775])
def test_a_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "file").touch()
    path.chmod(mode)
    save(path, "new")
    assert (mode_of(path), path.read_text()) == (mode, "new")


def test_a_new_file_has_the_usual_mode_and_any_name(tmp_path):
    (usual := tmp_path / "usual").touch()
    save(path := tmp_path / ("n" * 255), "new")
    assert mode_of(path) == mode_of(usual)
    assert set(tmp_path.iterdir()) == {usual, path}


def test_a_read_only_file_is_refused(tmp_path):
    (path := tmp_path / "file").write_text("old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("root may write to any file")
    with pytest.raises(InspectorError, match="Permission denied"):
        save(path, "new")
    assert path.read_text() == "old"


def test_an_interrupted_write_changes_nothing(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save(pipe, "through")
        assert reader.read() == b"through"
    assert pipe.is_fifo()


@pytest.mark.skipif(sys.platform != "linux", reason="the device's numbers are Linux's")
def test_a_device_is_written_to(tmp_path):
    device = tmp_path / "discard"
    try:
        os.mknod(device, stat.S_IFCHR | 0o600, os.makedev(1, 3))
        device.write_text("")
    except PermissionError:
        pytest.skip("this user may not make a device")
    save(device, "gone")
    assert device.is_char_device()


def test_a_link_to_the_input_is_refused(tmp_path):
    (graph := tmp_path / "graph").touch()
    (link := tmp_path / "link").symlink_to(graph)
    with pytest.raises(OptionError, match="is the file being read"):
        refuse_to_overwrite(link, ["-", graph])
