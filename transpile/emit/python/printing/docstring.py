"""The launcher's docstring, which is also what `--help` prints."""

import re
import textwrap
from typing import NamedTuple

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands.builtins import ONLY_BUILTIN
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.values import Origin
from transpile.model.job import Job
from transpile.model.launch.launches import Launch, launches
from transpile.model.secret_spans import secrets_of
from transpile.secrets import Secrets
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk

_PLAIN_NAME = re.compile(r"[\w.+*-]+", re.ASCII)
_UNKNOWN = re.compile(r"\$\(\(.*?\)\)|\$\(.*?\)|\$\{.*?\}|\$\w+")
_EVERYONE_HAS = frozenset({"HOME", "PATH", "PWD", "USER", "HOSTNAME"})
_OPTION = re.compile(r"--?\w[\w.-]*", re.ASCII)
_DEFAULT = re.compile(r"[\w./,:+-]{1,50}", re.ASCII)
_FIXED_BLANK = "\N{NO-BREAK SPACE}"
_WIDTH = 96
_MOST_PROGRAMS = 4
_BUDGET = 4000  # for the search of launches
_HOUSEKEEPING = ONLY_BUILTIN | frozenset(
    """awk basename cat cp cut date dirname echo expr false grep head ls mkdir mv printf pwd
    readlink realpath rm sed seq sleep sort tail tee touch tr true wc""".split()
)


class UsageText(NamedTuple):
    docstring: str
    offers_help: bool  # the launcher answers `--help` with it


def _handles_help(index: ScriptIndex, options: list[py.ScriptOption]) -> bool:
    """Does the script look for `--help` itself, or can getopts take it for one of its own?"""
    tests: list[n.Node] = [*index.nodes_of(n.Conditional), *index.named("[", "test")]
    tests += [word for arm in index.nodes_of(n.CaseArm) for word in arm.patterns]
    texts = (one for test in tests for one in walk(test) if isinstance(one, n.Literal | n.Quoted))
    lacks_h = options and all(one.name != "-h" for one in options)
    parses = index.named("getopt") or (index.named("getopts") and not lacks_h)
    return bool(parses) or any("help" in one.text for one in texts)


def _purpose(job: Job) -> str:
    found = launches(job, environment=False, limit=1, budget=_BUDGET)
    own = [one for one in found if one.stages[0].call.span.source is job.script.source]
    chosen = [one for one in own if one.launcher] or own
    for launch in sorted(reversed(chosen), key=lambda one: -len(one.variant.words)):
        program = launch.program
        name = _UNKNOWN.sub("*", program.name).rsplit("/", 1)[-1] if program else ""
        if _PLAIN_NAME.fullmatch(name) and name != "*":
            return f"Launch {name}{_subcommand(launch, name)}{_means(launch)}."
    if chosen and chosen[-1].launchers:
        return f"Launch a job{_means(chosen[-1])}."
    programs = [one.name for one in job.calls if one.name and one.name not in _HOUSEKEEPING]
    names = [one.rsplit("/", 1)[-1] for one in programs if one not in job.index.functions]
    shown = list(dict.fromkeys(filter(_PLAIN_NAME.fullmatch, names)))
    return f"Run {', '.join(shown)}." if 0 < len(shown) <= _MOST_PROGRAMS else "Run the job."


def _subcommand(launch: Launch, name: str) -> str:
    """The `sft` of `swift sft`."""
    first = str(launch.program.arguments[0]) if launch.program and launch.program.arguments else ""
    is_tool = name.isalpha() and not launch.launchers
    return f" {first}" if is_tool and re.fullmatch("[a-z]{2,12}", first) else ""


def _means(launch: Launch) -> str:
    """The launcher as the script spells it."""
    if not launch.launchers:
        return ""
    layer = launch.launchers[0]
    words = [str(one).rsplit("/", 1)[-1] for one in layer.command]
    is_plain = words and all(map(_PLAIN_NAME.fullmatch, words))
    return f" with {' '.join(words) if is_plain else layer.spec.id}"


def _listed(title: str, names: list[str]) -> list[str]:
    text = f"{title}: {' '.join(names)}"
    lines = textwrap.wrap(text, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    return [line.replace(_FIXED_BLANK, " ") for line in lines] if names else []


def _shown(option: py.ScriptOption, secrets: Secrets) -> str:
    """With its default, unless that is a secret or would not read as one short word."""
    if not option.separator:
        return f"[{option.name}]"
    is_secret = secrets.mask(option.default, behind=option.name) != option.default
    value = option.default if _DEFAULT.fullmatch(option.default) and not is_secret else "VALUE"
    return f"[{option.name}{option.separator}{value}]".replace(" ", _FIXED_BLANK)


def usage_text(job: Job, module: py.LauncherModule, plan: Variables) -> UsageText:
    argument_names = module.argument_names
    unread = {
        one.name
        for one in plan.by_symbol.values()
        if one.starts_empty and one.writes and one.mentions[0].writes
    }
    inputs = [one for one in job.inputs if one.span.source is job.script.source]
    given = [one for one in inputs if one.origin is Origin.ARGUMENT]
    names = {
        int(one.name): one.stored_in or f"arg{one.name}" for one in given if one.name.isdigit()
    }
    in_loop = any(call.name == "shift" and call.context.loop for call in job.calls)
    names = argument_names if in_loop else names | argument_names
    arguments = [
        names.get(place, "unused").upper() for place in range(1, min(max(names, default=0), 40) + 1)
    ]
    with_default = {
        int(one.name) for one in given if one.name.isdigit() and one.default is not None
    }
    for place in with_default.intersection(range(1, len(arguments) + 1)):
        arguments[place - 1] = f"[{arguments[place - 1]}]"
    arguments += ["[ARG...]"] * (in_loop or any(one.name == "@" for one in given))
    variables = [
        one.name for one in inputs if one not in given and one.name not in _EVERYONE_HAS | unread
    ]
    offers_help = not _handles_help(job.index, module.options)
    options = [
        _shown(one, secrets_of(job))
        for one in module.options
        if offers_help and _OPTION.fullmatch(one.name)
    ]
    details = [
        *_listed("Arguments", arguments),
        *_listed("Options", list(dict.fromkeys(options))),
        *_listed("Environment", variables),
    ]
    if plan.fold:
        submit = " [--submit]" * ("batch_command_line" in module.features)
        passed = " [-- ARG...]" if arguments or options else ""
        usage = f"Usage: RECIPE [--set NAME=VALUE]... [--dry-run]{submit}{passed}, or --list"
        details = [usage, *details[arguments == ["[ARG...]"] :]]
        offers_help = False  # its command line answers
    lines = [_purpose(job), *(["", *details, ""] if details else [])]
    return UsageText("\n".join(lines), offers_help)
