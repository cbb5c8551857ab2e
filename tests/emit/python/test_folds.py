"""A folded launcher does what bash does with the fold's text and a recipe's values."""

from dataclasses import replace

import pytest

from tests.differential.recording import outcome
from tests.emit.python.folds import (
    PRETRAIN,
    as_script,
    emitted,
    fold_of,
    launcher,
    optional,
    recipe,
    switch,
    text,
)
from transpile.diagnostics import ScriptError
from transpile.emit.target import load_target

INPUTS = (([], {}), (["two words", "--"], {"EXTRA": "--a  b", "NNODES": "9", "recipe_x": "7"}))
FILES = {"lib.sh": 'recipe_x=changed\nLIB="from lib"\n', "a.json": "", "b.json": ""}


def own_part(fold):
    return launcher(fold).partition("# Helpers")[0]


def assert_like_bash(folder, fold, scripts=None):
    code = launcher(fold)
    for one in fold.recipes:
        script = (scripts or {}).get(one.name) or as_script(fold, one)
        for place, (args, env) in enumerate(INPUTS):
            env, here = {**env, "WATCHED": "NNODES"}, folder / f"{one.name}{place}"
            env = {name: value for name, value in env.items() if name != "recipe_x" or scripts}
            wanted = outcome(here / "a", "job.sh", {**FILES, "job.sh": script}, args, env)
            given = [one.name, "--", *args]
            found = outcome(here / "b", "job.py", {**FILES, "job.py": code}, given, env)
            assert wanted.output
            assert found == wanted, found.errors + code.partition("# Helpers")[0]


def with_values(script, field, *values):
    rows = [recipe(f"r{place}", x=value) for place, value in enumerate(values)]
    return fold_of(script, [field], *rows)


def test_a_family(tmp_path):
    assert_like_bash(tmp_path, PRETRAIN)


@pytest.mark.parametrize(
    "line",
    [
        '"1b": Recipe(num_layers=16, save="small"),',
        "    # was 7b.sh\n",
        "    # Eight devices each.\n    nnodes: int = 1\n",
        "kv_channels: int | None = None",
        'export(X_CONNECTIONS="1", X_DEBUG="0", X_QUEUE=recipe.queue)',
        '"--max_restarts": recipe.restarts,',
        '# a comment\n        "--sequence-parallel": recipe.sequence_parallel,',
        '"--load": f"{ckpt}/latest" if recipe.load else None,',
        '"--packing": "true" if recipe.packing else "false",',
        'options = {**gpt_args, **moe_args, "--save": ckpt, **recipe.options}',
        "ranks = int(recipe.nnodes) * 8",
    ],
)
def test_how_it_reads(line):
    assert line in own_part(PRETRAIN)


TEXTS = [
    "train $recipe_x",
    'X=$recipe_x\nA=(\n--a $X\n--b=$recipe_x\n--c "$recipe_x"\n--d ${Y:-$X}\n)\ntrain "${A[@]}"',
    'A=(\na.b="$recipe_x"\n--on\n)\nrecipe_options A\ntrain "${A[@]}" c.d="$recipe_x"',
    'train "$recipe_x" a${recipe_x}b --out=$recipe_x k.v=$recipe_x',
    'X=$recipe_x\ntrain $X "$X" ${X:-none} ${#X}',
    'export X_A=$recipe_x\nX_B="$recipe_x" train',
    'if [ "$recipe_x" = 0 ]; then train zero; elif [ "$recipe_x" = true ]; then train on; fi\n'
    "train",
    'case $recipe_x in 1|True) train one;; *) train other;; esac\n[ -n "$recipe_x" ] && train',
    'f() { train "$recipe_x"; }\nf\n(f) | cat',
    'CMD="train --a $recipe_x \\\n --b 2"\necho $CMD\neval $CMD',
    'train\ncat <<END\n$recipe_x\nEND\necho "$recipe_x" > out',
    'N=X_A; export X_A=1\ntrain ${!N} "$recipe_x"',
    "trap 'train \"$recipe_x\"' EXIT\ntrain",
]


@pytest.mark.parametrize("script", TEXTS)
@pytest.mark.parametrize(
    "values", [("0", "1"), ("true", "false"), ("True", "False"), ("", "a  b", "1e-4")]
)
def test_text_fields(tmp_path, script, values):
    assert_like_bash(tmp_path, with_values(script, text("x"), *values))


