"""Started programs: alone, in pipelines, in subshells and in the background."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import chain

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import (
    bash_steps,
    builtins,
    echo,
    evaluation,
    functions,
    redirects,
    self_kill,
    statements,
)
from transpile.emit.python.lower.translator import Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments, variable_reads, word_text
from transpile.emit.python.lower.words.argument_lists import argument_list
from transpile.emit.python.lower.words.option_groups import LoweredArgument
from transpile.emit.python.plan.variable_scopes import DEFAULTING
from transpile.model.index.script_index import LOOPS
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import flat_parts, written_text
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_AWK_FORMULA = re.compile(
    r'BEGIN *\{ *printf *"(?P<layout>%[\d.]*[dfg](\\n)?)" *, *(?P<formula>[\0\d.*/+()-]+) *\}'
)


@dataclass
class Process:
    """One command, ready to be handed to a helper."""

    command: py.Expr  # a list of arguments, or a function
    env: py.Expr | None = None
    streams: redirects.Streams = field(default_factory=dict)
    is_function: bool = False

    @property
    def options(self) -> list[py.Expr]:
        return py.keywords(([("env", self.env)] if self.env else []) + list(self.streams.items()))


def _startable(t: Translator, stage: Process) -> Process:
    """A program whose options `subprocess` takes, or else a subshell that applies them itself."""
    if not stage.is_function and redirects.suit_popen(t, stage.streams):
        return stage
    function = stage.command
    if not stage.is_function:
        given = [stage.command, *replace(stage, streams={}).options]
        function = py.call("partial", py.global_name("replace_process"), *given)
    elif stage.env:
        function = py.call("partial", py.global_name("call"), function, stage.env)
    t.note_machinery(t.frame.command, "this runs in a subshell")
    return Process(py.call("Subshell", function, *py.keywords(stage.streams.items())))


def stage_arguments(t: Translator, stages: list[Process]) -> list[py.Expr]:
    """The commands of a pipeline, and then the options of the first."""
    first, *rest = (_startable(t, one) for one in stages)
    later = (
        py.call("Command", one.command, *one.options) if one.options else one.command
        for one in rest
    )
    return [first.command, *later, *first.options]


def prefix_environment(t: Translator, command: n.Simple) -> py.Expr | None:
    values: dict[str, py.Expr] = {}
    for one in command.assignments:
        if one.append or one.index or not isinstance(one.value, n.Word):
            raise Unsupported(one, "this kind of assignment ahead of a command")
        with t.within(overlay={**t.frame.overlay, **values}):
            value = py.as_str(word_text.text(t, one.value))
        later = [seen for seen in t.index.inside(command) if seen.position >= one.span.end]
        is_call = not isinstance(value, py.Str | py.StackedStr) and py.call_count(value)
        if is_call and any(seen.name == one.name for seen in later):
            value = t.hold(one.name, value)
        values[one.name] = value
    return (
        py.dictionary((py.string(name), value) for name, value in values.items())
        if values
        else None
    )


def _shell_text(t: Translator, word: n.Word) -> py.Expr | None:
    """The text after `bash -c`, without the indentation of its lines where that is safe."""
    if not word.parts or not all(isinstance(part, n.DoubleQuoted) for part in word.parts):
        return None
    inner = [node for node in walk(word) if isinstance(node, n.Param)]
    if re.search(r"['\"\\]|<<", written_text(word)) or "\n" not in word.span.text:
        return None
    if any(node.name == "@" or node.index for node in inner):
        return None
    rows = word_text.rows(t, word)
    for before, row in zip(rows, rows[1:], strict=False):
        if isinstance(before[-1], str) and before[-1][-1:].isspace() and isinstance(row[0], str):
            row[0] = row[0].lstrip(" \t")
    if rows[0] == ["\n", ""][: len(rows[0])] or "".join(map(str, rows[0])) == "\n":
        rows = rows[1:]
    return py.stacked(rows)


def _awk_formula(t: Translator, words: tuple[n.Word, ...]) -> py.Expr | None:
    """`awk 'BEGIN{printf "%.3f\\n", '$A'/'$B'}'`, whose values bash splits."""
    if len(words) != 2 or literal_text(words[0]) != "awk" or "\0" not in written_text(words[1]):
        return None
    found = _AWK_FORMULA.fullmatch(written_text(words[1]))
    values = [one for one in flat_parts(words[1]) if not isinstance(one[0], n.Literal | n.Quoted)]
    is_loose = all(isinstance(part, n.Param) and not quoted for part, quoted in values)
    if not found or not is_loose or variable_reads.field_separators(t, words[1]):
        return None
    own = found["formula"].split("\0")
    pieces = [word_text.part_text(t, part) for part, _ in values]
    formula = py.concat(own[0], *chain.from_iterable(zip(pieces, own[1:], strict=True)))
    return py.call(
        "awk_formula", py.string(found["layout"]), py.as_str(formula), gives=py.Type.LIST
    )


def argv(t: Translator, command: n.Simple, words: tuple[n.Word, ...]) -> py.Expr:
    if formula := _awk_formula(t, words):
        return formula
    found: list[LoweredArgument] = []
    for before, word in zip((None, *words), words, strict=False):
        follows_c = before is not None and literal_text(before) in ("-c", "-lc")
        shell = len(found) > 1 and (found[-2].value.constant or "").endswith("sh")
        if follows_c and shell and (text := _shell_text(t, word)) is not None:
            found.append(LoweredArgument(word, t.hold("shell_text", text)))
        else:
            found += arguments.arguments(t, [word], before)
    value = argument_list(t, found, command.span, numbers=True)
    room = py.LINE_WIDTH - (40 if command.redirects or command.assignments else 20)
    long = py.is_multiline(value) or py.width(value) > room
    tool = literal_text(words[0]) or "" if words else ""
    name = f"{tool}_command" if tool.isalpha() and t.rules.is_tool(tool) else "command"
    return t.hold(name, value) if long and not t.frame.lazy and is_new_list(value) else value


def is_new_list(value: py.Expr) -> bool:
    return isinstance(value, py.Display | py.ListComp)


def program_stage(t: Translator, command: n.Simple, words: tuple[n.Word, ...]) -> Process:
    self_kill.keep_alive(t, words)
    found = t.echoed.pop(command, None) or evaluation.words_of(t, command)
    found = found or argv(t, command, words)
    is_printed = all(isinstance(part, n.CommandSub) for word in words for part in word.parts)
    is_printed = is_printed and py.uses_helper(found, "capture") and command_name(command) != "exec"
    found = py.call("or_its_status", found) if is_printed else found
    env, streams = prefix_environment(t, command), redirects.streams(t, command.redirects)
    return Process(found, env, streams, is_function=is_printed)


def as_function(
    t: Translator, node: n.Command | n.Block, name: str, forked: bool = True
) -> py.Expr:
    """A command as a Python function that takes nothing and returns its status."""
    changes = {"nested": True, "forked": forked, "loops": 0, "lazy": False, "status_source": None}
    with t.collecting(definitions=[], **changes) as body:
        if isinstance(node, n.Block):
            statements.block(t, node, Want.RETURN)
        else:
            statements.statement(t, node, Want.RETURN)
    only = body[0] if len(body) == 1 else None
    if isinstance(only, py.Jump) and only.keyword == "return" and only.value and not only.comment:
        if not py.is_multiline(only.value) and py.STATUS not in only.value.nodes:
            return py.lambda_of(only.value)
    symbol = t.new_symbol(name)
    t.frame.definitions.append(py.FunctionDef(symbol, (), "int", body, origin=t.origin))
    return py.read_of(symbol)


def is_program(t: Translator, command: n.Command) -> bool:
    if not isinstance(command, n.Simple) or not command.words or command in t.facts.steps:
        return False
    if functions.is_call(t, command) or bash_steps.is_step(command):
        return False
    name = command_name(command)
    if name is None:
        builtins.refuse_hidden_builtin(t, command)
    return name not in builtins.ONLY_BUILTIN | {"echo", "printf", "pwd"}


def can_expand_ahead(t: Translator, command: n.Node) -> bool:
    """Can the launcher expand the words that bash would expand in a process of their own?"""
    mentions = t.index.inside(command)
    if any(mention.writes for mention in mentions):
        return False
    hidden = isinstance(t.index.parents.get(command), n.Pipeline)
    if t.facts.before(command).errexit is Truth.YES and (
        not hidden or t.facts.before(command).pipefail is Truth.YES
    ):
        return True  # an unset variable ends the script there too
    return not any(
        isinstance(node := mention.node, n.Param)
        and t.facts.read(node).may_be_unset
        and mention.name not in ("@", "*", "#", "?", "0", "HOME", "PATH", "BASH_SOURCE")
        and (
            "?" in node.operator
            or node.operator not in DEFAULTING
            and t.variables.must_be_set(node)
        )
        for mention in mentions
    )


def stage(t: Translator, command: n.Command) -> Process:
    """A command that runs in a process of its own."""
    if isinstance(command, n.Simple) and can_expand_ahead(t, command):
        if (
            command_name(command) == "eval"
            and (built := evaluation.built_command(t, command)) is not None
        ):
            return Process(
                built, prefix_environment(t, command), redirects.streams(t, command.redirects)
            )
        if is_program(t, command):
            return program_stage(t, command, command.words)
    if isinstance(command, n.Simple) and command_name(command) == "eval":
        evaluation.warn_of_status(t, command)
    inner = command.command if isinstance(command, n.Redirected) else command
    found = redirects.streams(t, command.redirects) if isinstance(command, n.Redirected) else {}
    body = inner.body if isinstance(inner, n.Subshell | n.Group) else inner
    return Process(as_function(t, body, "part"), streams=found, is_function=True)


def stages(t: Translator, command: n.Command) -> list[Process]:
    if not isinstance(command, n.Pipeline) or command.negated or command.timed:
        return [stage(t, command)]
    return _piped(t, command)


def _piped(t: Translator, pipeline: n.Pipeline) -> list[Process]:
    self_kill.warn_of_ps(t, pipeline)
    commands, operators = list(pipeline.commands), [*pipeline.operators, ""]
    given = None
    if len(commands) > 1 and not t.index.of("PIPESTATUS") and not _has_input(commands[1]):
        if operators[0] == "|" and (given := echo.printed_text(t, commands[0])) is not None:
            commands, operators = commands[1:], operators[1:]
    found = [stage(t, command) for command in commands]
    for one, operator in zip(found, operators, strict=True):
        if operator == "|&":
            if "stderr" in one.streams:
                raise Unsupported(pipeline, "one stream is redirected twice")
            one.streams["stderr"] = redirects.STDOUT
    if given is not None:
        found[0].streams = {"stdin": redirects.from_text(given), **found[0].streams}
    return found


def _has_input(command: n.Command) -> bool:
    given = command.redirects if isinstance(command, n.Simple | n.Redirected) else ()
    return any(one.operator.startswith("<") for one in given)


def pipeline(t: Translator, node: n.Pipeline, want: Want) -> None:
    found = _piped(t, node)
    if len(found) == 1 and not found[0].is_function:
        return run(t, found[0], want)
    given = stage_arguments(t, found)
    is_plain = not any(py.is_call_of(one, "Command", "Subshell") for one in given)
    is_pair = len(found) == 2 and is_plain and "stdout" not in found[0].streams
    t.finish(t.invoke("run_piped" if is_pair else "pipeline", *given), want)


def run(t: Translator, found: Process, want: Want) -> None:
    t.finish(status_of_running(t, found), want)


def status_of_running(t: Translator, found: Process) -> py.Expr:
    printed = py.call_arguments(found.command, "or_its_status")
    if printed and not found.options:
        return t.invoke("run_printed", *printed)
    if not found.is_function:
        return t.invoke("run", *stage_arguments(t, [found]))
    t.note_machinery(t.frame.command, "this changes the launcher's own streams or variables")
    return t.invoke("call", found.command, *found.options)


def _may_keep_input(t: Translator, job: n.Background) -> bool:
    """Can bash leave a background job the script's input, in place of /dev/null?

    It does in a block whose input is redirected, and bash 5.2 also for a loop's second job.
    """
    if isinstance(job.command, n.Pipeline) or _has_input(job.command):
        return False
    holders = list(t.index.ancestors(job))
    if any(isinstance(one, n.Redirected) and _has_input(one) for one in holders):
        return True
    block = holders[0]
    earlier = block.commands[: block.commands.index(job)] if isinstance(block, n.Block) else ()
    in_loop = any(isinstance(one, LOOPS) for one in holders)
    return in_loop and any(isinstance(one, n.Background) for one in earlier)


def background(t: Translator, node: n.Background, want: Want) -> None:
    if _may_keep_input(t, node):
        message = "this background job reads /dev/null, where bash may leave it the script's input"
        t.warn(node, message)
    with t.within(may_fail=False):
        t.emit(py.call("background", *stage_arguments(t, stages(t, node.command))))
    t.finish(None, want)


def redirected(
    t: Translator, command: n.Command, given: tuple[n.Redirect, ...], want: Want
) -> None:
    """A command that the launcher runs itself, with its streams sent elsewhere meanwhile."""
    found = redirects.streams(t, given)
    with t.collecting() as body:
        statements.statement(t, command, want)
    written = py.call_arguments(found.get("stdout", py.NONE), "File")
    if len(found) == 1 and written and _does_nothing(command):  # `> log` empties a file
        appends = [py.Keyword("append", py.TRUE)] if written[1:] else []
        return t.finish(t.invoke("write", written[0], py.EMPTY, *appends), want)
    with_streams(t, found, body, want)


def _does_nothing(command: n.Command) -> bool:
    if not isinstance(command, n.Simple) or command.assignments:
        return False
    return [literal_text(word) for word in command.words] in ([], [":"], ["true"])


def with_streams(t: Translator, found: redirects.Streams, body: py.Suite, want: Want) -> None:
    context = py.call("redirection", *py.keywords(found.items()))
    t.note_machinery(t.frame.command, "this changes the launcher's own streams or variables")
    if not redirects.may_fail(found) or not py.has_code(body):
        return t.emit(py.With(context, body))
    opened = t.new_symbol("opened")
    clauses = [py.IfClause(py.read_of(opened), body)]
    if want is not Want.NOTHING:
        with t.collecting() as failed:
            t.finish(py.number(1), want)
        clauses.append(py.IfClause(None, failed))
    t.emit(py.With(context, [py.IfChain(clauses, origin=t.origin)], py.write_to(opened)))
