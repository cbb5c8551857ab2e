"""With its inputs unknown, the variants of a command are just those that bash can run."""

import random
import subprocess
from itertools import product

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.launch.launches import launches
from transpile.syntax.parser import parse_text

LONG = " ".join(f"$W --o{number}" for number in range(20))
STEPS = [
    *("L=(@)", "L=()", "L+=(@ @x)", 'L=(@ "${L[@]}")', 'L+=("@ y")', "W=@", 'W="@ @"', "W="),
    *('S="$S ${L[@]}"', 'S="${S}${L[*]} "', 'S="@ $S @"', 'S+=" @"', 'S="@$S"', f'S="{LONG} "'),
]
USES = ["$S", '"$S"', '"${L[@]}" $S', "x${S}y ${L[@]}", "$W$S"]
TESTS = ['[ "$A" = 1 ]', '[ "$A" = 2 ]', '[ "$B" = 1 ]', '[ "$C" != 1 ]']


def script(rng):
    def step():
        return rng.choice(STEPS).replace("[@]", "[%]").replace("@", f"w{rng.randrange(99)}")

    def statement():
        if rng.random() < 0.3:
            return step()
        arms = [f"{rng.choice(TESTS)}; then {step()}; {step()}" for _ in range(rng.randint(1, 3))]
        return f"if {'; elif '.join(arms)}; {rng.choice(['', f'else {step()}; '])}fi"

    lines = ["W=w; L=(a b)", f'S="{LONG} "', *(statement() for _ in range(4))]
    return "\n".join([*lines, f"python t.py {rng.choice(USES)}\n"]).replace("[%]", "[@]")


def variants(text, **options):
    return {launch.variant.argv for launch in launches(analyze(parse_text(text)), **options)}


@pytest.mark.parametrize("seed", range(60))
def test_arrays_and_strings_that_branches_build(seed):
    text = script(random.Random(seed))
    runs = "".join(f"(A={a} B={b} C={c}\n{text})\n" for a, b, c in product("012", "01", "01"))
    recorder = "python() { printf '%s|' python \"$@\"; echo; }\n"
    printed = subprocess.check_output(["bash", "-c", recorder + runs], text=True)
    in_bash, found = {tuple(line.split("|")[:-1]) for line in printed.splitlines()}, variants(text)
    # A value that grows too large is given up, and shows as a variable.
    known = {argv for argv in found if "$" not in "".join(argv)}
    assert known == in_bash if known == found else known < in_bash, text


def test_an_elif_chain_does_not_copy_an_array():
    chain = " el".join(f'if [ "$A" = {n} ]; then X={n};' for n in range(9))
    job = analyze(parse_text(f'L=(a b)\n{chain} elif [ "$B" ]; then L=(c); fi\nrun "${{L[@]}}"'))
    assert sorted(str(word) for word in job.calls[-1].words) == ["a", "b", "c", "run"]


def test_tests_that_only_lead_to_a_launch_are_not_varied():
    checks = "".join(f'[ "$P{n}" = 1 ] || [ "$Q{n}" = 1 ] || exit\n' for n in range(4))
    linked = '[ "$R" = 1 -a "$M" = a ] || [ "$R" = 2 -a "$M" = b ] || exit\n'
    text = f'{checks}{linked}[ "$M" = a ] && N=1 || N=2\npython t.py $N\n'
    found = launches(analyze(parse_text(text)), every_path=False)
    assert {launch.variant.argv for launch in found} == variants(text)
    assert sorted(launch.variant.argv[-1] for launch in found) == ["1", "2"]
    assert sum(len(launch.paths) for launch in found) < 4
