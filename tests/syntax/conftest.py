import re
import subprocess

import pytest

from tests.syntax.printing import pieces, unparse
from transpile.syntax import nodes
from transpile.syntax.walk import children, walk

PUNCTUATION = re.compile(
    r"(?:[\s\\;&|()<>{}\[\]!\"`$#%^,/:=+?*~@-]|if|then|elif|else|fi|case|esac|in|for|select"
    r"|while|until|done|do|function|coproc|time|p|export|local|declare|typeset|readonly)*"
)


@pytest.fixture
def bash(tmp_path):
    """Runs text as a script file in an empty folder."""

    def run(text, *options):
        script = tmp_path / ".script"
        script.write_bytes(text.encode("utf-8", "surrogateescape"))
        return subprocess.run(
            ["bash", "-O", "extglob", *options, script],
            cwd=tmp_path,
            env={"PATH": "/usr/bin:/bin", "HOME": "/HOME", "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=30,
        )

    return run


@pytest.fixture
def bash_fields(bash):
    """The arguments that bash makes of each text."""

    def fields(texts, setup=""):
        show = "show() { for f; do printf '%s\\0' \"$f\"; done; printf '\\36\\36'; }\nset -f\n"
        result = bash(show + setup + "\n" + "".join(f"show {text}\n" for text in texts))
        assert result.stderr == ""
        return [row.split("\0")[:-1] for row in result.stdout.split("\x1e\x1e")[:-1]]

    return fields


@pytest.fixture
def check_tree():
    """Asserts that a tree prints as its text and that its spans nest and are ordered."""

    def check(script, gaps=False):
        text = script.source.text
        assert unparse(script) == text
        for node in walk(script):
            assert 0 <= node.span.start <= node.span.end <= len(text), text
            below = [child for child in children(node) if not isinstance(child, nodes.Heredoc)]
            assert all(node.span.contains(child.span) for child in below), text
            if not isinstance(node, nodes.Subscript):
                pairs = zip(below, below[1:], strict=False)
                assert all(a.span.end <= b.span.start for a, b in pairs), text
        if gaps:
            check_gaps(script)

    return check


def check_gaps(script):
    """Between the leaves there is only punctuation, and what parents hold as plain strings."""
    held = set()
    for node in walk(script):
        held.update(getattr(node, field, "") for field in ("name", "operator", "descriptor"))
        if isinstance(node, nodes.Redirect) and node.heredoc:
            held.add(node.heredoc.span.text.rpartition("\n")[2].strip())
    names = re.compile("|".join(map(re.escape, sorted(held, key=len, reverse=True))))
    for piece in pieces(script):
        if isinstance(piece, str):
            for word in re.findall(r"[^\s;&|()]+", piece.replace("\\\n", "")):
                assert PUNCTUATION.fullmatch(word) or PUNCTUATION.fullmatch(names.sub("", word))
