"""The original and its port, each with the scripts of the job that only it has."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.emit.header import read_generated
from transpile.model.interpret.analysis import analyze
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode
from transpile.verify.port_comparison import ListedChanges
from transpile.verify.ranks.requirements import (
    RANK_FACTS,
    Requirements,
    python_requirements,
    shell_requirements,
)
from transpile.verify.results import Difference
from transpile.verify.run_setup import RunSetup
from transpile.verify.stubbed_system import Files, ScriptFile
from transpile.verify.workspace import Workspace


@dataclass(frozen=True)
class PortDetails:
    """What is known of a port. The defaults are for one that was made by hand."""

    start: str | None = None  # the command in the port's account; empty if the job starts as before
    # The job's other outputs, by the places that they would have among the originals.
    # None: those that lie around the port.
    others: Mapping[Path, bytes] | None = None
    listed: ListedChanges | None = None  # not the launcher's, but an accelerator's, say
    marked: frozenset[str] = frozenset()  # the words of the port's TODO notes
    switched: bool = False  # it only sets a variable that chooses the job's own other branch
    settings: frozenset[str] = frozenset()  # as in `ListedChanges`

    def explains(self, difference: Difference) -> bool:
        if difference.aspect == "environment" and difference.original is None:
            is_rank_fact = any(difference.name in names for names in RANK_FACTS)
            if difference.name in self.marked and not is_rank_fact:
                return True  # the port says that the ranks now get it
        if self.settings and ListedChanges("", settings=self.settings).explains_setting(difference):
            return True
        return self.listed is not None and self.listed.explains(difference)


@dataclass(frozen=True)
class ComparedScript:
    script: ScriptFile
    requirements: Requirements
    files: Files = field(default_factory=dict)  # that replace those of the workspace
    launchers: tuple[str, ...] = ()  # the Python files that are run, and not recorded


@dataclass(frozen=True)
class ComparedPair:
    original: ComparedScript
    port: ComparedScript
    ported: PortDetails


def compared_pair(setup: RunSetup, ported: PortDetails) -> ComparedPair:
    """Raises ScriptError or SyntaxError if the port cannot be read."""
    original, port = setup.original, setup.converted
    references = setup.job.references
    started = {one.path for one in references if one.path and not one.sourced}
    setup.workspace.files |= {setup.place(path): path.read_bytes() for path in started}
    if ported.others is None:
        files, launchers = _around(setup)
    else:
        files = {setup.place(path): content for path, content in ported.others.items()}
        launchers = [place for place in files if place.endswith(".py")]
    if not setup.workspace.real:  # sourced files get stand-ins, on both sides
        sourced = {setup.place(one.path) for one in references if one.path and one.sourced}
        files = {place: content for place, content in files.items() if place not in sourced}
    files[port.path] = port.content
    if port.is_python:
        requirements, launchers = python_requirements(port.content), [*launchers, port.path]
    else:
        requirements = _shell_port_requirements(setup, files)
    old = ComparedScript(original, shell_requirements(setup.job), {original.path: original.content})
    return ComparedPair(old, ComparedScript(port, requirements, files, tuple(launchers)), ported)


def _around(setup: RunSetup) -> tuple[Files, list[str]]:
    """The port's neighbours, and those among them that are converted scripts."""
    home, folder = setup.converted_path.parent, os.path.dirname(setup.original.path)
    files = Workspace(setup.converted_path, folder, real=True).files
    for found in setup.job.references:
        relative = found.path and os.path.relpath(setup.place(found.path), folder)
        if found.path and relative and (home / relative).is_file():
            files[setup.place(found.path)] = (home / relative).read_bytes()
    python = [place for place in files if place.endswith(".py")]
    return files, [one for one in python if read_generated(home / os.path.relpath(one, folder))]


def _shell_port_requirements(setup: RunSetup, files: Files) -> Requirements:
    """Each script is read by itself, as the model would follow it to the unported ones."""

    def requirements(place: str, content: bytes) -> Requirements:
        return shell_requirements(analyze(parse(decode(content, place)), rules=setup.job.rules))

    own = requirements(setup.converted.path, setup.converted.content)
    for place in {setup.place(one.path) for one in setup.job.references if one.path}:
        content = files.get(place, setup.workspace.files.get(place))
        if isinstance(content, bytes) and place != setup.converted.path:
            other = requirements(place, content)
            roles = {name: role for name, role in other.roles.items() if not name.isdigit()}
            own = replace(
                own,
                inputs=own.inputs | {name for name in other.inputs if not name.isdigit()},
                roles=roles | own.roles,
                launchers=own.launchers | other.launchers,
            )
    return own
