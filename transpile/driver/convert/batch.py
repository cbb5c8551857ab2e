"""Convert many scripts. Workers translate; this process alone names and writes files."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from transpile.diagnostics import ScriptError
from transpile.driver.convert.delivery import Delivery, carry_out
from transpile.driver.convert.family import Role
from transpile.driver.convert.jobs import deliver_together
from transpile.driver.convert.porting import unported_warning
from transpile.driver.convert.python_files import plan_launcher
from transpile.driver.convert.relink import Relink, Target
from transpile.driver.convert.results import Options, Result, Status
from transpile.driver.convert.shell_files import plan_shell, without_outputs
from transpile.driver.convert.translation import Translation, translate
from transpile.driver.files.finding import Input
from transpile.driver.files.naming import Namer
from transpile.driver.workers import map_in_chunks
from transpile.packs import load_rules

_Deliveries = Generator[Delivery, None, None]


def convert_all(scripts: Sequence[Input], options: Options) -> Generator[Result, None, None]:
    """One result for each script, as soon as its file is written.

    They come in order, but for those that depend on the rest of the batch: a file that may be a
    library, and under `relink` one that starts a script. A port writes nothing until every script
    is planned, so each is ported beside the originals of the others.
    """
    scripts = without_outputs(scripts, options)
    given = tuple(Path(os.path.realpath(one.path)) for one in scripts if one.path)
    options = replace(options, given=given)
    with closing((_to_shell if options.shell else _to_python)(scripts, options)) as planned:
        if options.ports:
            deliveries = list(planned)
            deliver_together(deliveries, options)
            yield from (delivery.result for delivery in deliveries)
        else:
            for delivery in planned:
                if options.write:
                    carry_out([delivery])
                yield delivery.result


def _worker(options: Options) -> Callable[..., list[Translation]]:
    # The options travel with each chunk, and only a launcher port needs the whole list there.
    return partial(translate, options=options if options.launcher else replace(options, given=()))


def _to_shell(scripts: Sequence[Input], options: Options) -> _Deliveries:
    with closing(map_in_chunks(_worker(options), scripts, _crashed)) as done:
        yield from (plan_shell(translation, options) for translation in done)


def _to_python(scripts: Sequence[Input], options: Options) -> _Deliveries:
    try:
        # Ours to remove, since a worker that is interrupted cannot tidy up.
        scratch = tempfile.TemporaryDirectory(prefix="transpile-", ignore_cleanup_errors=True)
    except OSError:
        message = "no temporary folder can be written; set TMPDIR to one"
        yield from (_failure(Translation.failed(script, message)) for script in scripts)
        return
    with scratch:
        yield from _launchers(scripts, options, Path(scratch.name))


def _launchers(scripts: Sequence[Input], options: Options, scratch: Path) -> _Deliveries:
    namer = Namer(options.folder, load_rules(options.packs).packages)
    sourced: set[Path] = set()
    started: set[Path] = set()
    undecided: list[Translation] = []
    callers: dict[Input, tuple[Path, str | None]] = {}  # with their outputs and first code
    targets: dict[Path, Target] = {}

    def settle(translation: Translation) -> Iterator[Delivery]:
        script, ties = translation.script, translation.ties
        output = _name(translation, namer, options)
        if isinstance(output, Result):
            yield Delivery(translation, output)
            return
        if options.relink and ties.started:
            callers[script] = output, translation.code
        else:
            yield (delivery := plan_launcher(translation, output, options))
            if delivery.failed:  # which its writing, by now, may have made it
                return
        if script.path:
            place = script.path.parent.resolve() / script.path.name
            targets[place] = Target(output.resolve(), ties.shebang_options, translation.standalone)

    work = partial(_worker(options), scratch=scratch)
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
            delivery = plan_launcher(translation, output, options)
            if first != translation.code:
                delivery.result = replace(delivery.result, before_relinking=first)
            yield delivery


def _kept(translation: Translation, options: Options) -> Delivery:
    """A library stays shell, but a port has to reach it all the same."""
    kept = Result(translation.script, Status.KEPT, sheet=translation.sheet)
    if not translation.account.entries:
        return Delivery(translation, kept)
    if options.folder is not None:
        return plan_shell(translation, options)
    warning = unported_warning(translation.script.name)
    return Delivery(translation, replace(kept, diagnostics=(warning,)))


def _failure(translation: Translation) -> Delivery:
    return Delivery(translation, translation.result(Status.FAILED))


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
