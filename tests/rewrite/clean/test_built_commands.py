"""`eval` of text with quotes, pipes and lists in it, before and after, under real bash."""

import re
import shutil
import subprocess

import pytest

from tests.tools import needs_program
from transpile.model.interpret.analysis import analyze
from transpile.rewrite.clean.cleanups import CLEAN_RULES
from transpile.rewrite.edits import rewrite
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.reading import read_source

BASH = "#!/bin/bash\n"
PROGRAM = '#!/bin/sh\nprintf "<%s>" "$@"; echo " A=$A in ${PWD##*/}"; echo oops >&2; exit $STATUS\n'
INPUTS = [([], {}), (["x", "--y"], {"LIST": " p  q\nr "}), (["x", ""], {"STATUS": "3"})]

CALLS = [
    # Quotes
    ("""c="run --a 'b  c' \\"d;e\\" ''"; eval $c""", '--a "b c" "d;e" ""'),
    ("""c="run --a 'b  c' --k='[1,2]'"; eval "$c\"""", '--a "b  c"\n  --k="[1,2]"'),
    ("""c="run '$1' \\"$LIST\\""; eval "$c\"""", '(run "$1" "$LIST")'),
    ("""n="a b"; c="run '$n' '$1'x"; eval $c""", '(run "$n" "${1}x")'),
    ("""c="run '{\\"k\\": \\$v}'"; eval $c""", r'"{\"k\": \$v}"'),
    ("""c="run -c ' go $LIST && stop $1 now'"; eval $c""", '-c " ${c_inner[*]}"'),
    ("""c_inner=1; c="run 'a $LIST b' $c_inner"; eval $c""", "c_inner_2=(a $LIST b)"),
    ("""c="run 'a b'"; eval $c > log || echo failed""", '"${c[@]}" > log ||'),
    # Several assignments, and arrays
    ("""c="run"; [ "$1" ] && c+=" --a 'b c'"; c="$c -d"; eval $c""", 'c+=(--a "b c"); c+=(-d)'),
    ("""o="--a 'b c'"; c="run $o $LIST"; eval $c""", 'o=(--a "b c")'),
    ("""o=(--a "'b c'" $1); c="run ${o[@]}"; eval $c""", 'o=(--a "b c" $1)'),
    ('''c=(run --a "$1"); echo ${c[@]}; eval "${c[@]}"''', "  --a $1\n"),
    ('c="run -a"\nc+=" 2>&1 | tee log"\necho $c\neval $c', '\n"${c[@]}" 2>&1 | tee log'),
    ('c="run -a"\necho $c\nc="A=1 $c -b > log"\neval $c', 'A=1 "${c[@]}" > log'),
    ('for i in 1 2; do\nc="run $i"\nc="$c >> log"\neval $c\ndone', '"${c[@]}" >> log'),
    ("""c="run 'a b'"\nc+=" >> log"\neval $c""", 'c=(run "a b")\n"${c[@]}" >> log'),
    # Pipes and lists
    ('c="run x | grep -v -e y"; eval $c', '"${c[@]}" | grep -v -e y'),
    ('c="printf a | run x"; eval $c', 'printf a | "${c[@]}"'),
    ('c="run -a | tee $(date +%Y).log"; echo "$c"; eval $c', 'c_log="$(date +%Y).log"'),
    ('c="run -a > ${1:-b}.log"; shift; eval $c', '> "$c_log"'),
    ('set -o pipefail; c="run -a | cat"; eval $c; echo $?', '"${c[@]}" | cat;'),
    ('c="cd sub && run -a"; echo "is \'$c\'."; eval $c; echo $?; run', "cd sub && $c;"),
    ('set -e; c="cd none && run -a"; eval $c; echo on', 'cd none && "${c[@]}" || exit;'),
    ('set -e; c="run -a; run"; eval $c; echo on', '"${c[@]}"\nrun;'),
    ('A=0; c="export A=$A:1; run -a $A"; echo $c; eval $c; run', 'export A="$A:1"\n'),
    ('d=$(pwd); c="cd $d/sub && A=$1 run -a"; eval $c', 'cd "$d/sub" && A="$c_value"'),
    ('c="\nrun -a 1\nrun -b\n"; echo "$c"; eval "$c"', '"${c[@]}"\nrun -b'),
    ('c="run -a > log &"\nif [ "$1" ]; then\neval $c\nfi\nwait', '"${c[@]}" > log &'),
    ('c="A= run -a"; eval $c', 'A="" "${c[@]}"'),
    # Options from outside
    ('c="run -a 1 $@ $LIST"; echo $c; eval $c', "-a 1 $@ $LIST"),
]

