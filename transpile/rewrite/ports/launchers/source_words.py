"""Finds the text that a command's word was written as: directly, in an array or in a string."""

import re
from dataclasses import dataclass

from transpile.model.index.places import path_to
from transpile.model.ir.values import Field, Text
from transpile.model.launch.options import Option
from transpile.rewrite.edits import Edit
from transpile.syntax import nodes
from transpile.syntax.source import Span

_RUN = re.compile(r"(?:(?!\\\n)\S)+")


@dataclass(frozen=True)
class SourceWords:
    """One or more neighbouring words."""

    words: tuple[Span, ...]
    holder: nodes.Node  # the command, array or string

    @property
    def span(self) -> Span:
        return self.words[0]._replace(end=self.words[-1].end)

    def quote(self, text: str) -> str:
        """One word for this place. In a string, quotes would be text."""
        special = any(char in text for char in "$` *?;&|<>()")
        arithmetic = text.startswith("$((") and text.endswith("))")
        in_string = not isinstance(self.holder, nodes.Simple | nodes.ArrayLiteral)
        if in_string or not special or arithmetic or '"' in text or "'" in text:
            return text
        return f'"{text}"'

    @property
    def gap(self) -> str:
        """What separates options here: a blank, or a line break if this one begins its line."""
        line = self.span.source.line_text(self.span.line)
        indent = line[: self.span.column - 1]
        if indent.strip() or not indent:
            return " "
        if isinstance(self.holder, nodes.Simple | nodes.DoubleQuoted):
            return f" \\\n{indent}"
        return f"\n{indent}" if isinstance(self.holder, nodes.ArrayLiteral) else " "

    def removal(self) -> Edit:
        """Takes the blanks ahead of it too, unless that would pull text into a comment."""
        text, start = self.span.source.text, self.span.start
        while start and text[start - 1] in " \t\n":
            if text[start - 1] == "\n":
                if "#" in text[text.rfind("\n", 0, start - 1) + 1 : start]:
                    break
                start -= text[start - 2 : start] == "\\\n"
            start -= 1
        return Edit(self.span._replace(start=start), "")


def locate(script: nodes.Script, word: Field, count: int = 1) -> SourceWords | None:
    """Where a word and those after it were written, if that is in this script and can be told."""
    first = word.value[0] if word.value else None
    span = first.span if isinstance(first, Text) else None
    if span is None or span.source is not script.source:
        return None
    return words_at(script, span.start, count)


def words_at(
    script: nodes.Script, offset: int, count: int = 1, *, whole: bool = False
) -> SourceWords | None:
    """The words from an offset on, in the innermost command, array or string that holds it.

    With `whole`, an offset inside `${NAME:-default}` stands for the word around it.
    """
    path = path_to(script, Span(script.source, offset, offset + 1))
    for depth in reversed(range(len(path))):
        node = path[depth]
        if isinstance(node, nodes.DoubleQuoted | nodes.Quoted):
            words = _words_in_string(node)
            if len(words) < 2 and not isinstance(path[depth - 2], nodes.Assignment):
                continue
        elif isinstance(node, nodes.Assignment):
            words = [node.value.span]
        elif isinstance(node, nodes.ArrayLiteral):
            words = [element.span for element in node.elements]
        elif isinstance(node, nodes.Simple):
            words = [one.span for one in node.words]
        elif isinstance(node, nodes.Param | nodes.Redirect) and node is not path[-1] and not whole:
            return None
        else:
            continue
        rest = [one for one in words if one.end > offset][:count]
        return SourceWords(tuple(rest), node) if len(rest) == count else None
    return None


def _words_in_string(string: nodes.DoubleQuoted | nodes.Quoted) -> list[Span]:
    source, start, end = string.span
    if isinstance(string, nodes.Quoted):
        return [Span(source, *run.span()) for run in _RUN.finditer(source.text, start + 1, end - 1)]
    words: list[Span] = []
    for part in string.parts:
        runs = [(part.span.start, part.span.end)]
        if isinstance(part, nodes.Literal):
            runs = [run.span() for run in _RUN.finditer(source.text, *runs[0])]
        for start, end in runs:
            continues = words and words[-1].end == start
            words.append(Span(source, words.pop().start if continues else start, end))
    return words


def unquoted(text: str) -> str:
    """A word less one pair of quotes around the whole, where they protect nothing but a value."""
    for mark in ('\\"', '"', "'"):
        inner = text[len(mark) : -len(mark)]
        if len(text) >= 2 * len(mark) and text.startswith(mark) and text.endswith(mark):
            plain = mark != "'" or not any(char in inner for char in '$`\\"')
            return inner if plain and mark not in inner else text
    return text


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """Cut shell text at a character, but not within `${A:-1}`, `$(...)` or `[::1]`."""
    parts, depth = [""], 0
    for char in text:
        depth += (char in "{([") - (char in "})]")
        if char == separator and not depth:
            parts.append("")
        else:
            parts[-1] += char
    return parts


def value_text(option: Option, written: SourceWords) -> str:
    """The option's last value as it was written."""
    if len(option.words) > 1:
        return unquoted(written.words[-1].text)
    return unquoted(unquoted(written.span.text)[len(option.spelling) :].removeprefix("="))


def spells(written: SourceWords, word: Field) -> bool:
    """Whether the text there does begin with this word."""
    start = word.known_start.partition("=")[0][:2]
    return written.words[0].text.lstrip("\\\"'").startswith(start)
