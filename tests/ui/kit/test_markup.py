from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QTextDocument

from inspector.ui.kit import markup


def as_read(rich):
    document = QTextDocument()
    document.setHtml(markup.paragraph(rich))
    return document.toPlainText().replace("\u200b", "")


@given(text=st.text("<>&;\"'\\/=ab#\x1b\u202eé", max_size=80))
def test_escaped_text_reads_as_written_or_visibly_escaped(qapp, text):
    assert as_read(markup.escape(text)) == markup.visible(text)


def test_backticks_become_code_and_one_span_a_link():
    rich = markup.sentence("`a<b` reads `c`.", "c", 3)
    assert rich.startswith('<nobr><code>a&lt;b</code></nobr> reads <a href="3"')


def test_a_message_is_capitalised_unless_it_starts_with_a_name():
    assert markup.error_sentence("the graph is big.") == "The graph is big."
    assert markup.error_sentence("model.hlo is empty.") == "model.hlo is empty."
