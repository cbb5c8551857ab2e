"""An assignment reaches programs if the caller exported the name; the update is written once."""

import pytest

# The inputs of `assert_same` export MASTER_PORT and GIVEN.
UPDATES = {
    "no program follows": ("train; MASTER_PORT=2; echo $MASTER_PORT", 0),
    "exported anyway": ("MASTER_PORT=2; echo a; export MASTER_PORT; train", 0),
    "across files and messages": ("MASTER_PORT=2; mkdir -p d; echo a > d/f; NNODES=1; train", 1),
    "branches": (
        'if [ "$1" = 7B ]; then MASTER_PORT=2; NNODES=1; elif [ "$2" ]; then NNODES=2\n'
        "else exit 3; fi; train $MASTER_PORT $NNODES",
        1,
    ),
    "a loop": (
        'MASTER_PORT=2; for a in "$@"; do [ "$a" = 3 ] && break; MASTER_PORT=$a; done; train',
        1,
    ),
    "a loop that starts programs": ("for MASTER_PORT in 5 6; do train; done; train", 1),
    "a branch that is not taken": ('[ "$1" = no ] && MASTER_PORT=2; train', 1),
    "a program in a branch": (
        'MASTER_PORT=2; if [ "$1" ]; then train a; MASTER_PORT=3; fi; train $MASTER_PORT',
        2,
    ),
    "leaving a loop": (
        "for a in 5 6; do train; MASTER_PORT=$a; [ $a = 5 ] && continue; train b; done; train",
        1,
    ),
    "a function returns": ('f() { MASTER_PORT=2; [ "$1" ] && return; echo a; }; f "$1"; train', 1),
    "a trap": ('trap train EXIT; MASTER_PORT=2; [ "$1" ] && exit 1; MASTER_PORT=3', 2),
    "unset": ("MASTER_PORT=2; unset MASTER_PORT; train; MASTER_PORT=3; train", 2),
}


@pytest.mark.parametrize("name", UPDATES)
def test_updates(name, assert_same, main_of):
    script, count = UPDATES[name]
    assert_same(script)
    assert main_of(script).count("update_if_exported(") == count


@pytest.mark.parametrize(
    ("script", "marks"),
    [
        ("export X_A; train", False),
        ("X_A=1; export X_A; train; unset X_A; train", False),
        ('[ "$1" ] && export X_A; X_A=1; train; unset X_A; X_A=2; train', True),
        ("echo 'X_A=1' > lib; export X_A; . ./lib; train", True),
        ("echo 'X_A=1' > lib; . ./lib; train; export X_A; train; unset X_A; train $X_A", True),
    ],
)
def test_export_without_a_value(script, marks, assert_same, convert):
    assert_same(script)
    assert ("export_later" in convert(script).code) == marks
