"""Comparing a recipe of a folded launcher with its script.

Named options may come in another order, and #SBATCH lines may have become arguments of sbatch.
"""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from transpile.packs import Rules
from transpile.verify.option_order import ordered_text, ordered_words
from transpile.verify.ranks.inside.cluster import Rejected, Unknown
from transpile.verify.ranks.inside.slurm_options import read_options
from transpile.verify.recording import Run
from transpile.verify.results import Difference, Invocation, Scenario
from transpile.verify.run_comparison import Comparer
from transpile.verify.run_setup import RunSetup
from transpile.verify.workspace import recorders


@dataclass(frozen=True)
class RecipeComparer(Comparer):
    rules: Rules
    submitted: tuple[str, ...]  # the options that the recipe gives sbatch

    def directives(self) -> list[Difference]:
        old = _requests(self.original.directives)
        new = _requests(self.converted.directives, self.submitted)
        return [] if old == new else [Difference(Scenario("any run"), "directives", "", old, new)]

    def _plain_launch(self, launch: Invocation, run: Run) -> Invocation:
        launch = super()._plain_launch(launch, run)
        words = [ordered_text(word, self.rules) for word in launch.argv]
        return replace(
            launch,
            argv=tuple(ordered_words(words, self.rules)),
            environment={
                name: value and ordered_text(value, self.rules)
                for name, value in launch.environment.items()
            },
        )

    def _same_text(self, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
        if super()._same_text(old, new):
            return True
        was, now = (ordered_text("\n".join(lines), self.rules) for lines in (old, new))
        return super()._same_text((was,), (now,))


def submitted_options(setup: RunSetup, recipe: str) -> tuple[str, ...]:
    """What `LAUNCHER RECIPE --submit` puts between `sbatch` and the launcher's own path."""
    if not any(line.startswith("#SBATCH") for line in setup.original.directives):
        return ()
    launcher = replace(setup.converted, arguments=(recipe, "--submit"))
    files = setup.workspace.files | recorders(["sbatch"])
    for launch in setup.system.run(launcher, Scenario("--submit"), files).launches:
        for place, word in enumerate(launch.argv):
            path = os.path.normpath(os.path.join(launch.folder, word))
            if launch.argv[0] == "sbatch" and path == launcher.path:
                return launch.argv[1:place]
    return ()


def _requests(directives: Sequence[str], arguments: Sequence[str] = ()) -> tuple[str, ...]:
    """What the scheduler is asked for, each in one spelling. The last of a name counts."""
    words = [word for line in directives if line.startswith("#SBATCH") for word in _words(line)]
    other_lines = [line for line in directives if not line.startswith("#SBATCH")]
    options: list[list[str]] = []
    for word in (*words, *arguments):
        if word.startswith("-") or not options:
            options.append([])
        options[-1].append(word)
    named = dict(map(_long_form, options))
    return (*sorted(f"{name}={value}" for name, value in named.items()), *other_lines)


def _words(directive: str) -> list[str]:
    try:
        return shlex.split(directive.removeprefix("#SBATCH"), comments=True)
    except ValueError:  # a quote is not closed
        return directive.split()[1:]


def _long_form(option: Sequence[str]) -> tuple[str, str]:
    with suppress(Unknown, Rejected):
        read, rest = read_options(option, batch=True)
        if len(read) == 1 and not rest:
            name, value = read.popitem()
            return f"--{name}", value
    name, _, value = "=".join(option).partition("=")
    return name, value
