import itertools
import os
import random

from tests.emit.python.runtime.bash_table import assert_like_bash, shell
from transpile.emit.python.runtime import conditions


def assert_same_status(tables):
    assert_like_bash((f"[ {shell(*args)} ]; printf $?", conditions.test(*args)) for args in tables)


def test_arguments_are_read_by_their_number():
    tokens = ["", "1", "!", "=", "-n", "-z", "-a", "-o", "(", ")", "-lt"]
    assert_same_status(a for size in range(4) for a in itertools.product(tokens, repeat=size))


def test_longer_expressions():
    generator = random.Random(1)
    terms = [
        "a",
        "!",
        "a = a",
        "1 -gt 2",
        "x -eq 1",
        "-n a",
        "-z",
        "-a",
        "-o",
        "-a",
        "(",
        ")",
        "!=",
    ]
    assert_same_status(
        " ".join(generator.choices(terms, k=generator.randint(2, 6))).split() for _ in range(2000)
    )


def test_file_and_variable_operators(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("empty", "")
    (tmp_path / "empty").touch()
    (tmp_path / "full").write_text("x")
    os.chmod("full", 0o4755)
    os.utime("full", (1, 2))
    os.symlink("full", "link")
    os.symlink("missing", "broken")
    os.mkfifo("pipe")
    names = ["", ".", "empty", "full", "link", "broken", "pipe", "missing", "/dev/null"]
    tables = [(f"-{letter}", name) for letter in "abcdefghkprsuvwxGLNOS" for name in names]
    assert_same_status(tables + list(itertools.product(names, ["-nt", "-ot", "-ef", "<"], names)))
