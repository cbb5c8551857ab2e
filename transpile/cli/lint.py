"""`transpile lint PATH...`: find the faults that waste a queued job."""

import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from transpile.cli import flags, terminal
from transpile.cli.lint_run import FindingsFormat, LintRun
from transpile.lint.reports import Safety, Severity
from transpile.lint.selection import UnknownRule, check_names
from transpile.lint.settings import GivenSettings


def lint_command(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH", help="A script, a Markdown file, a folder to search, or - for stdin."
        ),
    ],
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the repairs that keep behaviour, in place.")
    ] = False,
    unsafe_fixes: Annotated[
        bool, typer.Option("--unsafe-fixes", help="Also make the repairs that change behaviour.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Show the repairs as a diff, and write nothing.")
    ] = False,
    select: Annotated[
        list[str] | None,
        typer.Option(metavar="IDS", help="Run only these: ids, groups, `default` or `all`."),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="IDS", help="Leave out these ids or groups.")
    ] = None,
    rules: flags.RulePacks = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Report only findings that FILE lacks.")
    ] = None,
    write_baseline: Annotated[
        bool, typer.Option("--write-baseline", help="Record the findings in the baseline file.")
    ] = False,
    output_format: Annotated[
        FindingsFormat, typer.Option("--format", help="Text to read, or data for a program.")
    ] = "text",
    fail_on: Annotated[
        Severity | None, typer.Option(help="Exit with 1 only for findings at least this grave.")
    ] = None,
    python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Read the packages installed for this interpreter."),
    ] = None,
    stdin_filename: Annotated[
        str | None, typer.Option(metavar="PATH", help="With -, lint the input as if saved there.")
    ] = None,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither use nor keep the results of earlier runs.")
    ] = False,
    version: flags.Version = False,
) -> None:
    """Find the faults that waste a queued job. Nothing is run, and secrets are masked.

    IDS are separated by commas; `transpile rules` lists them. Flags override the nearest
    transpile.toml, or [tool.transpile] in pyproject.toml.

    Exit status: 0 clean; 1 findings, or a diff; 2 wrong usage.
    """
    level: Safety | None = "unsafe" if unsafe_fixes else "safe" if fix or diff else None
    prints_script = "-" in paths and level is not None and not diff
    flags.check_paths(paths)
    if diff and (write_baseline or output_format != "text"):
        raise typer.BadParameter("--diff excludes --format and --write-baseline")
    if stdin_filename is not None and not (stdin_filename and "-" in paths):
        raise typer.BadParameter(
            "it needs a name, and - as the path", param_hint="--stdin-filename"
        )
    if prints_script and output_format not in ("text", "concise"):
        raise typer.BadParameter("with -, repairs print the script, which excludes --format")
    given = GivenSettings(
        _ids(select, "--select"),
        _ids(ignore, "--ignore"),
        tuple(rules or ()),
        baseline,
        python=_interpreter(python),
        fail_on=fail_on,
    )
    if given.select == ():
        raise typer.BadParameter("it names no rule", param_hint="--select")
    stands_for = Path(stdin_filename) if stdin_filename else None
    run = LintRun(output_format, diff, write_baseline, prints_script, stands_for, not no_cache)
    raise typer.Exit(run.run(paths, given, level))


def _interpreter(name: str | None) -> Path | None:
    if name is None:
        return None
    path = name if os.path.exists(name) else shutil.which(name)
    if not path:
        raise typer.BadParameter("no such interpreter or environment", param_hint="--python")
    return Path(path).absolute()


def _ids(values: list[str] | None, flag: str) -> tuple[str, ...] | None:
    if not values:
        return None
    names = tuple(",".join(values).replace(",", " ").split())
    try:
        check_names(names)
    except UnknownRule as error:
        raise typer.BadParameter(terminal.printable(str(error)), param_hint=flag) from None
    return names
