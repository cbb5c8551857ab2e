"""Words as arguments: brace expansion, splitting and wildcards, spelled out only where needed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import params, substitutions, variable_reads, word_text
from transpile.emit.python.lower.words.option_groups import LoweredArgument
from transpile.emit.python.plan.option_strings import guard_of, guarded_words, is_short_setting
from transpile.emit.python.plan.value_flow import holds_joined_input
from transpile.emit.python.plan.variable_plan import Kind
from transpile.model.ir.facts import Shape
from transpile.model.ir.option_words import (
    BLANKS,
    flat_parts,
    is_whole_value,
    split_tokens,
    splitting_parts,
    takes_value,
    written_text,
)
from transpile.syntax import nodes as n
from transpile.syntax.braces import brace_range, expand_braces
from transpile.syntax.words import has_glob

_MOST_SPELLED_OUT = 12
_PLAIN = re.compile(r"[\w./=:,+-]+")
_INTEGER = Shape(None, False, False, True, False, frozenset("-0123456789"), False, False, False)


def arguments(
    t: Translator, words: Iterable[n.Word], after: n.Word | None = None
) -> list[LoweredArgument]:
    """`after` is the word ahead of these."""
    found: list[LoweredArgument] = []
    for previous, word in pairwise([after, *words]):
        assert word is not None
        if (plain := _plain_word(t, word)) is not None:
            found.append(LoweredArgument(word, plain, splittable=plain))
            continue
        counted = brace_range(word)
        if counted and len(counted[0]) > _MOST_SPELLED_OUT:
            found.append(LoweredArgument(word, number_texts(*counted), many=True))
            continue
        expanded = expand_braces(word)
        if expanded is None:
            raise Unsupported(word, "a brace expansion with more than 1000 words")
        in_list = isinstance(t.index.parents.get(word), n.For)
        is_value = takes_value(previous)
        given = [
            _argument(t, one, set(one.parts) if in_list else _splitting(t, one, is_value))
            for one in expanded
            if not _is_comment(one)
        ]
        found += [_unquoted(t, one) for one in given] if word in t.read_again else given
    return found


def _plain_word(t: Translator, word: n.Word) -> py.Expr | None:
    """Its text, if no kind of expansion could touch it. Most words are like that."""
    part = word.parts[0] if len(word.parts) == 1 else None
    if not isinstance(part, n.Literal | n.Quoted) or part in t.frame.holes or word in t.read_again:
        return None
    return py.string(part.text) if _PLAIN.fullmatch(part.text) else None


def _splitting(t: Translator, word: n.Word, is_value: bool) -> set[n.Part]:
    parts = splitting_parts(word, is_value)
    return {part for part in parts if not holds_joined_input(t.variables, part, is_value)}


def _unquoted(t: Translator, argument: LoweredArgument) -> LoweredArgument:
    """An argument as `eval` reads it, where its variables may hold quotes, `~` or `$NAME`."""
    shapes = [t.facts.result(part) for part in argument.word.parts if isinstance(part, n.Param)]
    has_quotes = any(quoted for _, quoted in flat_parts(argument.word))
    expands = not has_quotes and any(one.from_outside for one in shapes)
    if not any(writes_any(one, "'\"\\") or argument.many and one.from_outside for one in shapes):
        if expands:
            starts_plain = re.match(r"[^~]", argument.value.prefix)
            helper = "os.path.expandvars" if starts_plain else "reparsed_path"
            return LoweredArgument(argument.word, py.call(helper, py.as_str(argument.value)))
        return argument
    if has_quotes:
        raise Unsupported(argument.word, "eval of quotes that are joined to a variable's quotes")
    text = py.joined(py.as_list([argument.text_item]))
    found = py.call(
        "shlex.split", py.call("reparsed_path", text) if expands else text, gives=py.Type.LIST
    )
    return LoweredArgument(argument.word, found, many=True)


def items(t: Translator, words: Iterable[n.Word]) -> list[py.Expr]:
    return [argument.text_item for argument in arguments(t, words)]


def single(t: Translator, word: n.Word) -> py.Expr | None:
    """The word, if it is sure to be one argument."""
    found = arguments(t, [word])
    return found[0].value if len(found) == 1 and not found[0].many else None


def range_of(numbers: range) -> py.Expr:
    bounds = [numbers.start, numbers.stop] + [numbers.step] * (numbers.step != 1)
    return py.call("range", *map(py.number, bounds[bounds[0] == 0 and len(bounds) == 2 :]))


def number_texts(numbers: range, digits: int) -> py.Expr:
    counter = py.FixedName("number")
    text = py.ZeroPadded(counter, digits) if digits > 1 else py.call("str", counter)
    return py.comprehension("number", text, range_of(numbers))


def _is_comment(word: n.Word) -> bool:
    return all(isinstance(part, n.CommandSub) and not part.body.commands for part in word.parts)


def shape_of(t: Translator, part: n.Part, value: py.Expr) -> Shape:
    if value.type is py.Type.INT:
        return _INTEGER
    shape = t.facts.result(part)
    if shape.written and writes_any(shape, "*?") and _holds_match(t, part):
        # It names a file that was found, or is a pattern that has just matched nothing.
        return replace(shape, written=shape.written - set("*?"), from_output=True)
    return shape


def _holds_match(t: Translator, part: n.Part) -> bool:
    """Is it the variable of a loop over the script's own plain patterns?"""
    variable = t.variables.find(part, part.name) if isinstance(part, n.Param) else None
    if variable is None or not isinstance(part, n.Param) or not is_whole_value(part):
        return False
    word, _ = t.index.word_of(part)
    loops = [one for one in variable.writers if isinstance(one, n.For) and one.words]
    given = [part for loop in loops for one in loop.words or () for part in one.parts]
    is_alone = word is not None and len(word.parts) == 1
    is_plain = all(isinstance(one, n.Literal) and _is_plain_pattern(one.text) for one in given)
    return is_alone and is_plain and 0 < len(loops) == len(variable.writers)


