"""An option that a finding suggests can be pasted into a shell, whatever names the file holds."""

import re
import shlex
import sys

import pytest

import inspector
from inspector.wording import shell_word

KERNEL = """ENTRY main {
  x = f32[8,4] parameter(0), sharding={devices=[2,1]0,1}
  ROOT y = f32[8,4] custom-call(x), custom_call_target="it's;a${kernel}'"
}"""


@pytest.mark.skipif(sys.platform == "win32", reason="it is read back as a POSIX shell would")
@pytest.mark.parametrize("pass_name", ["batch", "sharding"])
def test_a_drafted_rule_is_one_word_and_works(pass_name):
    graph = inspector.load(KERNEL)
    helps = " ".join(finding.help for finding in inspector.check(graph, pass_name).findings)
    _, rule = shlex.split(re.search(r"`(--rule .*?)`", helps)[1])
    assert rule.startswith("it's;a${kernel}': ")
    assert inspector.check(graph, pass_name, rule=rule).verdict == "accepted"


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("tokens:0", "tokens:0"),
        (r"C:\models\a.hlo", r"C:\models\a.hlo"),
        ("it's: b i -> b j", '"it\'s: b i -> b j"'),
        ("x=a,b", '"x=a,b"'),
        ("$it's ’", "'$it''s ’’'"),
        ('say "a"', "'say \"a\"'"),
    ],
)
def test_quoting_on_windows(monkeypatch, text, word):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_word(text) == word
