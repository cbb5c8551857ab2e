"""Where a script spells a variable's name, also in text such as `-x NAME=1` or a `bash -c` string.

The index knows the mentions in code. A rename has to find those in text too, with exact spans.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from transpile.model.launch.accelerator import is_unset
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

# A dot may stand ahead of a name only in Ray's `runtime_env.env_vars.NAME=1`.
_NAME = re.compile(r"(?:(?<![\w./-])|(?<=env_vars\.))[A-Z]\w*_\w+(?![\w/])", re.ASCII)
_IS_SET = re.compile(r"""(?:=|\\?" *: *)(?:\\?["'])?""")  # as in shell, or as a key in JSON
_VALUE = re.compile(_IS_SET.pattern + r"""([\w.,:^=/+@-]*)(?=\\?["']|[\s;&|)]|\Z)""")
_DEFAULT = re.compile(r":?[-=]([\w.,:^=/+@-]+)\}")
_VALUE_IN_LIST = re.compile(r"=([\w.:^/+@-]*)(?=,[A-Z_]\w*=)")  # as in --export=A=1,B=2


@dataclass(frozen=True, eq=False)
class Occurrence:
    """A place that names a variable. In "text", it is part of a word or a string."""

    name: str
    span: Span  # of the name
    node: nodes.Node
    kind: Literal["set", "read", "text"]
    value: Span | None = None  # the literal text that it is set to, or defaults to

    @property
    def assigns(self) -> bool:
        return self.kind == "set" or self.value_start is not None

    @property
    def unsets(self) -> bool:
        return self.kind == "text" and is_unset(self.span)

    @property
    def value_start(self) -> int | None:
        """Where its value begins, behind any quote."""
        found = _IS_SET.match(self.span.source.text, self.span.end)
        return found.end() if found and self.kind != "read" else None


def _inside_quotes(word: nodes.Word) -> Span | None:
    """The text of a word that is one literal, without its quotes."""
    text = literal_text(word)
    if text is None or word.span.text not in (text, f'"{text}"', f"'{text}'"):
        return None
    quote = int(word.span.text != text)
    return word.span._replace(start=word.span.start + quote, end=word.span.end - quote)


def occurrences_in(node: nodes.Node) -> Iterator[Occurrence]:
    """Those of the node itself, and not of its children."""
    source, start, _ = node.span
    if isinstance(node, nodes.Assignment | nodes.Param | nodes.ArithName | nodes.For):
        at = source.text.find(node.name, start, node.span.end)
        if at < 0:
            return
        span = Span(source, at, at + len(node.name))
        word: nodes.Node | None = None
        if isinstance(node, nodes.Assignment) and not node.append:
            word = node.value
        elif isinstance(node, nodes.Param) and node.operator in (":-", "-", ":=", "="):
            word = node.operand
        value = _inside_quotes(word) if isinstance(word, nodes.Word) else None
        sets = isinstance(node, nodes.Assignment | nodes.For)
        yield Occurrence(node.name, span, node, "set" if sets else "read", value)
    elif isinstance(node, nodes.Literal | nodes.Quoted):
        yield from names_in(node)


def names_in(node: nodes.Node) -> Iterator[Occurrence]:
    """Those in a node of plain text."""
    source, start, end = node.span
    for found in _NAME.finditer(source.text[start:end]):
        span = Span(source, start + found.start(), start + found.end())
        value = None
        listed = source.text.endswith((",", "--export="), 0, span.start)
        given = _VALUE_IN_LIST.match(source.text, span.end) if listed else None
        if source.text.endswith("${", 0, span.start):
            given = _DEFAULT.match(source.text, span.end)
        if (given := given or _VALUE.match(source.text, span.end)) and given[1]:
            value = Span(source, *given.span(1))
        reads = source.text.endswith(("$", "${"), 0, span.start)
        yield Occurrence(found[0], span, node, "read" if reads else "text", value)
