"""What moves out of `main`, what becomes a table in it, and what things are called."""

import re

import pytest

ENVIRONMENT_RUNS = {
    "a run": ("export X_A=1\n# why\nexport X_B=$GIVEN/b  # so\nexport X_C=3", 1),
    "too short": ("export X_A=1 X_B=2", 0),
    "one reads another": ("export X_A=1; export X_B=2; export X_C=$X_A", 0),
    "a name twice": ("export X_A=1 X_B=2 X_C=3; export X_A=4 X_D=5 X_E=6", 2),
    "a program sees the first": ("export X_A=1 X_B=2; export X_C=$(printenv X_A)", 0),
    "a keyword": ("export X_A=1 X_B=2 lambda=3", 0),
    "a trap sees the first": ("set -u; trap train EXIT; export X_A=1 X_B=2; export X_C=$NO", 0),
}


@pytest.mark.parametrize("name", ENVIRONMENT_RUNS)
def test_environment_runs(name, convert, compare, main_of):
    lines, tables = ENVIRONMENT_RUNS[name]
    script = f"{lines}\ntrain\n"
    for expected, found in compare(script, convert(script).code):
        assert found == expected
    assert main_of(script).count("os.environ.update(") == tables
    assert all(comment in main_of(script) for comment in re.findall("#.*", script))


def test_settings_leave_a_mixed_paragraph(assert_same, main_of):
    script = (
        "export X_A=1\n# the rate\nLR=3\n#LR=4\n# the run\nID=$GIVEN\nOUT=/out/$LR\nLOG=$OUT/$ID\n"
        "N=1; train $N; N=2; train $LR $LOG $N"
    )
    assert_same(script)
    top, main = main_of(script).split("def main")
    assert '# the rate\nLR = 3\n#LR=4\nOUT = f"/out/{LR}"\n' in top
    assert "# the run" in main and "log = " in main and "n = 1" in main


def test_a_setting_that_is_read_early_stays(assert_same, main_of):
    script = 'show() { train "$GIVEN"; }; show; GIVEN=2; show'
    assert_same(script)
    assert "given = 2" in main_of(script).replace('"', "")


@pytest.mark.parametrize("before", ["", "set -e\n", "cd .\n\n"])
def test_a_licence_stays_on_top(before, main_of):
    code = main_of(f"#!/bin/bash\n{before}# Copyright Otter\n# MIT License\n# start\ntrain\n")
    assert code.index("# Copyright Otter\n# MIT License") < code.index("import ")
    assert before == "set -e\n" or code.index("# start") > code.index("def main")


def test_no_name_ends_in_an_underscore(assert_same, main_of):
    script = "dir=$GIVEN; class=$dir; data=$class; DATA=$data/x; run=$DATA; train $data $DATA $run"
    assert_same(script)
    names = re.findall(r"(?m)^    (\w+) = ", main_of(script))
    assert names[:5] == ["directory", "class_value", "data", "DATA", "run_value"]


LONG = " ".join(f"some/long/path/{number}" for number in range(8))
SHORT_FORMS = [
    ('if [ "$1" ]; then X=a; else X=b; fi; train $X', 'x = "a" if args.arg1 else "b"'),
    ('if [ -z "$GIVEN" ]; then GIVEN=7; fi; train $GIVEN', 'given = env("GIVEN") or "7"'),
    ('A="--lr 1 --bf16"; train $A', '{"--lr": 1, "--bf16": True}'),
    (f"python -m train {LONG}", '*("python", "-m", "train"),'),
    (f"srun python -u train.py {LONG}", '*("python", "-u", "train.py"),'),
    ('A="--a 1 --b"; B="--a 2 --c"; train $A $B', "*flags(a, b)"),
    ('if [ "$1" ]; then exit 3; else train; fi; train', 'return 3\n    run(["train"])'),
    ("set -u; A=a; GIVEN=${GIVEN:-$A/${EXTRA:-b}}; train $GIVEN", 'given = setting("GIVEN"'),
    ("set -u; GIVEN=${GIVEN:-$4}; train $GIVEN", 'given = env("GIVEN", "") or'),
]


@pytest.mark.parametrize(("script", "piece"), SHORT_FORMS)
def test_short_forms(script, piece, assert_same, main_of):
    assert_same(script)
    assert piece in main_of(script)


SHARED = {
    "read by two functions": ('a() { train "$X" "$1"; }; b() { a 1; }; X=$1; b; X=2; a 2', False),
    "read before it is set": ('a() { train "$GIVEN"; }; a; GIVEN=$2; (a); a | cat', False),
    "captured": ('a() { echo "$X$1"; }; X=$1; train "$(a b)"; X=c; train "$(a d)"', False),
    "changed by a function": ('a() { X=$X.; }; X=$1; a; train "$X"', True),
    "read by a trap": ('a() { train "$X"; }; X=$1; trap a EXIT; X=2', True),
}


@pytest.mark.parametrize("name", SHARED)
def test_functions_get_what_they_read(name, convert, compare, main_of):
    script, is_global = SHARED[name]
    for expected, found in compare(script, convert(script).code):
        assert found == expected
    assert ("global " in main_of(script)) == is_global


def test_a_division_by_a_setting_stays_in_main(assert_same, main_of):
    script = "N=8\nTP=2\nHALF=$((N / 2))\nDP=$((N / TP))\ntrain $HALF $DP"
    assert_same(script)
    top, main = main_of(script).split("def main")
    assert "HALF = " in top and "dp = " in main


@pytest.mark.parametrize(
    ("script", "moves"),
    [
        ("SIZE=a; echo 'SIZE=$SIZE.b' > lib; train $SIZE; . ./lib; train $SIZE", True),
        ("SIZE=a; for n in 1 2; do train $SIZE; done; SIZE=$SIZE$1; train $SIZE", True),
        ('SIZE=a; for n in 1 2; do train $SIZE; SIZE=$1; done; train "$SIZE"', False),
        ('SIZE=a; SIZE=$1.b; train "$SIZE"', False),
    ],
)
def test_a_setting_that_is_replaced_later(script, moves, assert_same, main_of):
    assert_same(script)
    assert ('\nSIZE = "a"' in main_of(script)) == moves