GUARDS = [
    "train ${recipe_x:+--x $recipe_x} ${recipe_x:+--on}",
    'A=(\n--a 1\n--b 2\n${recipe_x:+--x $recipe_x --y}\n${recipe_x:+--z="$recipe_x"})\n'
    'train "${A[@]}"',
    'A="--a 1 \\\n--b 2 \\\n${recipe_x:+--x $recipe_x} \\\n${recipe_x:+--on}"\neval "train $A"',
    "train a.b=1 \\\nc.d=2 \\\ne.f=3 \\\n${recipe_x:+g.h=$recipe_x} \\\n${recipe_x:+i.j=True}",
    'if [ -n "$recipe_x" ]; then export X_A=$recipe_x; fi\ntrain',
    'if [ -n "$recipe_x" ]; then export X_A=on; else export X_B=off; fi\ntrain',
    'train "not behind a guard: $recipe_x" ${recipe_x:+--on}',
    "set -u\nN=X_A; export X_A=1\ntrain ${!N} ${recipe_x:+--x $recipe_x}",
]


@pytest.mark.parametrize("script", GUARDS)
@pytest.mark.parametrize("values", [("0", None), ("False", None), ("a b", "0.5", None)])
def test_optional_fields(tmp_path, script, values):
    assert_like_bash(tmp_path, with_values(script, optional("x"), *values))


def test_a_switch_that_is_read_as_text(tmp_path):
    script = 'train "$recipe_x" ${recipe_x:+--on}'
    assert_like_bash(tmp_path, with_values(script, switch("x"), True, False))


@pytest.mark.parametrize("name", ["field", "dict", "recipe", "launch", "replace"])
def test_names_that_the_launcher_uses(tmp_path, name):
    script = f"{name}=$(echo a$recipe_{name} | cat)\nrecipe_env\nf() {{ train ${name}; }}\nf"
    assert_like_bash(tmp_path, fold_of(script, [text(name, "1")], recipe("a")))


def test_a_sourced_file_cannot_change_a_field(tmp_path):
    script = 'source "${LIB_FILE:-lib.sh}"\ntrain $recipe_x "$LIB"'
    fold = with_values(f': "$recipe_x"\n{script}', text("x"), "1")
    assert "recipe_x" not in own_part(fold)
    assert_like_bash(tmp_path, fold, {"r0": script.replace("$recipe_x", "1")})


def test_a_branch_that_no_recipe_takes_stays():
    fold = with_values('if [ -n "$recipe_x" ]; then train rare; fi\ntrain', switch("x"), False)
    assert '"rare"' in own_part(fold)


ARRAYS = 'A=(\n--a 1\n--b 2 3\n--c=4\n--on\n)\nO=(\n"${A[@]}"\n--d 5\n)\nrecipe_options O\n'
STRINGS = 'A="--a 1 \\\n--b 2 3 \\\n--c=4 \\\n--on"\nO="$A \\\n--d 5"\nrecipe_options O\n'
CHANGES = {"--a": ("x", "y"), "--b": None, "--c=": ("False",), "--d": (), "--new": ("0",)}


@pytest.mark.parametrize(
    ("script", "around"),
    [
        (ARRAYS + 'train "${O[@]}"', "train {}"),
        (ARRAYS + "train ${O[@]}", "train {}"),
        (ARRAYS + 'source "${LIB_FILE:-lib.sh}"\ntorchrun "${O[@]}"', "torchrun {}"),
        (STRINGS + "train $O", "train {}"),
        (STRINGS + 'CMD="train $O"\necho $CMD\neval $CMD', "echo train {0}\ntrain {0}"),
        (STRINGS + 'CMD="train $O | cat; train"\neval "$CMD"', "train {}; train"),
        (STRINGS + 'bash -c "cd . && train $O"', "train {}"),
        (STRINGS.replace('"$A', '" $A') + 'bash -c "train$O"', "train {}"),
        (STRINGS.replace('A="', 'A="--files *.json \\\n') + "train $O", "train --files *.json {}"),
    ],
)
def test_options_of_a_recipe(tmp_path, script, around):
    fold = fold_of(script, [], recipe("same"), recipe("changed", CHANGES))
    words = {
        "same": "--a 1 --b 2 3 --c=4 --on --d 5",
        "changed": "--a x y --c=False --on --d --new 0",
    }
    assert_like_bash(tmp_path, fold, {name: around.format(one) for name, one in words.items()})


