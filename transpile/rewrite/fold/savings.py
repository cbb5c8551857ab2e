"""Estimates what a fold would save, cheaply enough to end every conversion of a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from transpile.model.job import Job
from transpile.model.launch.options import base_name
from transpile.rewrite.fold.families import find_families
from transpile.rewrite.fold.profiles import Profile, checksums, code_lines, place_of
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_SHARE_OF_A_ROW = 0.18  # of its script's lines, for a typical recipe


class Saving(NamedTuple):
    scripts: int
    launchers: int
    lines_before: int
    lines_after: int  # without helpers


def rough_profile(job: Job, path: Path) -> Profile | None:
    """From the names that the script starts and the words that it spells, without an outline."""
    rules, index = job.rules, job.index
    names = {base_name(word) or "" for call in job.calls for word in call.words}
    launchers = {one for one in names if rules.commands_named(one) or rules.command_for_module(one)}
    programs = {one for one in names if one.endswith(".py") or one in rules.programs}
    if not (launchers or programs):
        return None
    commands = [command_name(one) for one in index.nodes_of(n.Simple) if one.words]
    words = [word for text in index.texts for word in text.split()]
    return Profile(
        path,
        repr((sorted(launchers | programs), place_of(job, path))),
        checksums(words + commands),
        checksums(commands),
        code_lines(job.script.source.text),
    )


def estimate_saving(profiles: Sequence[Profile]) -> Saving:
    families = [[profiles[at].lines for at in one] for one in find_families(profiles) if one[2:]]
    before = sum(map(sum, families))
    after = sum(map(max, families)) + round(_SHARE_OF_A_ROW * before)
    return Saving(sum(map(len, families)), len(families), before, after)
