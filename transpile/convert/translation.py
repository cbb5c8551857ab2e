"""Scripts to finished Python text: the part of a conversion that runs in the workers."""

from __future__ import annotations

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.convert import shared_runtime
from transpile.convert.family import Ties, is_batch_script, notes_on, ties_of
from transpile.convert.finding import Input
from transpile.convert.header import add_header
from transpile.convert.programs import python_modules
from transpile.convert.relink import Relink
from transpile.convert.results import Options
from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python.layout import LayoutFailure, lay_out
from transpile.model.analysis import analyze
from transpile.rewrite.edits import rewrite
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode, read_source


@dataclass(frozen=True)
class Translation:
    script: Input
    code: str | None  # None if it failed; the diagnostics then hold an error
    diagnostics: tuple[Diagnostic, ...] = ()
    programs: frozenset[str] = frozenset()  # modules whose names the output must not take
    ties: Ties = field(default_factory=Ties)
    standalone: bool = True  # it carries its own helpers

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
    drafts = [_guarded_draft(script, options, (links or {}).get(script)) for script in scripts]
    layouts = iter(lay_out([draft.code for draft in drafts if draft.code is not None], scratch))
    return [draft if draft.code is None else _finished(draft, next(layouts)) for draft in drafts]


def _guarded_draft(script: Input, options: Options, relink: Relink | None) -> Translation:
    try:
        return _draft(script, options, relink)
    except ScriptError as error:
        return Translation(script, None, (error.diagnostic,))
    except RecursionError:
        return Translation.failed(script, "the script is nested too deeply to convert")
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        detail = f"{type(error).__name__} at {place}: {str(error)[:200]}"
        return Translation.failed(script, f"a fault in transpile, not in the script ({detail})")


def _draft(script: Input, options: Options, relink: Relink | None) -> Translation:
    source = decode(script.data, script.name) if script.path is None else read_source(script.path)
    tree = parse(source)

    from transpile.emit.python.module import PythonOptions, emit_python

    job = analyze(tree)
    rewritten = rewrite(job, [relink] if relink else [])
    in_a_folder = script.path is not None or options.folder is not None
    standalone = not (options.shared_runtime and in_a_folder) or is_batch_script(job)
    helpers = None if standalone else shared_runtime.module_name()
    ties = ties_of(rewritten.job)
    try:
        emitted = emit_python(rewritten.job, PythonOptions(options.python, helpers))
    except ScriptError as error:
        return Translation(script, None, (rewritten.relocated(error.diagnostic),), ties=ties)
    diagnostics = (
        *rewritten.diagnostics,
        *map(rewritten.relocated, emitted.diagnostics),
        *notes_on(job, moved=_is_moved(script, options), python_named=bool(options.python)),
    )
    return Translation(script, emitted.code, diagnostics, python_modules(job), ties, standalone)


def _is_moved(script: Input, options: Options) -> bool:
    if script.path is None or options.folder is None:
        return False
    return (options.folder / script.relative.parent).resolve() != script.path.parent.resolve()


def _finished(draft: Translation, layout: str | LayoutFailure) -> Translation:
    if isinstance(layout, LayoutFailure):
        return Translation.failed(draft.script, layout.reason)
    return replace(draft, code=add_header(layout, draft.script.relative.name))
