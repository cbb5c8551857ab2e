"""The flags that commands share, and those of a conversion, with their checks."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from transpile import __version__
from transpile.cli import terminal
from transpile.diagnostics import ScriptError
from transpile.driver.convert.options import LauncherName, Options
from transpile.emit.target import TARGETS, load_target


def _show_version(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
        terminal.show_result(f"transpile {__version__}\n")
        raise typer.Exit


def _check_packs(context: typer.Context, folders: list[Path] | None) -> list[Path] | None:
    """A faulty rule pack is wrong usage."""
    try:
        if folders and not context.resilient_parsing:
            from transpile.packs import load_rules

            load_rules(folders)
    except ScriptError as error:
        terminal.show_diagnostics([error.diagnostic])
        raise typer.Exit(2) from None
    return folders


def _accelerators() -> list[str]:
    from transpile.packs import load_rules

    return list(load_rules().accelerators.targets)


Version = Annotated[
    bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]
RulePacks = Annotated[
    list[Path] | None,
    Option(metavar="DIR", callback=_check_packs, help="A folder of more rule packs. Repeatable."),
]
Variables = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="A variable that the caller exports. Repeatable."),
]

To = Annotated[
    str,
    Option(metavar="|".join(TARGETS), autocompletion=lambda: [*TARGETS], help="What to write."),
]
OutputFolder = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="DIR",
        file_okay=False,
        help="Write into DIR, mirroring a folder's layout, and not beside each script.",
    ),
]
ToAccelerator = Annotated[
    str | None,
    Option(
        metavar="NAME",
        autocompletion=_accelerators,
        help="Port to cuda, rocm, dtk, ascend, musa, mlu, maca, kunlun, corex, gaudi or a pack's.",
    ),
]
FromAccelerator = Annotated[
    str | None,
    Option(
        "--from",
        metavar="NAME",
        autocompletion=_accelerators,
        help="The accelerator to port from, if not detected.",
    ),
]
Tune = Annotated[bool, Option("--tune", help="Also apply the tuning usual on the accelerator.")]
ToLauncher = Annotated[LauncherName | None, Option(help="Port to this launcher.")]
KeepStarter = Annotated[
    bool,
    Option("--keep-starter", help="Keep srun or mpirun, to start one torchrun on each node."),
]
InPlace = Annotated[bool, Option("--in-place", help="With --to shell: change the scripts.")]
NoClean = Annotated[bool, Option("--no-clean", help="With --to shell: make only a port's edits.")]
Interpreter = Annotated[
    str | None, Option("--python", metavar="PATH", help="The interpreter to name in the shebang.")
]
Runtime = Annotated[
    Literal["inline", "shared"],
    Option(help="Put the helpers in each launcher, or in one file per folder."),
]
Relink = Annotated[bool, Option("--relink", help="Point calls of scripts at their conversions.")]
Verify = Annotated[bool, Option("--verify", help="Compare each script and output in a sandbox.")]
ReportFile = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write one page for reviewing the results.")
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="List what the summary would only count.")]
Diff = Annotated[bool, Option("--diff", help="Write nothing; show how the outputs would change.")]
Check = Annotated[bool, Option("--check", help="Write nothing; list outputs that would change.")]
Force = Annotated[bool, Option("--force", help="Replace outputs that exist or were edited.")]


def check_paths(paths: list[str]) -> None:
    if "" in paths:  # an unset variable must not stand for the whole current folder
        raise typer.BadParameter("a path is empty", param_hint="PATH")
    if "-" in paths and len(paths) > 1:
        raise typer.BadParameter("- cannot be mixed with other paths", param_hint="PATH")


def check_conversion_flags(options: Options, verify: bool, from_stdin: bool) -> None:
    try:
        options.check()
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    given = {
        "--python": options.python,
        "--runtime": options.shared_runtime,
        "--relink": options.relink,
        "--in-place": options.in_place,
        "--no-clean": not options.clean,
        "--verify": verify,
    }
    for flag, value in given.items():
        if value and flag not in options.target.flags:
            names = [name for name in TARGETS if flag in load_target(name).flags]
            raise typer.BadParameter(f"{flag} goes with --to {' or '.join(names)}")
    if from_stdin and (verify or options.in_place):
        raise typer.BadParameter("--verify and --in-place need files, not standard input")
    if verify and options.shared_runtime and not options.write:
        raise typer.BadParameter("--verify with --runtime shared needs the outputs written")
    if verify and options.in_place and options.write:
        raise typer.BadParameter(
            "--verify needs the originals, which --in-place replaces; try it with --diff first"
        )
    if options.folder and os.path.islink(options.folder) and not os.path.isdir(options.folder):
        raise typer.BadParameter("-o names a link that leads to no folder")


def check_report(report: Path | None, force: bool, scripts: Iterable[str]) -> None:
    from transpile.driver.convert.report_file import why_not_writable

    if report and (reason := why_not_writable(report, force, map(Path, scripts))):
        raise typer.BadParameter(terminal.printable(reason), param_hint="--report")


def environment_of(entries: list[str] | None) -> dict[str, str]:
    """The values of --env."""
    parts = [entry.partition("=") for entry in entries or ()]
    if not all(equals and name.isascii() and name.isidentifier() for name, equals, _ in parts):
        # The entry is not echoed: it may be a secret without its name.
        raise typer.BadParameter("expected NAME=VALUE", param_hint="--env")
    return {name: value for name, _, value in parts}
