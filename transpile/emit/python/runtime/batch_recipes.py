"""What a folded launcher has beyond `recipes`, if Slurm runs it."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import replace
from typing import Any

from transpile.emit.python.runtime.launch import run_main
from transpile.emit.python.runtime.processes.running import run
from transpile.emit.python.runtime.recipes import (
    command_line,
    option_rows,
    plain_name,
    with_setting,
)


def check_allocation(sbatch: list[str]) -> None:
    wanted = dict(word.partition("=")[::2] for word in sbatch).get("--nodes", "")
    given = os.getenv("SLURM_JOB_NUM_NODES") or os.getenv("SLURM_NNODES") or wanted
    if wanted.isdigit() and given != wanted:
        print(f"{sys.argv[0]}: the recipe is for {wanted} node(s), not {given}", file=sys.stderr)


# --set also reaches what sbatch is given, unless the program has an option of that name.
def with_batch_setting(launcher: Any, tables: str, recipe: Any, name: str, text: str) -> Any:
    with open(launcher["__file__"], encoding="utf-8") as source:
        known = re.findall(r"(?m)^#SBATCH\s+(\S+(?: \d+)?)", source.read())
    known = [re.sub(r"^(-N|--nodes)[ =]?", "--nodes=", word) for word in known]
    # A field such as `nnodes` and the `--nodes` that has its value change together.
    tied = [key for key, old in vars(recipe).items() if f"--nodes={old}" in recipe.sbatch + known]
    tied = [key for key in tied if key.endswith("nodes") and plain_name(name) in (key, "nodes")]
    flag = "--nodes" if tied else "--" + plain_name(name).replace("_", "-")
    known += [word for one in launcher["RECIPES"].values() for word in one.sbatch]
    options = map(plain_name, option_rows(launcher, tables) if tables and not tied else ())
    if plain_name(flag) in {*map(plain_name, known)} - {*options}:
        kept = [word for word in recipe.sbatch if word.partition("=")[0] != flag]
        added = {"true": [flag], "false": [], "": []}.get(text.lower(), [f"{flag}={text}"])
        recipe, name = replace(recipe, sbatch=kept + added), tied[0] if tied else plain_name(name)
        if not hasattr(recipe, name):
            return recipe
    return with_setting(launcher, tables, recipe, name, text)


def batch_command_line(launcher: Any, tables: str, argv: list[str]) -> Any:
    end = [*argv, "--"].index("--")
    own = [word for word in argv[:end] if word != "--submit"]
    again = [launcher["__file__"], *(word for word in own if word != "--dry-run"), *argv[end:]]

    def submit(recipe: Any, _arguments: list[str], dry_run: bool) -> int:
        return run_main(lambda words: run(["sbatch", *recipe.sbatch, *words]), again, dry_run)

    chosen = {**launcher, "launch": submit} if "--submit" in argv[:end] else launcher
    return command_line(chosen, tables, own + argv[end:], with_batch_setting)
