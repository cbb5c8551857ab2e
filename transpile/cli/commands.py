"""The typer application: its commands, the default one, and shell completion."""

import os
from difflib import get_close_matches
from typing import Annotated, Any, Literal

import typer
from typer.completion import get_completion_script  # type: ignore[attr-defined]
from typer.core import TyperGroup

from transpile.cli import terminal
from transpile.cli.diff import ScriptsThenArguments, diff_command
from transpile.cli.flags import Version
from transpile.cli.fold import fold_command
from transpile.cli.inspect import inspect_command
from transpile.cli.lint import lint_command
from transpile.cli.rules import rules_command
from transpile.cli.server import server_command
from transpile.cli.verify import verify_command

_CONVERT = "transpile PATH..."
# What other tools call these commands.
_SYNONYMS = {
    "convert": _CONVERT,
    "translate": _CONVERT,
    "transpile": _CONVERT,
    "port": f"{_CONVERT} --launcher NAME",
    "clean": f"{_CONVERT} --to shell",
    "format": f"{_CONVERT} --to shell",
    "fmt": f"{_CONVERT} --to shell",
    "compare": "transpile diff",
    "check": "transpile lint",
    "fix": "transpile lint --fix",
    "lsp": "transpile server",
    "show": "transpile inspect",
    "help": "transpile --help",
    "version": "transpile --version",
}
_SETTINGS = {"help_option_names": ["-h", "--help"]}


class _ConvertByDefault(TyperGroup):
    """A command line that does not begin with a command's name is one for converting.

    That command gets the names of the others as its context's `obj`.
    """

    def make_context(self, info_name: Any, args: list[str], *rest: Any, **extra: Any) -> Any:
        if args and args[0] in self.commands:
            return super().make_context(info_name, args, *rest, **extra)
        if args and not extra.get("resilient_parsing"):  # which is set during completion
            _refuse_misspelt(args[0], list(self.commands))
        from transpile.cli.convert import convert_command

        converting = typer.Typer(add_completion=False, rich_markup_mode=None)
        converting.command(context_settings=_SETTINGS, epilog=self._listing())(convert_command)
        command = typer.main.get_command(converting)
        return command.make_context(info_name, args, *rest, obj=list(self.commands), **extra)

    def invoke(self, ctx: Any) -> Any:
        return super().invoke(ctx) if ctx.command is self else ctx.command.invoke(ctx)

    def _listing(self) -> str:
        lines = [f"  transpile {name} {one.short_help}" for name, one in self.commands.items()]
        return "\n".join(["\b", "Other commands, each with its own --help:", *lines])  # \b: no wrap


def _refuse_misspelt(word: str, commands: list[str]) -> None:
    """Otherwise `transpile lnit a.sh` would report a missing file, and convert a.sh."""
    if not word.isalpha() or os.path.lexists(word):
        return
    known = _SYNONYMS | {name: f"transpile {name}" for name in commands}
    near = get_close_matches(word.lower(), [*commands, "convert"], 1, cutoff=0.66)
    if meant := known.get(word.lower()) or (known[near[0]] if near else None):
        message = f"no command or file is named {word}; did you mean `{meant}`?"
        terminal.show_message(f"transpile: error: {message}")
        raise typer.Exit(2)


def completion_command(
    shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument(metavar="SHELL")],
    version: Version = False,
) -> None:
    """Print the completion script for a shell. No file is changed.

    \b
    bash: eval "$(transpile completion bash)"
    zsh:  eval "$(transpile completion zsh)"    # after compinit
    fish: transpile completion fish | source
    """
    variable = "_TRANSPILE_COMPLETE"  # typer's name for it
    script = get_completion_script(prog_name="transpile", complete_var=variable, shell=shell)
    terminal.show_result(script + "\n")


app = typer.Typer(
    cls=_ConvertByDefault,
    context_settings=_SETTINGS,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# The short help is the command's line in `transpile --help`.
app.command("fold", short_help="PATH...: replace near-copies with one launcher")(fold_command)
app.command("lint", short_help="PATH...: find the faults that waste a queued job")(lint_command)
app.command("server", short_help="(for editors): give findings while you type")(server_command)
app.command("inspect", short_help="SCRIPT: show a job without running it")(inspect_command)
app.command(
    "diff", cls=ScriptsThenArguments, short_help="SCRIPT SCRIPT...: show what differs between jobs"
)(diff_command)
app.command("verify", short_help="ORIGINAL CONVERTED: compare them in a sandbox")(verify_command)
app.command("rules", short_help="[ID]: list the rules and packs, or explain one")(rules_command)
app.command("completion", short_help="SHELL: print its completion script")(completion_command)
