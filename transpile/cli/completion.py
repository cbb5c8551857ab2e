"""`transpile completion SHELL`: print a completion script, made from the commands' own options.

Typer's completion cannot offer a default command beside subcommands, and starts Python at each Tab.
"""

from enum import Enum, EnumMeta
from typing import Annotated, NamedTuple, get_args, get_type_hints

import typer

from transpile.cli import terminal
from transpile.cli.app import DEFAULT_COMMAND, SUBCOMMANDS, build


class Shell(str, Enum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


class _Flag(NamedTuple):
    names: tuple[str, ...]
    help: str
    takes_value: bool = False
    choices: tuple[str, ...] = ()


def completion_command(
    shell: Annotated[Shell, typer.Argument(metavar="SHELL", help="bash, zsh or fish.")],
) -> None:
    """Print the completion script for a shell. No file is changed.

    \b
    bash: eval "$(transpile completion bash)"
    zsh:  eval "$(transpile completion zsh)"    # after compinit
    fish: transpile completion fish | source
    """
    commands = {name: _flags(name) for name in (*SUBCOMMANDS, DEFAULT_COMMAND)}
    write = {Shell.BASH: _bash, Shell.ZSH: _zsh, Shell.FISH: _fish}[shell]
    terminal.Bar().advance("\n".join(write(commands)) + "\n")


_SHELLS = " ".join(shell.value for shell in Shell)


def _flags(command: str) -> list[_Flag]:
    flags = {
        "--help": _Flag(("--help", "-h"), "Show the help."),
        "--version": _Flag(("--version",), "Show the version."),
    }
    app = build(command)
    types = get_type_hints(app.registered_commands[0].callback)
    for option in typer.main.get_command(app).params:
        name = option.opts[0]
        if not name.startswith("-"):
            continue
        kinds = get_args(types[option.name or ""]) or [types[option.name or ""]]
        choices = tuple(
            member.value
            for kind in kinds
            if isinstance(kind, EnumMeta)
            for member in list[Enum](kind)
        )
        flags[name] = _Flag(
            tuple(option.opts),
            getattr(option, "help", None) or "",
            bool not in kinds,
            _accelerators() if name in ("--accelerator", "--from") else choices,
        )
    return list(flags.values())


def _accelerators() -> tuple[str, ...]:
    entries = terminal.rules_or_exit([]).entries
    return tuple(
        name
        for (kind, name), entry in entries.items()
        if kind == "accelerator" and not getattr(entry, "detect_only", False)
    )


def _bash(commands: dict[str, list[_Flag]]) -> list[str]:
    lines = [
        "_transpile() {",
        "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} flags= words=",
        "  COMPREPLY=()",
        "  [[ $word == = ]] && word=  # bash splits --to=shell into three words",
        "  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}",
        f"  ((COMP_CWORD == 1)) && words='{' '.join(SUBCOMMANDS)}'",
        f"  [[ $COMP_CWORD == 2 && $before == completion ]] && words='{_SHELLS}'",
        "  case ${COMP_WORDS[1]} in",
    ]
    for name, flags in commands.items():
        lines += [
            f"  {'*' if name == DEFAULT_COMMAND else name})",
            f"    flags='{' '.join(one for flag in flags for one in flag.names)}'",
            "    case $before in",
            *(
                f"    {'|'.join(flag.names)}) words='{' '.join(flag.choices)}' ;;"
                for flag in flags
                if flag.choices
            ),
            "    esac ;;",
        ]
    return [
        *lines,
        "  esac",
        "  [[ $word == -* ]] && words=$flags",
        '  COMPREPLY=($(compgen -W "$words" -- "$word"))',
        "  if ((COMP_CWORD == 1 && ${#COMPREPLY[@]})); then  # a path may begin like a subcommand",
        "    compopt -o filenames 2> /dev/null",
        '    while IFS= read -r words; do COMPREPLY+=("$words"); done < <(compgen -f -- "$word")',
        "  fi",
        "}",
        "complete -o default -F _transpile transpile",
    ]


def _zsh(commands: dict[str, list[_Flag]]) -> list[str]:
    lines = ["_transpile() {", "  case ${${words[2,CURRENT-1]}[1]} in"]
    for name, flags in commands.items():
        if name == DEFAULT_COMMAND:
            lines += ["  *)", f"    ((CURRENT == 2)) && compadd {' '.join(SUBCOMMANDS)}"]
        else:
            lines += [f"  {name})", "    shift words; ((CURRENT--))"]
        lines.append("    _arguments -S \\")
        for flag in flags:
            text = flag.help.translate({ord(mark): f"\\{mark}" for mark in "[]:"})
            value = f"({' '.join(flag.choices)})" if flag.choices else "_files"
            for one in flag.names:
                joiner = "=" if one.startswith("--") else "+"
                spec = f"{joiner}[{text}]:value:{value}" if flag.takes_value else f"[{text}]"
                lines.append(f"      {_quoted(f'*{one}{spec}')} \\")
        rest = f"1:shell:({_SHELLS})" if name == "completion" else "*:path:_files"
        lines.append(f"      '{rest}' ;;")
    return [*lines, "  esac", "}", "compdef _transpile transpile"]


def _fish(commands: dict[str, list[_Flag]]) -> list[str]:
    lines = [
        "function __transpile_runs",
        "  set -l words (commandline -opc)",
        f'  contains -- "$words[2]" {" ".join(SUBCOMMANDS)}; or set words[2] {DEFAULT_COMMAND}',
        '  test "$words[2]" = $argv[1]',
        "end",
        f"complete -c transpile -n '__transpile_runs completion' -f -a '{_SHELLS}'",
    ]
    first = "complete -c transpile -n 'test (count (commandline -opc)) = 1'"
    lines += [f"{first} -a {name} -d {_quoted(one.summary)}" for name, one in SUBCOMMANDS.items()]
    for name, flags in commands.items():
        for flag in flags:
            words = [f"complete -c transpile -n '__transpile_runs {name}'"]
            words += [f"-l {one[2:]}" if one[1] == "-" else f"-s {one[1]}" for one in flag.names]
            if flag.takes_value:
                words.append(f"-x -a '{' '.join(flag.choices)}'" if flag.choices else "-r")
            lines.append(f"{' '.join(words)} -d {_quoted(flag.help)}")
    return lines


def _quoted(text: str) -> str:
    """For zsh and fish alike."""
    return "'" + text.replace("'", "'\\''") + "'"