def _is_plain_pattern(pattern: str) -> bool:
    """Does Python's glob read it as bash does?"""
    ranges = re.findall(r"(?=(.)-(.))", "".join(re.findall(r"\[.*]", pattern)))
    is_odd = re.search(r"\\|//|\[[\^:=.]", pattern)
    return not is_odd and all(low <= high for low, high in ranges)


def writes_any(shape: Shape, characters: str) -> bool:
    return shape.written is None or not shape.written.isdisjoint(characters)


def _argument(t: Translator, word: n.Word, splitting: set[n.Part]) -> LoweredArgument:
    """One word. In the parts that `splitting` lists, a value from outside is split too."""
    if guard := guard_of(t.variables, word):
        return _guarded(t, word, guard)
    parts = flat_parts(word)
    if len(parts) == 1 and (found := _whole_list(t, *parts[0])):
        return LoweredArgument(word, found, many=True)
    if any(_keeps_elements(t, part, quoted) for part, quoted in parts):
        return _by_fields(t, word, [word_text.part_text(t, part) for part, _ in parts])
    parts = [(part, quoted or _quotes_its_operand(part)) for part, quoted in parts]
    pieces = [word_text.part_text(t, part) for part, _ in parts]
    text = word_text.text(t, word) if _is_quoted_block(t, word) else py.concat(*pieces)
    loose = {
        part: shape_of(t, part, piece)
        for (part, quoted), piece in zip(parts, pieces, strict=True)
        if not quoted and not isinstance(part, n.Literal | n.ProcessSub)
    }
    fixed = [(part, piece) for (part, quoted), piece in zip(parts, pieces, strict=True) if quoted]
    inert = all(_is_inert(t, part, piece) for part, piece in fixed)
    own_text = written_text(word).replace("\0", "")
    # Brackets in `key=[a]` could only match a file named `key=a`.
    wildcards = "*?" if "=" in written_text(word).split("\0")[0] and not _globs_differ(t) else "*?["
    globbed = has_glob(word) and any(char in own_text for char in wildcards + "(")
    separators = variable_reads.field_separators(t, word) if loose else None
    breaks = any(
        shape.from_output
        or writes_any(shape, BLANKS + wildcards)
        or (shape.from_outside and part in splitting)
        or (len(parts) == 1 and _is_options_setting(t, part))
        for part, shape in loose.items()
    )
    vanishes = not own_text and not fixed and all(shape.may_be_empty for shape in loose.values())
    if separators is None and not (breaks or vanishes or globbed):
        whole_word = (
            inert
            and (own_text or loose or text.constant != "")
            and not any(char in own_text for char in "*?")
        )
        return LoweredArgument(word, text, splittable=text if whole_word else None)
    if separators is not None and len(parts) == 1:
        t.note_machinery(word, "this value is split while IFS is changed")
        found = py.call("shell_words", text, separators, gives=py.Type.LIST)
        return LoweredArgument(word, found, many=True)
    if separators is None and not (breaks or vanishes):
        pattern = _pattern(parts, pieces)
        helper = "matching" if pattern.constant and _is_plain_pattern(pattern.constant) else "paths"
        return LoweredArgument(word, py.call(helper, pattern, gives=py.Type.LIST), many=True)
    if separators is None and inert and (own_text or not fixed):
        found = _split(t, word, text, loose.values(), globbed)
        return LoweredArgument(word, found, many=True, splittable=text)
    if separators is None and not globbed and _is_program_text(t, parts, loose.values()):
        marked = [
            py.call("unquoted", piece) if part in loose and _may_hold_blanks(loose[part]) else piece
            for (part, _), piece in zip(parts, pieces, strict=True)
        ]
        found = py.call("glued", py.concat(*marked), gives=py.Type.LIST)
        return LoweredArgument(word, found, many=True)
    return _by_fields(t, word, pieces)


