"""`transpile PATH...`: convert scripts."""

import glob
import os
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from transpile import api
from transpile.cli import flags, terminal
from transpile.cli.conversion_summary import show_fold_hint, show_summary
from transpile.cli.verify import format_verification
from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.helper_files import unused_helper_files
from transpile.driver.convert.options import Options
from transpile.driver.convert.report_file import write_report
from transpile.driver.convert.results import Result, Status
from transpile.driver.files.script_search import InputScript, find_scripts
from transpile.verify.results import Verdict, Verification

_INTERRUPTED = 130


def _complete_command(context: typer.Context, incomplete: str) -> list[str]:
    """The first word may be a command or a path. Offered nothing, the shell completes paths."""
    commands = [name for name in context.obj if name.startswith(incomplete)]
    if not commands or any(context.params.get(name) for name in ("paths", "output")):
        return []
    return [*commands, *glob.glob(f"{incomplete}*")]


def convert_command(
    context: typer.Context,
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH",
            autocompletion=_complete_command,
            help="A script, a folder to search, or - for stdin.",
        ),
    ],
    to: flags.To = "python",
    output: flags.OutputFolder = None,
    accelerator: flags.ToAccelerator = None,
    origin: flags.FromAccelerator = None,
    tune: flags.Tune = False,
    launcher: flags.ToLauncher = None,
    keep_starter: flags.KeepStarter = False,
    rules: flags.RulePacks = None,
    in_place: flags.InPlace = False,
    no_clean: flags.NoClean = False,
    python: flags.Interpreter = None,
    runtime: flags.Runtime = "inline",
    relink: flags.Relink = False,
    verify: flags.Verify = False,
    report: flags.ReportFile = None,
    verbose: flags.Verbose = False,
    diff: flags.Diff = False,
    check: flags.Check = False,
    force: flags.Force = False,
    version: flags.Version = False,
) -> None:
    """Convert the shell scripts that launch ML training to native Python or clean shell.

    run.sh becomes run.py, or run_launcher.py if that name is taken. Only --in-place changes a
    script.

    Exit status: 0 done; 1 a file could not be converted, or --check, --diff or --verify found a
    difference; 2 wrong usage.
    """
    options = Options(
        to=to,
        folder=output,
        python=python,
        force=force,
        write=not (check or diff),
        shared_runtime=runtime == "shared",
        relink=relink,
        clean=not no_clean,
        in_place=in_place,
        accelerator=accelerator,
        origin=origin,
        tune=tune,
        launcher=launcher,
        keep_starter=keep_starter,
        packs=tuple(rules or ()),
        report=report is not None,
    )
    flags.check_conversion_flags(options, verify, "-" in paths)
    for name in paths:
        if name in context.obj and not os.path.lexists(name):
            message = f"a command comes first, as in `transpile {name} ...`"
            raise typer.BadParameter(message, param_hint="PATH")
    scripts, diagnostics = _find(paths, options)
    flags.check_report(report, force, [one.name for one in scripts if one.path])
    not_found = tuple(diagnostics)
    failed = bool(diagnostics)
    several = len(scripts) > 1
    done: list[Result] = []

    def take(result: Result) -> None:
        done.append(result)
        diagnostics.extend(result.diagnostics)
        bar.advance(_describe(result, diff, several))

    try:
        with terminal.progress("Converting", len(scripts)) as bar:
            api.convert(scripts, options, on_result=take)
    except KeyboardInterrupt:
        terminal.show_diagnostics(diagnostics)
        terminal.show_message(f"Interrupted after {len(done)} of {len(scripts)} scripts.")
        raise typer.Exit(_INTERRUPTED) from None

    if options.shared_runtime and options.write and (shared := options.target.shared_helpers):
        diagnostics += unused_helper_files([one.output for one in done if one.output], shared)
    show_summary(done, diagnostics, options.target.title, verbose)
    failed |= any(result.status in (Status.FAILED, Status.OUTDATED) for result in done)
    outcomes = _verify(done, options) if verify else {}
    failed |= any(
        isinstance(one, Diagnostic) or one.verdict is Verdict.DIFFERS for one in outcomes.values()
    )
    if report:
        try:
            write_report(report, done, outcomes, not_found, options)
            terminal.show_message(terminal.printable(f"Report: {report}"))
        except ScriptError as error:
            terminal.show_diagnostics([error.diagnostic])
            failed = True
    show_fold_hint(done)
    if failed:
        raise typer.Exit(1)


def _verify(results: list[Result], options: Options) -> dict[Path, Verification | Diagnostic]:
    """Show the outcome for each script, and return them."""
    from transpile.driver.convert.output_verification import pairs_to_verify, verify_all

    pairs, outcomes = pairs_to_verify(results), {}
    running = verify_all(pairs, options.packs)
    with terminal.progress("Verifying", len(pairs)) as bar, closing(running):
        for pair, outcome in zip(pairs, running, strict=True):
            outcomes[pair.original] = outcome
            bar.advance(format_verification(outcome) if isinstance(outcome, Verification) else "")
    terminal.show_diagnostics(one for one in outcomes.values() if isinstance(one, Diagnostic))
    counts = Counter(one.verdict for one in outcomes.values() if isinstance(one, Verification))
    if counts and any(result.before_relinking for result in results):
        terminal.show_message("Launchers with relinked calls were verified with those calls kept.")
    if counts.total() > 1:
        parts = [f"{counts[verdict]} {verdict.value}" for verdict in Verdict if counts[verdict]]
        terminal.show_message(", ".join(parts) + ".")
    return outcomes


def _find(paths: list[str], options: Options) -> tuple[list[InputScript], list[Diagnostic]]:
    from transpile.driver.convert.edited_scripts import without_outputs

    flags.check_paths(paths)
    if "-" not in paths:
        return find_scripts(map(Path, paths), partial(without_outputs, options=options))
    if not (options.write or options.target.edits_script) and options.folder is None:
        message = "with -, --check and --diff need -o DIR to compare with"
        raise typer.BadParameter(message, param_hint="PATH")
    return [InputScript.from_stdin(terminal.read_input())], []


def _describe(result: Result, diff: bool, several: bool) -> str | bytes:
    """What standard output gets for one script."""
    name, status = str(result.output or result.script.name), result.status
    is_edited_script, is_same = result.data is not None, result.previous == result.code
    if status is Status.RETURNED and not several:
        return result.data or result.code
    if status is Status.WRITTEN:
        line = (
            f"{name} changed" if name == result.script.name else f"{result.script.name} -> {name}"
        )
    elif status not in (Status.RETURNED, Status.OUTDATED) or (is_same and is_edited_script):
        return ""
    elif is_same:
        line = f"{name} lacks its helper file"
    elif diff or status is Status.RETURNED:
        return terminal.format_diff(result.previous, result.code, name, result.secrets)
    elif is_edited_script:
        line = f"{name} would change"
    else:
        line = f"{name} is {'missing' if result.previous is None else 'out of date'}"
    return terminal.printable(line) + "\n"
