"""Started programs: alone, in pipelines, in subshells and in the background."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from transpile.diagnostics import Diagnostic
from transpile.emit.python import (
    arguments,
    builtins,
    evaluation,
    functions,
    printing,
    redirects,
    statements,
    steps,
    texts,
)
from transpile.emit.python.code import (
    LINE_WIDTH,
    PROVIDED,
    READ,
    WRITE,
    Expr,
    Level,
    Type,
    as_str,
    call,
    dictionary,
    keywords,
    read_of,
    stacked,
    string,
    whole,
    width,
    write_to,
)
from transpile.emit.python.context import Translator, Unsupported, Want
from transpile.emit.python.option_tables import Argument, argument_list
from transpile.emit.python.own_path import OLD_NAME
from transpile.emit.python.tree import Clause, Compound, Line, Suite
from transpile.emit.python.variables import DEFAULTING
from transpile.model.index.usage import LOOPS
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import written_text
from transpile.model.job import Job
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_KILLERS = frozenset({"pkill", "killall"})
_MATCHES_LAUNCHER = "this pattern can match the launcher's own command line"


@dataclass
class Stage:
    """One command, ready to be handed to a helper."""

    command: Expr  # a list of arguments, or a function
    env: Expr | None = None
    streams: redirects.Streams = field(default_factory=dict)

    @property
    def arguments(self) -> list[Expr]:
        named = ([("env", self.env)] if self.env else []) + list(self.streams.items())
        return [self.command, *keywords(named)]

    @property
    def argument(self) -> Expr:
        return call("Command", *self.arguments) if self.env or self.streams else self.command


def stage_arguments(stages: list[Stage]) -> list[Expr]:
    return stages[0].arguments if len(stages) == 1 else [stage.argument for stage in stages]


def prefix_environment(t: Translator, command: n.Simple) -> Expr | None:
    values: dict[str, Expr] = {}
    for one in command.assignments:
        if one.append or one.index or not isinstance(one.value, n.Word):
            raise Unsupported(one, "this kind of assignment ahead of a command")
        with t.within(overlay={**t.frame.overlay, **values}):
            value = as_str(texts.text(t, one.value))
        later = [seen for seen in t.usage.inside(command) if seen.position >= one.span.end]
        if (
            value.pieces is None
            and "(" in value.code
            and any(seen.name == one.name for seen in later)
        ):
            value = t.hold(one.name, value)
        values[one.name] = value
    return dictionary((string(name), value) for name, value in values.items()) if values else None


def _shell_text(t: Translator, word: n.Word) -> Expr | None:
    """The text after `bash -c`, without the indentation of its lines where that is safe."""
    if not word.parts or not all(isinstance(part, n.DoubleQuoted) for part in word.parts):
        return None
    inner = [node for node in walk(word) if isinstance(node, n.Param)]
    if re.search(r"['\"\\]|<<", written_text(word)) or "\n" not in word.span.text:
        return None
    if any(node.name == "@" or node.index for node in inner):
        return None
    rows = texts.rows(t, word)
    for before, row in zip(rows, rows[1:], strict=False):
        if isinstance(before[-1], str) and before[-1][-1:].isspace() and isinstance(row[0], str):
            row[0] = row[0].lstrip(" \t")
    if rows[0] == ["\n", ""][: len(rows[0])] or "".join(map(str, rows[0])) == "\n":
        rows = rows[1:]
    return stacked(rows)


def argv(t: Translator, command: n.Simple, words: tuple[n.Word, ...]) -> Expr:
    found: list[Argument] = []
    for before, word in zip((None, *words), words, strict=False):
        follows_c = before is not None and literal_text(before) in ("-c", "-lc")
        shell = len(found) > 1 and (found[-2].value.constant or "").endswith("sh")
        if follows_c and shell and (text := _shell_text(t, word)) is not None:
            found.append(Argument(word, t.hold("shell_text", text)))
        else:
            found += arguments.arguments(t, [word], before)
    value = argument_list(t, found, command.span, numbers=True)
    room = LINE_WIDTH - (40 if command.redirects or command.assignments else 20)
    long = "\n" in value.code or width(value.code) > room
    movable = not t.frame.lazy
    return t.hold("command", value) if long and movable and value.code[0] == "[" else value


def program_stage(t: Translator, command: n.Simple, words: tuple[n.Word, ...]) -> Stage:
    _keep_alive(t, words)
    found = t.echoed.pop(command, None) or evaluation.words_of(t, command)
    found = found or argv(t, command, words)
    if all(isinstance(part, n.CommandSub) for word in words for part in word.parts):
        found = call("or_its_status", found) if "capture" in found.code else found
    return Stage(found, prefix_environment(t, command), redirects.streams(t, command.redirects))


def _keep_alive(t: Translator, words: tuple[n.Word, ...]) -> None:
    """A launcher is a Python process, and scripts begin by killing those."""
    texts_ = [written_text(word) for word in words]
    names = [text.rsplit("/", 1)[-1] for text in texts_[:3]]
    if _KILLERS.intersection(names) or "pgrep" in names or "pidof" in names:
        if not t.frame.lazy and "keep_name" not in t.features:
            t.emit(call("keep_name", OLD_NAME))
            if t.usage.top_statement(t.frame.command) is t.frame.command and not t.frame.nested:
                t.features.add("keep_name")
        if _matches_command_line(texts_):
            t.report("warning", words[0], _MATCHES_LAUNCHER)


def _matches_command_line(words: list[str]) -> bool:
    whole_line = any(re.fullmatch(r"-[a-z0-9]*f[a-z]*|--full", text) for text in words)
    return whole_line and any(re.search(r"python|\.py\b|\0", text) for text in words[1:])


def survive_hidden_killers(t: Translator, job: Job) -> None:
    """The same for a `pkill` in a variable, in shell text, or in another file."""
    for killer in job.calls:
        if PurePosixPath(killer.name or "").name not in _KILLERS:
            continue
        if killer.node in t.usage.parents and command_name(killer.node):
            continue
        if "keep_name" not in t.features:
            t.emit(call("keep_name", OLD_NAME))
            t.features.add("keep_name")
        if _matches_command_line([word.text or "\0" for word in killer.words]):
            t.diagnostics.append(Diagnostic.at("warning", killer.span, _MATCHES_LAUNCHER))


def _warn_of_ps(t: Translator, pipeline: n.Pipeline) -> None:
    first = pipeline.commands[0]
    if isinstance(first, n.Simple) and command_name(first) == "ps":
        if re.search(r"python|\.py\b", pipeline.span.text):
            t.report("warning", pipeline, _MATCHES_LAUNCHER)


def as_function(t: Translator, node: n.Command | n.Block, name: str, forked: bool = True) -> Expr:
    """A command as a Python function that takes nothing and returns its status."""
    changes = {"nested": True, "forked": forked, "loops": 0, "lazy": False, "deciding": None}
    with t.collecting(definitions=[], **changes) as body:
        if isinstance(node, n.Block):
            statements.block(t, node, Want.RETURN)
        else:
            statements.placed(t, node, Want.RETURN)
    only = body[0] if len(body) == 1 else None
    if isinstance(only, Line) and only.code.startswith("return ") and not only.comment:
        if WRITE not in only.code and "\n" not in only.code and "status#" not in only.code:
            return Expr(f"lambda: {only.code.removeprefix('return ')}", Type.OTHER, Level.LAMBDA)
    key = t.temporary(name)
    t.frame.definitions.append(Compound([Clause(f"def {write_to(key)}() -> int", body)], t.line))
    return Expr(f"{READ}{key}\x04", Type.OTHER)


def is_program(t: Translator, command: n.Command) -> bool:
    if not isinstance(command, n.Simple) or not command.words or command in t.facts.steps:
        return False
    if functions.is_call(t, command) or steps.is_step(command):
        return False
    name = command_name(command)
    if name is None:
        builtins.refuse_hidden_builtin(t, command)
    return name not in builtins.ONLY_BUILTIN | {"echo", "printf", "pwd"}


def can_expand_ahead(t: Translator, command: n.Node) -> bool:
    """Can the launcher expand the words that bash would expand in a process of their own?"""
    mentions = t.usage.inside(command)
    if any(mention.writes for mention in mentions):
        return False
    hidden = isinstance(t.usage.parents.get(command), n.Pipeline)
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


def stage(t: Translator, command: n.Command) -> Stage:
    """A command that runs in a process of its own."""
    if isinstance(command, n.Simple) and can_expand_ahead(t, command):
        if (
            command_name(command) == "eval"
            and (built := evaluation.built_command(t, command)) is not None
        ):
            return Stage(
                built, prefix_environment(t, command), redirects.streams(t, command.redirects)
            )
        if is_program(t, command):
            return program_stage(t, command, command.words)
    if isinstance(command, n.Simple) and command_name(command) == "eval":
        evaluation.warn_of_status(t, command)
    inner = command.command if isinstance(command, n.Redirected) else command
    found = redirects.streams(t, command.redirects) if isinstance(command, n.Redirected) else {}
    body = inner.body if isinstance(inner, n.Subshell | n.Group) else inner
    return Stage(as_function(t, body, "part"), streams=found)


def stages(t: Translator, command: n.Command) -> list[Stage]:
    if not isinstance(command, n.Pipeline) or command.negated or command.timed:
        return [stage(t, command)]
    return _piped(t, command)


def _piped(t: Translator, pipeline: n.Pipeline) -> list[Stage]:
    _warn_of_ps(t, pipeline)
    commands, operators = list(pipeline.commands), [*pipeline.operators, ""]
    given = None
    if len(commands) > 1 and not t.usage.of("PIPESTATUS") and not _has_input(commands[1]):
        if operators[0] == "|" and (given := printing.printed_text(t, commands[0])) is not None:
            commands, operators = commands[1:], operators[1:]
    found = [stage(t, command) for command in commands]
    for one, operator in zip(found, operators, strict=True):
        if operator == "|&":
            if "stderr" in one.streams:
                raise Unsupported(pipeline, "one stream is redirected twice")
            one.streams["stderr"] = redirects.STDOUT
            t.features.add("redirect")
    if given is not None:
        found[0].streams = {"input": given, **found[0].streams}
        t.features.add("redirect")
    return found


def _has_input(command: n.Command) -> bool:
    given = command.redirects if isinstance(command, n.Simple | n.Redirected) else ()
    return any(one.operator.startswith("<") for one in given)


def pipeline(t: Translator, node: n.Pipeline, want: Want) -> None:
    found = _piped(t, node)
    if len(found) == 1 and found[0].command.type is Type.LIST:
        return t.finish(t.invoke("run", *found[0].arguments), want)
    t.finish(t.invoke("pipeline", *[one.argument for one in found]), want)


def run(t: Translator, found: Stage, want: Want) -> None:
    t.finish(t.invoke("run", *found.arguments), want)


def _may_keep_input(t: Translator, job: n.Background) -> bool:
    """It does in a block whose input is redirected; in bash 5.2 also as a loop's second job."""
    if isinstance(job.command, n.Pipeline) or _has_input(job.command):
        return False
    holders = list(t.usage.ancestors(job))
    if any(isinstance(one, n.Redirected) and _has_input(one) for one in holders):
        return True
    block = holders[0]
    earlier = block.commands[: block.commands.index(job)] if isinstance(block, n.Block) else ()
    in_loop = any(isinstance(one, LOOPS) for one in holders)
    return in_loop and any(isinstance(one, n.Background) for one in earlier)


