"""An option loop becomes a table of defaults, and still behaves as the loop did."""

import pytest

from tests.differential.recording import outcome

DEFAULTS = "LR=1e-4  # the rate\nout=/out\n"
TRAIN = '\ntrain "$LR" "$out" "$fast" "$@"\n'
ARGUMENTS = (
    [],
    ["--lr", "3", "--out", "two words", "--lr", "4"],
    ["-l", "5", "--fast", "-o", "--lr", "rest", "--out", "late"],
    ["--out=a=b", "--lr=", "--lr_min=7", "--outer", "x"],
    ["-fl6", "-ox", "--", "--lr", "8"],
)


def while_loop(arms, before=""):
    return f'{before}while [ $# -gt 0 ]; do case "$1" in\n{arms}\n*) break;; esac; done'


PAIR = '--lr) LR="$2"; shift 2;;\n--out) out="$2"; shift 2;;'
# Each with the number of options in its table.
LOOPS = {
    "while": (while_loop(PAIR + "\n--fast) fast=1; shift;;\n--) shift; break;;"), 2),
    "strict": (while_loop(PAIR, "set -eu; fast=\n"), 2),
    "short names": (while_loop("-l|--lr) LR=$2; shift 2;;\n-o|--out) out=$2; shift 2;;"), 2),
    "shift first": (
        'while [ "$1" != "" ]; do if [ "$1" = --lr ]; then shift; LR=$1\n'
        'elif [ "$1" = --out ] || [ "$1" = -o ]; then shift; out=$1; fi; shift; done',
        2,
    ),
    "both forms": (
        while_loop(PAIR + "\n--lr=*) LR=${1#*=}; shift;;\n--out=*) out=${1#*=}; shift;;"),
        2,
    ),
    "prefixes in their order": (
        "for a in $*; do if [[ $a == --lr* ]]; then LR=${a#*=}\n"
        "elif [[ $a == --lr_min* ]]; then fast=${a#*=}\n"
        "elif [[ $a == --out* ]]; then out=${a#*=}; fi; done",
        3,
    ),
    "another branch comes first": (
        'for a in "$@"; do case $a in --lr*) LR=${a#*=};; --oute*) fast=1;;\n'
        "--out*) out=${a#*=};; esac; done",
        0,
    ),
    "getopts": (
        'while getopts ":l:o:f" o; do case $o in l) LR=$OPTARG;; f) fast=1;; o) out=$OPTARG;;\n'
        "*) exit 2;; esac; done; shift $((OPTIND - 1))",
        2,
    ),
    "a value that nothing reads": (while_loop(PAIR + "\n-l) spare=$2; shift 2;;"), 3),
    "a default from another": (while_loop(PAIR, "out=/out/$LR\n"), 2),
    "a default from a program": (while_loop(PAIR, "out=$(train a); train $out\n"), 2),
    "another branch sets it": (while_loop(PAIR + "\n-fl6|-l) LR=9$LR; shift;;"), 2),
    "changed later": (while_loop(PAIR) + "\nout=$out/$LR", 2),
    "a function reads it later": (while_loop(PAIR) + '\nf() { train "$LR"; }; f', 2),
    "a function reads it meanwhile": (
        while_loop(PAIR + "\n--fast) f; shift;;\n-l) LR=$2; shift 2;;", 'f() { train "$LR"; }\n'),
        0,
    ),
    "a trap reads it": (
        while_loop(PAIR + "\n-l) LR=2; exit 1;;", "trap 'train $LR' EXIT\n"),
        0,
    ),
}


def run(folder, name, text, arguments):
    return outcome(folder, name, {name: text}, arguments, {})


@pytest.mark.parametrize("name", LOOPS)
def test_behaves_as_the_loop(name, convert, tmp_path):
    loop, rows = LOOPS[name]
    script = DEFAULTS + loop + TRAIN
    code = convert(script).code
    own = code.split("# Helpers")[0]
    assert sum(line.lstrip().startswith('"-') for line in own.splitlines()) == rows, own
    assert own.count("# the rate") == 1
    for place, arguments in enumerate(ARGUMENTS):
        expected = run(tmp_path / f"bash{place}", "job.sh", script, arguments)
        assert run(tmp_path / f"python{place}", "job.py", code, arguments) == expected, own


def test_help_lists_options_and_hides_secrets(convert, tmp_path):
    arms = PAIR + "\n--fast) fast=1; shift;;\n--api-key) k=$2; shift 2;;"
    code = convert(DEFAULTS + while_loop(arms, "k=abcdef123\n") + TRAIN).code
    shown = str(run(tmp_path, "job.py", code, ["--help"]))
    assert "Options: [--lr 1e-4] [--out /out] [--fast] [--api-key VALUE]" in shown
