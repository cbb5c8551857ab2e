"""The command line of a folded launcher.

`launcher` is the launcher's globals. `tables` names the tables that hold the program's options,
with `|` between the names.
"""

from __future__ import annotations

import re
import sys
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from types import MethodType
from typing import Any

from transpile.emit.python.runtime.launch import run_main
from transpile.emit.python.runtime.processes.dry_run import masked
from transpile.emit.python.runtime.state import STATE


def launch_recipe(job: Any, recipe: Any, argv: list[str], dry_run: bool = False) -> int:
    return run_main(MethodType(job, recipe), argv, dry_run)


def launch_filled_in(job: Any, recipe: Any, argv: list[str], dry_run: bool = False) -> int:
    """Launch a recipe whose values or options name its fields, as "logs/{task}.log" does."""

    def filled(value: Any) -> Any:
        for name, own in vars(recipe).items() if isinstance(value, str) else ():
            value = value.replace(f"{{{name}}}", "" if own is None else str(own))
        return value

    values = {name: filled(value) for name, value in vars(recipe).items()}
    if "options" in values:
        values["options"] = {name: filled(value) for name, value in recipe.options.items()}
    return launch_recipe(job, replace(recipe, **values), argv, dry_run)


def warn_if_unused(recipe: Any, switch: str, *names: str) -> None:
    for name in () if getattr(recipe, switch) else names:
        if getattr(recipe, name) != getattr(type(recipe), name):
            print(f"{sys.argv[0]}: {name} has no effect without {switch}", file=sys.stderr)


def plain_name(option: str) -> str:
    return re.sub(r"^[-+]+|[ =].*", "", option).replace("-", "_").lower()


# Each option in the program's tables and in the recipes, with the code for its value.
def option_rows(launcher: Any, tables: str) -> dict[str, str]:
    given = [vars(one).get("options", {}) for one in launcher["RECIPES"].values()]
    source = Path(launcher["__file__"]).read_text("utf-8")
    code = re.findall(rf"(?m)^( +)((?:{tables})[ .[].*(?:\n\1\W.*)*)", source)
    rows = re.findall(r'"([^"]+)"(?::|] =) ([^,}\n]*)', "\n".join(lines for _, lines in code))
    return dict([(key, repr(one[key])) for one in given for key in one] + rows)


def setting_value(name: str, text: str, kind: str) -> Any:
    if kind == "bool" and text.lower() in ("true", "false", ""):
        return text.lower() == "true"
    if kind.endswith("None") and not text:
        return None
    if kind == "bool" or (kind.startswith("int") and not re.fullmatch(r"-?\d+", text)):
        raise ValueError(f"{name} takes {'true or false' if kind == 'bool' else 'a whole number'}")
    return int(text) if kind.startswith("int") else text.split() if "list" in kind else text


# The recipe after one --set: with a new value in a field, or else for an option.
def with_setting(launcher: Any, tables: str, recipe: Any, name: str, text: str) -> Any:
    kinds = {key: kind for key, kind in type(recipe).__annotations__.items() if "[" not in kind}
    if (key := name.replace("-", "_").lower()) in kinds:
        recipe = replace(recipe, **{key: setting_value(name, text, kinds[key])})
        own = map(plain_name, vars(recipe).get("options", ()))
        if key not in own and not (tables and f"{key}_again" in kinds):  # either would win
            return recipe
    rows = option_rows(launcher, tables) if tables else {}
    keys = [key for key in rows if plain_name(key) == plain_name(name)]
    if not keys and not (tables and re.match(r"--?\w|\+", name)):
        near = get_close_matches(name, [*kinds, *map(plain_name, rows)], 1)
        raise ValueError(f"no setting is called {name}" + "".join(f"; try {one}" for one in near))
    if not keys and f'"{name}":' in Path(launcher["__file__"]).read_text("utf-8"):
        raise ValueError(f"{name} stands in a table that --set cannot change")
    key = keys[-1] if keys else name + "=" * name.startswith("+")
    old = rows.get(key, text.title())
    switch = re.match(r"True$|False$|bool\(|.* is not None$", old) or kinds.get(old[7:]) == "bool"
    kind = "list | None" if old.startswith(("[", "words(")) else "str | None"
    value = setting_value(name, text, "bool" if switch and re.match("-[^=]*$", key) else kind)
    return replace(recipe, options={**recipe.options, **dict.fromkeys(keys), key: value})


def command_line(launcher: Any, tables: str, argv: list[str], change: Any = with_setting) -> Any:
    recipes, end = launcher["RECIPES"], [*argv, "--"].index("--")
    own = "\0".join(argv[:end]).replace("--set\0", "--set=").split("\0")
    chosen = " ".join(word for word in own if not re.match("--set=.+=|--dry-run$", word))
    STATE.secret_names = ""
    if chosen in ("--help", "-h", "--list"):
        print(*recipes if chosen == "--list" else [launcher["__doc__"].strip()], sep="\n")
        return 0
    try:
        if (recipe := recipes.get(chosen)) is None:
            [near] = get_close_matches(chosen, recipes, 1, cutoff=0)
            raise ValueError(f"expected one recipe, such as {near}, but got {masked(chosen)!r}")
        for word in [word for word in own if word.startswith("--set=")]:
            recipe = change(launcher, tables, recipe, *word.split("=", 2)[1:])
    except ValueError as error:
        print(f"{sys.argv[0]}: {error}", file=sys.stderr)
        return 2
    return launcher["launch"](recipe, argv[end + 1 :], "--dry-run" in own)
