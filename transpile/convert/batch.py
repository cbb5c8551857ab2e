"""Convert many scripts. Workers translate; this process alone names and writes files."""

from __future__ import annotations

import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from transpile.convert.finding import Input
from transpile.convert.header import read_generated
from transpile.convert.naming import Namer
from transpile.convert.pool import map_in_chunks
from transpile.convert.results import Options, Result, Status
from transpile.convert.translation import Translation, translate
from transpile.convert.writing import launcher_mode, write_atomically
from transpile.diagnostics import Diagnostic, ScriptError
from transpile.packs import load_rules


def convert_all(scripts: Sequence[Input], options: Options) -> Generator[Result, None, None]:
    """One result for each script, in order, as soon as its file is written."""
    namer = Namer(options.folder, load_rules().packages)
    # Ours to remove, since a worker that is interrupted cannot tidy up.
    with tempfile.TemporaryDirectory(prefix="transpile-", ignore_cleanup_errors=True) as scratch:
        work = partial(translate, options=options, scratch=Path(scratch))
        with closing(map_in_chunks(work, scripts, _crashed)) as translations:
            for translation in translations:
                yield _deliver(translation, namer, options)


def _crashed(script: Input) -> Translation:
    return Translation.failed(script, "the process that was converting this script died")


def _deliver(translation: Translation, namer: Namer, options: Options) -> Result:
    script, code, diagnostics = translation.script, translation.code, translation.diagnostics
    if code is None:
        return Result(script, Status.FAILED, diagnostics)
    if script.path is None and options.folder is None:
        return Result(script, Status.RETURNED, diagnostics, code=code)
    try:
        output = namer.choose(script, translation.programs)
    except ScriptError as error:
        return Result(script, Status.FAILED, (error.diagnostic,))

    earlier = read_generated(output)
    previous = earlier.text if earlier else None
    result = Result(script, Status.WRITTEN, diagnostics, output, code, previous)
    if previous == code:
        return replace(result, status=Status.UNCHANGED)
    if not options.write:
        return replace(result, status=Status.OUTDATED)
    if earlier and earlier.edited and not options.force:
        advice = "--diff shows what would be lost, and --force replaces it"
        return _failed(result, f"{output} was edited after it was generated; {advice}")
    try:
        write_atomically(output, code.encode(), launcher_mode(script.path))
    except OSError as error:
        return _failed(result, f"cannot write {output}: {error.strerror}")
    return result


def _failed(result: Result, message: str) -> Result:
    error = Diagnostic("error", message, result.script.name)
    return replace(result, status=Status.FAILED, diagnostics=(error,))
