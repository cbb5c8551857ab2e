"""One unknown word among a script's arguments hides none of the others."""

import subprocess

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.launch.launches import launches
from transpile.syntax.parser import parse_text

FOR = "for p in $*; do case $p in --data=*) D=${p#*=};; --lr=*) L=${p#*=};; esac; done"
WHILE = "do case $1 in --data=*) D=${1#*=};; --lr=*) L=${1#*=};; --host) shift;; esac; shift; done"
READERS = [
    FOR,
    FOR.replace("$*", '"$@"'),
    FOR.replace(" in $*", ""),
    f"while [ $# -gt 0 ]; {WHILE}",
    f"while (( $# )); {WHILE}",
    f'while [[ -n "$1" ]]; {WHILE}',
]
MANY = " ".join(f"--o{number}=1" for number in range(20))


def commands(text):
    return {launch.variant.argv[2:] for launch in launches(analyze(parse_text(text)))}


def job(reader, arguments):
    return f'f() {{ D=none; L=none; {reader}; python t.py "$D" "$L"; }}; f {arguments}'


def in_bash(text):
    recorder = 'python() { echo "${@:2}"; }; hostname() { echo node; }; HOST=node\n'
    return tuple(subprocess.check_output(["bash", "-c", recorder + text], text=True).split())


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    "arguments",
    [
        "$(hostname) --data=/d --lr=1",
        "$HOST --data=/d --lr=1",
        "--host $(hostname) --data=/d --lr=1",
        "--data=/d --lr=1 $(hostname)",
        '--data=/d --lr=1 "$@"',
        "${DEBUG:+--debug} --data=/d --lr=1",
        f"$(hostname) {MANY} --data=/d --lr=1",
    ],
)
def test_a_loop_reads_the_known_arguments(reader, arguments):
    text = job(reader, arguments)
    assert in_bash(text) == ("/d", "1")
    assert ("/d", "1") in commands(text)


@pytest.mark.parametrize("reader", READERS[:3])
def test_a_later_argument_wins_for_certain(reader):
    assert commands(job(reader, '"$@" $(cat more) --data=/d --lr=1')) == {("/d", "1")}


def test_a_break_on_an_unknown_word_skips_the_known_ones():
    text = "X=0; for p in $(cat list) b; do [ $p = stop ] && break; X=$p; done; python t.py $X"
    assert {("0",), ("b",)} <= commands(text)


@pytest.mark.parametrize("taken", ['"${@:2}"', '"${@:2:2}"', "$2 $3"])
def test_a_slice_behind_an_unknown_word(taken):
    assert commands(f"f() {{ python t.py {taken}; }}; f $(hostname) a b") == {("a", "b")}


def test_shift_with_an_optional_word():
    text = 'f() { shift; python t.py $# "$@"; }; f ${V:+-v} a b'
    assert commands(text) == {("1", "b"), ("2", "a", "b")}


@pytest.mark.parametrize("reader", READERS)
def test_an_option_with_an_unknown_value_is_no_other_option(reader):
    assert commands(job(reader, "--data=$DIR/x --lr=1 --name=$NAME")) == {("$DIR/x", "1")}


@pytest.mark.parametrize("rest", ["", "b", "=c", "-a=b"])
@pytest.mark.parametrize(
    "use",
    [
        *(f"R=${{W{cut}}}" for cut in ("#*=", "#--a=", "#a", "#--*", "%%=*", "%%*=*", "%%=")),
        *(f"[[ $W == {p} ]] && R=yes" for p in ("--a*", "*=*", "*=", "--a=b", "-b*", "@(--a=b)")),
    ],
)
def test_what_a_known_start_settles_is_true_of_bash(use, rest):
    text = f'R=no; W=--a=$REST; {use}; python t.py "<$R>"'
    (expected,) = in_bash(f"REST={rest}\n{text}")
    found = {argv[0].replace("$REST", rest) for argv in commands(text)}
    assert expected in found or all("${" in one for one in found)
