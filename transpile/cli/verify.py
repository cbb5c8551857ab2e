"""`transpile verify ORIGINAL CONVERTED`: run both in a sandbox and compare."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from transpile.cli import flags, terminal
from transpile.driver.files.script_search import find_scripts

if TYPE_CHECKING:
    from transpile.verify.results import Verification


def verify_command(
    original: Annotated[
        Path, typer.Argument(metavar="ORIGINAL", help="A shell script, or a folder of them.")
    ],
    converted: Annotated[
        Path, typer.Argument(metavar="CONVERTED", help="Its conversion, or a folder of them.")
    ],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- ARGS]", help="Arguments to try as well."),
    ] = None,
    env: flags.Variables = None,
    by_rank: Annotated[
        bool,
        typer.Option("--by-rank", help="For a launcher port: compare what each rank gets."),
    ] = False,
    rules: flags.RulePacks = None,
    version: flags.Version = False,
) -> None:
    """Run a script and its conversion in a sandbox, and compare what they start.

    Programs are recorded, not run. Needs bubblewrap. Secrets are masked. Arguments and
    --env add one scenario to those that are tried anyway.

    Exit status: 0 all the same; 1 a difference, or something not verified; 2 wrong usage.
    """
    from transpile import api  # here, so that `transpile lint` starts without it

    environment = flags.environment_of(env)
    if original.is_dir() and not converted.is_dir():
        raise typer.BadParameter("must be a folder, as ORIGINAL is", param_hint="CONVERTED")
    scripts, errors = find_scripts([original])
    terminal.show_diagnostics(errors)
    try:
        with terminal.progress("Verifying", len(scripts)) as bar:
            results = api.verify(
                scripts,
                converted,
                args=arguments or None,
                env=environment,
                packs=rules or (),
                by_rank=by_rank,
                on_result=lambda result: bar.advance(format_verification(result)),
            )
    except api.SandboxUnavailable as error:
        terminal.show_message(f"error: cannot verify: {terminal.printable(str(error))}")
        raise typer.Exit(1) from None
    tally = Counter(result.verdict for result in results)
    if len(results) > 1:
        terminal.show_message(", ".join(f"{kind.value}: {tally[kind]}" for kind in api.Verdict))
    if errors or tally[api.Verdict.SAME] < len(results):
        raise typer.Exit(1)


def format_verification(result: "Verification") -> str:
    from transpile.verify.result_text import describe

    return "".join(f"{terminal.printable(line)}\n" for line in describe(result))
