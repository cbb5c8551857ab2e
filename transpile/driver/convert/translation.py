"""Scripts to finished text: the part of a conversion that runs in the workers."""

from __future__ import annotations

import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.lint_errors import lint_errors
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import ListedChange, PortRecord, Result, Status
from transpile.driver.convert.rewriting import Rewriting
from transpile.driver.files.script_search import InputScript
from transpile.emit.header import add_header
from transpile.emit.target import EmitOptions, HelperFile, LayoutError, Target
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.model.launch.script_dependencies import (
    Dependencies,
    dependencies_of,
    dependencies_of_unparsed,
    use_of_own_folder,
)
from transpile.packs import load_rules
from transpile.project import Project
from transpile.rewrite.fold.profiles import Profile
from transpile.rewrite.fold.savings import rough_profile
from transpile.rewrite.relink.batch import Relink
from transpile.secrets import NO_SECRETS, Secrets
from transpile.syntax.parser import parse
from transpile.syntax.source import Source
from transpile.views.report.page_data import ScriptDetails
from transpile.views.report.script_details import ConversionStages, script_details

_OWN_FOLDER = "uses its own folder, so its conversion belongs beside the original"


@dataclass(frozen=True)
class Translation:
    """What a worker sends back for one script. It holds no syntax tree and no job model."""

    script: InputScript
    code: str | None = None  # the output; None if it failed
    diagnostics: tuple[Diagnostic, ...] = ()
    source: Source | None = None  # as it was read; None if it failed before its ports were done
    edited: str = ""  # its text after the ports and clean-ups
    port_record: PortRecord = field(default_factory=PortRecord)
    cleanups: tuple[ListedChange, ...] = ()
    dependencies: Dependencies = field(default_factory=Dependencies)
    original_dependencies: Dependencies = field(default_factory=Dependencies)  # before a port
    reserved_names: frozenset[str] = frozenset()
    needs: frozenset[str] | None = None  # of a shared helper file
    helpers: HelperFile | None = None  # that file, once the whole folder is known
    details: ScriptDetails | None = None
    profile: Profile | None = None  # to tell what a fold saves, after a search that writes
    secrets: Secrets = NO_SECRETS

    def result(self, status: Status) -> Result:
        return Result(
            self.script,
            status,
            self.diagnostics,
            dependencies=self.dependencies,
            account=self.port_record,
            start=self.port_record.start,
            cleanups=self.cleanups,
            details=self.details,
            profile=self.profile,
            secrets=self.secrets,
        )

    def with_secrets(self, secrets: Secrets) -> Translation:
        """Its messages are masked at once, since they are shown among those of other scripts."""
        diagnostics = tuple(one.masked(secrets) for one in self.diagnostics)
        return replace(self, diagnostics=diagnostics, secrets=secrets)

    def failed(self, message: str) -> Translation:
        error = Diagnostic("error", message, self.script.name)
        return replace(self, code=None, diagnostics=(error,))


def translate(
    scripts: Sequence[InputScript],
    options: Options,
    scratch: Path | None = None,
    relinks: Mapping[InputScript, Relink] | None = None,
) -> list[Translation]:
    """One translation for each script. They are laid out together, and none can stop another."""
    emitted, reached = [], {}
    for script in scripts:
        stages = ConversionStages()
        translation = _emit_or_fail(script, options, (relinks or {}).get(script), stages)
        if options.ports:
            translation = replace(translation, original_dependencies=dependencies_in(stages))
        if options.report:  # otherwise the job model can be freed now
            reached[script] = stages
        emitted.append(translation.with_secrets(stages.secrets))
    target = options.target
    layouts = iter(target.lay_out([one.code for one in emitted if one.code is not None], scratch))
    done = [one if one.code is None else _finish(one, next(layouts), target) for one in emitted]
    if options.report:
        done = [replace(one, details=script_details(reached[one.script], one.code)) for one in done]
    return done


