"""Folds that are built by hand, and a folder in which to run their launchers."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from transpile.emit.target import EmitOptions, load_target
from transpile.model.index.shebang import read_shebang
from transpile.packs import load_rules
from transpile.rewrite.fold.recipes import FieldKind, Fold, Recipe, RecipeField
from transpile.syntax.source import Source

BASH = os.environ.get("LAUNCHER_BASH", "/bin/bash")
# Prints a line for each argument, and leaves a file so that a dry run cannot start it unseen.
PROGRAM = '#!/bin/sh\n: >"$HOME/started"\nprintf "%s\\n" "$@"\n'

TEXT = """\
#!/bin/bash
set -euo pipefail
recipe_env
TP=$recipe_tp
MODEL=(
    --layers $recipe_layers
    --shards $((8 / TP))
    ${recipe_parallel:+--parallel}
    ${recipe_rank:+--rank $recipe_rank}
)
OPTIONS=(
    "${MODEL[@]}"
    --bias -1 -2
    # --retired 1
    --weight-decay 0.1
    --tf32 True
    --mode=fast
    --bf16
)
recipe_options OPTIONS
train "${OPTIONS[@]}" "$@"
"""
FIELDS = (
    RecipeField("layers", FieldKind.TEXT, required=True),
    RecipeField("tp", FieldKind.TEXT, "1", comments=("# tensor parallelism",)),
    RecipeField("parallel", FieldKind.SWITCH, False),
    RecipeField("rank", FieldKind.OPTIONAL),
)


def recipe(name="a", values=None, **others):
    return Recipe(name, Path(f"{name}.sh"), values or {}, **others)


RECIPES = (
    recipe("small", {"layers": "2"}),
    recipe(
        "large-1.5",
        {"layers": "8", "tp": "4", "parallel": True, "rank": "16"},
        options={"--bias": ("3",), "--bf16": None, "--note": ("it's $x *",), "--fused": ()},
        env={"TIMEOUT": "2 2"},
    ),
)


@dataclass
class Launcher:
    path: Path
    diagnostics: tuple

    def run(self, *args, **env):
        folder = self.path.parent
        shebang = read_shebang(self.path.read_text())
        return subprocess.run(
            [BASH, *(shebang.arguments if shebang else ()), self.path, *args],
            env={"PATH": f"{folder}/bin:/usr/bin:/bin", "HOME": str(folder), **env},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
        )

    def words(self, *args, **env):
        done = self.run(*args, **env)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    def files(self):
        return {one: one.is_file() and one.read_bytes() for one in self.path.parent.rglob("*")}


def build(folder, text=TEXT, fields=None, recipes=None):
    if text is TEXT:
        fields, recipes = fields or FIELDS, recipes or RECIPES
    source = Source("a.sh", text, folder / "a.sh")
    fold = Fold("job", Path(), source, tuple(fields or ()), tuple(recipes or [recipe()]))
    output = load_target("shell").emit_fold(fold, load_rules(), EmitOptions())
    (folder / "bin").mkdir(exist_ok=True)
    for name in ("train", "sbatch"):
        (folder / "bin" / name).write_text(PROGRAM)
        (folder / "bin" / name).chmod(0o755)
    (folder / "job.sh").write_text(output.code)
    return Launcher(folder / "job.sh", output.diagnostics)
