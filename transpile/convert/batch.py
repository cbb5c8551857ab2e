"""Convert many scripts. Workers translate; this process alone names and writes files."""

from __future__ import annotations

import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from transpile.batches.finding import Input
from transpile.batches.header import read_generated
from transpile.batches.naming import Namer
from transpile.batches.pool import map_in_chunks
from transpile.batches.writing import launcher_mode, write_atomically
from transpile.convert.family import Role
from transpile.convert.porting import unported_warning
from transpile.convert.relink import Relink, Target
from transpile.convert.results import Options, Result, Status
from transpile.convert.shared_runtime import HelperFileError, provide_helpers
from transpile.convert.shell_files import deliver_shell
from transpile.convert.translation import Translation, translate
from transpile.diagnostics import ScriptError
from transpile.packs import load_rules


def convert_all(scripts: Sequence[Input], options: Options) -> Generator[Result, None, None]:
    """One result for each script, as soon as its file is written.

    They come in order, but for those that depend on the rest of the batch: a file that may be a
    library, and under `relink` one that starts a script.
    """
    if options.launcher:
        options = replace(options, given=tuple(one.path.resolve() for one in scripts if one.path))
    if options.shell:
        with closing(map_in_chunks(partial(translate, options=options), scripts, _crashed)) as done:
            yield from (deliver_shell(translation, options) for translation in done)
    else:
        yield from _to_python(scripts, options)


def _to_python(scripts: Sequence[Input], options: Options) -> Generator[Result, None, None]:
    namer = Namer(options.folder, load_rules(options.packs).packages)
    sourced: set[Path] = set()
    started: set[Path] = set()
    undecided: list[Translation] = []
    callers: dict[Input, tuple[Path, str | None]] = {}  # with their outputs and first code
    targets: dict[Path, Target] = {}

    def settle(translation: Translation) -> Iterator[Result]:
        script, ties = translation.script, translation.ties
        output = _name(translation, namer, options)
        if isinstance(output, Result):
            yield output
            return
        waits = options.relink and bool(ties.started)
        result = None if waits else _deliver(translation, output, options)
        if script.path and not (result and result.status is Status.FAILED):
            place = script.path.parent.resolve() / script.path.name
            targets[place] = Target(output.resolve(), ties.shebang_options, translation.standalone)
        if result is None:
            callers[script] = output, translation.code
        else:
            yield result

    # Ours to remove, since a worker that is interrupted cannot tidy up.
    with tempfile.TemporaryDirectory(prefix="transpile-", ignore_cleanup_errors=True) as scratch:
        work = partial(translate, options=options, scratch=Path(scratch))
        with closing(map_in_chunks(work, scripts, _crashed)) as translations:
            for translation in translations:
                sourced |= translation.ties.sourced
                started |= translation.ties.started
                if translation.ties.role is Role.JOB or translation.script.path is None:
                    yield from settle(translation)
                else:
                    undecided.append(translation)
        for translation in undecided:
            path = Path(translation.script.name).resolve()
            if path not in started and (path in sourced or translation.ties.role is Role.LIBRARY):
                yield _kept(translation, options)
            else:
                yield from settle(translation)
        links = {one: Relink(output.resolve(), targets) for one, (output, _) in callers.items()}
        with closing(map_in_chunks(partial(work, links=links), [*callers], _crashed)) as relinked:
            for translation in relinked:
                output, first = callers[translation.script]
                result = _deliver(translation, output, options)
                yield replace(result, before_relinking=None if first == result.code else first)


def _kept(translation: Translation, options: Options) -> Result:
    """A library stays shell, but a port has to reach it all the same."""
    kept = Result(translation.script, Status.KEPT, sheet=translation.sheet)
    if not translation.account.entries:
        return kept
    if options.folder is not None:
        return deliver_shell(translation, options)
    return replace(kept, diagnostics=(unported_warning(translation.script.name),))


def _crashed(script: Input) -> Translation:
    return Translation.failed(script, "the process that was converting this script died")


def _name(translation: Translation, namer: Namer, options: Options) -> Path | Result:
    """The output's path, or the result of a script that gets no file."""
    script, code, diagnostics = translation.script, translation.code, translation.diagnostics
    if code is None:
        return Result(script, Status.FAILED, diagnostics, sheet=translation.sheet)
    if script.path is None and options.folder is None:
        return replace(translation.result(Status.RETURNED), code=code)
    try:
        return namer.choose(script, translation.programs)
    except ScriptError as error:
        return Result(script, Status.FAILED, (error.diagnostic,), sheet=translation.sheet)


def _deliver(translation: Translation, output: Path, options: Options) -> Result:
    script, code, diagnostics = translation.script, translation.code, translation.diagnostics
    if code is None:
        return Result(script, Status.FAILED, diagnostics, sheet=translation.sheet)
    earlier = read_generated(output)
    previous = earlier.text if earlier else None
    result = replace(
        translation.result(Status.WRITTEN), output=output, code=code, previous=previous
    )
    try:
        has_helpers = translation.standalone or provide_helpers(output.parent, options)
    except HelperFileError as error:
        return result.failed(str(error))
    except OSError as error:
        return result.failed(f"cannot write the helpers in {output.parent}: {error.strerror}")
    if previous == code and has_helpers:
        return replace(result, status=Status.UNCHANGED)
    if not options.write:
        return replace(result, status=Status.OUTDATED)
    if earlier and earlier.edited and not options.force:
        advice = "--diff shows what would be lost, and --force replaces it"
        return result.failed(f"{output} was edited after it was generated; {advice}")
    try:
        write_atomically(output, code.encode(), launcher_mode(script.path))
    except OSError as error:
        return result.failed(f"cannot write {output}: {error.strerror}")
    return result
