"""The few programs that Python does as well itself: mkdir, sleep and touch."""

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import programs
from transpile.emit.python.lower.translator import Translator, Want
from transpile.emit.python.lower.words import arguments
from transpile.model.index.builtin_options import split_options
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_PROGRAMS = {"mkdir": {"p"}, "sleep": set(), "touch": set()}  # with the options that they may have


def native_program(t: Translator, command: n.Command, want: Want) -> bool:
    if not isinstance(command, n.Simple) or command.redirects or command.assignments:
        return False
    name = command_name(command) or ""
    if name not in _PROGRAMS or not programs.is_program(t, command):
        return False
    options, words = split_options(command.words[1:])
    later_option = any(written_text(word).startswith("-") for word in words)
    if not words or later_option or not options.keys() <= _PROGRAMS[name]:
        return False
    no_parents = [py.Keyword("parents", py.FALSE)] if name == "mkdir" and not options else []
    t.finish(t.invoke(name, *arguments.items(t, words), *no_parents), want)
    return True
