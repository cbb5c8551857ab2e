"""Which `#SBATCH` lines a family shares, and which move into its recipes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from transpile.model.job import Job
from transpile.model.launch.topology import batch_header
from transpile.rewrite.fold.option_names import option_identity


class SbatchLine(NamedTuple):
    text: str
    options: tuple[tuple[str, str], ...]  # each one's identity, and its word for sbatch


@dataclass(frozen=True)
class SchedulerLines:
    fixed_lines: tuple[str, ...] = ()  # those that no recipe can take: PBS, or a job in parts
    lines: tuple[SbatchLine, ...] = ()
    default_name: str = ""  # the job's name, if the script has none and yet depends on it

    def words(self, name: str) -> list[str]:
        return [word for line in self.lines for key, word in line.options if key == name]


def scheduler_lines(job: Job) -> SchedulerLines:
    directives = [one for one in job.directives if one.effective]
    header = batch_header(job, job.rules)
    fixed = SchedulerLines(tuple(one.span.text.rstrip() for one in directives))
    if (
        header is None
        or header.heterogeneous
        or any(one.scheduler != "slurm" for one in directives)
    ):
        return fixed
    lines = []
    for directive in directives:
        options = [one for one in header.options if one.span and directive.span.contains(one.span)]
        words = [word for option in options for word in option.words]
        if len(words) != len(directive.words) or any(one.kind != "flag" for one in options):
            return fixed
        spelled = [(option_identity(one.name), _word(one.name, one.text)) for one in options]
        lines.append(SbatchLine(directive.span.text.rstrip(), tuple(spelled)))
    uses_name = job.index.of("SLURM_JOB_NAME") or any("%x" in one.text for one in lines)
    is_named = any(one.name == "--job-name" for one in header.options)
    name = PurePath(job.script.source.name).name if uses_name and not is_named else ""
    return SchedulerLines((), tuple(lines), name)


def _word(name: str, value: str | None) -> str:
    return name if value is None else f"{name}{'=' * name.startswith('--')}{value}"


def split_scheduler_lines(
    scripts: Sequence[SchedulerLines],
) -> tuple[list[str], list[tuple[str, ...]]]:
    """The shared lines, and each script's other arguments for sbatch."""
    first = scripts[0]
    shared = [
        line
        for line in first.lines
        if all(one.words(name) == first.words(name) for name, _ in line.options for one in scripts)
    ]
    names = {name for line in shared for name, _ in line.options}
    own = [
        (
            *([f"--job-name={one.default_name}"] if one.default_name else []),
            *(word for line in one.lines for name, word in line.options if name not in names),
        )
        for one in scripts
    ]
    return [*first.fixed_lines, *(line.text for line in shared)], own
