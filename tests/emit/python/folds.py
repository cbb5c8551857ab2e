"""Folds that are built by hand, and what bash makes of their text."""

import shlex
from pathlib import Path

from transpile.emit.target import EmitOptions, load_target
from transpile.packs import load_rules
from transpile.rewrite.fold.recipes import FieldKind, Fold, Recipe, RecipeField, shell_text
from transpile.syntax.source import Source


def text(name, default=None):
    return RecipeField(name, FieldKind.TEXT, default, required=default is None)


def switch(name, default=False):
    return RecipeField(name, FieldKind.SWITCH, default)


def optional(name, default=None):
    return RecipeField(name, FieldKind.OPTIONAL, default)


def recipe(name, options=None, env=None, sbatch=(), **values):
    return Recipe(name, Path(f"jobs/{name}.sh"), values, options or {}, env or {}, sbatch)


def fold_of(script, fields, *recipes):
    source = Source("jobs/first.sh", f"#!/bin/bash\n{script}\n")
    return Fold("job", Path("jobs"), source, tuple(fields), recipes)


def emitted(fold, **options):
    return load_target("python").emit_fold(fold, load_rules(), EmitOptions(**options))


def launcher(fold):
    [code] = load_target("python").lay_out([emitted(fold).code], None)
    return code


def as_script(fold, one):
    """The text with the values of a recipe that has no options."""
    values = [
        f"{it.variable}={shlex.quote(shell_text(fold.value_of(one, it)))}" for it in fold.fields
    ]
    exports = "".join(f"export {name}={shlex.quote(value)}; " for name, value in one.env.items())
    commands = [f"recipe_env() {{ {exports}:; }}", "recipe_options() { :; }"]
    return "\n".join([*values, *commands, fold.source.text])


PRETRAIN = fold_of(
    r"""export X_CONNECTIONS=1
export X_DEBUG=0
if [ -n "$recipe_queue" ]; then
    export X_QUEUE="$recipe_queue"
fi
recipe_env
# Eight devices each.
NNODES=$recipe_nnodes
RANKS=$((NNODES * 8))
CKPT=/ckpt/$recipe_save
DISTRIBUTED_ARGS=(
    --nnodes $NNODES
    --master_port 6000
    ${recipe_restarts:+--max_restarts $recipe_restarts}
)
GPT_ARGS=(
    --num-layers $recipe_num_layers
    --lr $recipe_lr
    # a comment
    ${recipe_sequence_parallel:+--sequence-parallel}
    ${recipe_kv_channels:+--kv-channels $recipe_kv_channels}
    ${recipe_load:+--load "$CKPT/latest"}
    --weight-decay 0.10
    --betas 0.9 0.95
    --swiglu
    --do-eval True
    --packing $recipe_packing
)
MOE_ARGS=()
if [ -n "$recipe_moe" ]; then
    MOE_ARGS=(
        --num-experts $recipe_num_experts
        --moe-grouped-gemm
    )
fi
OPTIONS=(
    "${GPT_ARGS[@]}"
    "${MOE_ARGS[@]}"
    --save $CKPT
)
recipe_options OPTIONS
torchrun "${DISTRIBUTED_ARGS[@]}" gpt.py "${OPTIONS[@]}" --ranks $RANKS \
    ${recipe_extra:+$EXTRA} "$@" | tee $recipe_log""",
    [
        *(text("num_layers"), text("save"), text("nnodes", "1"), text("lr", "3e-4")),
        *(text("num_experts", "8"), text("log", "train.log"), text("packing", "false")),
        *(switch("sequence_parallel"), switch("load"), switch("moe"), switch("extra")),
        *(optional("kv_channels"), optional("queue"), optional("restarts")),
    ],
    recipe("1b", num_layers="16", save="small"),
    recipe("7b", num_layers="32", save="base", kv_channels="0", queue="0", load=True, extra=True),
    recipe(
        "70b",
        env={"X_TIMEOUT": "22"},
        **{"num_layers": "80", "save": "large", "nnodes": "4", "lr": "1.5e-4", "restarts": "3"},
        **{"sequence_parallel": True, "moe": True, "kv_channels": "128", "packing": "true"},
    ),
)
