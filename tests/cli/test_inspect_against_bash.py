"""Each row that `inspect` shows is there in bash just when its condition holds."""

import random
import re
import subprocess

import pytest

from transpile import api

INPUTS = {name: ("", "x", "y", "z") for name in "ABCDEFGH"} | {"N": ("1", "2", "5")}
RECORDER = 'python() { for w in "${@:2}" $(env | grep ^E_); do printf "%s " "$w"; done; }\n'


def script(rng):
    """Far more paths than a launch has variants. Returns the inputs of each name, too."""
    used, lines = {}, ['O=""', "L=()"]

    def test(name):
        one = rng.choice(list(INPUTS))
        used[name].add(one)
        if one == "N":
            return f"[ $N {rng.choice(['-gt', '-le', '-eq'])} 2 ]"
        forms = ['[ "$@" = x ]', '[ "$@" != y ]', '[ -z "$@" ]', "[[ $@ == y* ]]"]
        return rng.choice(forms).replace("@", one)

    for number in range(9):
        kind = rng.choice(["string", "array", "export", "value"])
        name = f"E_{number}" if kind == "export" else f"--o{number}"
        used[name] = set()
        step = {
            "string": f'O="$O {name}=@"',
            "array": f"L+=({name}=@)",
            "export": f"export {name}=@",
            "value": f"V{number}=@",
        }[kind]
        a, b, c = (step.replace("@", text) for text in "abc")
        lines += [f"V{number}=d"]
        if rng.random() < 0.25:
            used[name].add(one := rng.choice("ABC"))
            lines += [f"case ${one} in x|z) {a};; y) {b};; esac"]
        else:
            first = " && ".join(test(name) for _ in range(rng.randint(1, 3)))
            rest = rng.choice(["", f"else {c}; ", f"elif {test(name)}; then {b}; else {c}; "])
            lines += [f"if {first}; then {a}; {rest}fi"]
        lines += [f'O="$O {name}=$V{number}"'] * (kind == "value")
    used["exit"] = set()
    lines += [f"{test('exit')} && {test('exit')} && exit"] * rng.randint(0, 1)
    return "\n".join([*lines, 'python t.py run $O "${L[@]}"\n']), used


def holds(condition, given):
    if not condition:
        return True
    word, text = condition.split(" ", 1)
    assert word in ("if", "unless"), condition
    known = r'(?:"\w*"|empty|\d|\w\*)'
    verbs = "is not|is above|is at most|is|matches|does not match"

    def answer(found):
        value, verb = given[found[1]], found[2]
        others = [one.strip('"').replace("empty", "") for one in re.findall(known, found[3])]
        if verb in ("is above", "is at most"):
            return str((int(value) > int(others[0])) == (verb == "is above"))
        hit = value in others if verb.startswith("is") else value.startswith(others[0][0])
        return str(hit != ("not" in verb))

    python = re.sub(rf"\$(\w) ({verbs}) ({known}(?:(?:, | or ){known})*)", answer, text)
    return eval(python.replace(", or", " or")) == (word == "if")


@pytest.mark.parametrize("seed", range(12))
def test_conditions(seed, tmp_path):
    rng = random.Random(seed)
    text, used = script(rng)
    (tmp_path / "run.sh").write_text(text)
    (launch,) = api.parse(tmp_path / "run.sh").as_data()["merged_launches"]
    rows = {row["text"]: row["condition"] for row in launch["rows"] if "=" in row["text"]}
    for row, condition in rows.items():
        assert set(re.findall(r"\$(\w)", condition or "")) <= used[row.partition("=")[0]], text

    runs = [{name: rng.choice(some) for name, some in INPUTS.items()} for _ in range(40)]
    settings = (" ".join(f"{name}={value}" for name, value in one.items()) for one in runs)
    program = RECORDER + "".join(f"({one}\n{text}); echo\n" for one in settings)
    printed = subprocess.check_output(["bash"], input=program, text=True).splitlines()
    for given, line in zip(runs, printed, strict=True):
        assert holds(launch["condition"], given) == bool(line), (text, given)
        if line:
            shown = {row for row, condition in rows.items() if holds(condition, given)}
            assert shown == set(line.split()[1:]), (text, given)