def background(t: Translator, node: n.Background, want: Want) -> None:
    if _may_keep_input(t, node):
        message = "this background job reads /dev/null, where bash may leave it the script's input"
        t.report("warning", node, message)
    with t.within(tolerant=False):
        t.emit(call("background", *stage_arguments(stages(t, node.command))))
    t.finish(None, want)


def subshell(t: Translator, node: n.Subshell, want: Want) -> None:
    t.finish(t.invoke("subshell", as_function(t, node.body, "isolated")), want)


def redirected(
    t: Translator, command: n.Command, given: tuple[n.Redirect, ...], want: Want
) -> None:
    """A command that the launcher runs itself, with its streams sent elsewhere meanwhile."""
    found = redirects.streams(t, given)
    with t.collecting() as body:
        statements.placed(t, command, want)
    with_streams(t, found, body, want)


def with_streams(t: Translator, found: redirects.Streams, body: Suite, want: Want) -> None:
    header = f"with {call('redirection', *keywords(found.items())).code}"
    certain = (redirects.NULL, redirects.STDOUT, redirects.STDERR)
    piped = (f"{PROVIDED}output_of", f"{PROVIDED}input_to")
    if all(
        name == "input" or one in certain or one.code.startswith(piped)
        for name, one in found.items()
    ):
        return t.emit_compound(Clause(header, body))
    opened = t.temporary("opened")
    clauses = [Clause(f"if {read_of(opened).code}", body)]
    if want is not Want.NOTHING:
        with t.collecting() as failed:
            t.finish(whole(1), want)
        clauses.append(Clause("else", failed))
    t.emit_compound(Clause(f"{header} as {write_to(opened)}", [Compound(clauses, t.line)]))


