import os

import pytest

from transpile.project.files import Project
from transpile.project.yaml_files import entries_of, parse_yaml, read_yaml, scalar_of

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [*a{level}, *a{level}]\n" for level in range(40)
)
ALIAS_CHAIN = "a0: &a0 [x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [*a{level}]\n" for level in range(100)
)


def test_entries_keep_their_lines_through_a_merge():
    root = parse_yaml("base: &base\n  a: 1\n  b: 2\nrun:\n  <<: *base\n  b: no\n").root
    run = entries_of(entries_of(root)["run"].value)
    found = {name: (entry.line, scalar_of(entry.value)) for name, entry in run.items()}
    assert found == {"a": (2, 1), "b": (6, False)}


@pytest.mark.parametrize(
    ("text", "value"),
    [("~", None), ("0.5", 0.5), ("'1'", "1"), ("!!int x", "x"), ("!!python/name:os.system a", "a")],
)
def test_scalars(text, value):
    assert scalar_of(parse_yaml(text).root) == value


@pytest.mark.parametrize("text", ["0x" + "f" * 5000, "1" + ":59" * 200 + ".5"], ids=len)
def test_a_huge_number_stays_text(text):
    assert scalar_of(parse_yaml(text).root) == text


@pytest.mark.parametrize(("text", "line"), [("a: 1\nb: c: d\n", 2), ("a: *b", 1), (b"\xff\0", 1)])
def test_a_parse_error_is_data(text, line):
    document = parse_yaml(text)
    assert (document.root, document.error.line) == (None, line)


@pytest.mark.parametrize(
    "text",
    [ALIAS_BOMB, ALIAS_CHAIN, "&a [*a]", "- " * 100_000, "a: 1\n---\nb: 2\n", "#" * (2 << 20)],
    ids=["bomb", "chain", "cycle", "deep", "documents", "huge"],
)
def test_past_the_limits_there_is_no_document(text):
    assert parse_yaml(text) is None


def test_odd_files(tmp_path):
    (tmp_path / "windows.yaml").write_bytes(b"\xef\xbb\xbfa: 1\r\nb: 2\r\n")
    os.mkfifo(tmp_path / "pipe.yaml")
    assert list(entries_of(read_yaml(Project(), tmp_path / "windows.yaml").root)) == ["a", "b"]
    assert read_yaml(Project(), tmp_path / "pipe.yaml") is None
