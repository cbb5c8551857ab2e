"""A script as a candidate for a fold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from transpile.model.index.builtin_options import declared_flags
from transpile.model.job import Job
from transpile.model.launch.script_dependencies import is_batch_script
from transpile.rewrite.fold.behaviour import CallDigest, Landmarks, behaviour_of
from transpile.rewrite.fold.outline import Body
from transpile.rewrite.fold.profiles import Profile, code_lines, place_of, profile
from transpile.rewrite.fold.reading.own_path import needs_own_folder, use_of_own_name
from transpile.rewrite.fold.reading.programs import Programs
from transpile.rewrite.fold.reading.roles import roles_of
from transpile.rewrite.fold.reading.statements import StatementReader
from transpile.rewrite.fold.scheduler_lines import SchedulerLines, scheduler_lines

_MOST_LINES = 2000  # past this a script is no near-copy, and aligning it would be slow


class Unfoldable(Exception):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason, line)
        self.reason, self.line = reason, line


@dataclass(frozen=True)
class Member:
    path: Path
    profile: Profile
    program: str
    uses_own_folder: bool
    requires_variables: bool  # as under `set -u`
    shebang: str
    scheduler: SchedulerLines
    heading: tuple[str, ...]  # the comments that open it
    body: Body
    closing: tuple[str, ...]  # the other comments that belong to no statement
    group_comments: Mapping[str, tuple[str, ...]]
    known_groups: frozenset[str]  # those whose names a rule pack takes for programs' variables
    roles: Mapping[str, str]  # of the variables that may get other names
    names: frozenset[str]  # those that it uses for anything but settings and groups
    setting_reads: Mapping[str, int]
    landmarks: Landmarks
    held_options: frozenset[str]  # the identities of those that variables among options may hold
    option_variables: frozenset[str]  # those in its lists that it fills with options
    behaviour: tuple[CallDigest, ...]


def member_of(job: Job, path: Path) -> Member:
    """Raises Unfoldable."""
    if obstacle := next(_obstacles(job), None):
        raise obstacle
    programs = Programs(job)
    if not programs.names:
        raise Unfoldable("it launches no job")
    reader = StatementReader(job, programs)
    heading = reader.comments.take(0, _heading_end(job))
    body = reader.script()
    if read := use_of_own_name(job, reader.phrases.taken_in):
        raise Unfoldable("it uses its own name or text", job.index.place_of(read).line)
    variables, scheduler, shebang = reader.variables, scheduler_lines(job), job.index.shebang
    shell = (shebang.shell, shebang.arguments) if shebang else ("bash", ())
    uses_own_folder = needs_own_folder(job)
    place = place_of(job, path)
    kind = (sorted(programs.names), shell[1], is_batch_script(job), scheduler.fixed_lines, place)
    lines, roles = code_lines(job.script.source.text), roles_of(body, reader.renamable())
    hidden = {*reader.groups.names, *reader.groups.pool}
    hidden |= {one.variable for one in body.statements if one.is_setting and not one.is_needed}
    used = {*job.index.mentions, *job.index.read_in_text, *job.libraries.of_anything.names}
    sorter = reader.arguments.sorter
    landmarks = Landmarks(sorter.operands, frozenset(sorter.pinned))
    return Member(
        path=path,
        profile=profile(path, repr((*kind, uses_own_folder)), body, roles, lines),
        program=max(programs.names, key=lambda one: (len(one), one))[-1],
        uses_own_folder=uses_own_folder,
        requires_variables="nounset" in job.index.options,
        shebang=shebang.line
        if shebang and shell[0] == "bash"
        else " ".join(["#!/bin/bash", *shell[1]]),
        scheduler=scheduler,
        heading=heading,
        body=body,
        closing=reader.comments.take(0, job.script.span.end),
        group_comments=reader.group_comments,
        known_groups=frozenset(filter(job.rules.is_known_variable, reader.group_comments)),
        roles=roles,
        names=frozenset({*used, *(one.variable for one in body.statements)} - hidden),
        setting_reads={name: len(job.index.of(name)) - 1 for name in variables.settings},
        landmarks=landmarks,
        held_options=frozenset(sorter.held_options),
        option_variables=frozenset(sorter.option_variables),
        behaviour=behaviour_of(job, landmarks),
    )


def _heading_end(job: Job) -> int:
    """The comments that touch the first command are that command's, if others stand apart."""
    start = job.script.body.commands[0].span.start
    gap = job.script.source.text.rfind("\n\n", 0, start)
    has_heading = any(0 < one.span.start < gap for one in job.script.comments)
    return gap if has_heading else start


def _obstacles(job: Job) -> Iterator[Unfoldable]:
    index, shebang = job.index, job.index.shebang
    if not job.script.body.commands:
        yield Unfoldable("it launches no job")
    if not job.complete or code_lines(job.script.source.text) > _MOST_LINES:
        yield Unfoldable("it is too long to be compared")
    if shebang and shebang.shell not in ("bash", "sh"):
        yield Unfoldable("it is no bash script", 1)
    for mention in index.of("IFS"):
        if mention.writes:
            yield Unfoldable("it changes how words are split", index.place_of(mention.node).line)
    for command in index.named("set", "shopt"):
        if not job.splits_by_default(command):
            yield Unfoldable("it changes how words are split", index.place_of(command).line)
    for name in index.mentions:
        if name.startswith("recipe_"):
            yield Unfoldable(f"its variable {name} would clash with a field")
    for declaration in index.declarations:
        if "f" in declared_flags(declaration):
            line = index.place_of(declaration).line
            yield Unfoldable("it hands a function to another shell", line)
    listings = [one for one in index.named("set") if len(one.words) == 1] + index.named("compgen")
    bare = [one for one in index.declarations if all(item.span.text == "-p" for item in one.items)]
    for listing in (*listings, *(one for one in bare if one.builtin != "export")):
        yield Unfoldable("it lists its variables", index.place_of(listing).line)