@pytest.mark.parametrize(
    ("words", "options", "result", "row"),
    [
        ("a.b=1\n--c=2", {"a.b=": ("False",), "--c=": None}, "a.b=False", '"a.b": False'),
        ("--on\na.b=1", {"a.b=": ("False",), "+c=": ("",)}, "--on a.b=False +c=", '"a.b=": 1'),
        ("-x A\n-x B", {"-x (2)": ("C",), "-x (3)": ("D",)}, "-x A -x C -x D", '"-x (2)": "B"'),
        ("", {"--a": ("two words",)}, "--a 'two words'", "options = {**recipe.options}"),
        ("--on\n$EXTRA\n--a 1", {"--on": None}, "$EXTRA --a 1", '"(extra)": words('),
    ],
)
def test_kinds_of_options(tmp_path, words, options, result, row):
    script = f'OPTIONS=(\n{words}\n)\nrecipe_options OPTIONS\ntrain "${{OPTIONS[@]}}"'
    fold = fold_of(script, [], recipe("one", options))
    assert row in own_part(fold)
    assert_like_bash(tmp_path, fold, {"one": f"train {result}"})


RIVALS = 'O=(\n${recipe_x:+--a 1}\n${recipe_y:+--a 2}\n)\nrecipe_options O\ntrain "${O[@]}"'


def test_one_option_under_two_guards(tmp_path):
    rows = recipe("x", x=True), recipe("y", y=True)
    assert_like_bash(tmp_path, fold_of(RIVALS, [switch("x"), switch("y")], *rows))


REPEATS = """B=()
if [ -n "$recipe_x" ]; then
    B=(--a 1)
fi
O=(
    ${recipe_y:+--a 2}
    "${B[@]}"
    --b 3
    --a 4
    c.d=$(echo 5 | cat)
)
recipe_options O
train "${O[@]}"
"""


@pytest.mark.parametrize(
    ("switches", "options", "result"),
    [
        ({}, {"--a": ("9",)}, "--b 3 --a 9 c.d=5"),
        ({"x": True}, {"--a": None}, "--b 3 --a 4 c.d=5"),
        (
            {"x": True, "y": True},
            {"--a": ("8",), "--a (3)": ("9",)},
            "--a 8 --a 1 --b 3 --a 9 c.d=5",
        ),
        ({}, {"--a (2)": ("9",)}, "--b 3 --a 4 c.d=5 --a 9"),
        ({}, {"c.d=": ("6",)}, "--b 3 --a 4 c.d=6"),
    ],
)
def test_a_recipe_counts_the_uses_that_it_has(tmp_path, switches, options, result):
    fold = fold_of(REPEATS, [switch("x"), switch("y")], recipe("one", options, **switches))
    assert_like_bash(tmp_path, fold, {"one": f"train {result}"})


UNSURE = REPEATS.replace('-n "$recipe_x"', '-n "$1"')


@pytest.mark.parametrize(
    ("script", "row", "reason"),
    [
        (UNSURE, recipe("a", {"--a": ("3",)}), "--a has no row"),
        ("train", recipe("a", {"--a": ()}), "no place"),
        ("A=1\nrecipe_env\ntrain $A", recipe("a", env={"A": "2"}), "both a recipe and the text"),
        ("f() { train $recipe_x; }\nexport -f f\nbash -c f", recipe("a"), "exported function"),
        ("recipe_x=1\ntrain", recipe("a"), "assigns a field"),
        (
            'O="--data $(cat blend.txt) --a 1"\nrecipe_options O\nbash -c "train $O"',
            recipe("a"),
            "line ends",
        ),
    ],
)
def test_what_cannot_be_kept_is_refused(script, row, reason):
    with pytest.raises(ScriptError, match=reason):
        emitted(fold_of(script, [switch("x"), switch("y")], row))


def test_comments_of_a_recipe_stay_comments():
    remarks = {"save": ("# fmt: off",), "--a": ("# why",)}
    row = recipe("a", {"--a": ()}, num_layers="1", save="s")
    row = replace(
        row, script=row.script.with_name("a\nb.sh"), comments=("# Old.",), remarks=remarks
    )
    code = own_part(replace(PRETRAIN, recipes=(row,)))
    assert '# was a b.sh\n    # Old.\n    "a": Recipe(' in code
    assert 'save="s",  # (fmt): off' in code
    assert '"--a": True,  # why' in code


def test_source_map():
    output = emitted(PRETRAIN)
    [code] = load_target("python").lay_out([output.code], None)
    lines = code.split("\n")
    pairs = {one.origin.text: lines[one.first - 1].strip() for one in output.source_map(code).lines}
    assert pairs["--lr $recipe_lr"] == '"--lr": recipe.lr,'
