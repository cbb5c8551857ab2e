"""What commands print, for those whose output a command substitution can be told."""

import posixpath
import re
from dataclasses import replace

from transpile.model.interpret.shell import Shell
from transpile.model.ir import fields, operations, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.model.ir.fields import Fields, is_single, joined, unsplit
from transpile.model.ir.operations import apply
from transpile.model.ir.shapes import blurred, choose, cut, fresh, shape_of, through
from transpile.syntax import nodes

UNKNOWN: ir.Value = (ir.Symbol(ir.Origin.OUTPUT, "...", "(output)", shapes.OUTPUT),)

_NEWLINE: ir.Value = (ir.Text("\n"),)
_MAX_SEQUENCE = 256
_NAMES_OUTSIDE = frozenset(("realpath", "readlink", "mktemp", "whoami"))
# An awk program that adds up its lines, and then prints one number.
_ONE_NUMBER = re.compile(
    r"""(\{( *\w+ *\+= *\$\w+;?)* *\} *)?END *\{ *(if *\([\w !=<>]*\) *)?"""
    r"""printf *\(? *"%(\.\d+)?[fd](\\n)?",[\w +*/()-]*\}"""
)
_IN_NUMBERS = frozenset("0123456789+-.,infa")
_DATE_NUMBERS = re.compile(r"%[-0]?[YmdHMSsyjFTNDRIzuwUWVGgC]")


def captured(shell: Shell, node: nodes.CommandSub) -> ir.Value:
    """The value of a command substitution."""
    start = shell.state.copy()
    start.output = ()
    calls = len(shell.job.calls)
    with shell.within(captured=True, subshell=True, piped=False, redirections=()):
        end = shell.in_subshell(lambda: shell.run(node.body), start)
    shell.state.status = end.status
    value = UNKNOWN if end.dead and not shell.state.dead else _trimmed(end.output or ())
    if any(one.key == "(output)" for one in ir.symbols(value)):
        value = UNKNOWN
    only = value[0] if len(value) == 1 else None
    if (
        not isinstance(only, ir.Symbol)
        or only.origin is not ir.Origin.OUTPUT
        or only.span is not None
    ):
        return value
    text = " ".join(shell.code_at(node.span)[1 if node.backticks else 2 : -1].split())
    symbol = fresh(text, only.shape, shell.locate(node.span), ir.Origin.OUTPUT)
    own = (call for call in shell.job.calls[calls:] if call.node.span.start <= _first(node))
    symbol.command, symbol.each = next((call.words for call in own), ()), only.each
    return (symbol,)


def _first(node: nodes.CommandSub) -> int:
    return node.body.commands[0].span.start if node.body.commands else 0


def _trimmed(value: ir.Value) -> ir.Value:
    """Without the newlines at its end."""
    if not value:
        return value
    *rest, last = value
    if isinstance(last, ir.Text):
        text = last.text.rstrip("\n")
        return (*rest, cut(last, 0, len(text))) if text else _trimmed(tuple(rest))
    if isinstance(last, ir.Choice):
        if last.size > 64 or (rest and last.shape.may_be_empty and shapes.size_of(value) > 16):
            return (fresh("...", blurred(shape_of(value))),)
        arms = (_trimmed((*rest, *through(arm, last.via))) for arm in (last.then, last.otherwise))
        return choose(last.condition, next(arms), next(arms))
    newline = "\n" in (last.shape.written or "") or (last.shape.may_be_empty and rest)
    shape = shape_of(value)
    if newline and shape.constants is not None:
        return (fresh("...", blurred(shape)),)
    return value


def stripped(value: ir.Value, characters: str) -> ir.Value:
    """Without these characters in the known text at its two ends."""
    pieces = list(value)
    if pieces and isinstance(first := pieces[0], ir.Text):
        start = len(first.text) - len(first.text.lstrip(characters))
        pieces[0] = cut(first, start, len(first.text))
    if pieces and isinstance(last := pieces[-1], ir.Text):
        pieces[-1] = cut(last, 0, len(last.text.rstrip(characters)))
    return tuple(pieces)