STAY = [
    # The quotes are seen.
    """c="run 'a b'"; echo $c; eval $c""",
    """o=(--a "'b'"); c="run ${o[@]}"; echo "${o[@]}"; eval $c""",
    """o="--a 'b'"; run $o; c="run $o"; eval $c""",
    """export c="run 'a b'"; eval $c""",
    'c="cd sub && run -a"; echo "$c" > log; eval $c',
    'c="run -a 1; run"; echo $c; eval $c',
    # The words are not certain.
    """q="'"; c="run $q a $q"; eval $c""",
    """n="it's"; c="run '$n' '"; eval "$c\"""",
    """n='$A'; c="run \\"$n\\""; eval "$c\"""",
    """c="run 'a * b'"; eval $c""",
    """c="run '$(cat n)'"; eval $c""",
    """c="run 'a $LIST'"; eval $c""",
    """c="run '$@'"; eval "$c\"""",
    """c="run 'a'"; c+="b"; eval $c""",
    """[ "$1" ] && o="-a 'b'"; c="run $o"; eval $c""",
    'c="run a\\\\ $1 b"; eval $c',
    'c="run $1> log"; eval $c',
    'c="run -a 1 $(cat n)"; eval $c',
    'c="run -a $(printf %q "$1")"; eval $c',
    'set -- "a;" run; c="run $@"; eval $c',
    'c="run -a | tee $1"; eval $c',
    'l=${LIST:-log}; c="run -a | tee $l"; eval $c',
    'd=$(date); c="run -a | tee log$d"; eval $c',
    'r="<path/to/repo>"; c="cd $r && run -a"; eval $c',
    # Something would be expanded at another time.
    'c="export A=\\$(run); run -a"; eval $c',
    'A=0; c="export A=1; run -a 1 > $A"; eval $c',
    'l=a; c="run -a > $l.log"; unset l; eval $c',
    'l=a; f() { l=b; }; c="run -a > $l"; f; eval $c',
    'set -u; c="run -a | tee $L.log"; echo on; eval $c',
    'c="cd sub && run *.txt"; eval $c',
    'c="run -a | tee l$(cat n).txt"; echo 2 > n; eval $c',
    'c="run -a"\nfor i in 1 2; do\nc="A=$i $c"\neval $c\ndone',
    'c="run -a"\nif [ "$1" ]; then\nc+=" > log"\nfi\neval $c',
    # The status or the flow would change.
    'set -e; f() { c="cd none && run -a"; eval $c; echo on; }; f',
    'source ./site.sh; c="cd none && run -a"; eval $c; echo on',
    'trap "echo failed" ERR; c="run -a"; eval $c',
    'c="run -a; run"; eval $c > log',
    'c="run -a; run"; eval $c &',
    'c="source ./site.sh && run -a"; eval $c',
    'c="conda activate x && run -a"; eval $c',
    'c="! run -a | cat"; eval $c',
    # It would be harder to read.
    """c="run -c 'go $LIST \\"a b\\" now'"; eval $c""",
    # ShellCheck would have more to say.
    'c="cd sub; run -a"; eval $c',
]


def rewritten(script):
    done = rewrite(analyze(script), CLEAN_RULES)
    assert done.diagnostics == ()
    assert rewrite(done.job, CLEAN_RULES).changes == ()
    return done


def cleaned(body):
    return rewritten(parse_text(BASH + body)).source.text.removeprefix(BASH)


