"""Option strings and built commands, before and after, under real bash."""

import subprocess

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.rewrite.clean.built_commands import built_commands
from transpile.rewrite.clean.option_arrays import option_arrays
from transpile.rewrite.edits import rewrite
from transpile.syntax.parser import parse_text

PROGRAM = '#!/bin/sh\nprintf "<%s>" "$@"; echo " A=$A"; echo warning >&2\n'
INPUTS = [([], {}), (["x", "y"], {"DIR": "d"}), (["a b", ""], {"LIST": "p  q", "more": "--m 1"})]


def rewritten(text):
    result = rewrite(analyze(parse_text(text)), [built_commands, option_arrays])
    assert not result.diagnostics
    return result


def cleaned(text):
    return rewritten(text).source.text


@pytest.fixture
def behaviour(tmp_path):
    (tmp_path / "run").write_text(PROGRAM)
    (tmp_path / "run").chmod(0o755)

    def observe(text, arguments, variables):
        log = tmp_path / "out.log"
        log.write_text("")
        done = subprocess.run(
            ["bash", "-c", text, "job", *arguments],
            env={"PATH": f"{tmp_path}:/usr/bin:/bin", **variables},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        lines = [line if "<" in line else line.split() for line in done.stdout.splitlines()]
        return done.returncode, lines, log.read_text()

    return observe


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('X="--a $1 --b $LIST"; run $X', "--b $LIST\n"),
        ('X="--out=$DIR/x $DIR/y"; run $X', '(--out="$DIR/x" "$DIR/y")'),
        ('X="--a"; X="$X --b"; X+=" --c"; run $X', "X+=(--b); X+=(--c)"),
        ('X="--a"; X="--b $X"; run $X', '  "${X[@]}"\n'),
        ('X=""; [ -n "$1" ] && X="--a"; run $X', "X=();"),
        ('set -u; X=""; X+=" --a"; run $X', "X=();"),
        ('[ "$1" = x ] && more="--a"; C="run $more"; $C', "  ${more[@]}\n"),
        ('X="--a \'b c\' \\"d\\" # {e,f} \\$G ~/h 1,2 k=v"; run $X', '"#" "{e,f}"'),
        ('L="1 2"; X="--a=$L"; run $X', "(--a=$L)"),
        ('X="--a $@"; run $X', "(--a $@)"),
        ('X="--a ${1:-b c} ${DIR}"x; run $X', "(--a ${1:-b c} ${DIR}x)"),
        ('X="--a $DIR"x; run $X', '"${DIR}x"'),
        ('f() { local X="--a $1"; run $X; }; f "$1"', "local X=(--a $1)"),
        ('X="--a   b"; echo "with $X"; echo $X; run $X', 'echo "with ${X[*]}"'),
        ('X="-a -b"; for x in $X; do run "$x"; done', 'in "${X[@]}"'),
        ('X="--a\n b"; C="run $X *.none"; $C', '"run ${X[*]} *.none"'),
        ('X="--a b"; C="run $X ; run ~"; eval $C', '"run ${X[*]} ; run ~"'),
        ('X="--a $1"; C="run\n $X"; echo $C; eval $C', 'echo "${C[@]}"; "${C[@]}"'),
        ('C="run --a"; eval "$C" > out.log', '; "${C[@]}" > out.log'),
        ('C="run --a $1 &> out.log"; echo $C; eval $C', '"${C[@]}" &> out.log'),
        ('L=out; C="run --a 2>&1 | tee $L.log"; echo "$C"; eval $C', '2>&1 | tee "$L.log"'),
        ('C="A=1 run --a"; echo $C; eval $C; run', '; A=1 "${C[@]}"'),
    ],
)
def test_changes_and_behaves_alike(text, expected, behaviour):
    result = cleaned(text)
    assert expected in result
    assert cleaned(result) == result
    for arguments, variables in INPUTS:
        assert behaviour(result, arguments, variables) == behaviour(text, arguments, variables)


@pytest.mark.parametrize(
    "text",
    [
        '#!/bin/sh\nX="--a b"; run $X',
        'export X="--a b"; run $X',
        'X="--a b"; export X; run $X',
        'set -a; X="--a b"; run $X',
        'X="--a b"; run "$X"',
        'X="--a b"; run ${X[@]}',
        'X="--a b"; run ${X/a/c}',
        'X="--a b"; run x$X',
        'X="--a b"; [ -n "$X" ] && run $X',
        'X="--a b"; echo "$X" > file; run $X',
        "X=\"--a b\"; run $X; trap 'run $X' EXIT",
        'X="--a b"; N=X; run $X ${!N}',
        'X="--a b"; source ./site.sh; run $X',
        'X="--a b"; C="run $X"; sh -c "$C"',
        'X="--a *.txt"; run $X',
        'X="--a $(cat list)"; run $X',
        'X="--a"; X+="b"; run $X',
        'X="$X --a"; run $X',
        'X+=" --a"; run $X',
        'X="--a,b"; IFS=,; run $X',
        '[ -n "$1" ] && X="--a"; run $X',
        'set -u; [ -n "$1" ] && X="--a"; C="run $X"; echo "$C" > file',
        'X="usage: job --a"; echo $X',
        'C="run --a \\$HOME"; eval $C',
        'C="run --a {1,2}"; eval $C',
        'C="run --a # --b"; eval $C',
        'C="time run --a"; eval $C',
        'C="$PROGRAM --a"; eval $C',
        'L=a; C="run --a > $L"; L=b; eval $C',
        'C="run --a | cat"; eval $C; exit ${PIPESTATUS[0]}',
        'C="run --a > log"; eval $C 2>&1',
        'eval "$(conda shell.bash hook)"',
    ],
)
def test_stays(text):
    assert cleaned(text) == text


def test_one_option_a_line():
    text = 'if true; then\n  C="python -u a.py --lr 1 \\\n --fast --gain -1"\n  $C\nfi\n'
    assert cleaned(text) == (
        "if true; then\n  C=(\n    python -u a.py\n    --lr 1\n    --fast\n    --gain -1\n  )\n"
        '  "${C[@]}"\nfi\n'
    )


def test_an_exported_command_takes_the_words_as_text():
    assert "run ${X[*]}" in cleaned('X="--a b"; run $X; export C="run $X"')


@pytest.mark.parametrize(("value", "safe"), [("1", True), ("$1", False)])
def test_a_call_says_when_inputs_are_no_longer_read_as_shell(value, safe):
    fix = rewritten(f'C="run --a {value}"; eval $C').changes[0].fix
    assert (fix.rule, fix.safe) == ("clean/eval-call", safe)
