"""Markup as old web pages write it."""

import pytest

from orf_ir.io.markup import read_tags


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<td nowrap width=3>cell<INPUT CHECKED>", "cell"),
        ("a <b and c> d", "a <b and c> d"),
        ('<a href="x>kept</a> too <a href="y">', "kept too "),
        ('<a title="a > b" href="p?q=">link</a>', "link"),
        ("what <? is this", "what <? is this"),
        ("<!foo bar", "<!foo bar"),
        ("<!-- a <b> c --><?xml version='1'?><!foo>text", "text"),
        ("&notice; &ltd; &not; &amp; &#65;", "&notice; &ltd; ¬ & A"),
    ],
)
def test_tags_go_and_words_stay(markup, text):
    tags = read_tags(f"<TEXT>{markup}</TEXT>")
    assert "".join(tag.text for tag in tags) == text
    assert tags[-1].name == "/text"
