"""Jobs with their own files and inputs behave as in bash, as Python and as clean shell."""

import pytest

from tests.differential.comparing import TARGETS, compare_job
from tests.differential.jobs import Job, Scenario


def job(script, lib="", args=(), whole=False, **env):
    files = {"job.sh": f"#!/bin/bash\n{script}\n", **({"lib.sh": lib + "\n"} if lib else {})}
    return Job(files, (Scenario(tuple(args), env),), whole)


LOAD = ". ./lib.sh\n"
UNREAD = 'source "$(echo ./lib).sh"\n'

SAME = {
    "a function reads and sets variables": job(
        LOAD + 'N=2\nFLAGS="--a 1"\ngrow\ntrain $N $FLAGS',
        'grow() { N="$N $((N * 2))"; FLAGS+=" --b"; }',
    ),
    "a function extends an array": job(
        LOAD + 'A=(--x "a b")\nmore 1\ntrain "${A[@]}"', 'more() { A+=(--n "$1"); }'
    ),
    "a function sees the locals of its callers": job(
        LOAD + "inner() { show; }\nouter() { local n=$1; inner; }\nouter 3", "show() { train $n; }"
    ),
    "a function calls back": job(
        LOAD + "hook() { train $STAGE; }\nSTAGE=b\ngo", "go() { hook; STAGE=c; hook; }"
    ),
    "a function reads the status": job(LOAD + "train fail\ncheck", "check() { train $?; }"),
    "a function is called through a wrapper": job(
        LOAD + 'twice() { "$@"; "$@"; }\nN=1\ntwice step\ntwice train x\ntrain $N',
        "step() { N=$((N + 1)); }",
    ),
    "a function has a computed name": job(
        LOAD + "SIZE=7\nset_$1\ntrain $SIZE", "set_big() { SIZE=${SIZE}0; }", ["big"]
    ),
    "a function is handed a name": job(LOAD + "OUT=x\nneed OUT", 'need() { train "${!1}"; }'),
    "a function is a trap": job(
        LOAD + "trap bye EXIT\nRUN=7\ntrain fail", "bye() { train $? $RUN; }"
    ),
    "a function fails under an ERR trap": job(
        LOAD + "set -e\ntrap 'train trapped' ERR\nno\ntrain after", "no() { return 4; }"
    ),
    "traps see what a failed function did": job(
        LOAD + "set -eE\ntrap 'train err $AT' ERR\ntrap 'train end $AT' EXIT\ngo",
        "go() { AT=1; train fail; AT=2; }",
    ),
    "a local does not outlive its function": job(
        LOAD + "f() { local N=2; show; }\nf\nshow", "N=1\nshow() { train $N; }"
    ),
    "a file's array keeps its order": job(LOAD + 'train "${!A[@]}"', "A=(a b c d)"),
    "a file's export is taken back": job(LOAD + "export -n X_A\ntrain $X_A", "export X_A=1"),
    "an unset counter counts from 0": job("((n += 2))\ntrain $? $n $((m++))"),
    "an unset array is no word": job('unset A\ntrain "${A[@]}" ${#A[@]}'),
    "eval sets the arguments": job('O=$(echo "-a \'b c\'")\neval set -- "$O"\ntrain "$2"'),
    "a file is read under set -a": job("set -a\n" + LOAD + "set +a\nX_A=2\ntrain $X_A", "X_A=1"),
    "a file with arguments sets the script's": job(". ./lib.sh x\ntrain $1", "set -- b", ["a"]),
    "a file has a computed name": job(
        ". ./$F.sh\nT[lr]=2\ntrain ${T[lr]} ${#T[@]}", "declare -A T=([a]=1 [b]=1)", F="lib"
    ),
    "a function parses options": job(
        LOAD + 'parse "$@"\nshift $((OPTIND - 1))\ntrain $G "$@"',
        "parse() { while getopts g: o; do G=$OPTARG; done; }",
        ["-g", "2", "x"],
    ),
    "command goes round a function": job(LOAD + "command train", "train() { torchrun; }"),
    "an argument names a function": job(LOAD + 'N=2\n"$@"', "go() { train $N $1; }", ["go", "x"]),
    "an unread function has a computed name": job(
        UNREAD + "N=2\ndo_$1", "do_it() { train $N; }", ["it"]
    ),
    "a file sets a trap": job(LOAD + "RUN=7\ntrain", "trap 'train $RUN' EXIT"),
    "an unread file has a function": job(
        UNREAD + "N=2\ndouble\ntrain $N", "double() { N=$((N * 2)); }"
    ),
    "a program follows an unread file": job(UNREAD + "N=2\ntrain $N\ntrain $N", "M=1"),
    "one file sees what another set": job(
        "N=1\n" + UNREAD + UNREAD + "train", "N=$((N + 1)); train $N"
    ),
    "a file unsets": job("R=1\n" + LOAD + "train ${R-none}", "unset R"),
    "a file tells unset from empty": job(
        '[ -n "$1" ] && LR=$1\n' + LOAD + "train $LR", "LR=${LR-1}"
    ),
    "a file sets IFS": job(LOAD + 'O="--a 1,2"\ntrain $O', "IFS=,"),
    "a file sets nullglob": job(LOAD + "train none/*", "shopt -s nullglob"),
    "a function globs as the script does": job(
        "shopt -s nullglob\n" + LOAD + "go", "go() { train none/*; }"
    ),
    "a file sets nounset": job(LOAD + '[ "$1" ] && A=1\ntrain $A', "set -u", [""]),
    "a file sets the arguments": job(LOAD + "train $1", "set -- b", ["a"]),
    "a file has an alias": job(LOAD + "t 1", "shopt -s expand_aliases\nalias t='train -v'"),
    "a file exports": job(LOAD + "X_A=2\nX_B=3\ntrain $X_A $X_B", "export X_A=1 X_B"),
    "a file declares a table": job(
        LOAD + "T[lr]=2\ntrain ${T[lr]} ${T[bs]}", "declare -A T=([bs]=1)"
    ),
    "a file of settings is tidied too": job(
        LOAD + "train $O", 'O="--a 1 --b 2"\nL=(x $O)', whole=True
    ),
    "a started script reads a variable": job("X_M=new\nbash lib.sh", "train $X_M", X_M="old"),
    "an empty export takes a default": job(': "${X_A:=1}"\ntrain', X_A=""),
    "a lower-case input is tested": job('[ -z "$n" ] && n=1\ntrain $n', n="4"),
    "a lower-case input is extended": job('opts="$opts --a"\ntrain $opts', opts="data/*"),
    "a lower-case input is read in a function": job(
        'pick() { [ "$n" ] || n=1; }\npick\ntrain $n', n="4"
    ),
    "an input follows a complete word": job('O="--lr 1$MORE"\ntrain $O -v$MORE', MORE=" --b"),
    "an input is ahead of the program": job("${W}train x", W="env X_A=1 "),
    "an input is in a for list": job("for d in a/$L; do train $d; done", L="b c"),
    "eval starts with assignments": job('E="X_A=1 X_B=2"\nc="$E train"\neval $c'),
    "eval has a tilde and braces": job('O="~/a {b,c}"\nc="train $O | cat"\neval $c'),
    "PIPESTATUS is of the last command": job(
        "train fail | cat\na=${PIPESTATUS[0]}\ntrain $a ${PIPESTATUS[@]}\n"
        "train fail | false || true\ntrain ${PIPESTATUS[@]}\n"
        "train fail | cat\nif [ ${PIPESTATUS[0]} = 3 ]; then exit ${PIPESTATUS[0]}; fi"
    ),
    "a trap's text is built early": job(
        'S=a\nsay() { train $? $1 $S; }\ntrap "say $S" EXIT\nS=b\ntrain fail'
    ),
    "functions inherit the ERR trap from set -E on": job(
        "trap 'train err' ERR\nf() { train fail; true; }\nf\nset -E\nf"
    ),
    "an array has gaps": job(
        'a=(x)\na[3]=y\na+=(z)\ntrain "${!a[@]}" "${a[@]}" ${#a[@]} "${a[1]}" "${a[@]:2}"'
    ),
    "an array hides an export": job("export X_A=1\nX_A=(b c)\ntrain"),
    "a comment names an option": job("set -eu # pipefail\ntrain $NONE | cat\ntrain after"),
}
SAME_AS_PYTHON = {
    "eval reads an input as shell": job(
        'c="$E train $MORE 2>&1 | cat"\neval $c', E="X_A=1", MORE="$HOME/a ~ 'b c'"
    ),
    "eval expands the file of a redirection": job('c="train > $F"\neval $c', F="$TOP/log"),
    "an array literal has gaps": job('a=([2]=x [5]=y z)\nunset "a[5]"\ntrain ${!a[@]} ${a[6]}'),
    "an ERR trap reads its line": job(
        "set -E\ntrap 'train $LINENO' ERR\nf() {\n  train fail\n}\nf\ntrain \\\n  fail \\\n  x"
    ),
}
WARNED = {
    "waits": job(LOAD + "start\nwait", "start() { train & }"),
    "BASH_SOURCE": job(LOAD + "where", 'where() { train "${BASH_SOURCE[0]}"; }'),
    "allexport": job(LOAD + "X_A=1\ntrain", "set -a"),
    "replaces the function": job("f() { train a; }\n" + LOAD + "f", "f() { train b; }"),
    "read-only": job(LOAD + "N=2\ntrain $N", "readonly N=1"),
    "pushd": job(LOAD + "popd\ntrain", "pushd data"),
    "now global": job("f() { . ./lib.sh; }\nf\ntrain $N", "declare N=1"),
    "the local": job("trap 'train $s' EXIT\nf() { local s=1; exit 2; }\nf"),
    "descriptor": job(LOAD + "train", "exec > >(cat)"),
    "reads /dev/null": job("while read -r h; do train $h & done < data/a.pt"),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", SAME)
def test_same_as_bash(name, target):
    found = compare_job(SAME[name], target)
    assert found.verdict == "same", f"{found.detail}\n{found.code.split('# Helpers')[0]}"


@pytest.mark.parametrize("name", SAME_AS_PYTHON)
def test_launcher_is_the_same_as_bash(name):
    found = compare_job(SAME_AS_PYTHON[name], "python")
    assert found.verdict == "same", f"{found.detail}\n{found.code.split('# Helpers')[0]}"


@pytest.mark.parametrize("cause", WARNED)
def test_what_cannot_be_kept_is_warned_of(cause):
    found = compare_job(WARNED[cause], "python")
    assert found.verdict == "warned"
    assert cause.removesuffix("s") in found.detail


def test_tidying_warns_where_line_numbers_move():
    found = compare_job(job('O="--a 1 --b 2"\ntrain $O $LINENO'), "shell")
    assert (found.verdict, "$LINENO" in found.detail) == ("warned", True)


def test_modules_beside_the_launcher_are_not_imported():
    files = dict.fromkeys(["select.py", "signal.py", "shlex.py"], "print('imported')\n")
    plain = job("train")
    assert compare_job(Job({**plain.files, **files}, plain.scenarios), "python").verdict == "same"
