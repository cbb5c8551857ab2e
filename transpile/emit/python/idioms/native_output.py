"""Command substitutions that Python can work out itself: dirname, date, `| head -n 1`, ..."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.idioms import line_filters
from transpile.emit.python.idioms.line_filters import PipedText
from transpile.emit.python.lower.commands import echo, functions, programs, redirects
from transpile.emit.python.lower.translator import StatusSource, Translator
from transpile.emit.python.lower.words import arguments, own_path, word_text
from transpile.emit.python.plan.integers import only_command
from transpile.emit.python.plan.value_flow import is_tested, reaches_program
from transpile.model.ir.option_words import flat_parts, written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

# A filter that stops reading early would end a program that prints without end.
_FINITE = frozenset({"scontrol", "nvidia-smi", "hostname", "ls", "ip", "grep", "getent", "lscpu"})


def _plain_name(t: Translator, command: n.Command, quiet: bool = False) -> str | None:
    """The program's name, if nothing else shapes the call. `quiet` allows /dev/null."""
    if not isinstance(command, n.Simple) or command.assignments or functions.is_call(t, command):
        return None
    silenced = all(literal_text(one.target) in ("/dev/null", "1") for one in command.redirects)
    return command_name(command) if not command.redirects or (quiet and silenced) else None


def _operands(words: tuple[n.Word, ...]) -> tuple[n.Word, ...] | None:
    if words and literal_text(words[0]) == "--":
        return words[1:]
    return None if any(written_text(word).startswith("-") for word in words) else words


def _is_own_place(t: Translator, word: n.Word) -> bool:
    """Is it the script's path or folder, perhaps followed by `/..`?"""
    parts = [part for part, _ in flat_parts(word)]
    while parts and isinstance(parts[-1], n.Literal) and re.fullmatch(r"[./]*", parts[-1].text):
        parts.pop()
    part = parts[0] if len(parts) == 1 else None
    if isinstance(part, n.Param):
        if part.name in ("0", "BASH_SOURCE") and part.operator in ("", "%"):
            return True
        value = None if part.operator or part.prefix or part.index else _only_value(t, part)
        return value is not None and value.span.end < word.span.start and _is_own_place(t, value)
    inner = only_command(part)
    if isinstance(inner, n.Simple):
        names_path = command_name(inner) in ("dirname", "realpath", "readlink")
        return names_path and _is_own_place(t, inner.words[-1])
    move, *rest = inner.commands if isinstance(inner, n.AndOr) else [None]
    if not isinstance(move, n.Simple) or command_name(move) != "cd" or len(rest) != 1:
        return False
    prints_it = isinstance(rest[0], n.Simple) and command_name(rest[0]) == "pwd"
    return prints_it and _is_own_place(t, move.words[-1])


def _only_value(t: Translator, read: n.Param) -> n.Word | None:
    """What the variable's one assignment gives it, if no value from outside can be in it."""
    writers, shape = t.variables.at(read, read.name).writes, t.facts.read(read)
    writer = writers[0].node if len(writers) == 1 else None
    if not isinstance(writer, n.Assignment) or shape.inherited or shape.overridable:
        return None
    return writer.value if isinstance(writer.value, n.Word) else None


def _paths(t: Translator, words: tuple[n.Word, ...]) -> list[py.Expr]:
    own = [py.as_str(word_text.text(t, word)) for word in words if _is_own_place(t, word)]
    return own if len(own) == len(words) == 1 else arguments.items(t, words)


def native_output(t: Translator, node: n.CommandSub) -> py.Expr | None:
    status_source = t.frame.status_source_at(node)
    must_succeed = status_source is not None and (status_source.checks or status_source.exact)
    commands = node.body.commands
    if len(commands) == 1 and isinstance(commands[0], n.AndOr):
        both = set(commands[0].operators) == {"&&"}
        return _folder(t, commands[0].commands, not must_succeed) if both else None
    if len(commands) > 1:
        return _folder(t, commands, may_fail=False)
    if isinstance(commands[0], n.Simple) and (found := _single(t, commands[0], must_succeed)):
        return found
    return _filtered(t, node, status_source)


