from html.parser import HTMLParser

import inspector
from inspector.cli import run
from inspector.files.bundled import EXAMPLES
from inspector.passes.registry import passes
from tests.support.hlo import module

NAME = "<script>&[red](x)*"
HOSTILE = module(
    f'x = f32[2] parameter(0), metadata={{op_name="{NAME}" source_file="{NAME}`.py"'
    " source_line=3}\n"
    f'y = f32[2] reverse(x), dimensions={{0}}, metadata={{source_file="{NAME}`.py" source_line=4}}'
)


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.targets, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.targets += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def test_the_page_has_every_pass_and_needs_nothing_else(tmp_path):
    (tmp_path / "odd.hlo").write_text(HOSTILE)
    assert run(["report", str(tmp_path / "odd.hlo"), "-o", str(tmp_path / "report.html")]) == 0
    page = Parsed((tmp_path / "report.html").read_text())
    assert page.tags.count("section") == len(passes())
    assert "svg" in page.tags
    assert "script" not in page.tags
    assert f"{NAME} -> y" in page.text
    assert all(target.startswith(("#", "data:")) for target in page.targets)


def test_markdown_keeps_a_files_text_inside_code_spans():
    markdown = inspector.check(HOSTILE).findings[0].markdown
    assert markdown.startswith("**Error: Rows of the batch are mixed**")
    assert f"`` <text>:11, from {NAME}`.py:4 ``" in markdown
    assert f"Path: `{NAME} -> y`" in markdown


def test_a_warning_is_not_green_and_its_picture_shows_what_it_costs():
    graph = EXAMPLES / "sharding" / "accidental_all_gather.mlir"
    html = inspector.check(graph, "sharding")._repr_html_()
    article = Parsed(html[html.index("<article") : html.index("</article>")])
    assert 'class="banner warnings"' in html
    assert "all-gather · 24 MiB" in article.text
    assert "`" not in Parsed(html).text


def test_a_pass_with_nothing_to_check_is_not_green():
    assert 'class="banner inapplicable"' in inspector.check(HOSTILE, "restore")._repr_html_()
