"""Spells the words of an option string as the elements of an array."""

import re
from collections.abc import Mapping

from transpile.model.ir.facts import Facts, Shape
from transpile.model.ir.option_words import (
    BLANKS,
    is_option,
    lone_param,
    splitting_parts,
    takes_value,
    written_text,
)
from transpile.syntax import nodes as n

_BARE = re.compile(r"[\w@%+=:./-]*")
_WILDCARD = re.compile(r"[*?]|\[.*\]")
_SCRIPT = re.compile(r"\.(py|sh)$")


def is_list(part: n.Node) -> bool:
    if not isinstance(part, n.Param):
        return False
    return part.name in "@*" or bool(part.index and part.index.every)


def double_quoted(text: str) -> str:
    """Text as it is written between double quotes."""
    return re.sub(r'([$`"\\])', r"\\\1", text)


def can_be_element(token: n.Word, facts: Facts) -> bool:
    """Does it give the same words in an array as it did where the string was used?"""
    if _WILDCARD.search(written_text(token)):
        return False  # a wildcard must meet the files as they are when it is used
    for part in _expansions(token):
        if not isinstance(part, n.Param | n.ArithSub | n.CommandSub):
            return False
        if not (facts.result(part).written or frozenset()).isdisjoint("*?["):
            return False
        if isinstance(part, n.CommandSub):
            if not is_one_word(token, facts) or (part.backticks and "\\" in part.span.text):
                return False
        elif isinstance(part, n.Param) and re.search(
            r"""['\\~]|"(?![\w./-]*"\})(?!\})""", part.span.text
        ):
            return False  # an operand reads differently once the quotes around it change
    return True


def array_literal(
    tokens: list[n.Word], ready: Mapping[n.Node, str], facts: Facts, indent: str
) -> str:
    """One option a line.

    `ready` has the new text for each read of another such array, and for tokens that have quotes.
    """
    lines: list[list[str]] = []
    previous, after_list, in_option = None, False, False
    for token in tokens:
        spread = ready.get(token.parts[0]) if lone_param(token) else None
        if previous is None or spread or after_list or _starts_line(token, previous, in_option):
            lines.append([])
            in_option = is_option(token)
        lines[-1].append(spread or ready.get(token) or _element(token, facts, previous))
        previous, after_list = token, spread is not None
    if len(lines) <= 1:
        return f"({' '.join(lines[0] if lines else ())})"
    return "(\n" + "".join(f"{indent}  {' '.join(line)}\n" for line in lines) + f"{indent})"


def _starts_line(token: n.Word, previous: n.Word, in_option: bool) -> bool:
    text, on_new_line = written_text(token), previous.span.last_line < token.span.line
    if is_option(token):
        return in_option or text.startswith("--") or on_new_line
    if is_option(previous) and "=" not in written_text(previous) and not _SCRIPT.search(text):
        return False
    return on_new_line or (in_option and _SCRIPT.search(text) is not None)


def _expansions(token: n.Word) -> list[n.Part]:
    return [part for part in token.parts if not isinstance(part, n.Quoted)]


def is_one_word(token: n.Word, facts: Facts, is_value: bool = False) -> bool:
    """May it be quoted? An input in a path or an option's value counts as one word."""
    splitting = splitting_parts(token, is_value)
    joined = any(isinstance(part, n.Quoted) for part in token.parts)
    for part in _expansions(token):
        if isinstance(part, n.ArithSub):
            continue
        if is_list(part):
            return False
        shape = facts.result(part)
        if _may_hold_blanks(shape) or (shape.from_outside and part in splitting):
            return False
        if shape.may_be_empty and not joined:
            return False
    return True


def _may_hold_blanks(shape: Shape) -> bool:
    if shape.integer:
        return False
    return shape.from_output or shape.written is None or not shape.written.isdisjoint(BLANKS)


def _element(token: n.Word, facts: Facts, previous: n.Word | None) -> str:
    whole = is_one_word(token, facts, takes_value(previous))
    if whole and not _expansions(token):
        return _literal(written_text(token))
    spelled = double_quoted if whole else _literal
    text = "".join(
        spelled(part.text) if isinstance(part, n.Quoted) else _expansion(token, place)
        for place, part in enumerate(token.parts)
    )
    if not whole:
        return text
    if name := re.match(r"--?[\w.-]+=", text):
        return f'{name[0]}"{text[name.end() :]}"'
    return f'"{text}"'


def _literal(text: str) -> str:
    if _BARE.fullmatch(text) and (text.startswith("-") or "=" not in text):
        return text
    if text.startswith("~"):
        return "\\~" + _literal(text[1:])
    if '"' in text and not re.search(r"['$`\\]", text):
        return f"'{text}'"
    return f'"{double_quoted(text)}"'


def _expansion(token: n.Word, place: int) -> str:
    rest = n.Word(token.span, token.parts[place + 1 :])
    return expansion_text(token.parts[place], written_text(rest))


def expansion_text(part: n.Part, following: str) -> str:
    """As it was written, but with braces if the following text would lengthen its name."""
    if isinstance(part, n.Param) and not part.braced and re.match(r"[\w\[]", following):
        return f"${{{part.name}}}"
    return part.span.text
