"""Read, analyse and port one script for a fold: the first part that runs in the workers."""

import hashlib
import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.options import Options
from transpile.driver.convert.rewriting import Rewriting
from transpile.driver.convert.translation import (
    Translation,
    dependencies_in,
    diagnostic_of,
    read_job,
)
from transpile.driver.files.script_search import InputScript, is_folded_launcher
from transpile.driver.fold.fold_results import StayedScript
from transpile.emit.target import EmitOptions
from transpile.model.job import Job
from transpile.model.launch.script_dependencies import ScriptKind, dependencies_of
from transpile.model.launch.script_names import stem_of
from transpile.rewrite.fold.members import Member, Unfoldable, member_of
from transpile.rewrite.fold.profiles import Profile
from transpile.views.report.links import shell_links
from transpile.views.report.script_details import ConversionStages, script_details


class StoredMember(NamedTuple):
    member: Member
    reserved_names: frozenset[str]


@dataclass(frozen=True)
class Candidate:
    """What the parent knows of a script. Its member waits in a file, for another worker."""

    translation: Translation  # it has a `code` only after a port: the ported script
    profile: Profile | None = None  # None if the script stays, or could not be read
    stored: Path | None = None
    stayed: StayedScript | None = None
    original_lines: Mapping[int, int] = field(default_factory=dict)  # by line of the ported script
    got_through_ports: bool = False

    @property
    def path(self) -> Path:
        return Path(self.translation.script.name)

    @property
    def needs_port(self) -> bool:
        """Did a port change it? If it was not read, or its port was refused, that is not known."""
        return self.translation.code is not None or not self.got_through_ports

    def staying(self, reason: str, line: int = 0) -> "Candidate":
        stayed = StayedScript(self.path, reason, self.original_lines.get(line, line))
        return replace(self, profile=None, stayed=stayed)


def read_candidate(options: Options, scratch: Path, script: InputScript) -> Candidate:
    stages = ConversionStages()
    try:
        job = read_job(script, options, stages)
    except Exception as error:
        candidate = Candidate(Translation(script, None, (diagnostic_of(error, script.name),)))
    else:
        candidate = _candidate_or_reason(script, job, options, scratch, stages)
    translation = candidate.translation
    if options.ports:
        translation = replace(translation, original_dependencies=dependencies_in(stages))
    if options.report:
        translation = replace(translation, details=script_details(stages, None))
    return replace(candidate, translation=translation.with_secrets(stages.secrets))


def load_member(stored: Path) -> StoredMember:
    member: StoredMember = pickle.loads(stored.read_bytes())
    return member


def _candidate_or_reason(
    script: InputScript, job: Job, options: Options, scratch: Path, stages: ConversionStages
) -> Candidate:
    candidate = Candidate(Translation(script))
    if is_folded_launcher(script.path):
        return candidate.staying("it is a folded launcher already")
    try:
        candidate, ported = _ported(script, job, options, stages)
        if candidate.translation.dependencies.kind is not ScriptKind.JOB:
            return candidate.staying("it starts no program")
        member = member_of(ported, candidate.path)
        stored = scratch / hashlib.sha256(os.fsencode(script.name)).hexdigest()
        reserved = options.target.reserved_names(job) | _used_names(candidate.translation)
        stored.write_bytes(pickle.dumps(StoredMember(member, reserved)))
        return replace(candidate, profile=member.profile, stored=stored)
    except Unfoldable as refusal:
        return candidate.staying(refusal.reason, refusal.line or 0)
    except Exception as error:
        fault = diagnostic_of(error, script.name)
        return candidate.staying(fault.message, fault.line if fault.path == script.name else 0)


def _ported(
    script: InputScript, job: Job, options: Options, stages: ConversionStages
) -> tuple[Candidate, Job]:
    rewriting = Rewriting(job)
    rewriting.port(options)
    state = rewriting.state
    notes = options.target.notes(job, EmitOptions(options.python, options.shared_runtime))
    translation = Translation(
        script,
        diagnostics=(*state.diagnostics, *notes),
        port_record=rewriting.record,
        dependencies=dependencies_of(state.job),
    )
    if not rewriting.record.entries:
        return Candidate(translation, got_through_ports=True), state.job
    stages.edited = state
    text = state.source.text
    translation = replace(translation, code=text, source=stages.source, edited=text)
    lines = {link.output_first: link.first for link in shell_links(state)}
    return Candidate(translation, original_lines=lines, got_through_ports=True), state.job


def _used_names(translation: Translation) -> set[str]:
    """A launcher must not take the place of a script that its job uses."""
    dependencies = translation.dependencies
    names = dependencies.not_found.union(path.name for path in dependencies.needed)
    return set(map(stem_of, names))


def at_original_line(diagnostic: Diagnostic, candidates: Mapping[Path, Candidate]) -> Diagnostic:
    """A message about a ported script, moved to the line that the user wrote."""
    candidate = candidates.get(Path(diagnostic.path))
    if candidate is None or diagnostic.line not in candidate.original_lines:
        return diagnostic
    return replace(diagnostic, line=candidate.original_lines[diagnostic.line], column=1, excerpt="")
