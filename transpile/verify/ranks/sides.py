"""The original and its port, each with the scripts of the job that only it has."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.emit.header import read_generated
from transpile.model.interpret.analysis import analyze
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode
from transpile.verify.machine import Files, Program
from transpile.verify.ports import Listed
from transpile.verify.ranks.needs import RANK_FACTS, Needs, needs_of_python, needs_of_shell
from transpile.verify.results import Difference
from transpile.verify.stage import Stage
from transpile.verify.supplies import Supplies


@dataclass(frozen=True)
class Ported:
    """What is known of a port. The defaults are for one that was made by hand."""

    start: str | None = None  # the account's command; empty if the job starts as before
    # The job's other outputs, by the places that they would have among the originals.
    # None: those that lie around the port.
    others: Mapping[Path, bytes] | None = None
    listed: Listed | None = None  # changes that are not the launcher's, such as an accelerator's
    marked: frozenset[str] = frozenset()  # the words of what the account leaves to a person

    def explains(self, difference: Difference) -> bool:
        if difference.aspect == "environment" and difference.original is None:
            if difference.name in self.marked and not any(
                difference.name in one for one in RANK_FACTS
            ):
                return True  # the account says that the ranks now get it
        return self.listed is not None and self.listed.explains(difference)


@dataclass(frozen=True)
class Side:
    script: Program
    needs: Needs
    files: Files = field(default_factory=dict)  # that replace the supplied ones
    launchers: tuple[str, ...] = ()  # the Python files that are run, and not recorded


@dataclass(frozen=True)
class Sides:
    original: Side
    port: Side
    ported: Ported


def sides_of(stage: Stage, ported: Ported) -> Sides:
    """Raises ScriptError or SyntaxError if the port cannot be read."""
    original, port = stage.original, stage.converted
    started = {one.path for one in stage.job.references if one.path and not one.sourced}
    stage.supplies.files |= {stage.place(path): path.read_bytes() for path in started}
    if ported.others is None:
        files, launchers = _around(stage)
    else:
        files = {stage.place(path): content for path, content in ported.others.items()}
        launchers = [place for place in files if place.endswith(".py")]
    if not stage.supplies.real:  # sourced files get stand-ins, on both sides
        sourced = {
            stage.place(one.path) for one in stage.job.references if one.path and one.sourced
        }
        files = {place: content for place, content in files.items() if place not in sourced}
    files[port.path] = port.content
    if port.is_python:
        needs, launchers = needs_of_python(port.content), [*launchers, port.path]
    else:
        needs = _needs_of_shell_port(stage, files)
    return Sides(
        Side(original, needs_of_shell(stage.job, stage.rules), {original.path: original.content}),
        Side(port, needs, files, tuple(launchers)),
        ported,
    )


def _around(stage: Stage) -> tuple[Files, list[str]]:
    """The port's neighbours, and those among them that are converted scripts."""
    home, folder = stage.converted_path.parent, os.path.dirname(stage.original.path)
    files = Supplies(stage.converted_path, folder, real=True).files
    for found in stage.job.references:
        relative = found.path and os.path.relpath(stage.place(found.path), folder)
        if found.path and relative and (home / relative).is_file():
            files[stage.place(found.path)] = (home / relative).read_bytes()
    python = [place for place in files if place.endswith(".py")]
    return files, [one for one in python if read_generated(home / os.path.relpath(one, folder))]


def _needs_of_shell_port(stage: Stage, files: Files) -> Needs:
    """Each script is read by itself, as the model would follow it to the unported ones."""

    def needs(place: str, content: bytes) -> Needs:
        job = analyze(parse(decode(content, place)), rules=stage.rules)
        return needs_of_shell(job, stage.rules)

    own = needs(stage.converted.path, stage.converted.content)
    for place in {stage.place(one.path) for one in stage.job.references if one.path}:
        content = files.get(place, stage.supplies.files.get(place))
        if isinstance(content, bytes) and place != stage.converted.path:
            other = needs(place, content)
            roles = {name: role for name, role in other.roles.items() if not name.isdigit()}
            own = replace(
                own,
                inputs=own.inputs | {name for name in other.inputs if not name.isdigit()},
                roles=roles | own.roles,
                launchers=own.launchers | other.launchers,
            )
    return own
