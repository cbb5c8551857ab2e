import os
import random
import subprocess

import pytest

from tests.emit.python.runtime.bash_table import assert_like_bash, random_text, shell, shown
from transpile.emit.python.runtime import splitting
from transpile.emit.python.runtime.splitting import (
    Unquoted,
    Wildcard,
    fields,
    flags,
    glued,
    overrides,
    paths,
    reparsed,
    reparsed_quotes,
    shell_words,
    unquoted,
    words,
)

PATTERNS = r"""* .* */ */* d//* d/*/ ./d/../*.bin [ab]* [^a]* [!a]* ?.bin *.none a[ [z-a] x=[gpu-01]
    part[[:digit:]].bin \*.bin \a* a\b s* s\** d/** **/*.bin ** **/ d/**/ /nowhere/* */e/f.bin [] ]
    d/.* */nothing""".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    (tmp_path / "d/e").mkdir(parents=True)
    for name in ["a.bin", "B.bin", "part10.bin", "part2.bin", ".h", "s*r", "s p", "d/e/f.bin"]:
        (tmp_path / name).touch()
    (tmp_path / "d/.g").touch()


def test_words_split_on_any_ifs():
    generator = random.Random(1)
    cases = []
    for ifs in [" \t\n", ",", ", ", ",:", "", "\n", "^-]"] * 60:
        text = random_text(generator, "ab ,,:\t\n\r-\u3000", 7)
        cases.append((f"IFS={shell(ifs)} x={shell(text)}; show $x", shown(shell_words(text, ifs))))
    assert_like_bash(cases)


@pytest.mark.parametrize("option", ["", "nullglob", "dotglob", "globstar", "extglob", "enabled"])
def test_words_expand_wildcards(option):
    if option:
        splitting.set_globbing(**{option: option != "enabled"})
    patterns = PATTERNS + ["!(*.bin)", "@(a|B).bin", f"{os.getcwd()}//*"]
    assert_like_bash(
        [(f"x={shell(pattern)}; show $x", shown(shell_words(pattern))) for pattern in patterns],
        setup={"": "", "enabled": "set -f"}.get(option, f"shopt -s {option}"),
    )


def test_paths_read_a_pattern_as_written_in_a_script():
    patterns = [*PATTERNS, r"s\ *", r"no\[1\]/*"]
    assert_like_bash((f"show {pattern}", shown(paths(pattern))) for pattern in patterns)


def test_fields_join_pieces():
    generator = random.Random(2)
    cases = []
    for ifs in [" \t\n", ",", ", "] * 150:
        setup, word, pieces = f"IFS={shell(ifs)}", "", []
        for name in "xyz"[: generator.randint(1, 3)]:
            text = random_text(generator, "s ,*", 3)
            array = [text, "", "b c"][: generator.randint(0, 3)]
            code, piece = generator.choice(
                [(f"${{{name}}}", Unquoted(text)), (f"'{text}'", text), ("*", Wildcard("*"))]
                + [(f'"${{{name}s[@]}}"', array)] * (ifs == " \t\n")
            )
            setup += f"; {name}={shell(text)} {name}s=({shell(*array)})"
            word += code
            pieces.append(piece)
        cases.append((f"{setup}; show {word}", shown(fields(*pieces, ifs=ifs))))
    assert_like_bash(cases)


def test_short_words_split_and_match_usual_patterns():
    values = [
        "",
        " a\tb\n c\r\u3000d ",
        "*.bin x",
        "part[0-9].bin",
        "gpu[01-04]",
        "d/*/?.bin",
        "s*",
    ]
    assert_like_bash((f"x={shell(text)}; show $x", shown(words(text))) for text in values)
    assert words(["a b", "", "c"]) == ["a", "b", "c"]


def test_glued_splits_unquoted_pieces_alone():
    assert_like_bash(
        (f"x={shell(text)}; show 'a b'$x' c'$x", shown(glued(f"a b{piece} c{piece}")))
        for text in ["", "1", " 1", "1  2\n"]
        for piece in [unquoted(text)]
    )


def test_flags():
    options = {"--on": True, "--off": False, "--no": None, "--n": 0, "--e": "", "--w": "a b"}
    assert flags(options) == ["--on", "--n", "0", "--e", "", "--w", "a b"]
    options = {"--l": ["a b", 2], "--j=": "a b", "(more)": ["-v"], "--l (again)": []}
    assert flags(options) == ["--l", "a b", "2", "--j=a b", "-v", "--l"]


def test_overrides():
    table = {"a.b": False, "+c": "x y", "d": None, "a.b (again)": 0}
    assert overrides(table) == ["a.b=False", "+c=x y", "a.b=0"]


@pytest.mark.parametrize("reparsed", [reparsed, reparsed_quotes])
def test_reparsed_runs_what_eval_runs(reparsed):
    generator = random.Random(3)
    pieces = ["a", " ", "'b  c'", '"d \\" \\e"', "\\ ", "''", "=", "\r", "'$x'", "\\$", '"\\$"']
    pieces += ["$x", "*.bin", "{1,2}", "#", "~", "\\\n", '"\\\\"', "[a].bin", "é"]
    cases = []
    for _ in range(120):
        command = ["printf", "'<%s>'", random_text(generator, pieces, 4), "", "z"]
        output = subprocess.run(reparsed(command), capture_output=True).stdout
        cases.append((f"eval {shell(*command)}", output.decode()))
    assert_like_bash(cases)


def test_reparsed_starts_bash_only_for_shell_syntax():
    assert reparsed(["run", "", "--a=1", "b c", 2]) == ["run", "--a=1", "b", "c", "2"]
    assert reparsed_quotes(["run", "", "--a=1", "'b c'", 2]) == ["run", "--a=1", "b c", "2"]
    assert reparsed_quotes(["A=1", "B='x y'", "run", "C=2"]) == [
        "env",
        "A=1",
        "B=x y",
        "run",
        "C=2",
    ]
    for helper in (reparsed, reparsed_quotes):
        assert helper(["run", ">", "log"]) == ["bash", "-c", "run > log"]
        assert helper(["run", "'open"]) == ["bash", "-c", "run 'open"]
        assert helper(["run", "x" * 5000 + ";"])[0] == "bash"
        assert helper([""]) == []
        assert helper(["run", "M-*-M"]) == ["run", "M-*-M"]
