"""Which scripts fold together, and what their recipes hold."""

from itertools import permutations

import pytest

from tests.rewrite.fold.families import FAILING_JOB, FORMS, PLAIN, Family, write, write_scripts
from tests.tools import LAUNCHER_PYTHON
from transpile import api
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.rewrite.fold.savings import estimate_saving, rough_profile
from transpile.syntax.parser import parse
from transpile.syntax.source import Source

JOB = "python train.py --lr «1¦2¦3»"

# A family, and what the recipes of its first two scripts hold.
NEAR_COPIES = {
    "an extra flag": (f"{JOB} «--fast¦»", {"lr": 1, "options": {"--fast": True}}, {"lr": 2}),
    "an extra export": (f"«export A=on¦»\n{JOB}", {"lr": 1, "env": {"A": "on"}}, {"lr": 2}),
    "an extra block": (
        f"«if [ ! -d data ]; then\n    prepare data\nfi¦»\n{JOB}",
        {"lr": 1, "prepare_data": True},
        {"lr": 2},
    ),
    "options in another order": (
        "python train.py «--lr 1 --n 8 --bf16¦--bf16 --n 8 --lr 2¦--n 8 --bf16 --lr 3»",
        {"lr": 1},
        {"lr": 2},
    ),
    "assignments in another order": (
        '«LR=1\nOUT=$1¦OUT=$1\nLR=2¦LR=3\nOUT=$1»\npython train.py --rate $LR --out "$OUT"',
        {"lr": 1},
        {"lr": 2},
    ),
    "renamed variables": (
        '«LR=1¦RATE=2¦LR=3»\n«OUT¦DIR»=$1/x\npython train.py --lr $«LR¦RATE¦LR» -o "$«OUT¦DIR»"',
        {"lr": 1},
        {"lr": 2},
    ),
    "a renamed group": (
        '«GPT¦MODEL»_ARGS="--lr «1¦2¦3» --n 8"\npython train.py $«GPT¦MODEL»_ARGS',
        {"lr": 1},
        {"lr": 2},
    ),
    "a string, an array and neither": (
        '«ARGS="--lr 1 --n 8"¦ARGS=(--lr 2 --n 8)¦»\n'
        'python train.py «$ARGS¦"${ARGS[@]}"¦--lr 3 --n 8»',
        {"lr": 1},
        {"lr": 2},
    ),
    "a group built by additions": (
        'OPTS=""\nOPTS+=" --lr «1¦2¦3»"\n«OPTS+=" --x"¦»\nOPTS="$OPTS --n 8"\npython a.py $OPTS',
        {"lr": 1, "options": {"--x": True}},
        {"lr": 2},
    ),
    "a command's own variables": (
        f"«A=on ¦»{JOB}",
        {"lr": 1, "env": {"A": "on"}},
        {"lr": 2},
    ),
    "a list however it is quoted": (
        """python -m app a.b=1 loggers=«['a']¦'["b"]'¦['c']»""",
        {"loggers": "[a]"},
        {"loggers": '["b"]'},
    ),
    "an option given twice": (f"{JOB} --n 8 --lr «1¦2¦3»", {"lr": 1}, {"lr": 2}),
    "a value that most share": (f"{JOB} --tp «4¦1»", {"lr": 1, "tp": 4}, {"lr": 2}),
    "a derived value": (
        "NODES=«1¦2¦4»\nGPUS=$((NODES * 8))\npython train.py --gpus $GPUS --out runs/$NODES",
        {"nodes": 1},
        {"nodes": 2},
    ),
    "scheduler lines": (
        f'#SBATCH «-N 1¦--nodes=2¦--nodes 4»\n#SBATCH «-Ja¦--job-name="b c"»\n#SBATCH -t 5\n{JOB}',
        {"lr": 1, "sbatch": ["--nodes=1", "--job-name=a"]},
        {"lr": 2, "sbatch": ["--nodes=2", "--job-name=b c"]},
    ),
}

OUTLIER = "\n".join(f"prepare part_{number} > part_{number}.log" for number in range(20))
# Six scripts, and how the launchers share them out.
APART = {
    "programs": ("python «a¦a¦a¦b».py --lr «1¦2¦3¦4¦5¦6»", ["abc", "def"]),
    "launchers": ("«python¦python¦python¦torchrun» a.py --lr «1¦2¦3¦4¦5¦6»", ["abc", "def"]),
    "subcommands": ("swift «sft¦sft¦sft¦export» --lr «1¦2¦3¦4¦5¦6»", ["abc", "def"]),
    "a batch script": ("«#SBATCH -N 1¦»\npython a.py --lr «1¦2¦3¦4¦5¦6»", ["bcdef"]),
    "an outlier": (f"«¦¦{OUTLIER}¦»\npython a.py --lr «1¦2¦3¦4¦5¦6»", ["abdef"]),
}