def _guarded(t: Translator, word: n.Word, guard: n.Param) -> LoweredArgument:
    """Arguments that a recipe turns on. A table takes them apart again."""
    with t.within(lazy=True):
        inner = arguments(t, guarded_words(guard))
    test = params.has_value(t, guard)
    value = py.choice(py.as_list([one.text_item for one in inner]), test, py.listing([]))
    return LoweredArgument(word, value, many=True, guarded=tuple(inner))


def _may_hold_blanks(shape: Shape) -> bool:
    return shape.from_outside or shape.from_output or writes_any(shape, BLANKS)


def _is_options_setting(t: Translator, part: n.Part) -> bool:
    """Its owner will make `EXTRA="--bf16"` empty, or give it a second option."""
    variable = t.variables.find(part, part.name) if isinstance(part, n.Param) else None
    return variable is not None and is_short_setting(variable)


def _split(
    t: Translator, node: n.Node, value: py.Expr, shapes: Iterable[Shape], globbed: bool = False
) -> py.Expr:
    """The words of a text or list. The script's own patterns get all of bash's rules."""
    if globbed or any(one.written and not one.written.isdisjoint("*?") for one in shapes):
        t.note_machinery(node, "this unquoted value holds a wildcard")
        return py.call("shell_words", value, gives=py.Type.LIST)
    return py.call("words", value, gives=py.Type.LIST)


def _is_program_text(
    t: Translator, parts: list[tuple[n.Part, bool]], shapes: Iterable[Shape]
) -> bool:
    """Is it text with blanks that no file is named after, such as an awk program?"""
    texts = [getattr(part, "text", "") for part, quoted in parts if quoted]
    if not all(texts) or _globs_differ(t) or any(writes_any(one, "*?") for one in shapes):
        return False
    return any(" " in text for text in texts) and not any("/" in text for text in texts[:1])


def _pattern(parts: list[tuple[n.Part, bool]], pieces: list[py.Expr]) -> py.Expr:
    pairs = zip(parts, pieces, strict=True)
    return py.concat(
        *[word_text.escaped(piece) if quoted else piece for (_, quoted), piece in pairs]
    )


def _is_quoted_block(t: Translator, word: n.Word) -> bool:
    """Several lines of text that are safe to translate a second time."""
    if any(mention.writes for mention in t.index.inside(word)):
        return False
    return "\n" in word.span.text and all(
        isinstance(part, n.Literal | n.Quoted | n.Param | n.ArithSub)
        for part, _ in flat_parts(word)
    )


def _globs_differ(t: Translator) -> bool:
    return bool(t.index.named("shopt")) or t.sourced.changes_globbing


def _is_inert(t: Translator, part: n.Part, piece: py.Expr) -> bool:
    """Would this quoted piece come to no harm without its quotes?"""
    if isinstance(part, n.Literal | n.Quoted):
        return not any(char in part.text for char in BLANKS + "*?\\") and (
            "[" not in part.text or "=" in part.text.split("[")[0]
        )
    if isinstance(part, n.Tilde):
        return False
    shape = shape_of(t, part, piece)
    unknown = shape.from_outside or shape.from_output or shape.may_be_empty
    return not unknown and not writes_any(shape, BLANKS + "*?[\\")


