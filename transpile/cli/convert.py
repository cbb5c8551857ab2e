"""`transpile PATH...`: convert scripts."""

import os
from collections import Counter
from contextlib import closing
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from transpile import __version__, api
from transpile.cli import terminal
from transpile.cli.app import SUBCOMMANDS
from transpile.cli.summary import show_summary, start_in_python
from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.results import Options, Result, Status
from transpile.driver.files.finding import Input, find_scripts
from transpile.views.report.destination import objection

if TYPE_CHECKING:
    from transpile.driver.convert.checking import Outcome

_INTERRUPTED = 130


class Target(str, Enum):
    PYTHON = "python"
    SHELL = "shell"


class Launcher(str, Enum):
    TORCHRUN = "torchrun"
    MPIRUN = "mpirun"
    SRUN = "srun"


class Runtime(str, Enum):
    INLINE = "inline"
    SHARED = "shared"


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"transpile {__version__}")
        raise typer.Exit


def _check_interpreter(python: str | None) -> str | None:
    if python is not None and not (python.strip() and python.isprintable()):
        raise typer.BadParameter("give the path or name of an interpreter, on one line")
    return python


def convert_command(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="A script, a folder to search, or - for stdin."),
    ],
    to: Annotated[Target, typer.Option(help="The language to write.")] = Target.PYTHON,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="DIR",
            file_okay=False,
            help="Write into DIR, mirroring a folder's layout, and not beside each script.",
        ),
    ] = None,
    accelerator: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Port to cuda, rocm, dtk, ascend, or a pack's."),
    ] = None,
    origin: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="NAME", help="The accelerator to port from, if not detected."
        ),
    ] = None,
    launcher: Annotated[Launcher | None, typer.Option(help="Port to this launcher.")] = None,
    rules: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A folder of further rule packs. Repeatable."),
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="With --to shell: change the scripts themselves.")
    ] = False,
    no_clean: Annotated[
        bool, typer.Option("--no-clean", help="With --to shell: make only the edits of a port.")
    ] = False,
    python: Annotated[
        str | None,
        typer.Option(
            "--python",
            metavar="PATH",
            callback=_check_interpreter,
            help="The interpreter to name in the shebang.",
        ),
    ] = None,
    runtime: Annotated[
        Runtime, typer.Option(help="Put the helpers in each launcher, or in one file per folder.")
    ] = Runtime.INLINE,
    relink: Annotated[
        bool,
        typer.Option("--relink", help="Point calls of converted scripts at their conversions."),
    ] = False,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Run each script and its launcher in a sandbox; compare."),
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Also write one page for reviewing the results."),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="List what the summary would only count.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Write nothing; show how the outputs would change.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; list the outputs that would change.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace outputs that exist or were edited.")
    ] = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Convert the shell scripts that launch ML training to native Python or clean shell.

    run.sh becomes run.py, or run_launcher.py if that name is taken. Only --in-place changes a
    script.

    Exit status: 0 done; 1 a file could not be converted, or --check, --diff or --verify found a
    difference;
    2 wrong usage.
    """
    shared = runtime is Runtime.SHARED
    options = Options(
        output,
        python,
        force,
        not (check or diff),
        shared,
        relink,
        shell=to is Target.SHELL,
        clean=not no_clean,
        in_place=in_place,
        accelerator=accelerator,
        origin=origin,
        launcher=launcher.value if launcher else None,
        packs=tuple(rules or ()),
        report=report is not None,
    )
    _check_options(options, verify, "-" in paths)
    scripts, diagnostics = _gather(paths, options)
    if report and (reason := objection(report, force, [one.path for one in scripts if one.path])):
        raise typer.BadParameter(terminal.printable(reason), param_hint="--report")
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

    show_summary(done, diagnostics, verbose)
    failed |= any(result.status in (Status.FAILED, Status.OUTDATED) for result in done)
    outcomes: dict[Path, Outcome] = {}
    if verify:
        outcomes, passed = _verified(done, options)
        failed |= not passed
    if report:
        failed |= not _reported(report, done, outcomes, not_found, options)
    if failed:
        raise typer.Exit(1)


def _check_options(options: Options, verify: bool, from_stdin: bool) -> None:
    for_python = bool(options.python or options.relink or options.shared_runtime)
    conflicts = {
        "--verify needs files, not standard input": verify and from_stdin,
        "--verify with --runtime shared needs the outputs written": verify
        and options.shared_runtime
        and not options.write,
        "--verify needs the originals, which --in-place replaces; try it with --diff first": verify
        and options.in_place
        and options.write,
        "--in-place and --no-clean go with --to shell": (options.in_place or not options.clean)
        and not options.shell,
        "--in-place excludes -o and standard input": options.in_place
        and bool(options.folder or from_stdin),
        "--python, --runtime and --relink go with --to python": for_python and options.shell,
        "-o names a link that leads to no folder": options.folder is not None
        and os.path.islink(options.folder)
        and not os.path.isdir(options.folder),
        "--from goes with --accelerator": bool(options.origin) and not options.accelerator,
    }
    for message, found in conflicts.items():
        if found:
            raise typer.BadParameter(message)
    if options.packs or options.accelerator:
        rules = terminal.rules_or_exit(options.packs)
        known = [name for kind, name in rules.entries if kind == "accelerator"]
        for flag, name in (("--accelerator", options.accelerator), ("--from", options.origin)):
            if name and name not in known:
                raise typer.BadParameter(f"choose from {', '.join(known)}", param_hint=flag)


def _verified(results: list[Result], options: Options) -> tuple[dict[Path, "Outcome"], bool]:
    """The outcome for each script, and whether verifying ran and found no difference."""
    from transpile.cli.verify import show_verification
    from transpile.driver.convert.checking import pairs_to_verify, verify_all
    from transpile.verify.results import Verdict

    pairs = pairs_to_verify(results)
    outcomes = []
    running = verify_all(pairs, options.packs)
    with terminal.progress("Verifying", len(pairs)) as bar, closing(running):
        for outcome in running:
            outcomes.append(outcome)
            bar.advance("")
    errors = [outcome for outcome in outcomes if isinstance(outcome, Diagnostic)]
    counts: Counter[Verdict] = Counter()
    for outcome in outcomes:
        if not isinstance(outcome, Diagnostic):
            counts[outcome.verdict] += 1
            show_verification(outcome)
    terminal.show_diagnostics(errors)
    if counts and any(result.before_relinking for result in results):
        terminal.show_message("Launchers with relinked calls were verified with those calls kept.")
    if counts.total() > 1:
        parts = [f"{counts[verdict]} {verdict.value}" for verdict in Verdict if counts[verdict]]
        terminal.show_message(", ".join(parts) + ".")
    by_script = {pair[0]: outcome for pair, outcome in zip(pairs, outcomes, strict=True)}
    return by_script, not (errors or counts[Verdict.DIFFERS])


def _reported(
    path: Path,
    results: list[Result],
    outcomes: dict[Path, "Outcome"],
    not_found: tuple[Diagnostic, ...],
    options: Options,
) -> bool:
    from transpile.views.report.page import render_page, write_page

    starts = {one.script: _start(one) for one in results}
    try:
        write_page(path, render_page(results, outcomes, not_found, starts, options), options.force)
    except ScriptError as error:
        terminal.show_diagnostics([error.diagnostic])
        return False
    terminal.show_message(terminal.printable(f"Report: {path}"))
    return True


def _start(result: Result) -> str:
    if result.data is None and result.output:
        names = result.script.relative.name, result.output.name
        return start_in_python(result.account.start, *names)
    return result.account.start


def _gather(paths: list[str], options: Options) -> tuple[list[Input], list[Diagnostic]]:
    if "" in paths:  # an unset variable must not convert the whole current folder
        raise typer.BadParameter("a path is empty", param_hint="PATH")
    if name := next(
        (one for one in paths if one in SUBCOMMANDS and not os.path.lexists(one)), None
    ):
        message = f"a command comes first, as in `transpile {name} ...`"
        raise typer.BadParameter(message, param_hint="PATH")
    if "-" not in paths:
        from transpile.driver.convert.shell_files import without_outputs

        return find_scripts(map(Path, paths), partial(without_outputs, options=options))
    if len(paths) > 1:
        raise typer.BadParameter("- cannot be mixed with other paths", param_hint="PATH")
    if not (options.write or options.shell) and options.folder is None:
        message = "with -, --check and --diff need -o DIR to compare with"
        raise typer.BadParameter(message, param_hint="PATH")
    return [Input.from_stdin(terminal.read_input())], []


def _describe(result: Result, diff: bool, several: bool) -> str | bytes:
    """What standard output gets for one script."""
    if result.status is Status.RETURNED and not several:
        return result.code if result.data is None else result.data
    name = str(result.output or result.script.name)
    if result.data is not None and result.status in (Status.RETURNED, Status.OUTDATED):
        if result.previous == result.code:
            return ""
        if diff or result.status is Status.RETURNED:
            return terminal.format_diff(result.previous, result.code, name)
        return terminal.printable(f"{name} would change") + "\n"
    if result.status is Status.WRITTEN and name == result.script.name:
        return terminal.printable(f"{name} changed") + "\n"
    if result.status is Status.OUTDATED and result.previous == result.code:
        return terminal.printable(f"{result.output} lacks its helper file") + "\n"
    if result.status is Status.OUTDATED and diff:
        return terminal.format_diff(result.previous, result.code, str(result.output))
    if result.status is Status.OUTDATED:
        state = "missing" if result.previous is None else "out of date"
        return terminal.printable(f"{result.output} is {state}") + "\n"
    if result.status is Status.WRITTEN:
        return terminal.printable(f"{result.script.name} -> {result.output}") + "\n"
    return ""
