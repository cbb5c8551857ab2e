"""Forms that read as Python, and still behave as bash does."""

import pytest

CASES = [
    ("( train a && train b ) || echo no", "if", "Subshell"),
    ("[ -n $1 ] && ( train fail && echo yes ) || echo no; echo $?", "status", "Subshell"),
    ("set -e; ( train fail && train b ); train c", "checked", "Subshell"),
    ("set -e; ( train fail; train b ); train c", "run(", "Subshell"),
    ("set -e; if ( train fail; train b ); then train c; fi", "run(", "Subshell"),
    ("A=1; ( A=2; train $A ); train $A", "Subshell", None),
    ("( cd /; train a ); pwd >/dev/null; train b", "Subshell", None),
    ("( exit 3 ); train $?", "Subshell", None),
    ("set -u; ( train $MISSING ); train b", "Subshell", None),
    ("sleep 0s; sleep 0m; train", "pause(0)", "sleep("),
    ("a=-$((GIVEN + 7)); left=$((a % 4)); [ $left != 0 ] && train", " % 4", "remainder"),
    ("a=$((-GIVEN - 7)); train $((a % 4)) $((a / 2 / -2))", "remainder(", None),
    (
        "TOKENS=${TOKENS:--4001}; GLOBAL_BATCH=${GIVEN:-2}; LENGTH=${3:-010}\n"
        "STEPS=$((TOKENS / GLOBAL_BATCH / LENGTH)); TOKENS=$((TOKENS * 3))\n"
        "DECAY=$((TOKENS / GLOBAL_BATCH / LENGTH)); train $STEPS $DECAY",
        "divide(tokens_int, global_batch_int * length_int)",
        "divide(integer(",
    ),
    ("A=3; B=1; for i in $(eval echo {$A..$B}); do train $i; done", "inclusive_range(A, B)", "{{"),
    ('shift; shift; train "$@"; shift; train "$@"', "del argv[:2]", "shift("),
    ('set -e; shift; shift; shift; train "$@"', "shift(argv", "del "),
    ('P=${p:=$(echo "$EXTRA" | cut -d , -f 1)}; train "$P"', 'setting("p"', "P = p"),
    (
        "NNODES=${GIVEN:-1}; echo NNODES; RANK=$((NNODES * 2)); train $RANK",
        "(NNODES=nnodes, RANK",
        None,
    ),
]


@pytest.mark.parametrize(("script", "wanted", "unwanted"), CASES)
def test_a_plain_form(script, wanted, unwanted, main_of, assert_same):
    code = main_of(script)
    assert wanted in code and (unwanted is None or unwanted not in code), code
    assert_same(script)


def test_a_number_that_is_edited_into_a_string_is_not_repeated(convert, compare):
    script = "MBS=2\nSIZE=$MBS\nGBS=$((SIZE * 16))\ntrain $GBS $((MBS * GBS))\n"
    code = convert(script).code.replace("MBS = 2", 'MBS = "4"')
    for expected, found in compare(script.replace("MBS=2", "MBS=4"), code):
        assert found == expected


def test_what_a_sourced_file_leaves_is_read_where_it_is_needed(main_of, assert_same):
    script = (
        "echo 'A=new; B=new; C=new' > lib.sh; echo 'B=newer' > more.sh\nA=old; B=old; C=old\n"
        'source "./$(echo lib).sh"\necho "$A" "$B"\nsource "./$(echo more).sh"\necho "$B" "$C"\n'
    )
    assert "env('C')" in main_of(script)
    assert_same(script)


def test_the_update_of_exports_is_explained_once(main_of):
    code = main_of("NNODES=1\ntrain\nNNODES=2\ntrain\n")
    assert code.count("update_if_exported(") == 2 and code.count("# As in bash") == 1


def test_comments_on_arguments_go_to_their_fields(main_of):
    code = main_of("train\n## Model\nSIZE=$1\nLR=$2\n## Model\n\ntrain $SIZE $LR\n")
    assert '## Model\n    size: str = ""\n    lr: str = ""\n    ## Model\n' in code


def test_the_heading(main_of):
    code = main_of(
        "#!/bin/bash\n# Trains.\n#!/usr/bin/env python3\n# -*- coding: UTF-8 -*-\n\n"
        "###### Settings ######\n\nLR=1\nmpiexec -n ${1:-2} train.py $LR $2\n"
    )
    assert code.count("#!") == 1 and "coding" not in code
    assert code.index("# Trains.") < code.index("import") < code.index("# Settings")
    assert "with mpiexec." in code and "Arguments: [ARG1] " in code


@pytest.mark.parametrize(
    ("script", "once"),
    [
        (': ${T:="$1/a \\\n  $1/b"}\ntrain $T', "setting("),
        ("train sh -c '" + "  echo \\\n" * 8 + "'", '"""\\\n'),
        ("if $(train probe); then train a; fi; train b", "if run_printed("),
        ('C="if [ ! -d $1 ]; then mkdir -p $1 ; fi"\ntrain sh -c "$C"', "; then mkdir -p "),
        (
            'train -np 2 -mca rsh_args "-p 22"' + "".join(f" \\\n --{one} 1" for one in "abcde"),
            '["rsh_args", "-p 22"]',
        ),
    ],
)
def test_text_is_written_once_and_whole(script, once, main_of, assert_same):
    assert main_of(script).count(once) == 1, main_of(script)
    assert_same(script)