def fold(scripts, form="python"):
    return api.fold(scripts, api.Options(to=form, write=False))


def shares(outcome):
    groups = (sorted(path.stem[-1] for path in one.recipes.values()) for one in outcome.launchers)
    return sorted(map("".join, groups))


@pytest.mark.parametrize("text, first, second", NEAR_COPIES.values(), ids=NEAR_COPIES)
def test_near_copies_fold_and_their_recipes_hold_what_differs(tmp_path, text, first, second):
    family = Family(tmp_path, text)
    assert [shares(one) for one in family.outcomes.values()] == [["abc"], ["abc"]]
    assert [family.row("a"), family.row("b")] == [first, second]
    family.assert_same([FAILING_JOB])


@pytest.mark.parametrize("text, expected", APART.values(), ids=APART)
def test_other_jobs_stay_apart(tmp_path, text, expected):
    assert shares(fold(write_scripts(tmp_path, text))) == expected


@pytest.mark.parametrize(
    "step, folders", [('cd "$(dirname "$0")"', ["x", "y"]), ("cd /work", ["."])]
)
def test_scripts_that_use_their_own_folder_fold_with_their_neighbours(tmp_path, step, folders):
    for name in "xy":
        write_scripts(tmp_path / name, f"{step}\n{JOB} --name {name}")
    outcome = fold(tmp_path)
    assert outcome.stayed == []
    assert [one.output.parent for one in outcome.launchers] == [tmp_path / one for one in folders]


@pytest.mark.parametrize("form", FORMS)
def test_the_order_of_the_paths_changes_nothing(tmp_path, form):
    text = (
        "«LR¦RATE¦STEP»=«1¦2¦3»\n«prepare¦»\npython train.py «--a $LR --b¦--b --a $RATE¦--a $STEP»"
    )
    orders = permutations(write_scripts(tmp_path, text))
    codes = [one.code for order in orders for one in fold(order, form).launchers]
    assert codes == codes[:1] * 6


def test_a_new_script_changes_only_its_own_family(tmp_path):
    scripts = write_scripts(tmp_path, "python «a¦a¦a¦b».py --lr «1¦2¦3¦4¦5¦6»")
    before = {one.code for one in fold(tmp_path).launchers}
    write(tmp_path / "run_g.sh", scripts[-1].read_text().replace("--lr 6", "--lr 7"))
    after = fold(tmp_path)
    assert shares(after) == ["abc", "defg"]
    assert [one.code in before for one in after.launchers] == [True, False]


def test_recipes_lose_the_words_that_nearly_all_names_have(tmp_path):
    names = [*(f"tune_{size}b_ptd" for size in range(1, 8)), "dpo_8b_ptd"]
    for script, name in zip(write_scripts(tmp_path, JOB[:-1] + "¦4¦5¦6¦7¦8»"), names, strict=True):
        script.rename(tmp_path / f"{name}.sh")
    (launcher,) = fold(tmp_path).launchers
    assert list(launcher.recipes) == ["dpo_8b", *(f"{size}b" for size in range(1, 8))]


def test_the_note_on_an_unread_setting_hides_its_value(tmp_path):
    (launcher,) = fold(write_scripts(tmp_path, f"«DB_PASSWORD=swordfish99¦»\n{JOB}")).launchers
    (note,) = launcher.diagnostics
    assert "DB_PASSWORD" in note.message
    assert "swordfish99" not in note.message


def test_scripts_under_tests_do_not_join_the_others(tmp_path):
    for name in ("examples", "tests"):
        write_scripts(tmp_path / name, JOB)
    assert [one.output.parent.name for one in fold(tmp_path).launchers] == ["examples", "tests"]


@pytest.mark.parametrize("launcher", [[LAUNCHER_PYTHON, "run.py"], ["bash", "run.sh"]], ids=FORMS)
def test_setting_a_shared_value_moves_all_of_its_uses(tmp_path, launcher):
    family = Family(tmp_path, f"SEQ=2048\n{JOB} --seq-length $SEQ --max-position $SEQ")
    (job,) = family.run([*launcher, "a", "--set", "seq=512"], PLAIN).started
    assert " ".join(job.words) == "python train.py --lr 1 --max-position 512 --seq-length 512"


def test_the_estimate_is_near_what_a_fold_saves(tmp_path):
    scripts = write_scripts(tmp_path, "python «a¦a¦a¦a¦b».py --lr «1¦2¦3¦4¦5»")
    sources = [Source(one.name, one.read_text(), one) for one in scripts]
    jobs = [analyze(parse(one), rules=load_rules(())) for one in sources]
    saving = estimate_saving([rough_profile(*pair) for pair in zip(jobs, scripts, strict=True)])
    (launcher,) = fold(scripts).launchers
    assert saving[:3] == (4, 1, launcher.script_lines)
    assert saving.lines_after == pytest.approx(launcher.own_lines, rel=0.3)
