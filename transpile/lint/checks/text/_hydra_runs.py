"""Launches of programs that read Hydra overrides."""

import re
from typing import NamedTuple

from transpile.lint.checks import Finding, LintContext
from transpile.model.files.hydra_configs import DIR_FLAGS, NAME_FLAGS, PATH_FLAGS
from transpile.model.files.python_sources import python_program
from transpile.model.ir.values import Field, with_holes
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import Option
from transpile.project.hydra.entry_points import command_line_reader

_OWN_FLAGS = (*NAME_FLAGS, *PATH_FLAGS, *DIR_FLAGS, "--multirun")
_SHARED_FLAGS = ("-m", "--cfg", "--resolve", "--info")
_PROGRAM = re.compile(r"hydra|^(verl|recipe)\.")
_PROTECTED = re.compile(r"""\\.|'[^']*'|"[^"]*"|\$\{[^}]*\}+""")


class HydraRun(NamedTuple):
    options: tuple[Option, ...]
    certain: bool  # otherwise it may be another parser of `key=value` words
    launch: Launch
    is_read: bool  # the source shows that nothing but Hydra parses the words

    @property
    def overrides(self) -> list[Option]:
        return [one for one in self.options if one.kind == "override" and one.values]

    def finding(self, context: LintContext, word: Field, message: str, advice: str) -> Finding:
        return Finding(
            context.word_span(word) or self.launch.stages[0].call.span,
            message if self.certain else f"if this program uses Hydra, {message}",
            advice,
            severity=None if self.certain else "warning",
        )


def hydra_runs(context: LintContext) -> list[HydraRun]:
    runs: list[HydraRun] = []
    seen = set()
    for launch in context.launches:
        program = launch.program
        if program is None or program.kind in ("shell", "text", "code"):
            continue
        keys = [one.spelling for one in program.options if one.kind == "override"]
        if not program.options or (words := (program.name, *map(str, program.arguments))) in seen:
            continue
        seen.add(words)
        flags = {one.name for one in program.options if one.kind == "flag"}
        only_own = flags <= {*_OWN_FLAGS, *_SHARED_FLAGS}
        source = python_program(context.job, launch)
        reader = command_line_reader(context.job.project, source) if source else None
        is_read = reader is not None and reader.kind == "hydra"
        if (reader and reader.kind == "other") or not (keys or is_read):
            continue
        if reader and reader.entry:
            certain = is_read
        else:
            certain = bool(_PROGRAM.search(program.name)) or (
                only_own and (bool(flags) or any(key.startswith(("+", "hydra.")) for key in keys))
            )
        if certain or (only_own and program.options[0].kind != "positional"):
            runs.append(HydraRun(program.options, certain, launch, is_read))
    return runs


def bare_text(value: Field) -> str:
    """The value with `_` for each quoted part, interpolation and piece that is not known."""
    return _PROTECTED.sub("_", with_holes(value.value, "_"))