def here_document(shell: Shell, node: nodes.Simple) -> ir.Value | None:
    """The text that a command reads, if its only redirection is a here-document."""
    if shell.proving or [one.operator for one in node.redirects] not in (["<<"], ["<<-"]):
        return None
    own = (one for one in shell.context.redirections if one.node is node.redirects[0])
    return next((one.target for one in own), None)


def printed(shell: Shell, words: Fields, reads_file: bool) -> ir.Value:
    """What a program or builtin writes to its standard output."""
    name = posixpath.basename(words[0].text or "")
    arguments = words[1:]
    if name == "echo":
        return _echo(shell, arguments)
    if name == "pwd" and not arguments:
        return shell.state.folder + _NEWLINE
    if any(word.when is not ir.ALWAYS or word.many for word in arguments):
        if name in ("dirname", "basename") and shell.proving:
            paths = blurred(shapes.join(fields.each_shape(arguments), shapes.OUTSIDE))
            return (fresh(name, paths, origin=ir.Origin.OUTPUT), *_NEWLINE)
        return UNKNOWN
    texts = [word.text for word in arguments]
    if name in ("dirname", "basename"):
        return _path_part(shell, name, arguments[1:] if texts[:1] == ["--"] else arguments)
    if name in ("realpath", "readlink") and not shell.proving and texts:
        plain = texts[:-1] in ([["-f"], ["-m"], ["-e"]] + [[]] * (name == "realpath"))
        if plain:
            return absolute(shell, unsplit(arguments[-1].value)) + _NEWLINE
    if name == "seq":
        return _sequence(shell, arguments)
    if name == "expr" and len(texts) % 2 and len(texts) > 1:
        return _expression(shell, arguments)
    if name == "printf" and texts and texts[0] in ("%s", "%s\\n") and len(texts) == 2:
        ending = _NEWLINE if texts[0] != "%s" else ()
        return _as_text(shell, arguments[1:]) + ending if is_single(arguments[1]) else UNKNOWN
    shape = _shape(name, arguments, texts)
    if shape is None:
        return UNKNOWN
    if reads_file and shell.proving:  # it prints nothing if the file cannot be opened
        shape = blurred(shape)
    return (fresh(name, shape, origin=ir.Origin.OUTPUT), *_NEWLINE)


def _shape(name: str, arguments: Fields, texts: list[str | None]) -> Shape | None:
    line = " ".join("\0" if text is None else text for text in texts)
    if (name == "nproc" and line in ("", "--all")) or (name == "wc" and line in ("-l", "-w", "-c")):
        return shapes.COUNT
    if name == "shuf" and re.fullmatch(r"-n ?1 -i ?\d+-\d+|-i ?\d+-\d+ -n ?1", line):
        return shapes.COUNT
    if name == "id" and line in ("-u", "-g"):
        return shapes.COUNT
    if name == "date" and len(texts) in (1, 2) and texts[:-1] in ([], ["-u"]):
        return _date_shape(texts[-1] or "")
    if name == "awk" and _ONE_NUMBER.fullmatch(line):
        return replace(shapes.PATH, written=_IN_NUMBERS, from_outside=False, may_be_empty=True)
    if name == "hostname" and line in ("", "-s", "-f"):
        return shapes.PATH
    if name in _NAMES_OUTSIDE or name == "pwd":
        return blurred(shapes.join(fields.each_shape(arguments), shapes.OUTSIDE))
    return None


def _date_shape(form: str) -> Shape | None:
    if not form.startswith("+"):
        return None
    if form == "+%s":
        return shapes.COUNT
    rest = _DATE_NUMBERS.sub("", form[1:])
    written = frozenset(rest + "0123456789" + ("-:/+" if re.search("%[FTDRz]", form) else ""))
    if "%" in rest:  # names of days and months, and padding
        return replace(
            shapes.OUTSIDE,
            written=written | frozenset(" \t\n" if re.search("%[nt]", rest) else " "),
        )
    return replace(shapes.PATH, written=written, from_outside=False, may_be_empty=len(form) == 1)


def _as_text(shell: Shell, words: Fields) -> ir.Value:
    value = joined(words)
    if not shell.proving or (ir.constant(value) is not None and all(map(is_single, words))):
        return value
    shape = shape_of(value)
    if not all(map(is_single, words)):
        # Blanks between words from outside are not the script's own text.
        shape = blurred(shapes.join(shape, fields.each_shape(words)))
    return (fresh("...", replace(shape, argument=None)),)


