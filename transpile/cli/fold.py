"""`transpile fold PATH...`: replace each family of near-copies with one launcher."""

from contextlib import ExitStack
from typing import Annotated, Literal

import typer

from transpile.cli import flags, terminal
from transpile.diagnostics import ScriptError
from transpile.driver.convert.options import Options


def fold_command(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH", help="A script, or a folder to search.")
    ],
    to: flags.To = "python",
    output: flags.OutputFolder = None,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Run each recipe in a sandbox; leave out any that differs."),
    ] = False,
    output_format: Annotated[
        Literal["text", "json"], typer.Option("--format", help="How to list the launchers.")
    ] = "text",
    accelerator: flags.ToAccelerator = None,
    origin: flags.FromAccelerator = None,
    tune: flags.Tune = False,
    launcher: flags.ToLauncher = None,
    keep_starter: flags.KeepStarter = False,
    rules: flags.RulePacks = None,
    python: flags.Interpreter = None,
    runtime: flags.Runtime = "inline",
    report: flags.ReportFile = None,
    verbose: flags.Verbose = False,
    diff: flags.Diff = False,
    check: flags.Check = False,
    force: flags.Force = False,
    version: flags.Version = False,
) -> None:
    """Replace each family of near-copies with one launcher and a table of recipes.

    LAUNCHER RECIPE -- ARG... then does what the recipe's script did. No script is changed or
    deleted.

    Exit status: 0 done, even if some scripts stay; 1 a script could not be read or a launcher
    not be written, or --check or --diff found a difference; 2 wrong usage.
    """
    # Here, so that `transpile lint` starts without them.
    from transpile import api
    from transpile.cli.fold_summary import describe_launchers, launchers_as_json, show_fold_summary
    from transpile.driver.fold.fold_report import write_fold_report

    options = Options(
        to=to,
        folder=output,
        python=python,
        force=force,
        write=not (check or diff),
        shared_runtime=runtime == "shared",
        accelerator=accelerator,
        origin=origin,
        tune=tune,
        launcher=launcher,
        keep_starter=keep_starter,
        packs=tuple(rules or ()),
        report=report is not None,
    )
    flags.check_paths(paths)
    flags.check_conversion_flags(options, verify=False, from_stdin=False)
    if "-" in paths:
        raise typer.BadParameter("a fold needs files, not standard input", param_hint="PATH")
    if diff and output_format == "json":
        raise typer.BadParameter("--diff goes with --format text")
    flags.check_report(report, force, paths)
    try:
        with _StageBars() as bars:
            outcome = api.fold(paths, options, verify=verify, on_progress=bars.show)
    except api.SandboxUnavailable as error:
        terminal.show_message(f"error: cannot verify: {terminal.printable(str(error))}")
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        terminal.show_message("Interrupted.")
        raise

    if output_format == "json":
        terminal.show_result(launchers_as_json(outcome))
    else:
        terminal.show_result(describe_launchers(outcome, diff, verbose))
    show_fold_summary(outcome, verbose)
    if report:
        try:
            write_fold_report(report, outcome, options)
        except ScriptError as error:
            terminal.show_diagnostics([error.diagnostic])
            raise typer.Exit(1) from None
        terminal.show_message(terminal.printable(f"Report: {report}"))
    if outcome.failed or any(one.status is api.Status.OUTDATED for one in outcome.launchers):
        raise typer.Exit(1)


class _StageBars(ExitStack):
    """One progress bar for each stage, in turn."""

    def show(self, stage: str, done: int, total: int) -> None:
        if done == 0:
            self.close()
            self._bar = self.enter_context(terminal.progress(stage, total))
        else:
            self._bar.advance("")
