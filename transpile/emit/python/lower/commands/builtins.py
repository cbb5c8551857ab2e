"""Bash's builtins."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import (
    bash_steps,
    declarations,
    echo,
    evaluation,
    programs,
    read,
    redirects,
    set_options,
    statements,
    traps,
)
from transpile.emit.python.lower.translator import Refusal, Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments, arithmetic, own_path, word_text
from transpile.model.index.builtin_options import split_options
from transpile.model.ir.option_words import lone_param
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

Handler = Callable[[Translator, n.Simple, Want], None]
# Builtins that no program of the same name can stand in for.
ONLY_BUILTIN = frozenset(
    """. : [ alias bg bind break builtin caller cd command compgen complete continue declare dirs
    disown enable eval exec exit export fc fg getopts hash help history jobs kill let local logout
    mapfile popd pushd read readarray readonly return set shift shopt source suspend test times trap
    type typeset ulimit umask unalias unset wait""".split()
)


def refuse_hidden_builtin(t: Translator, command: n.Simple) -> None:
    """A variable that stands as the command may name something that is no program."""
    param = lone_param(command.words[0])
    for text in (t.facts.result(param).constants or ()) if param else ():
        first = next(iter(text.split()), "")
        if first in ONLY_BUILTIN - {"test", "[", "kill"}:
            raise Unsupported(command, f"a variable holds the builtin {first}")
    second = literal_text(command.words[1]) if len(command.words) > 1 else None
    if param and second in ("cd", "export", "source", "pushd", "popd", "ulimit", "umask", "unset"):
        if t.facts.result(param).may_be_empty:  # a prefix such as $DRY_RUN
            raise Unsupported(command, f"the builtin {second} runs if ${param.name} is empty")


def _helper(name: str) -> Handler:
    def handle(t: Translator, command: n.Simple, want: Want) -> None:
        t.finish(t.invoke(name, *arguments.items(t, command.words[1:])), want)

    return handle


def _nothing(t: Translator, command: n.Simple, want: Want) -> None:
    """`:` and `true`, whose words matter only for what expanding them does."""
    for value in arguments.items(t, command.words[1:]):
        if py.program_count(value) or py.uses_helper(value, "stop", "required", "setting"):
            t.emit(value.value if isinstance(value, py.Starred) else value)
    failed = command_name(command) == "false"
    t.finish(t.checked(py.number(1)) if failed else None, want)


def _status_operand(t: Translator, command: n.Simple) -> py.Expr:
    found = arguments.arguments(t, command.words[1:2])
    if not found:
        return py.STATUS
    value = py.as_number(found[0].value)
    if value.type is py.Type.INT:
        return value if value.constant is None else py.number(int(value.constant) % 256)
    fallback = py.STATUS if found[0].many else py.number(0)
    return py.call("exit_code", py.as_list([found[0].text_item]), fallback, gives=py.Type.INT)


def _exit(t: Translator, command: n.Simple, want: Want) -> None:
    status = _status_operand(t, command)
    trapped = t.index.named("trap") and t.index.enclosing(command, n.Redirected)
    if t.frame.function is None and not (t.frame.nested or trapped):
        t.emit(py.Jump("return", status))
    else:
        t.emit(py.Jump("raise", py.call("SystemExit", status)))


def _return(t: Translator, command: n.Simple, want: Want) -> None:
    if t.frame.nested and not t.frame.forked:
        raise Unsupported(command, "return from a trap or a timed command")
    if t.frame.function is None:
        t.emit(py.call("complain", py.string("return: can only be used in a function")))
        return t.finish(t.checked(py.number(2)), want)
    t.emit(py.Jump("return", _status_operand(t, command)))


def _loop_control(t: Translator, command: n.Simple, want: Want) -> None:
    name = command_name(command) or ""
    if not t.frame.loops or [literal_text(word) for word in command.words[1:]] not in ([], ["1"]):
        raise Unsupported(command, f"{name} that leaves more than its own loop")
    if t.frame.loop_status:
        t.finish(None, Want.STORE)
    if name == "continue" and t.frame.before_continue is not None:
        arithmetic.perform(t, t.frame.before_continue)
    t.emit(py.Jump("break" if name == "break" else "continue"))


def _cd(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:])
    if set(options) - {"L"}:
        raise Unsupported(command, "cd with options")
    goes_back = [literal_text(word) for word in words] == ["-"]
    folders = [] if goes_back else arguments.items(t, words)
    _restore_pwd(t)
    t.finish(t.invoke("cd_back" if goes_back else "cd", *folders), want)


def _restore_pwd(t: Translator) -> None:
    """The helpers start from PWD, where bash starts from the folder that it is in."""
    if own_path.sets_pwd(t):
        t.emit(py.call("export", py.Keyword("PWD", own_path.current_folder(t))))


def _directory_stack(t: Translator, command: n.Simple, want: Want) -> None:
    name, words = command_name(command) or "", command.words[1:]
    if len(words) != (name == "pushd") or any(word.span.text[0] in "+-" for word in words):
        raise Unsupported(command, f"this form of {name}")
    _restore_pwd(t)
    t.finish(t.invoke(name, *[py.as_str(word_text.text(t, word)) for word in words]), want)


def _shift(t: Translator, command: n.Simple, want: Want) -> None:
    if len(command.words) == 1 and want is Want.NOTHING and not t.may_exit_on_error:
        return t.emit(py.Delete(py.Slicing(py.ARGV, None, 1)))
    counts = []
    for word in command.words[1:2]:
        count, param = word_text.text(t, word), lone_param(word)
        if param and count.type is not py.Type.INT and t.facts.result(param).may_be_empty:
            # An empty count vanishes, and `shift` then takes 1.
            count = py.either(py.as_str(count), py.string("1"), py.Type.STR)
        counts.append(arithmetic.integer(count, True))
    t.finish(t.invoke("shift", py.ARGV, *counts), want)


def _unset(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:])
    if set(options) - {"v"} or any(literal_text(word) in t.index.functions for word in words):
        raise Unsupported(command, "unset of a function")
    declarations.unset(t, command, words)
    t.finish(None, want)


def _exec(t: Translator, command: n.Simple, want: Want) -> None:
    words = command.words[1:]
    words = words[1:] if words and literal_text(words[0]) == "--" else words
    if not words:
        found = redirects.streams(t, command.redirects)
        t.note_machinery(command, "this changes the launcher's own streams or variables")
        return t.finish(t.invoke("redirect", *py.keywords(found.items())), want)
    if words[0].span.text.startswith("-"):
        raise Unsupported(command, "exec with options")
    stage = programs.program_stage(t, command, words)
    helper = "replace_redirected" if stage.streams else "replace_process"
    t.emit(py.Jump("return", py.call(helper, stage.command, *stage.options)))


def _let(t: Translator, command: n.Simple, want: Want) -> None:
    if command not in t.index.embedded:
        raise Unsupported(command, "let with text that is not plain arithmetic")
    statements.block(t, t.index.embedded[command], want)


def _eval(t: Translator, command: n.Simple, want: Want) -> None:
    if (built := evaluation.built_command(t, command)) is not None:
        found = redirects.streams(t, command.redirects)
        return programs.run(
            t, programs.Process(built, programs.prefix_environment(t, command), found), want
        )
    if (spelled := evaluation.spelled_out(t, command)) is not None:
        return statements.block(t, spelled, want)
    if command in t.index.embedded and not (command.redirects or command.assignments):
        return statements.block(t, t.index.embedded[command], want)
    if not bash_steps.loads_shell_hook(t, command):
        raise Unsupported(command, "eval of text that is only known at run time")
    bash_steps.environment_text(t, command, want)


def _command(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:])
    name = command_name(command)
    if name == "command" and not options and words and literal_text(words[0]) not in ONLY_BUILTIN:
        stage = programs.program_stage(t, command, words)
        if t.sourced.defines(literal_text(words[0]) or ""):  # `run` would call the function
            stage.command = py.listing([py.string("env"), py.spread(stage.command)])
        return programs.run(t, stage, want)
    found = looked_up(t, command)
    silent = is_silenced(command) or name == "hash"
    if found is None or (name != "command" and not silent):
        raise Unsupported(command, f"this form of {name}")
    if silent:
        status = py.status_of(found)
        return t.finish(t.checked(status), want)
    if command.redirects:
        raise Unsupported(command, f"this form of {name}")
    t.finish(t.invoke("show_path", found), want)


def looked_up(t: Translator, command: n.Simple) -> py.Expr | None:
    """The path that `command -v NAME`, `type NAME` or `hash NAME` finds."""
    options, words = split_options(command.words[1:])
    name = command_name(command)
    forms = {"command": ("v",), "type": ("", "p", "P"), "hash": ("",)}.get(name or "", ())
    if "".join(options) not in forms or len(words) != 1:
        return None
    text = literal_text(words[0])
    if text in ONLY_BUILTIN or text in t.index.functions:
        return py.string(text or "")
    return py.call("find_command", py.as_str(word_text.text(t, words[0])))


def is_silenced(command: n.Simple) -> bool:
    targets = [literal_text(one.target) for one in command.redirects]
    outputs = [one for one in command.redirects if one.descriptor in ("", "1")]
    return bool(outputs) and targets[0] == "/dev/null" and set(targets) <= {"/dev/null", "1"}


def _skipped(t: Translator, command: n.Simple, want: Want) -> None:
    """Builtins that change nothing which a launcher could see."""
    name = command_name(command)
    if name == "alias" and "expand_aliases" in t.sourced.shell_options:
        raise Refusal(command, "aliases change how the rest of the script is read")
    if name == "hash" and split_options(command.words[1:])[1]:
        return _command(t, command, want)
    if name == "disown" and t.index.named("wait"):
        t.warn(command, "after disown, the launcher's wait still waits for the job")
    t.finish(None, want)


def _jobs(t: Translator, command: n.Simple, want: Want) -> None:
    if [literal_text(word) for word in command.words[1:]] not in (["-p"], ["-pr"], ["-rp"]):
        raise Refusal(command, "only `jobs -p` can be asked of a launcher")
    t.emit(py.call("print_jobs"))
    t.finish(None, want)


def _job_numbers(name: str) -> Handler:
    def handle(t: Translator, command: n.Simple, want: Want) -> None:
        if any(word.span.text.startswith("%") for word in command.words):
            raise Refusal(command, "a launcher has no job numbers; keep $! instead")
        _helper(name)(t, command, want)

    return handle


def _wait(t: Translator, command: n.Simple, want: Want) -> None:
    if command.words[1:] or t.variables.has_traps and t.index.starts_jobs:
        return _job_numbers("wait")(t, command, want)
    t.finish(py.call("wait_all", gives=py.Type.INT) if t.index.starts_jobs else None, want)


# These take care of their own redirections.
REDIRECTING = frozenset({"exec", "eval", "command", "type", "hash", "read", "mapfile", "readarray"})


@cache
def handler(name: str | None) -> Handler | None:
    handlers: dict[str | None, Handler] = {
        **dict.fromkeys([":", "true", "false"], _nothing),
        **dict.fromkeys(["break", "continue"], _loop_control),
        **dict.fromkeys(["pushd", "popd"], _directory_stack),
        **dict.fromkeys(["command", "type"], _command),
        **dict.fromkeys(["alias", "unalias", "disown", "hash"], _skipped),
        **dict.fromkeys(["mapfile", "readarray"], read.mapfile),
        **{one: _helper(one) for one in ("ulimit", "umask")},
        "cd": _cd,
        "eval": _eval,
        "exec": _exec,
        "exit": _exit,
        "getopts": read.getopts,
        "jobs": _jobs,
        "kill": _job_numbers("kill"),
        "let": _let,
        "printf": echo.printf_to_variable,
        "read": read.read,
        "return": _return,
        "set": set_options.set_command,
        "shift": _shift,
        "shopt": set_options.shopt,
        "trap": traps.trap_command,
        "unset": _unset,
        "wait": _wait,
    }
    return handlers.get(name)
