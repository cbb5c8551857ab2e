"""Long values take short cuts through the analysis, and must come out as they do in bash."""

import random
import subprocess

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.ir.reaching_writes import united
from transpile.model.ir.shapes import shared_ends
from transpile.model.ir.values import ALWAYS
from transpile.model.launch.launches import launches
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode

COUNT = 300


def job_of(text, **given):
    return analyze(parse(decode(text.encode(), "long.sh")), **given)


@pytest.mark.parametrize(
    ("start", "step", "use"),
    [
        ("ARGS=--bf16", 'ARGS="$ARGS --o{0} {0}"', "$ARGS"),
        ("ARGS=--bf16", 'ARGS="--o{0} ${{ARGS}}"', "$ARGS"),
        ("ARGS=--bf16", 'ARGS+=" --o{0}"', "$ARGS"),
        ("ARGS=(--bf16)", 'ARGS+=(--o{0} "{0} x")', '"${ARGS[@]}"'),
        ("ARGS=(--bf16)", "ARGS+=(--o{0})", '"${ARGS[*]}"'),
    ],
)
def test_options_added_by_many_branches(start, step, use):
    steps = (f'if [ "$USE_{n % 3}" = 1 ]; then {step.format(n)}; fi\n' for n in range(COUNT))
    text = f"{start}\n{''.join(steps)}python train.py {use}\n"
    recorder = 'python() { printf "%s\\n" python "$@"; }\n'

    def in_bash(bits):
        settings = "".join(f"USE_{n}={bits >> n & 1}\n" for n in range(3))
        script = settings + recorder + text
        return tuple(subprocess.check_output(["bash", "-c", script], text=True).splitlines())

    assert {one.variant.argv for one in launches(job_of(text))} == set(map(in_bash, range(8)))


def test_every_write_reaches_the_last_read():
    steps = (f'if [ "$USE_{n}" ]; then X={n}; fi\n' for n in range(100))
    job = job_of(f"X=start\n{''.join(steps)}python train.py $X\n")
    assert list(job.reads_of("X")[-1].writes.values()) == job.writes_of("X")


def test_exports_follow_each_change():
    job = job_of("A=1\nexport B=2\na\nexport C=3\nb\nexport A\nc\nunset B\nd\nC=(1)\ne\nD=4\nf\n")
    assert ["".join(call.exports) for call in job.calls if not call.builtin] == [
        *("B", "BC", "ABC", "AC", "A", "A")
    ]


def test_united_writes_are_those_of_merged_dicts():
    chance = random.Random(1)
    pairs = [(one, one) for one in ({chance.randrange(60): n} for n in range(80))]
    for _ in range(600):
        (a, plain_a), (b, plain_b) = chance.choices(pairs, k=2)
        pairs.append((united(a, b), {**plain_a, **plain_b}))
    chance.shuffle(pairs)
    for lazy, plain in pairs:
        assert list(lazy.items()) == list(plain.items())


@pytest.mark.parametrize(
    ("one", "other", "ends"),
    [("ab", "abc", (2, 0)), ("bc", "abc", (0, 2)), ("axc", "ayc", (1, 1)), ("aa", "aba", (1, 1))],
)
def test_shared_ends(one, other, ends):
    assert shared_ends(tuple(one), tuple(other)) == ends


def test_values_that_grow_in_deep_loops_are_followed_to_the_end():
    text = "while [ $A ]; do X=$X$A; A=$X\n" * 15 + "train $X\n" + "done\n" * 15
    assert job_of(text).complete


def test_a_deep_sweep_is_followed_to_the_end():
    heads = "".join(f"for v{level} in $V{level}; do\n" for level in range(7))
    assert job_of(heads + "train $v0 $v6\n" + "done\n" * 7).complete


def test_a_word_behind_a_thousand_absent_ones():
    many = " ".join(f"w{n}" for n in range(1100))
    text = f'A=(); [ "$X" ] && A+=({many}); [ "$Y" ] && A+=(y); python t.py "${{A[*]}}"'
    assert {launch.variant.argv[-1] for launch in launches(job_of(text))} >= {"y", many}


@pytest.mark.parametrize("chosen", [0, 31, 32, 49, 50, 99, 100])
def test_a_long_chain_gives_each_branch_its_own_values(chosen):
    arms = "".join(f'elif [ "$1" = m{n} ]; then A+=(--l{n}); V{n % 7}={n}\n' for n in range(100))
    text = f'A=(-x); V0=- V1=-\nif false; then :\n{arms}fi\npython t.py "${{A[@]}}" $V0 $V1'
    in_bash = subprocess.check_output(
        ["bash", "-c", f'python() {{ echo python "$@"; }}\n{text}', "-", f"m{chosen}"], text=True
    )
    job = job_of(text)
    assert job.calls[-1].guard is ALWAYS
    found = {one.variant.argv for one in launches(job)}
    assert len(found) == 101 and tuple(in_bash.split()) in found


@pytest.mark.parametrize(
    "head", ["for v{0} in 1 2; do", "while [ $i -lt $N ]; do", "for ((j{0}=0; j{0}<N; j{0}++)); do"]
)
def test_deep_loops_are_followed_and_their_facts_allow_for_every_pass(head):
    heads = "".join(f"{head.format(level)} i=$((i + 1)); X=a{level}\n" for level in range(19))
    job = job_of(f"X=start\n{heads}train $X; X=late\n" + "train $X; done\n" * 19)
    assert job.complete and not job.facts.stopped_at
    last = job.facts.read(job.reads_of("X")[-1].node).constants
    assert last is None or "late" in last


def test_a_budget_leaves_out_paths_and_then_launches():
    job = job_of("case $1 in a) X=1;; b) X=2;; c) X=3;; esac\npython a.py $X\npython b.py $X\n")
    assert len(launches(job)) == 8
    assert [one.program.name for one in launches(job, budget=3)] == ["a.py", "b.py", "b.py"]
    assert {one.program.name for one in launches(job, budget=0)} == {"b.py"}