def _folder(t: Translator, commands: tuple[n.Command, ...], may_fail: bool) -> py.Expr | None:
    """`cd A && pwd`, with any number of `cd ..` between."""
    *moves, last = commands
    if _plain_name(t, last) != "pwd" or not isinstance(last, n.Simple) or last.words[1:]:
        return None
    targets: list[n.Word] = []
    for move in moves:
        words = _operands(move.words[1:]) if isinstance(move, n.Simple) else None
        if _plain_name(t, move, quiet=True) != "cd" or words is None or len(words) != 1:
            return None
        targets += words
    upward = [re.fullmatch(r"\.[./]*", literal_text(word) or "") for word in targets]
    if not all(upward[1:]) or not (may_fail or upward[0] or _is_own_place(t, targets[0])):
        return None
    start, *others = _paths(t, (targets[0],))
    if others or isinstance(start, py.Starred):
        return None
    return py.call(
        "absolute", py.concat(start, *[f"/{literal_text(word)}" for word in targets[1:]])
    )


def _single(t: Translator, command: n.Simple, must_succeed: bool) -> py.Expr | None:
    name, given = _plain_name(t, command), command.words[1:]
    words, texts = _operands(given), [literal_text(word) for word in given]
    if name == "readlink" and texts[:1] == ["-f"]:
        name, words = "realpath", _operands(given[1:])
    if name in ("dirname", "basename", "realpath") and words:
        paths = _paths(t, words)
        certain = len(paths) <= (1 + (name == "basename")) and not any(
            isinstance(one, py.Starred) for one in paths
        )
        certain &= name != "realpath" or _is_own_place(t, words[0])
        if name == "basename" and paths == [own_path.OLD_PATH]:
            return own_path.OLD_NAME.typed(py.Type.STR)
        return py.call(name, *paths) if certain or not must_succeed else None
    if name == "pwd" and not given:
        return py.call("pwd")
    if name == "hostname" and not given:
        return py.call("platform.node")
    if (
        name == "date"
        and len(given) < 2
        and None not in texts
        and all((one or "")[:1] == "+" for one in texts)
    ):
        return py.call("date", *[py.string((one or "")[1:]) for one in texts])
    if name == "shuf" and (
        bounds := re.fullmatch(
            r"(?:-n ?1 -i ?(\d+)-(\d+)|-i ?(\d+)-(\d+) -n ?1)", " ".join(map(str, texts))
        )
    ):
        low, high = (int(one) for one in bounds.groups() if one)
        return (
            py.call("random.randint", py.number(low), py.number(high), gives=py.Type.INT)
            if low <= high
            else None
        )
    if name == "seq" and not must_succeed and (numbers := _sequence(t, command)):
        return py.joined(numbers, py.string("\n"))
    if name == "echo" and (line := echo.echo_line(t, given)) is not None:
        text = echo.line_text(line[0])
        return (
            py.method(text, "rstrip", py.string("\n"))
            if _may_hold_lines(t, command, at_end=True)
            else text
        )
    if name == "printf" and not must_succeed and (printed := echo.printed_text(t, command)):
        ends_line = any("\\n" in written_text(word) for word in given) or _may_hold_lines(
            t, command, at_end=True
        )
        return py.method(printed, "rstrip", py.string("\n")) if ends_line else printed
    return None


def _may_hold_lines(t: Translator, command: n.Simple, at_end: bool = False) -> bool:
    for word in command.words[1:]:
        if (
            "\n" in written_text(word)
            or "\\" in written_text(word)
            and literal_text(command.words[1]) == "-e"
        ):
            return True
        for part, quoted in flat_parts(word):
            shape = t.facts.result(part)
            if quoted and isinstance(part, n.Param | n.CommandSub):
                if arguments.writes_any(shape, "\n") or (shape.from_output and not at_end):
                    return True
    return False


def _sequence(t: Translator, command: n.Simple) -> py.Expr | None:
    words = command.words[1:]
    if not 0 < len(words) < 4 or any(re.match(r"-[^\d]", written_text(word)) for word in words):
        return None
    return py.call(
        "seq", *[py.as_number(one) for one in arguments.items(t, words)], gives=py.Type.LIST
    )


def native_words(t: Translator, node: n.CommandSub) -> py.Expr | None:
    command = node.body.commands[0] if len(node.body.commands) == 1 else None
    if isinstance(command, n.Simple) and _plain_name(t, command) == "seq":
        return _sequence(t, command)
    if isinstance(command, n.Simple) and _plain_name(t, command) == "eval":
        return _brace_sequence(t, command.words[1:])
    return None


def _brace_sequence(t: Translator, words: tuple[n.Word, ...]) -> py.Expr | None:
    """`eval echo {$first..$last}`."""
    if len(words) != 2 or literal_text(words[0]) != "echo":
        return None
    if not re.fullmatch(r"\{(\0|\d+)\.\.(\0|\d+)\}", written_text(words[1])):
        return None
    return py.call("brace_sequence", py.as_str(word_text.text(t, words[1])), gives=py.Type.LIST)


