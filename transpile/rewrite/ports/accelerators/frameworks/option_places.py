"""Where a script spells a program's option: as words, in an array, or inside a string."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from transpile.model.index.places import path_to
from transpile.model.ir.values import Field, Operation, Symbol, Text, outer_leaves
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children

_QUOTES = ("", '"', "'")


@dataclass(frozen=True)
class Written:
    """Neighbouring words of a command, such as an option and its value."""

    spans: tuple[Span, ...]  # one for each word
    holders: tuple[nodes.Node, ...] = ()  # words or array elements; none inside a string

    @property
    def span(self) -> Span:
        return self.spans[0]._replace(end=self.spans[-1].end)

    def followed_by(self, options: Sequence[str]) -> Edit:
        """More options behind it, each on a line of its own if this one is."""
        span = self.span
        before = span.source.line_text(span.line)[: span.column - 1]
        after = span.source.text[span.end :].partition("\n")[0].strip()
        gap = " "
        if not before.strip() and span.line > 1:
            continued = after == "\\" or span.source.line_text(span.line - 1).endswith("\\")
            in_command = self.holders and not isinstance(self.holders[0], nodes.Element)
            gap = (" \\\n" if continued or in_command else "\n") + before
            if self.holders and not in_command and after[:1] in "#":  # a comment stays
                end = span.source.line_start(span.last_line)
                span = span._replace(end=end + len(span.source.line_text(span.last_line)))
                gap = "\n" + before
        elif after == "\\":
            below = span.source.line_text(span.last_line + 1)
            gap = " \\\n" + below[: len(below) - len(below.lstrip())]
        return Edit.after(span, "".join(gap + one for one in options))

    def with_comment(self, context: PortContext) -> Span | None:
        """Its whole line in an array, if that holds nothing else but a comment on it."""
        span, source = self.span, self.span.source
        comments = (one.span for one in context.script.comments if one.span.line == span.last_line)
        comment = next(comments, None)
        if comment is None or not self.holders or not isinstance(self.holders[0], nodes.Element):
            return None
        start = source.line_start(span.line)
        if (source.text[start : span.start] + source.text[span.end : comment.start]).strip():
            return None
        return Span(source, start - 1, comment.end)

    def with_blanks(self) -> Span:
        """What to cut out of a string."""
        span, text = self.span, self.span.source.text
        ahead = text[: span.start]
        start = len(ahead.rstrip(" \t"))
        if ahead[:start].endswith("\n"):
            start = len(ahead[: start - 1].removesuffix("\\").rstrip(" \t"))
        return (
            span._replace(start=start)
            if start < span.start and text[start - 1] not in "\"'"
            else span
        )


def written(context: PortContext, words: Sequence[Field]) -> Written | None:
    """None unless this file spells them side by side."""
    first = words[0].span
    if first is None or not context.may_edit(first):
        return None
    path = path_to(context.script, first.head(1))
    word = next((one for one in reversed(path) if isinstance(one, nodes.Word)), None)
    if word is None:
        return None
    parent = context.index.parents[word]
    item = parent if isinstance(parent, nodes.Element) else word
    holder = context.index.parents[item]
    begins = word.span.source.text[word.span.start : first.start] in _QUOTES
    # A quoted element or word may also be several, for `eval` or an unquoted `${ARGS[@]}`.
    is_one = len(str(words[0]).split()) > 1 or len(_blanked(word, word.span).split()) == 1
    if isinstance(holder, nodes.Simple | nodes.ArrayLiteral) and begins and is_one:
        siblings = children(holder)
        own = siblings[siblings.index(item) :][: len(words)]
        spans = tuple(one.span for one in own)
        if len(own) == len(words) and all(map(_spells, spans, words)):
            return Written(spans, tuple(own))
        return None
    strings = (nodes.DoubleQuoted, nodes.Quoted)
    string = next((one for one in path[path.index(word) :] if isinstance(one, strings)), None)
    if string is None:
        return None
    # A string of one word may be meant to stay one, as in `"$OPTION"`.
    used = words[0].word
    is_split = used and not any(isinstance(part, nodes.DoubleQuoted) for part in used.parts)
    if len(_blanked(string, string.span).split()) == 1 and not is_split:
        return None
    return _in_string(string, first.start, words)


def _spells(span: Span, word: Field) -> bool:
    """Whether the text is all of the word, or has the expansions that give its parts."""
    places = ([piece.span, *(read.span for read in piece.via)] for piece in _parts(word))
    known = ([one for one in own if one] for own in places)
    return "[@]" not in span.text and all(any(map(span.contains, own)) for own in known if own)


def _parts(word: Field) -> list[Text | Symbol | Operation]:
    return [one for one in outer_leaves(word.value) if not isinstance(one, Text) or one.text]


def _in_string(string: nodes.Node, start: int, words: Sequence[Field]) -> Written | None:
    inside = string.span._replace(start=start, end=string.span.end - 1)
    found = list(re.finditer(r"[^\s;|&<>]+", _blanked(string, inside)))[: len(words)]
    spans = tuple(Span(inside.source, start + one.start(), start + one.end()) for one in found)
    if len(spans) < len(words) or any(one.text.count(q) % 2 for one in spans for q in "\"'"):
        return None
    whole = inside._replace(end=spans[-1].end)
    # The string's last word may go on behind its closing quote.
    rest = whole.source.text[string.span.end : string.span.end + 1]
    if whole.end == inside.end and rest.strip(" \t\n;)&|"):
        return None
    return Written(spans) if all(map(_spells, spans, words)) else None


def _blanked(node: nodes.Node, span: Span) -> str:
    """The text of a part of a word, with no blanks inside expansions and no line continuations."""
    text = span.text
    for part in children(node):
        if isinstance(part, nodes.DoubleQuoted):
            inner = _blanked(part, part.span)
        elif isinstance(part, nodes.Literal | nodes.Quoted):
            continue
        else:
            inner = "x" * len(part.span.text)
        if span.contains(part.span):
            text = text[: part.span.start - span.start] + inner + text[part.span.end - span.start :]
    return text.replace("\\\n", "  ")