def dependencies_in(stages: ConversionStages) -> Dependencies:
    with suppress(RecursionError):
        if stages.job:
            return dependencies_of(stages.job)
    return dependencies_of_unparsed(stages.source.text if stages.source else "")


def _emit_or_fail(
    script: InputScript, options: Options, relink: Relink | None, stages: ConversionStages
) -> Translation:
    try:
        return _emit(script, options, relink, stages)
    except Exception as error:
        return Translation(script, None, (diagnostic_of(error, script.name),))


def diagnostic_of(error: Exception, name: str) -> Diagnostic:
    """What to say of an exception that the work on one script raised."""
    if isinstance(error, ScriptError):
        return error.diagnostic
    if isinstance(error, RecursionError):
        return Diagnostic("error", "the script is nested too deeply to convert", name)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    detail = f"{type(error).__name__} at {place}: {str(error)[:200]}"
    return Diagnostic("error", f"a fault in transpile, not in the script ({detail})", name)


def read_job(script: InputScript, options: Options, stages: ConversionStages) -> Job:
    """Raises ScriptError."""
    project = Project()
    stages.source = script.read(project)
    stages.job = analyze(parse(stages.source), rules=load_rules(options.packs), project=project)
    return stages.job


def _emit(
    script: InputScript, options: Options, relink: Relink | None, stages: ConversionStages
) -> Translation:
    """Read, analyse, rewrite and emit. Each stage that succeeds is noted in `stages`."""
    target, job = options.target, read_job(script, options, stages)
    rewriting = Rewriting(job)
    rewriting.port(options)
    cleanups = rewriting.clean() if options.clean and target.edits_script else ()
    if target.edits_script or rewriting.record.entries:
        stages.edited = rewriting.state
    edited = rewriting.state.job
    if relink:
        rewriting.relink(relink)
    state = rewriting.state
    translation = Translation(
        script,
        source=stages.source,
        edited=edited.script.source.text,
        port_record=rewriting.record,
        cleanups=cleanups,
        dependencies=dependencies_of(state.job) if target.starts_job else Dependencies(),
        profile=_profile(script, job) if options.write else None,
    )
    in_a_folder = script.path is not None or options.folder is not None
    wanted = EmitOptions(
        options.python, options.shared_runtime and in_a_folder, state.original_span
    )
    try:
        output = target.emit(state.job, wanted)
    except ScriptError as error:
        return replace(translation, diagnostics=(state.relocated(error.diagnostic),))
    diagnostics = [*state.diagnostics, *map(state.relocated, output.diagnostics)]
    if not target.edits_script:
        stages.translated, stages.source_map = state, output.source_map
        if target.starts_job and _is_moved(script, options) and (use := use_of_own_folder(job)):
            diagnostics.append(Diagnostic.at("note", use.span, _OWN_FOLDER))
    if target.starts_job:
        diagnostics += lint_errors(job, edited, options.packs, target.edits_script)
    return replace(
        translation,
        code=output.code,
        diagnostics=(*diagnostics, *target.notes(job, wanted)),
        reserved_names=target.reserved_names(job),
        needs=output.needs,
    )


def _profile(script: InputScript, job: Job) -> Profile | None:
    """It only serves a hint, so a fault here must not fail the conversion."""
    with suppress(Exception):
        return rough_profile(job, script.path) if script.path and script.searched else None
    return None


def _is_moved(script: InputScript, options: Options) -> bool:
    if script.path is None or options.folder is None:
        return False
    return (options.folder / script.relative.parent).resolve() != script.path.parent.resolve()


def _finish(translation: Translation, code: str | LayoutError, target: Target) -> Translation:
    if isinstance(code, LayoutError):
        return translation.failed(str(code))
    if target.edits_script:
        return replace(translation, code=code, edited=code)
    name = translation.script.relative.name
    return replace(translation, code=add_header(code, name, target.comment))