def _quoted_operand(part: n.Part) -> n.Word | None:
    if isinstance(part, n.Param) and part.operator in ("-", ":-", "+", ":+") and part.operand:
        if any(quoted for _, quoted in flat_parts(part.operand)):
            return part.operand
    return None


def _quotes_its_operand(part: n.Part) -> bool:
    """In `x${a:-"b c"}` the default stays whole."""
    operand = _quoted_operand(part)
    if operand is None or not _needs_its_quotes(operand):
        return False
    if len(split_tokens(operand, keep_quotes=True)) > 1:
        raise Unsupported(part, "quotes in a default that is joined to other text")
    return True


def _needs_its_quotes(operand: n.Word) -> bool:
    text = written_text(operand)
    return not text or any(char in text for char in BLANKS + "\0*?[")


def _keeps_elements(t: Translator, part: n.Part, quoted: bool) -> bool:
    return (
        isinstance(part, n.Param)
        and quoted
        and params.is_list(t, part)
        and not params.is_joined(part)
        and part.operator not in ("+", ":+")
    )


def _whole_list(t: Translator, part: n.Part, quoted: bool) -> py.Expr | None:
    """The list for an expansion that is the whole word, where there is a direct way to it."""
    if (
        isinstance(part, n.CommandSub)
        and not quoted
        and not variable_reads.field_separators(t, part)
    ):
        return substitutions.captured_words(t, part)
    if not isinstance(part, n.Param):
        return None
    variable = t.variables.at(part, part.name)
    if variable.split and not quoted:
        return variable_reads.whole_value(variable)
    operand = _quoted_operand(part) or (part.operand if part.operator in ("+", ":+") else None)
    spreads = operand and any(_keeps_elements(t, one, True) for one, _ in flat_parts(operand))
    if operand and (spreads or not quoted and ("+" in part.operator or _needs_its_quotes(operand))):
        with t.within(lazy=True):
            tokens = split_tokens(operand, keep_quotes=True)
            if quoted:
                tokens = (n.Word(operand.span, (n.DoubleQuoted(operand.span, operand.parts),)),)
            given = py.as_list(items(t, tokens))
        test = params.has_value(t, part)
        if "+" in part.operator:
            return py.choice(given, test, py.listing([]))
        if not params.is_list(t, part):
            own = variable_reads.scalar(t, part, part.name, unset="empty")
            return py.choice(
                py.listing([own]) if quoted else _split(t, part, own, [t.facts.read(part)]),
                test,
                given,
            )
    if _keeps_elements(t, part, quoted):
        return params.values(t, part)
    if not quoted and params.is_list(t, part) and not variable_reads.field_separators(t, part):
        found, shape = params.values(t, part), t.facts.result(part)
        if part.prefix == "!" and variable.kind is Kind.ARRAY or variable.split:
            return found
        unknown = shape.from_outside or shape.from_output or shape.may_be_empty
        if unknown or writes_any(shape, BLANKS + "*?["):
            return _split(t, part, found, [shape])
        return found
    return None


def _by_fields(t: Translator, word: n.Word, pieces: list[py.Expr]) -> LoweredArgument:
    """The general form, which says for each piece how bash treats it."""
    t.note_machinery(word, "this word joins pieces that bash splits in different ways")
    marked = []
    for (part, quoted), piece in zip(flat_parts(word), pieces, strict=True):
        if isinstance(part, n.Param) and _keeps_elements(t, part, quoted):
            marked.append(py.listing([py.spread(params.values(t, part))]))
        elif isinstance(part, n.Literal) and not quoted:
            wild = any(char in part.text for char in "*?[]")
            marked.append(py.call("Wildcard", piece) if wild else py.as_str(piece))
        elif quoted or isinstance(part, n.ProcessSub) or _quotes_its_operand(part):
            marked.append(py.as_str(piece))
        else:
            marked.append(py.call("Unquoted", py.as_str(piece)))
    separators = variable_reads.field_separators(t, word)
    marked += [py.Keyword("ifs", separators)] if separators else []
    return LoweredArgument(word, py.call("fields", *marked, gives=py.Type.LIST), many=True)
