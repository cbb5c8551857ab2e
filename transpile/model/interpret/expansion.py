"""Expands words into values and fields."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from typing_extensions import assert_never

from transpile.model.interpret import arrays, command_output, parameters, variable_access
from transpile.model.interpret.arithmetic import Arithmetic
from transpile.model.interpret.literals import escaped, literal_value
from transpile.model.interpret.parameters import DEFAULT_OPERATORS, WordList, as_value
from transpile.model.interpret.shell import DEEP_LOOPS, Shell
from transpile.model.interpret.state import VariableState, maybe
from transpile.model.ir import fields, known_starts, operations, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.model.ir.fields import Fields, any_words, joined
from transpile.model.ir.operations import apply
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.shapes import blurred, choose, copied, fresh, shape_of
from transpile.model.ir.splitting import Fork, Stream, cut_up, fork, split
from transpile.syntax import nodes
from transpile.syntax.braces import brace_range, expand_braces

_MAX_BRACE_WORDS = 256
_LARGE_VALUE = 64
_KEEP = ir.Text("")
_SPECIAL = re.compile(r"[*?[({]")
_WILD = re.compile(r"[*?[(]")
_PLAIN_WORD = re.compile(r"[^*?[( \t\n]+")


@dataclass(slots=True)
class _Either:
    """The result of an operator whose operand keeps its own quoting: `${X:+--flag "$X"}`."""

    condition: ir.Condition
    operand: Stream
    otherwise: ir.Value | WordList


def arithmetic(shell: Shell) -> Arithmetic:
    return Arithmetic(shell, value_of)


def value_of(shell: Shell, word: nodes.Word) -> ir.Value:
    """A word that is not split, as in an assignment."""
    return text_of(shell, word.parts)


def text_of(shell: Shell, parts: Iterable[nodes.Part]) -> ir.Value:
    value: list[ir.Piece] = []
    for part in parts:
        if isinstance(part, (nodes.Literal, nodes.Quoted)):
            value += literal_value(shell, part)
        elif isinstance(part, nodes.DoubleQuoted):
            value += text_of(shell, part.parts)
        else:
            result = _expansion(shell, part, None)
            assert not isinstance(result, _Either)
            value += as_value(shell, result)
    return tuple(value)


def pattern_of(shell: Shell, word: nodes.Word, *, regex: bool = False) -> ir.Value:
    """A word as a pattern, in which quoted text matches only itself."""
    value: list[ir.Piece] = []
    for part in word.parts:
        text = text_of(shell, (part,))
        quoted = isinstance(part, (nodes.Quoted, nodes.DoubleQuoted))
        value += escaped(text, regex) if quoted else text
    return tuple(value)


def fields_of(shell: Shell, words: Iterable[nodes.Word]) -> Fields:
    """Words as a command receives them."""
    result: list[ir.Field] = []
    for word in words:
        if len(word.parts) == 1 and isinstance(part := word.parts[0], nodes.Literal):
            if not _SPECIAL.search(part.text) and part.span.source not in shell.built:
                result.append(ir.Field(literal_value(shell, part), ir.ALWAYS, word))  # a fast path
                continue
        variants = expand_braces(word, _MAX_BRACE_WORDS)
        if variants is None:
            value_of(shell, word)
            numbers = brace_range(word)
            shape = shapes.INTEGER if numbers and not numbers[1] else shapes.ANYTHING
            result += any_words(word.span.text, shape)
            continue
        for variant in variants:
            globs: list[bool] = []
            stream = _stream(shell, variant.parts, False, globs)
            if isinstance(stream, WordList):
                result += [ir.Field(f.value, f.when, word, f.many, f.glob) for f in stream.items]
            else:
                result += cut_up(stream, word, bool(globs))
    shell.spend(len(result) // 32)
    return tuple(result)


def _stream(
    shell: Shell,
    parts: tuple[nodes.Part, ...],
    quoted: bool,
    globs: list[bool],
    operand: bool = False,
) -> Stream | WordList:
    """`globs` gains an entry for unquoted text that may be a pattern. A lone list stays a list."""
    stream: Stream = []
    if quoted and not parts:
        return [_KEEP]
    for part in parts:
        if isinstance(part, nodes.DoubleQuoted):
            inner = _stream(shell, part.parts, True, globs)
            if isinstance(inner, WordList) and len(parts) == 1:
                return inner
            stream += _glued(inner) if isinstance(inner, WordList) else inner
        elif isinstance(part, nodes.Literal) and not quoted:
            value = literal_value(shell, part)
            if operand or part.span.source in shell.built:
                stream += _unquoted(shell, value, globs)
            else:
                stream += value
                globs += [True] if _WILD.search(part.text) else []
        elif isinstance(part, (nodes.Literal, nodes.Quoted)):
            value = literal_value(shell, part)
            stream += value if value and isinstance(value[0], ir.Text) else (_KEEP, *value)
        else:
            safe = quoted or isinstance(part, (nodes.Tilde, nodes.ProcessSub))
            result = _expansion(shell, part, (safe, globs))
            if isinstance(result, WordList) and len(parts) == 1 and (not safe or not result.star):
                return result if safe else WordList(_resplit(shell, result.items))
            stream += _streamed(shell, result, safe, globs)
    return stream


def _streamed(
    shell: Shell, result: ir.Value | WordList | _Either, quoted: bool, globs: list[bool]
) -> Stream:
    if isinstance(result, _Either):
        otherwise = _streamed(shell, result.otherwise, quoted, globs)
        return fork(result.condition, result.operand, otherwise)
    if isinstance(result, WordList) and not quoted and shell.ifs() == BLANKS:
        if all(item.when is ir.ALWAYS and not item.many and not item.glob for item in result.items):
            # An element that is empty, or ends in a blank, still parts the text around the list.
            return _unquoted(shell, joined(result.items), globs)
    if isinstance(result, WordList) and not (quoted and result.star):
        return _glued(result if quoted else WordList(_resplit(shell, result.items)))
    value = as_value(shell, result)
    if not quoted:
        return _unquoted(shell, value, globs)
    return [*value] if ir.Text in map(type, value) else [*value, _KEEP]


def _unquoted(shell: Shell, value: ir.Value, globs: list[bool]) -> Stream:
    if len(value) == 1 and isinstance(value[0], ir.Text) and _PLAIN_WORD.fullmatch(value[0].text):
        if shell.ifs() == BLANKS:  # as in most expansions
            return [*value]
    # Each level of loops adds to a value's choices, so down here a large one counts as work.
    if len(shell.loops) > DEEP_LOOPS and (size := shapes.size_of(value)) > _LARGE_VALUE:
        shell.spend(size // 16)
    if _holds_wildcard(value):
        globs.append(True)
    return split(value, shell.ifs())


def _holds_wildcard(value: ir.Value) -> bool:
    text = ""
    for piece in value:
        if isinstance(piece, ir.Text):
            text += piece.text
        elif isinstance(piece, ir.Choice):
            written = piece.shape.written
            if written is None or not written.isdisjoint("*?[("):
                if _holds_wildcard(piece.then + piece.otherwise):
                    return True
    return _WILD.search(text) is not None


def _resplit(shell: Shell, items: Fields) -> Fields:
    result: list[ir.Field] = []
    for item in items:
        if item.many and isinstance(rest := item.value[0], ir.Symbol):
            if shell.proving:  # the words are no longer the arguments one by one
                rest = fresh(rest.name, blurred(shapes.join(rest.shape, shapes.OUTSIDE)))
            result.append(replace(item, value=(copied(rest, rest.via, split=True),)))
        else:
            globs = [True] if item.glob else []
            stream = fork(item.when, _unquoted(shell, item.value, globs), [])
            result += cut_up(stream, item.word, bool(globs))
    return tuple(result)


def _glued(result: WordList) -> Stream:
    """A list in the middle of a word."""
    items = result.items
    if all(item.when is ir.ALWAYS and not item.many for item in items):
        stream: Stream = [piece for item in items for piece in (None, *item.value)]
        return stream[1:]
    words = fresh("...", blurred(fields.each_shape(items)))
    if len(items) == 1 and isinstance(rest := items[0].value[0], ir.Symbol):
        words = replace(rest, shape=words.shape)
    words.split, words.each = True, words.shape
    return [words]


def _expansion(
    shell: Shell, part: nodes.Expansion, splitting: tuple[bool, list[bool]] | None
) -> ir.Value | WordList | _Either:
    """`splitting` is None in a word that is not split; else it says whether the part is quoted."""
    if isinstance(part, nodes.Param):
        return _parameter(shell, part, splitting)
    span = shell.locate(part.span)
    value: ir.Value
    match part:
        case nodes.CommandSub():
            value = command_output.captured(shell, part)
        case nodes.ArithSub():
            value = arithmetic(shell).value(part.expression)
        case nodes.Tilde(user=""):
            home = arrays.scalar(shell, "HOME", variable_access.lookup(shell, "HOME"))[0]
            shape = blurred(shapes.join(shape_of(home), shapes.PATH))
            return (fresh("HOME", shape),) if shell.proving else home
        case nodes.ProcessSub():
            with shell.within(captured=True, subshell=True):
                shell.in_subshell(lambda: shell.run(part.body))
            return (fresh(part.span.text, shapes.PATH, span),)
        case nodes.Tilde():
            return (fresh(part.span.text, shapes.PATH, span),)
        case nodes.NamesWithPrefix():
            return WordList(any_words(part.span.text[2:-1], shapes.ANYTHING), part.joined)
        case nodes.BadExpansion():
            return (fresh(part.span.text, shapes.ANYTHING, span),)
        case _:
            assert_never(part)
    shell.note_result(part, value)
    return value


def _parameter(
    shell: Shell, node: nodes.Param, splitting: tuple[bool, list[bool]] | None
) -> ir.Value | WordList | _Either:
    result, unset, variable = parameters.fetch(shell, node, arithmetic(shell))
    if node.operator in DEFAULT_OPERATORS:
        return _default(shell, node, result, unset, variable, splitting)
    span = shell.locate(node.span)
    if node.prefix == "#":
        if isinstance(result, WordList):
            result = arrays.count(shell, node.name, result.items)
        else:
            result = apply("length", (result,), span)
    elif node.operator == ":":
        bounds = [arithmetic(shell).value(bound) for bound in (node.offset, node.length) if bound]
        bounds = bounds if node.offset else [(ir.Text("0"),), *bounds]
        if isinstance(result, WordList):
            result = WordList(parameters.sliced(shell, node, result.items, bounds), result.star)
        else:
            result = apply("slice", (result, *bounds), span)
    elif node.operator:
        operands = [pattern_of(shell, node.operand) if node.operand else ()]
        operands += [value_of(shell, node.replacement)] if node.replacement else []
        if isinstance(result, WordList):
            items = (parameters.transformed(item, node, operands) for item in result.items)
            result = WordList(tuple(items), result.star)
        else:
            given = (result, *operands)
            rest = None if shell.proving else known_starts.trimmed(node.operator, given)
            result = rest or apply(node.operator, given, span)
    if shell.proving:
        whole = isinstance(result, WordList) and not result.star and splitting is not None
        shell.note_result(
            node, _list_shape(shell, result, whole) if isinstance(result, WordList) else result
        )
    return result


def _list_shape(shell: Shell, result: WordList, by_element: bool) -> Shape:
    if not by_element:
        return shape_of(as_value(shell, result))
    return fields.each_shape(result.items)


def _default(
    shell: Shell,
    node: nodes.Param,
    found: ir.Value | WordList,
    unset: ir.Condition,
    variable: VariableState,
    splitting: tuple[bool, list[bool]] | None,
) -> ir.Value | WordList | _Either:
    sign, colon = node.operator[-1], len(node.operator) == 2
    value, span = as_value(shell, found), shell.locate(node.span)
    if shell.proving:
        missing = maybe() if colon or unset is not ir.NEVER else ir.NEVER
    elif colon:
        missing = operations.ask("=", (value, ()), span, default=sign != "+")
    elif isinstance(unset, ir.Test) and unset.operator == "unset":
        missing = ir.Test("unset", unset.operands, span, default=sign != "+")
    else:
        missing = unset
    used = ir.negate(missing) if sign == "+" else missing
    parts = node.operand.parts if node.operand else ()
    kept: ir.Value | WordList = () if sign == "+" else found
    if colon and shell.proving and sign != "+" and not isinstance(found, WordList):
        kept = _not_empty(node.name, value)

    def operand() -> ir.Value:
        default = text_of(shell, parts)
        if sign == "=" and node.prefix:
            variable_access.forget_all(shell)
        elif sign == "=" and node.index:
            items = arrays.with_element(variable, (fresh("...", shapes.ANYTHING),), default)
            variable_access.write(shell, node.name, node, items=items, kind="default")
        elif sign == "=" and node.name.isidentifier():
            variable_access.write(shell, node.name, node, default, kind="default")
        return default

    plain = all(isinstance(part, nodes.Literal) for part in parts)
    if splitting and sign in "+-" and (not plain or isinstance(kept, WordList)):
        quoted, globs = splitting
        stream = shell.only_if(used, lambda: _stream(shell, parts, quoted, globs, operand=True))
        stream = _glued(stream) if isinstance(stream, WordList) else stream
        default = joined(cut_up(stream, None))
        if shell.proving:
            shape = shapes.join(shape_of(default), shape_of(as_value(shell, kept)))
            # Splitting has dropped the operand's blanks, but they are part of the result.
            blanks = None in stream or any(isinstance(item, Fork) for item in stream)
            gaps = shapes.join(shape, shapes.text_shape(BLANKS))
            shell.note_result(node, blurred(gaps) if blanks else shape)
        elif sign == "-":
            shell.defaults.append((value, default))
        return _Either(used, stream, kept)
    default = operand() if plain and sign != "=" else shell.only_if(used, operand)
    if sign != "+":
        shell.defaults.append((value, None if sign == "?" else default))
    result = as_value(shell, kept) if sign == "?" else choose(used, default, as_value(shell, kept))
    if sign in "=?" and node.name.isidentifier() and not node.index and not node.prefix:
        after = shell.state.get(node.name)
        if after.items is None and not after.attributes and after.shape.written is not None:
            stored = result if shell.proving else after.value
            shell.state.put(
                node.name, replace(after, value=stored, unset=ir.NEVER, untouched=False)
            )
    shell.note_result(node, result)
    return kept if sign == "?" else result


def _not_empty(name: str, value: ir.Value) -> ir.Value:
    shape = shape_of(value)
    if not shape.may_be_empty:
        return value
    if texts := (shape.constants or frozenset()) - {""}:
        return (fresh(name, shapes.join_all(map(shapes.text_shape, texts))),)
    return (
        fresh(name, replace(shape, constants=None, may_be_empty=False), origin=ir.Origin.UNKNOWN),
    )
