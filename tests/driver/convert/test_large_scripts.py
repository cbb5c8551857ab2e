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
    "elifs": "A=(--x)\nif [ $F1 ]; then :\n"
    + lines('elif [ "$F{i}" = 1 ]; then A+=(--f{i} {i}); B={i}', 200)
    + 'fi\necho "${A[@]}" $B',
    "option loop": "set -- --o7 x\nwhile [ $# -gt 0 ]; do case $1 in\n"
    + lines("--o{i}) V{i}=$2; shift 2;;", 120)
    + "esac; done; echo $V7 $V8",
    "loops": lines('for v{i} in $F150; do N="$N $v{i}"', 19) + "echo $N\n" + "done\n" * 19,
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


# Each of the three functions calls the next 40 times.
RUNAWAY = "#!/bin/bash\n" + lines("f{i}() {{ " + "f{next}; " * 40 + "}}", 3) + "f0\nA=`pwd`\n"


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr("transpile.model.interpret.analysis._BASE_BUDGET", 100)


@pytest.mark.parametrize("flags", [(), ("--to", "shell", "--launcher", "srun", "-o", "out")])
def test_a_script_that_outruns_the_analysis_is_refused_at_the_line(convert, small_budget, flags):
    status, messages = convert({"job.sh": RUNAWAY}, "job.sh", *flags)
    assert status == 1 and "job.sh:5:1: error: too involved to follow" in messages


def test_lint_says_where_a_script_outran_the_analysis(convert, small_budget):
    for _ in ("afresh", "from the cache"):
        _, messages = convert({"job.sh": RUNAWAY}, "lint", "job.sh")
        assert "job.sh:5:1: note: too involved to follow" in messages


def test_a_script_that_outruns_the_analysis_is_not_cleaned(convert, small_budget):
    status, messages = convert({"job.sh": RUNAWAY}, "job.sh", "--to", "shell", "-o", "out")
    assert status == 0 and "job.sh:5:1: warning: not cleaned up" in messages
    assert Path("out/job.sh").read_text() == RUNAWAY


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("#" * MAX_BYTES + "\n", "5 MB"),
        ("{ " * 101 + "a" + "; }" * 101, "100 levels"),
        ("echo $((" + "1+" * 201 + "1))", "200"),
        ("case $1 in\n" + lines("m{i}) a;;", 2001) + "esac", "2,000"),
        (lines("V{i}={i}; source $R/{i}.sh; echo $V{i}", 150), "10,000"),
    ],
    ids=["size", "nesting", "operators", "branches", "steps"],
)
def test_a_refusal_names_the_limit(convert, script, limit):
    status, messages = convert({"job.sh": script})
    assert status == 1 and f"the limit is {limit}" in messages