def _echo(shell: Shell, words: Fields) -> ir.Value:
    flags = ""
    while words and words[0].when is ir.ALWAYS and re.fullmatch("-[neE]+", words[0].text or ""):
        flags, words = flags + (words[0].text or ""), words[1:]
    value = _as_text(shell, words)
    written = shape_of(value).written
    if written is None or ("e" in flags and "\\" in written):
        return UNKNOWN
    if words and any(
        re.fullmatch("-[neE]+", text) for text in shape_of(words[0].value).constants or ()
    ):
        return UNKNOWN
    return value if "n" in flags else value + _NEWLINE


def _path_part(shell: Shell, name: str, words: Fields) -> ir.Value:
    if (
        not 0 < len(words) <= (2 if name == "basename" else 1)
        or ir.render(words[0].value)[:1] == "-"
    ):
        return UNKNOWN
    value = apply(name, tuple(unsplit(word.value) for word in words))
    if shell.proving and not all(map(is_single, words)):
        value = (fresh("...", blurred(shapes.join(shape_of(value), fields.each_shape(words)))),)
    return value + _NEWLINE


def absolute(shell: Shell, path: ir.Value) -> ir.Value:
    """A path as seen from the working folder."""
    start = ir.render(path)[:1] if path and isinstance(path[0], ir.Text) else ""
    text, folder = ir.constant(path), shell.state.folder
    if start and start != "/" and not shell.proving:
        tail = posixpath.normpath(text) if text is not None else None
        below = path if tail is None else (ir.Text(tail),)
        path = folder if tail == "." else (*folder, ir.Text("/"), *below)
        if ir.constant(path) is None:
            return path
    elif shell.proving and start != "/":
        shape = shapes.join_all([shape_of(path), shape_of(folder), shapes.text_shape("/")])
        return (fresh("PWD", blurred(shape, may_be_empty=False)),)
    return apply("abspath", (path,))


def _sequence(shell: Shell, words: Fields) -> ir.Value:
    values = [unsplit(word.value) for word in words]
    if not 0 < len(values) < 4:
        return UNKNOWN
    numbers = [
        n for value in values if (n := operations.decimal(ir.constant(value) or "")) is not None
    ]
    if len(numbers) == len(values) and not shell.proving:
        first, step = (numbers[0] if numbers[1:] else 1), (numbers[1] if numbers[2:] else 1)
        if step and (numbers[-1] - first) // step < _MAX_SEQUENCE:
            items = range(first, numbers[-1] + (1 if step > 0 else -1), step)
            return (ir.Text("".join(f"{item}\n" for item in items)),)
    # The last number only says where to stop.
    starts = [shape_of(value) for value in values[:-1]]
    whole = all(shape.integer for shape in starts) and (
        shape_of(values[-1]).integer or (bool(starts) and is_single(words[-1]))
    )
    if not whole:
        return UNKNOWN
    each = shapes.COUNT if all(shape.non_negative for shape in starts) else shapes.INTEGER
    symbol = fresh(
        "seq", blurred(shapes.join(each, shapes.text_shape("\n"))), origin=ir.Origin.OUTPUT
    )
    symbol.each = each
    return (symbol,)


def _expression(shell: Shell, words: Fields) -> ir.Value:
    operands = [unsplit(word.value) for word in words[::2]]
    signs = [word.text for word in words[1::2] if not word.glob]
    allowed = ("+", "-", "*") if shell.proving else ("+", "-", "*", "/", "%")
    if len(signs) != len(operands) - 1 or any(sign not in allowed for sign in signs):
        return UNKNOWN
    for operand in operands:
        if not shape_of(operand).integer and (shell.proving or ir.constant(operand) is not None):
            return UNKNOWN
    terms, between = [operands[0]], []
    for sign, operand in zip(signs, operands[1:], strict=True):
        if sign in ("+", "-"):
            terms.append(operand)
            between.append(sign)
        else:
            terms[-1] = apply(f"arith{sign}", (terms[-1], operand))
    total = terms[0]
    for sign, term in zip(between, terms[1:], strict=True):
        total = apply(f"arith{sign}", (total, term))
    return total + _NEWLINE