def _filtered(
    t: Translator, node: n.CommandSub, status_source: StatusSource | None
) -> py.Expr | None:
    """A source of text, then filters that all have a Python form."""
    first = node.body.commands[0]
    if isinstance(first, n.Pipeline) and (first.negated or first.timed or "|&" in first.operators):
        return None
    commands: list[n.Command] = list(first.commands) if isinstance(first, n.Pipeline) else [first]
    pipefail = "pipefail" in t.index.options or t.variables.has_sources
    watched = status_source is not None and (status_source.checks or status_source.exact)
    if status_source is not None and status_source.exact:
        return None
    filters: list[line_filters.LineFilter] = []
    file: n.Word | None = None
    while commands and file is None and (found := _filter(t, commands[-1], len(commands) == 1)):
        filters.insert(0, found[0])
        file = found[1]
        commands.pop()
    if not filters or (
        watched and any(one.can_fail for one in (filters if pipefail else filters[-1:]))
    ):
        return None
    if not line_filters.apply(
        PipedText(py.string(""), "line" if _echoes(commands) else "file"), filters
    ):
        return None
    with t.within(status_source=None):
        source = _source(t, node, commands, file, filters, watched and pipefail)
    return line_filters.apply(source, filters) if source else None


def _echoes(commands: list[n.Command]) -> bool:
    only = commands[0] if len(commands) == 1 else None
    return isinstance(only, n.Simple) and command_name(only) in ("echo", "basename")


def _filter(
    t: Translator, command: n.Command, is_first: bool
) -> tuple[line_filters.LineFilter, n.Word | None] | None:
    """A filter, and the file that it reads in place of a pipe."""
    if not isinstance(command, n.Simple) or command.assignments or functions.is_call(t, command):
        return None
    words, file = command.words, None
    if is_first and [(one.descriptor, one.operator) for one in command.redirects] == [("", "<")]:
        file = command.redirects[0].target
    elif command.redirects:
        return None
    elif (
        is_first
        and len(words) > 1
        and command_name(command) in ("cat", "head", "tail", "awk", "cut", "sed", "sort")
    ):
        words, file = words[:-1], words[-1]
    texts = [literal_text(word) for word in words]
    if None in texts or (is_first and file is None):
        return None
    found = line_filters.parse([text or "" for text in texts] or ["cat"])
    return (found, file) if found else None


def _source(
    t: Translator,
    node: n.CommandSub,
    commands: list[n.Command],
    file: n.Word | None,
    filters: list[line_filters.LineFilter],
    must_succeed: bool,
) -> PipedText | None:
    if file is not None:
        text = written_text(file)
        if re.search(r"[*?[]|^-|^/dev/", text) or not _is_required_input(t, node):
            return None
        path = redirects.target(t, file)
        vanishes = all(
            t.facts.result(part).may_be_empty for part in file.parts if part in t.facts.results
        )
        operand = isinstance(t.index.parents[file], n.Simple)
        bare = all(isinstance(part, n.Param) for part in file.parts)
        reader = "read_input" if operand and bare and vanishes else "read_file"
        return (
            None if py.uses_helper(path, "only_path") else PipedText(py.call(reader, path), "file")
        )
    first = commands[0]
    if len(commands) == 1 and isinstance(first, n.Simple):
        name = _plain_name(t, first)
        if name == "echo" and not _may_hold_lines(t, first):
            line = echo.echo_line(t, first.words[1:])
            return PipedText(echo.line_text(line[0]), "line") if line and line[1] else None
        if (
            name == "basename"
            and (found := _single(t, first, must_succeed))
            and not any(isinstance(one, py.Starred) for one in found.nodes)
        ):
            return PipedText(found, "line")
    stops_early = any(one.name in ("line", "head") for one in filters)
    finite = isinstance(first, n.Simple) and command_name(first) in _FINITE
    if (
        _echoes(commands)
        or (stops_early and not finite)
        or not all(programs.is_program(t, one) for one in commands)
    ):
        return None
    given = programs.stage_arguments([programs.stage(t, one) for one in commands])
    return PipedText(
        py.call("piped_text", *given, *[py.Keyword("check", py.TRUE)] * must_succeed), "file"
    )


def _is_required_input(t: Translator, node: n.CommandSub) -> bool:
    """If the file is missing, would bash hand garbage to a program, with no test on the way?"""
    holder = t.index.enclosing(node, n.Assignment)
    if holder is None or t.frame.may_fail or t.frame.nested:
        return False
    variable = t.variables.at(holder, holder.name)
    return reaches_program(t.variables, variable) and not is_tested(t.variables, variable)
