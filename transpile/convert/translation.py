"""Scripts to finished Python text: the part of a conversion that runs in the workers."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from transpile.convert.finding import Input
from transpile.convert.header import add_header
from transpile.convert.programs import python_modules
from transpile.convert.results import Options
from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python.layout import LayoutFailure, lay_out
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode, read_source


@dataclass(frozen=True)
class Translation:
    script: Input
    code: str | None  # None if it failed; the diagnostics then hold an error
    diagnostics: tuple[Diagnostic, ...] = ()
    programs: frozenset[str] = frozenset()  # modules whose names the output must not take

    @classmethod
    def failed(cls, script: Input, message: str) -> Translation:
        return cls(script, None, (Diagnostic("error", message, script.name),))


def translate(
    scripts: Sequence[Input], options: Options, scratch: Path | None = None
) -> list[Translation]:
    """One translation for each script. They share a ruff process, and none can stop another."""
    drafts = [_guarded_draft(script, options) for script in scripts]
    layouts = iter(lay_out([draft.code for draft in drafts if draft.code is not None], scratch))
    return [draft if draft.code is None else _finished(draft, next(layouts)) for draft in drafts]


def _guarded_draft(script: Input, options: Options) -> Translation:
    try:
        return _draft(script, options)
    except ScriptError as error:
        return Translation(script, None, (error.diagnostic,))
    except RecursionError:
        return Translation.failed(script, "the script is nested too deeply to convert")
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        detail = f"{type(error).__name__} at {place}: {str(error)[:200]}"
        return Translation.failed(script, f"a fault in transpile, not in the script ({detail})")


def _draft(script: Input, options: Options) -> Translation:
    source = decode(script.data, script.name) if script.path is None else read_source(script.path)
    if "\r" in source.text.rstrip() and "\n" not in source.text.rstrip():
        # To bash this is one line, and after a shebang one comment.
        return Translation.failed(
            script, "the lines end in CR alone; save the file with LF or CRLF"
        )
    tree = parse(source)

    from transpile.emit.python.module import PythonOptions, emit_python
    from transpile.model.analysis import analyze

    job = analyze(tree)
    emitted = emit_python(job, PythonOptions(python=options.python))
    return Translation(script, emitted.code, emitted.diagnostics, python_modules(job))


def _finished(draft: Translation, layout: str | LayoutFailure) -> Translation:
    if isinstance(layout, LayoutFailure):
        return Translation.failed(draft.script, layout.reason)
    return replace(draft, code=add_header(layout, draft.script.relative.name))
