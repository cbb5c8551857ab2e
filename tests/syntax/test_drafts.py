import pytest

from transpile.diagnostics import ScriptError
from transpile.syntax.drafts import parse_draft
from transpile.syntax.nodes import Placeholder, Redirect
from transpile.syntax.source import Source
from transpile.syntax.walk import walk


def texts(text, kind):
    return [one.span.text for one in walk(parse_draft(Source("", text))) if isinstance(one, kind)]


@pytest.mark.parametrize(
    ("text", "placeholder"),
    [
        ("DATA=<data path>\n", "<data path>"),
        ("fit --data /mnt/<name>/train --lr 1", "<name>"),
        ("DATA=<the user's prefix>_text", "<the user's prefix>"),
        ("DATA=<PATH> (such as /data)", "<PATH> (such as /data)"),
        ("NODES={{ nodes | default(1) }}", "{{ nodes | default(1) }}"),
        ("{% if cuda %}\nfit\n", "{% if cuda %}"),
    ],
)
def test_a_placeholder_is_part_of_a_word(text, placeholder):
    assert texts(text, Placeholder) == [placeholder]
    assert texts(text, Redirect) == []


@pytest.mark.parametrize("text", ["a <in >out", "a <in>out", "a <in 2>&1", "a <in>/dev/null"])
def test_redirections_stay(text):
    assert len(texts(text, Redirect)) == 2


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('A="one\nB="two"\nC="three"\n', 1, "this quote is not closed"),
        ('A="\n --a "$X"\n"\nB="\n --b 1\n\nC="\n --c 1\n"\n', 4, "this quote is not closed"),
        ('a\nfit --name run"\necho "done (all)"\n', 2, "was never opened"),
        ("""fit --a "b' \\\n --c 'd "e"'\nfit --a "b' \\\n --c 'd'\n""", 1, "is not closed"),
        ("echo it's\nawk '{print $1}'\n", 1, "this quote is not closed"),
        ('A="\n --a "$X"\n"\necho "b\n', 4, "this double quote is never closed"),
        ('A="\n --a "$X"\n"\nfi\n', 4, "unexpected `fi`"),
        ("if a; then\n  cat <<EOF\n  b\n  EOF\nfi\n", 2, "here-document is never closed"),
        ("if a; then\n  if b; then\n    c\n  d\nfi\n", 2, "this `if` is never closed"),
        ("for a in b; do\n  if b; then\n    c\ndone\n", 2, "this `if` has no `fi`"),
        ("if a; then\n  X=$(b\n  c\nfi\n", 2, "this `$(` has no `)`"),
        ('A="\n --a ${B/c\n"\n', 2, "this `${` is never closed"),
        ('sh -c a" &\nfor b in "$c"; do\n  sh -c d" &\ndone\necho "e"\n', 1, "was never opened"),
        ("fit \\\n  --a 1\n  | tee log\n", 2, "the command ends here"),
        ("A=(\n  --a $(b\n)\nc\n", 2, "this `$(` is never closed"),
        ('A="one\nB=""\nB+=" c"\n', 1, "this quote is not closed"),
        ("A=(\n  a\n\nB=(\n  b\n)\n", 1, "this `(` has no `)`"),
    ],
)
def test_an_error_stands_where_the_construct_opened(text, line, message):
    with pytest.raises(ScriptError) as caught:
        parse_draft(Source("", text))
    assert caught.value.diagnostic.line == line
    assert message in caught.value.diagnostic.message
