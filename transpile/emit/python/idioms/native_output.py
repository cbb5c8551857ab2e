"""Command substitutions that Python can work out itself: dirname, date, `| head -n 1`, ..."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.idioms import line_filters
from transpile.emit.python.idioms.line_filters import PipedText
from transpile.emit.python.idioms.native_paths import folder, path_of, plain_name
from transpile.emit.python.lower.commands import builtins, echo, functions, programs, redirects
from transpile.emit.python.lower.translator import StatusSource, Translator
from transpile.emit.python.lower.words import arguments, word_text
from transpile.emit.python.plan.value_flow import is_tested, reaches_program
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import flat_parts, lone_param, written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

# A filter that stops reading early would end a program that prints without end.
_FINITE = frozenset({"scontrol", "nvidia-smi", "hostname", "ls", "ip", "grep", "getent", "lscpu"})
_WRITE_NO_FILE = (builtins.ONLY_BUILTIN - {".", "source", "eval"}) | {"echo", "printf", "mkdir"}


def native_output(t: Translator, node: n.CommandSub) -> py.Expr | None:
    status_source = t.frame.status_source_at(node)
    must_succeed = status_source is not None and (status_source.checks or status_source.exact)
    commands = node.body.commands
    if len(commands) == 1 and isinstance(commands[0], n.AndOr):
        both = set(commands[0].operators) == {"&&"}
        return folder(t, commands[0].commands, not must_succeed) if both else None
    if len(commands) > 1:
        return folder(t, commands, may_fail=False)
    if isinstance(commands[0], n.Simple) and (found := _single(t, commands[0], must_succeed)):
        return found
    return _filtered(t, node, status_source)


def _single(t: Translator, command: n.Simple, must_succeed: bool) -> py.Expr | None:
    name, given = plain_name(t, command), command.words[1:]
    texts = [literal_text(word) for word in given]
    if path := path_of(t, command, must_succeed):
        return path
    if name == "hostname" and not given:
        return py.call("platform.node")
    if (
        name == "date"
        and len(given) < 2
        and None not in texts
        and all((one or "")[:1] == "+" for one in texts)
    ):
        return _date(t, (texts[0] or "")[1:] if texts else "%a %b %e %H:%M:%S %Z %Y")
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


def _date(t: Translator, layout: str) -> py.Expr:
    if layout == "%s":
        return py.call("int", py.call("time.time"), gives=py.Type.INT)
    if re.search(r"%[-_0^#\d]*[EO]?[N:q]", layout):
        return py.call("precise_date", py.string(layout))
    # Python reads TZ once, at its start.
    is_loaded = any(t.index.may_run_after(t.frame.command, step) for step in t.facts.steps)
    keeps_zone = not (t.index.of("TZ") or is_loaded or t.frame.in_trap)
    return py.call("time.strftime" if keeps_zone else "date", py.string(layout))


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
    words, digits = command.words[1:], 0
    texts = " ".join(literal_text(word) or "?" for word in words)
    if len(words) > 2 and (padded := re.fullmatch(r"-f %0([2-9])g( (0|[1-9]\d{0,5})){1,2}", texts)):
        words, digits = words[2:], int(padded[1])
    if not 0 < len(words) < 4 or any(re.match(r"-[^\d]", written_text(word)) for word in words):
        return None
    given = [py.as_number(one) for one in arguments.items(t, words)]
    if all(isinstance(one, py.Int) for one in given):
        *start, last = (int(one.constant or 0) for one in given)
        first, step = [*start, 1, 1][:2]
        if step > 0:
            return arguments.number_texts(range(first, last + 1, step), digits)
    return py.call("seq", *given, gives=py.Type.LIST)


def native_words(t: Translator, node: n.CommandSub) -> py.Expr | None:
    command = node.body.commands[0] if len(node.body.commands) == 1 else None
    if isinstance(command, n.Simple) and plain_name(t, command) == "seq":
        return _sequence(t, command)
    if isinstance(command, n.Simple) and plain_name(t, command) == "eval":
        return _brace_sequence(t, command.words[1:])
    return None


def _brace_sequence(t: Translator, words: tuple[n.Word, ...]) -> py.Expr | None:
    """`eval echo {$first..$last}`."""
    if len(words) != 2 or literal_text(words[0]) != "echo":
        return None
    if not re.fullmatch(r"\{(\0|\d+)\.\.(\0|\d+)\}", written_text(words[1])):
        return None
    text = py.as_str(word_text.text(t, words[1]))
    bounds = [
        py.as_number(py.string(end)) if isinstance(piece, str) else piece
        for piece in text.pieces
        for end in (re.findall(r"[^{}.]+", piece) if isinstance(piece, str) else [""])
    ]
    if len(bounds) == 2 and all(one.type is py.Type.INT for one in bounds):
        return py.call("inclusive_range", *bounds, gives=py.Type.LIST)
    return py.call("brace_sequence", text, gives=py.Type.LIST)


def _filtered(
    t: Translator, node: n.CommandSub, status_source: StatusSource | None
) -> py.Expr | None:
    """A source of text, then filters that all have a Python form."""
    first = node.body.commands[0]
    if isinstance(first, n.Pipeline) and (first.negated or first.timed or "|&" in first.operators):
        return None
    commands: list[n.Command] = list(first.commands) if isinstance(first, n.Pipeline) else [first]
    settings = t.facts.before(t.frame.command)
    may_be_set = "pipefail" in t.index.options or t.variables.has_sources
    pipefail = may_be_set and (settings.pipefail is not Truth.NO or settings.after_source)
    watched = status_source is not None and (status_source.checks or status_source.exact)
    if status_source is not None and status_source.exact:
        return None
    filters: list[line_filters.LineFilter] = []
    file: n.Word | None = None
    programs_only = list(commands)
    while commands and file is None and (found := _filter(t, commands[-1], len(commands) == 1)):
        filters.insert(0, found[0])
        file = found[1]
        commands.pop()
    if not filters:
        return None
    form = "file" if file else "line" if _echoes(commands) else "text"
    with t.within(status_source=None):
        if line_filters.apply(PipedText(py.EMPTY, form), filters):
            source = _source(t, node, commands, file, filters, watched and pipefail)
            if source:
                return line_filters.apply(source, filters)
        if filters[-1].name == "count" and len(programs_only) > 1 and file is None:
            return _line_count(t, node, programs_only, watched and pipefail)
    return None


def _line_count(
    t: Translator, node: n.CommandSub, commands: list[n.Command], must_succeed: bool
) -> py.Expr | None:
    """Programs that end in `wc -l`. It runs too, since empty last lines count."""
    if not all(programs.is_program(t, one) for one in commands):
        return None
    holder = t.index.enclosing(node, n.Assignment)
    is_passed_on = not holder or reaches_program(t.variables, t.variables.at(holder, holder.name))
    if not is_passed_on and _prints_matches(commands[-2]):
        matches = py.method(_captured(t, commands[:-1], must_succeed), "splitlines")
        return py.call("len", matches, gives=py.Type.INT)
    return py.call("printed_count", _captured(t, commands, must_succeed), gives=py.Type.INT)


def _prints_matches(command: n.Command) -> bool:
    """Is it a `grep -o` whose every line is a piece of a word?"""
    texts = [literal_text(one) or "" for one in getattr(command, "words", ())]
    return re.fullmatch(r"grep\0-o\0\w[\w\[\]*+-]*", "\0".join(texts)) is not None


def _captured(t: Translator, commands: list[n.Command], must_succeed: bool) -> py.Expr:
    """What some programs print. With a filter behind them, they fail only under pipefail."""
    given = programs.stage_arguments(t, [programs.stage(t, one) for one in commands])
    is_sure = t.facts.before(t.frame.command).pipefail is Truth.YES
    check = py.TRUE if is_sure else py.global_name("STATE.pipefail")
    return py.call("capture", *given, *[py.Keyword("check", check)] * must_succeed)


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
        reader = "read_result" if _may_be_result(t, file) else "read_file"
        if operand and bare and vanishes:
            reader = "read_input"
        return (
            None if py.uses_helper(path, "only_path") else PipedText(py.call(reader, path), "file")
        )
    first = commands[0]
    if len(commands) == 1 and isinstance(first, n.Simple):
        name = plain_name(t, first)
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
        or any(plain_name(t, one) in ("awk", "sed") for one in commands[1:])  # so all stay alike
        or (stops_early and not finite)
        or not all(programs.is_program(t, one) for one in commands)
    ):
        return None
    return PipedText(_captured(t, commands, must_succeed), "text")


def _may_be_result(t: Translator, file: n.Word) -> bool:
    """Can an earlier command have written it? For the caller's file, only a redirection counts."""
    param = lone_param(file)
    if param and not any(one.writes for one in t.index.of(param.name)):
        return any(
            t.index.enclosing(one.node, n.Redirect) and one.position < file.span.start
            for one in t.index.of(param.name)
        )
    return any(
        t.index.may_run_after(file, one)
        and not t.index.enclosing(one, n.CommandSub)
        and (one.redirects or one.words and command_name(one) not in _WRITE_NO_FILE)
        for one in t.index.nodes_of(n.Simple)
    ) or any(t.index.may_run_after(file, one) for one in t.index.nodes_of(n.Redirected))


def _is_required_input(t: Translator, node: n.CommandSub) -> bool:
    """If the file is missing, would bash hand garbage to a program, with no test on the way?"""
    holder = t.index.enclosing(node, n.Assignment)
    if holder is None or t.frame.may_fail or t.frame.nested:
        return False
    variable = t.variables.at(holder, holder.name)
    return reaches_program(t.variables, variable) and not is_tested(t.variables, variable)
