"""The few programs that Python does as well itself: `mkdir -p`, sleep and touch."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import programs
from transpile.emit.python.lower.translator import Translator, Want
from transpile.emit.python.lower.words import arguments
from transpile.model.index.builtin_options import split_options
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_PROGRAMS = {"mkdir": {"p"}, "sleep": set(), "touch": set()}  # with their options
_SECONDS = {"m": 60, "h": 3600}


def native_program(t: Translator, command: n.Command, want: Want) -> bool:
    if not isinstance(command, n.Simple) or command.redirects or command.assignments:
        return False
    name = command_name(command) or ""
    if name not in _PROGRAMS or not programs.is_program(t, command):
        return False
    options, words = split_options(command.words[1:])
    later_option = any(written_text(word).startswith("-") for word in words)
    if not words or later_option or options.keys() != _PROGRAMS[name]:
        return False
    if name != "mkdir":
        given = arguments.items(t, words)
        seconds = (given[0].constant or "") if len(given) == 1 else ""
        if name == "sleep" and (found := re.fullmatch(r"([0-9]{1,6})([smh]?)", seconds)):
            count, unit = py.number(int(found[1])), _SECONDS.get(found[2])
            name, given = (
                "pause",
                [py.integer_operation(count, "*", py.number(unit)) if unit else count],
            )
        t.finish(t.invoke(name, *given), want)
        return True
    ends_script = _failure_ends_script(t, command)
    if not ends_script and (want is not Want.NOTHING or t.index.traps("ERR")):
        return False  # the program gives the status
    given = arguments.items(t, words)
    t.emit(py.call("makedirs", *given) if ends_script else t.invoke("mkdir", *given))
    t.finish(None, want)
    return True


def _failure_ends_script(t: Translator, command: n.Simple) -> bool:
    settings, frame = t.facts.before(command), t.frame
    if frame.may_fail or frame.function or frame.nested or t.index.traps("ERR"):
        return False
    if settings.after_source and t.variables.has_sources:
        return False
    # If another one has to go on after a failure, its helper serves both.
    return all(t.facts.before(one).errexit is Truth.YES for one in t.index.named("mkdir"))
