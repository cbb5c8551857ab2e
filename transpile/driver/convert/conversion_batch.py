"""Convert many scripts. Workers translate; this process alone names and writes files."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.edited_scripts import plan_edited_script, without_outputs
from transpile.driver.convert.generated_files import plan_generated_file
from transpile.driver.convert.helper_files import choose_helper_files, with_helper_file
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import Result, Status
from transpile.driver.convert.translation import Translation, translate
from transpile.driver.convert.whole_jobs import write_whole_jobs
from transpile.driver.convert.write_plan import WritePlan, write_plans
from transpile.driver.files.output_names import Namer
from transpile.driver.files.script_search import InputScript, is_folded_launcher
from transpile.driver.workers import map_in_chunks, scratch_folder
from transpile.model.launch.script_dependencies import ScriptKind
from transpile.rewrite.relink.batch import Conversion, Relink

_Plans = Generator[WritePlan, None, None]
_FOLDED = "a folded launcher is left as it is, unless it is given by name"


def convert_all(scripts: Sequence[InputScript], options: Options) -> Generator[Result, None, None]:
    """One result for each script, as soon as its file is written.

    They come in order, but for those that depend on the rest of the batch: a file that may be a
    library, and under `relink` one that starts a script. With shared helpers or a port, nothing is
    written until every script is translated, so each is ported beside the originals of the others.
    """
    folded = {one for one in scripts if one.searched and is_folded_launcher(one.path)}
    for script in (one for one in scripts if one in folded):
        yield Result(script, Status.KEPT, (Diagnostic("note", _FOLDED, script.name),))
    scripts = without_outputs([one for one in scripts if one not in folded], options)
    given = tuple(Path(os.path.realpath(one.path)) for one in scripts if one.path)
    options = replace(options, given=given)
    plan_all = _edited_scripts if options.target.edits_script else _generated_files
    with closing(plan_all(scripts, options)) as planned:
        if options.ports:
            plans = list(planned)
            write_whole_jobs(plans, options)
            yield from (plan.result for plan in plans)
        else:
            for plan in planned:
                if options.write:
                    write_plans([plan])
                yield plan.result


def _translations(
    scripts: Sequence[InputScript],
    options: Options,
    scratch: Path | None = None,
    relinks: Mapping[InputScript, Relink] | None = None,
) -> closing[Generator[Translation, None, None]]:
    def crashed(script: InputScript) -> Translation:
        return Translation(script).failed("the process that was converting this script died")

    # The options are sent with each chunk, and only a port needs the whole list there.
    options = options if options.ports else replace(options, given=())
    work = partial(translate, options=options, scratch=scratch, relinks=relinks)
    return closing(map_in_chunks(work, scripts, crashed))


def _edited_scripts(scripts: Sequence[InputScript], options: Options) -> _Plans:
    with _translations(scripts, options) as translations:
        for one in translations:
            yield WritePlan.failure(one) if one.code is None else plan_edited_script(one, options)


def _generated_files(scripts: Sequence[InputScript], options: Options) -> _Plans:
    try:
        scratch = scratch_folder()
    except OSError as error:
        yield from (WritePlan.failure(Translation(one).failed(str(error))) for one in scripts)
        return
    with scratch:
        yield from _generate(scripts, options, Path(scratch.name))


def _generate(scripts: Sequence[InputScript], options: Options, scratch: Path) -> _Plans:
    """First the jobs, then the files that may be libraries, then those that depend on the rest."""
    namer = Namer(options.folder, options.target.suffix)
    relinking = options.relink and "--relink" in options.target.flags
    sourced: set[Path] = set()
    started: set[Path] = set()
    given_names: dict[Path, str] = {}  # for a script that is handed scripts: by which other
    undecided: list[Translation] = []
    waiting: list[tuple[Translation, Path | Result]] = []  # each as `_name` placed it
    conversions: dict[Path, Conversion] = {}

    def place(translation: Translation) -> Iterator[WritePlan]:
        script, dependencies = translation.script, translation.dependencies
        output = _name(translation, namer, options)
        # A helper file depends on the whole folder, and the results keep their order.
        if options.shared_runtime or (relinking and dependencies.calls_scripts):
            waiting.append((translation, output))
        else:
            yield (plan := _plan(translation, output, options))
            if plan.failed:  # by now the caller has tried to write it
                return
        if script.path and isinstance(output, Path):
            conversions[script.path.parent.resolve() / script.path.name] = Conversion(
                output.resolve(), dependencies.shebang_options, translation.needs is None
            )

    with _translations(scripts, options, scratch) as translations:
        for translation in translations:
            sourced |= translation.dependencies.sourced
            started |= translation.dependencies.started
            for path in translation.dependencies.hands_scripts_to:
                given_names.setdefault(path, translation.script.name)
            if translation.dependencies.kind is ScriptKind.JOB or translation.script.path is None:
                yield from place(translation)
            else:
                undecided.append(translation)
    for translation in undecided:
        path, kind = Path(translation.script.name).resolve(), translation.dependencies.kind
        if path not in started and (path in sourced or kind is ScriptKind.LIBRARY):
            yield _library(translation, options)
        else:
            yield from place(translation)
    interpreter = options.python or options.target.interpreter
    relinks = {
        one.script: Relink(
            output.resolve(),
            conversions,
            interpreter,
            given_names.get(Path(one.script.name).resolve()),
        )
        for one, output in waiting
        if isinstance(output, Path) and relinking and one.dependencies.calls_scripts
    }
    with _translations([*relinks], options, scratch, relinks) as translations:
        relinked = {one.script: one for one in translations}
    yield from _plan_waiting(waiting, relinked, options)


def _plan_waiting(
    waiting: Sequence[tuple[Translation, Path | Result]],
    relinked: Mapping[InputScript, Translation],
    options: Options,
) -> _Plans:
    # `--verify` runs a launcher as it was before relinking, so its helpers have to serve both.
    needs = {
        output: one.needs | (relinked.get(one.script, one).needs or set())
        for one, output in waiting
        if isinstance(output, Path) and one.needs is not None
    }
    shared = options.target.shared_helpers
    files = choose_helper_files(needs, shared) if shared else {}
    for first, output in waiting:
        last = relinked.get(first.script, first)
        file = files.get(output) if isinstance(output, Path) else None
        if shared and file and last.code is not None:
            first, last = (with_helper_file(one, file, shared) for one in (first, last))
        plan = _plan(last, output, options)
        if first.code != last.code:
            plan.result = replace(plan.result, before_relinking=first.code)
        yield plan


def _plan(translation: Translation, output: Path | Result, options: Options) -> WritePlan:
    if isinstance(output, Result):
        return WritePlan(translation, output)
    return plan_generated_file(translation, output, options)


def _library(translation: Translation, options: Options) -> WritePlan:
    """A library stays shell, but a port has to reach it all the same."""
    kept = Result(translation.script, Status.KEPT, details=translation.details)
    if not translation.port_record.entries:
        return WritePlan(translation, kept)
    if options.folder is not None:
        return plan_edited_script(translation, options)
    message = "stays shell and was not ported; port it with --to shell, or give -o"
    warning = Diagnostic("warning", message, translation.script.name)
    return WritePlan(translation, replace(kept, diagnostics=(warning,)))


def _name(translation: Translation, namer: Namer, options: Options) -> Path | Result:
    """The output's path, or the result of a script that gets no file."""
    script, code, diagnostics = translation.script, translation.code, translation.diagnostics
    if code is None:
        return Result(script, Status.FAILED, diagnostics, details=translation.details)
    if script.path is None and options.folder is None:
        return replace(translation.result(Status.RETURNED), code=code)
    try:
        return namer.choose(script, translation.reserved_names)
    except ScriptError as error:
        return Result(script, Status.FAILED, (error.diagnostic,), details=translation.details)