def echo_ahead(t: Translator, echo: n.Command, command: n.Command | None) -> bool:
    """Where a script prints a command and then runs it, build the arguments once."""
    if not (isinstance(echo, n.Simple) and isinstance(command, n.Simple)) or len(echo.words) < 4:
        return False
    if not printing.prints_text(t, echo) or command_name(echo) != "echo" or echo.redirects:
        return False
    if [word.span.text for word in echo.words[1:]] != [word.span.text for word in command.words]:
        return False
    simple = (n.Simple, n.Word, n.Literal, n.Quoted, n.DoubleQuoted, n.Param)
    if not all(isinstance(one, simple) for one in walk(echo)) or command_name(command) is None:
        return False
    if any(one.writes or one.name in ("RANDOM", "?") for one in t.usage.inside(command)):
        return False
    holes = [
        [t.frame.holes.get(one) for word in words for one in walk(word)]
        for words in (echo.words[1:], command.words)
    ]
    if holes[0] != holes[1] or not is_program(t, command) or builtins.native_program(t, command):
        return False
    try:
        with t.within(command=command), t.attempt():
            found = argv(t, command, command.words)
    except Unsupported:
        return False
    t.echoed[command] = found if found.code[0] != "[" else t.hold("command", found)
    t.emit(call("print", Expr(f"*{t.echoed[command].code}")))
    return True
