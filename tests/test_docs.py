"""The manual's commands and code run, and print what it says that they print."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from inspector.cli import run
from inspector.files.bundled import EXAMPLES, MANUAL
from inspector.ui import application, launch
from inspector.ui.frame.manual import heading_anchor, manual_pages
from tools import make_codes_page

PAGES = [MANUAL.parent / "README.md", *sorted(MANUAL.glob("*.md"))]
TUTORIALS = sorted(MANUAL.glob("tutorial-*.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    pages = [page for page in PAGES if page not in TUTORIALS and blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / EXAMPLES.name)
    monkeypatch.chdir(tmp_path)


def run_commands(block, capsys):
    """A block shows some of the lines that a command prints; `...` stands for what it omits."""
    for session in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, *shown = session.splitlines()
        program, *arguments = shlex.split(command, comments=True)
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True, timeout=120)
        elif program == "cp":
            shutil.copy(*arguments)
        else:
            assert program == "graph-inspector"
            status = run(arguments)
            out, err = capsys.readouterr()
            assert status != 2 or shown, err
            for piece in (piece for line in shown for piece in re.split(r"\.\.\.|…", line)):
                assert " ".join(piece.split()) in " ".join((out + err).split()), command


def apply_diff(block):
    name, old, new = block.splitlines()
    path = Path(name.removeprefix("--- "))
    assert old[1:] in path.read_text()
    path.write_text(path.read_text().replace(old[1:], new[1:]))


@pages_with("console")
def test_commands(page, checkout, qapp, capsys):
    run_commands("".join(blocks(page, "console")), capsys)


@pages_with("python")
def test_code(page, checkout):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert len(names) > 1


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_can_be_followed(page, checkout, qapp, capsys, monkeypatch):
    """Each file is saved under the name in its first line, and each window is drawn and closed."""
    pytest.importorskip("jax")

    def draw(sessions, *_):
        application.take_screenshot(sessions[0], Path("window.png"))
        return 0

    monkeypatch.setattr(launch, "has_display", lambda: True)
    monkeypatch.setattr(application, "run", draw)
    for language, block in blocks(page, r"(\w+)"):
        if language in ("python", "toml"):
            Path(block.splitlines()[0].removeprefix("# ")).write_text(block)
        elif language == "diff":
            apply_diff(block)
        elif language == "console":
            run_commands(block, capsys)
    assert Path("window.png").exists()


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not anchor:
        return target.exists()
    return anchor in map(heading_anchor, re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_contents_list_every_page():
    assert sorted(page.path for page in manual_pages()) == sorted(MANUAL.glob("*.md"))


def test_the_page_of_codes_is_current():
    assert make_codes_page.PAGE.read_text() == make_codes_page.page()
