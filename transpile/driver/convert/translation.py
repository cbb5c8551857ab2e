"""Scripts to finished text: the part of a conversion that runs in the workers."""

from __future__ import annotations

import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert import porting, shared_runtime
from transpile.driver.convert.family import (
    Ties,
    is_batch_script,
    notes_on,
    ties_of,
    ties_of_unparsed,
)
from transpile.driver.convert.programs import python_modules
from transpile.driver.convert.relink import Relink
from transpile.driver.convert.results import Account, Entry, Options, Result, Status
from transpile.driver.files.finding import Input
from transpile.emit.header import add_header
from transpile.emit.python.layout import LayoutFailure, lay_out
from transpile.emit.python.tree import take_origins
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.packs import load_rules
from transpile.rewrite.edits import Rewritten
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode, read_source
from transpile.views.report.sheet import Sheet, Trace


@dataclass(frozen=True)
class Shell:
    text: str
    data: bytes  # saved as the original was
    before: str
    old_data: bytes


@dataclass(frozen=True)
class Translation:
    script: Input
    code: str | None  # the Python; None if it failed or was not asked for
    diagnostics: tuple[Diagnostic, ...] = ()
    programs: frozenset[str] = frozenset()  # modules whose names the output must not take
    ties: Ties = field(default_factory=Ties)
    standalone: bool = True  # it carries its own helpers
    account: Account = field(default_factory=Account)
    cleanups: tuple[Entry, ...] = ()
    shell: Shell | None = None  # the script after its ports
    sheet: Sheet | None = None
    original_ties: Ties = field(default_factory=Ties)  # before a port, also one that is refused

    def result(self, status: Status) -> Result:
        return Result(
            self.script,
            status,
            self.diagnostics,
            ties=self.ties,
            account=self.account,
            cleanups=self.cleanups,
            sheet=self.sheet,
        )

    @classmethod
    def failed(cls, script: Input, message: str) -> Translation:
        return cls(script, None, (Diagnostic("error", message, script.name),))


def translate(
    scripts: Sequence[Input],
    options: Options,
    scratch: Path | None = None,
    links: Mapping[Input, Relink] | None = None,
) -> list[Translation]:
    """One translation for each script. They share a ruff process, and none can stop another."""
    # Without a report, each trace is dropped at once, and the job model with it.
    traces = {script: Trace() for script in scripts if options.report}
    drafts = []
    for script in scripts:
        trace = traces.get(script, Trace())
        draft = _guarded_draft(script, options, (links or {}).get(script), trace)
        drafts.append(replace(draft, original_ties=_ties_in(trace)) if options.ports else draft)
    layouts = iter(lay_out([draft.code for draft in drafts if draft.code is not None], scratch))
    done = [draft if draft.code is None else _finished(draft, next(layouts)) for draft in drafts]
    if not options.report:
        return done
    from transpile.views.report.gathering import gather

    rules = load_rules(options.packs)
    return [replace(one, sheet=gather(traces[one.script], one.code, rules)) for one in done]


def _ties_in(trace: Trace) -> Ties:
    with suppress(RecursionError):
        if trace.job:
            return ties_of(trace.job)
    return ties_of_unparsed(trace.source.text if trace.source else "")


def _guarded_draft(
    script: Input, options: Options, relink: Relink | None, trace: Trace
) -> Translation:
    try:
        return _draft(script, options, relink, trace)
    except ScriptError as error:
        return Translation(script, None, (error.diagnostic,))
    except RecursionError:
        return Translation.failed(script, "the script is nested too deeply to convert")
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        detail = f"{type(error).__name__} at {place}: {str(error)[:200]}"
        return Translation.failed(script, f"a fault in transpile, not in the script ({detail})")


def _draft(script: Input, options: Options, relink: Relink | None, trace: Trace) -> Translation:
    source = decode(script.data, script.name) if script.path is None else read_source(script.path)
    trace.source = source
    trace.job = job = analyze(parse(source), rules=load_rules(options.packs))
    work = porting.ported(job, options)
    cleanups = porting.clean(work) if options.shell and options.clean else ()
    if options.shell or work.account.entries:
        trace.shell = work.state
    text = work.state.source.text
    shell = Shell(text, source.encode(text), source.text, source.encode(source.text))
    draft = Translation(script, None, account=work.account, cleanups=cleanups, shell=shell)
    if options.shell:
        return replace(draft, diagnostics=work.state.diagnostics, ties=ties_of(work.state.job))
    if relink:
        work.apply([relink])
    return _with_python(draft, job, work.state, options, trace)


def _with_python(
    draft: Translation, job: Job, state: Rewritten, options: Options, trace: Trace
) -> Translation:
    from transpile.emit.python.module import PythonOptions, emit_python

    script = draft.script
    in_a_folder = script.path is not None or options.folder is not None
    standalone = not (options.shared_runtime and in_a_folder) or is_batch_script(state.job)
    helpers = None if standalone else shared_runtime.module_name()
    draft = replace(draft, ties=ties_of(state.job), standalone=standalone)
    wanted = PythonOptions(options.python, helpers, traced=options.report)
    try:
        emitted = emit_python(state.job, wanted)
    except ScriptError as error:
        return replace(draft, diagnostics=(state.relocated(error.diagnostic),))
    diagnostics = (
        *state.diagnostics,
        *map(state.relocated, emitted.diagnostics),
        *notes_on(job, moved=_is_moved(script, options), python_named=bool(options.python)),
    )
    code, trace.origins = take_origins(emitted.code) if options.report else (emitted.code, {})
    trace.translated, trace.draft = state, code
    return replace(draft, code=code, diagnostics=diagnostics, programs=python_modules(job))


def _is_moved(script: Input, options: Options) -> bool:
    if script.path is None or options.folder is None:
        return False
    return (options.folder / script.relative.parent).resolve() != script.path.parent.resolve()


def _finished(draft: Translation, layout: str | LayoutFailure) -> Translation:
    if isinstance(layout, LayoutFailure):
        error = Diagnostic("error", layout.reason, draft.script.name)
        return replace(draft, code=None, diagnostics=(error,))
    return replace(draft, code=add_header(layout, draft.script.relative.name))