def behaviour(root, body, arguments, variables):
    work = root / "work"
    shutil.rmtree(work, ignore_errors=True)
    (work / "sub").mkdir(parents=True)
    (root / "run").write_text(PROGRAM)
    (root / "run").chmod(0o755)
    done = subprocess.run(
        ["bash", "-c", body, "job", *arguments],
        env={"PATH": f"{root}:/usr/bin:/bin", **variables},
        cwd=work,
        capture_output=True,
        text=True,
        timeout=20,
    )
    files = {path: path.read_text() for path in work.rglob("*") if path.is_file()}
    lines = [line if "<" in line else line.split() for line in done.stdout.splitlines()]
    return done.returncode, list(filter(None, lines)), done.stderr.count("oops"), files


def shellcheck_codes(body):
    command = ["shellcheck", "--format=gcc", "-"]
    report = subprocess.run(command, input=BASH + body, capture_output=True, text=True).stdout
    return set(re.findall(r"SC\d+", report))


@pytest.mark.parametrize(("body", "expected"), CALLS)
def test_becomes_a_call_and_behaves_alike(body, expected, tmp_path):
    result = cleaned(body)
    assert "eval" not in result
    assert expected in result
    for given in INPUTS:
        assert behaviour(tmp_path, result, *given) == behaviour(tmp_path, body, *given)


@needs_program("shellcheck")
@pytest.mark.parametrize("body", [body for body, _ in CALLS])
def test_adds_no_shellcheck_warning(body):
    assert shellcheck_codes(cleaned(body)) <= shellcheck_codes(body) | {"SC2206"}


@pytest.mark.parametrize("body", STAY)
def test_keeps_its_eval(body):
    assert "eval" in cleaned(body)


def test_an_input_in_an_array_gives_the_warning():
    changes = rewritten(parse_text(BASH + 'c=(run "$1"); eval "${c[@]}"')).changes
    assert (changes[0].fix.rule, changes[0].fix.safe) == ("clean/eval-call", False)


@pytest.mark.parametrize(
    ("body", "safe"),
    [
        ("set -eo pipefail; eval $c | cat", False),
        ("set -e; true | eval $c", False),
        ("set -e; eval $c & wait $!", False),
        ("set -e; eval $c | cat", True),
        ("set -o pipefail; eval $c | cat", True),
    ],
)
def test_a_status_that_eval_hid_gives_a_warning(body, safe, tmp_path):
    body = f'c="run -a"; {body}'
    call = rewritten(parse_text(BASH + body)).changes[0].fix
    assert (call.rule, call.safe) == ("clean/eval-call", safe)
    old, new = (behaviour(tmp_path, one, [], {"STATUS": "3"}) for one in (body, cleaned(body)))
    assert old == new if safe else (new[0], new[1:]) == (3, old[1:])


def test_sh_gets_no_array():
    text = "#!/bin/sh\nc=\"run 'a b'\"; eval $c\n"
    assert rewritten(parse_text(text)).source.text == text


def test_quotes_from_a_sourced_file_keep_the_eval(tmp_path):
    (tmp_path / "site.sh").write_text("EXTRA=\"--a 'b c'\"\n")
    (tmp_path / "job.sh").write_text(BASH + 'source ./site.sh\nc="run -a 1 $EXTRA"\neval $c\n')
    assert "eval" in rewritten(parse(read_source(tmp_path / "job.sh", "job.sh"))).source.text


@pytest.mark.parametrize(
    ("text", "safe"), [("run 'a b' | cat", True), ("run $@", False), ("run -a > '$L.log'", False)]
)
def test_an_input_anywhere_in_the_text_gives_the_warning(text, safe):
    changes = rewritten(parse_text(f'{BASH}L=$1\nc="{text}"\neval $c')).changes
    call = changes[0]
    assert (call.fix.rule, call.fix.safe, call.span.line) == ("clean/eval-call", safe, 4)


@pytest.mark.parametrize(
    "body",
    [
        '# printf %q, getopt\nc="run --at $(ls -d sub)"\neval $c\n',
        'c="run -a"\nc="$c | tee log"  # keep a log\neval $c\n',
        "f=log; trap 'echo $failed' EXIT\n" + 'c="run -a > $f"\neval $c\n',
    ],
)
def test_neither_a_comment_nor_a_longer_name_keeps_an_eval(body, tmp_path):
    result = cleaned(body)
    assert "eval" not in result and result.count("#") == body.count("#")
    assert behaviour(tmp_path, result, [], {}) == behaviour(tmp_path, body, [], {})
