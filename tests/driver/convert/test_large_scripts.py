"""Large scripts below the stated limits convert, and those past them are refused."""

from pathlib import Path

import pytest

from transpile.syntax.reading import MAX_BYTES


def lines(template, count):
    return "".join(template.format(i=i, next=i + 1) + "\n" for i in range(count))


LARGE = {
    "branches": lines('if [ -n "$F{i}" ]; then A="$A --f{i}"; fi', 200) + "echo end $A",
    "functions": lines("f{i}() {{ local a=$1; echo $a {i}; }}\nf{i} x", 200),
    "calls": "f0() { echo end; }\n" + lines("f{next}() {{ f{i}; }}", 100) + "f100",
    "strings": 'A0="--x 1"\n' + lines('A{next}="$A{i} --y 1"', 300) + 'printf %s "$A300"',
    "list": " && ".join(["test -z $X"] * 199 + ["echo end"]),
}


@pytest.mark.parametrize("kind", LARGE)
def test_a_large_script_prints_what_bash_does(convert, start, monkeypatch, kind):
    monkeypatch.setenv("F150", "1")
    assert convert({"job.sh": LARGE[kind]}, "job.sh")[0] == 0
    assert convert({}, "job.sh", "--to", "shell", "-o", "out")[0] == 0
    expected = start("bash", "job.sh").stdout
    assert expected
    assert start("python3", "job.py").stdout == start("bash", "out/job.sh").stdout == expected


def test_a_huge_range_is_not_written_out(convert, start):
    assert convert({"job.sh": "for i in {1..1000000000}; do echo $i; break; done"})[0] == 0
    assert "range(" in Path("job.py").read_text()
    assert start("python3", "job.py").stdout == "1\n"


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("#" * MAX_BYTES + "\n", "5 MB"),
        ("{ " * 101 + "a" + "; }" * 101, "100 levels"),
        ("echo $((" + "1+" * 201 + "1))", "200"),
    ],
    ids=["size", "nesting", "operators"],
)
def test_a_refusal_names_the_limit(convert, script, limit):
    status, messages = convert({"job.sh": script})
    assert status == 1 and f"the limit is {limit}" in messages
