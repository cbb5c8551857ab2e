"""A position in shell text, and the state that the parts of the parser share."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.syntax.nodes import Comment, Node, Redirect
from transpile.syntax.source import Source, Span

MAX_NESTING = 100
MAX_CHAIN = 200  # operators in a row make a tree as deep as the row is long

JOIN = r"(?:\\\n)*"  # bash drops line continuations even in the middle of a token
WORD_END = rf"(?={JOIN}(?:[ \t\n;&|()]|[<>](?!\()|\\?\Z))"
NAME = r"[A-Za-z_][A-Za-z0-9_]*(?:(?:\\\n)+[A-Za-z0-9_]+)*"
CLOSERS = frozenset({"}", "then", "elif", "else", "fi", "do", "done", "esac"})

_BLANKS = re.compile(r"(?:[ \t]+|\\\n|\\\Z)*(#[^\n]*)?")
_TOKEN = re.compile(r";;&?|;&|&&|\|\||[;&|()<>]|[^ \t\n;&|()<>]{1,30}")
# `sort <in >out`, `sort <in>out` and `sort <in 2>&1` are real redirections.
_PLACEHOLDER = re.compile(
    r"<[^\W\d][^<>|;&$`\"\n]{0,200}(?<!\s)(?<!\s\d)>(?![^\W_]|[>&$\"(]|\s*/dev/)"
    r"(?:[ \t]*(?:\\[ \t]*\n[ \t]*)?\([^()\n]*\))?"  # a remark on what to fill in
    r"|\{\{[^{}\n]+\}\}|\{%[^\n]*?%\}"
)


def one_of(*tokens: str) -> str:
    """A pattern for any of the tokens, the longest first."""
    ordered = sorted(tokens, key=len, reverse=True)
    return "(?:" + "|".join(JOIN.join(map(re.escape, token)) for token in ordered) + ")"


def joined(text: str) -> str:
    return text.replace("\\\n", "")


def across(first: Node, last: Node) -> Span:
    return first.span if first is last else Span(first.span.source, first.span.start, last.span.end)


class LimitError(ScriptError):
    """One of the parser's limits is passed. Unlike bad syntax, this counts in backticks too."""


@dataclass(slots=True)
class ParserState:
    """What a scanner has in common with those of its backticks and here-documents."""

    comments: list[Comment] = field(default_factory=list)
    not_arithmetic: set[int] = field(default_factory=set)  # each "((" is tried only once
    depth: int = 0
    subscript_depth: int = 0
    is_draft: bool = False  # placeholders are read as words
    # What has been read so far, for finding the cause of an error.
    long_quotes: list[Span] = field(default_factory=list)  # those that span lines
    left_open: list[Diagnostic] = field(default_factory=list)  # each swallows the rest
    blocks: list[tuple[Span, Span]] = field(default_factory=list)  # such as an `if` and its `fi`


class Scanner:
    """Reads `text`, whose character i stands at `offsets[i]` in the source."""

    def __init__(
        self, source: Source, text: str, offsets: Sequence[int], shared: ParserState
    ) -> None:
        self.source = source
        self.text = text
        self.offsets = offsets
        self.shared = shared
        self.pos = 0
        self.heredocs: list[Redirect] = []  # their lines begin after the next newline
        self.in_substitution = False
        self.in_assignment = False  # of the unquoted expansion that is about to be read

    def inner(self, text: str, offsets: Sequence[int]) -> Scanner:
        return Scanner(self.source, text, offsets, self.shared)

    def span(self, start: int, end: int | None = None) -> Span:
        end = self.pos if end is None else end
        return Span(self.source, self.offsets[start], self.offsets[end])

    def peek(self) -> str:
        return self.text[self.pos : self.pos + 1]

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.pos)
        if found:
            self.pos += len(token)
        return found

    def look(self, pattern: re.Pattern[str]) -> str:
        """The token that matches here, or nothing."""
        match = pattern.match(self.text, self.pos)
        return joined(match[0]) if match else ""

    def read(self, pattern: re.Pattern[str]) -> str:
        """Like `look`, and move past the token."""
        match = pattern.match(self.text, self.pos)
        if match is None:
            return ""
        self.pos = match.end()
        return joined(match[0])

    def placeholder(self) -> str:
        """The text of a placeholder that begins here, or nothing."""
        match = _PLACEHOLDER.match(self.text, self.pos) if self.shared.is_draft else None
        return match[0] if match else ""

    def note_quote(self, start: int) -> None:
        """Remember the string that was just read, if it spans lines."""
        if self.text.find("\n", start, self.pos) >= 0:
            self.shared.long_quotes.append(self.span(start))

    def skip_blanks(self) -> str:
        """Move past blanks and a comment, and return the next character."""
        char = self.text[self.pos : self.pos + 1]
        if char not in " \t\\#":
            return char
        match = _BLANKS.match(self.text, self.pos)
        assert match is not None
        self.pos = end = match.end()
        if match.lastindex:
            span = self.span(match.start(1))
            self.shared.comments.append(Comment(span, span.text))
        return self.text[end : end + 1]

    def mark(self) -> tuple[int, int, list[Redirect], int]:
        return self.pos, len(self.shared.comments), self.heredocs, len(self.heredocs)

    def rewind(self, mark: tuple[int, int, list[Redirect], int]) -> None:
        self.pos, comments, self.heredocs, heredocs = mark
        del self.shared.comments[comments:]
        del self.heredocs[heredocs:]

    def descend(self) -> None:
        self.shared.depth += 1
        if self.shared.depth > MAX_NESTING:
            raise self.limit(f"nested too deeply (the limit is {MAX_NESTING} levels)")

    def ascend(self) -> None:
        self.shared.depth -= 1

    def check_chain(self, length: int) -> None:
        if length > MAX_CHAIN:
            raise self.limit(f"too many operators in one expression (the limit is {MAX_CHAIN})")

    def limit(self, message: str) -> LimitError:
        return LimitError(self.error(message).diagnostic)

    def error(self, message: str, at: int | None = None) -> ScriptError:
        at = self.pos if at is None else at
        return ScriptError(Diagnostic.at("error", self.span(at, at), message))

    def unclosed(self, opener: str, closer: str, at: int) -> ScriptError:
        return self.error(f"this `{opener}` is never closed: `{closer}` is missing", at)

    def unexpected(self, wanted: str = "") -> ScriptError:
        token = self.look(_TOKEN)
        found = f"`{token}`" if token else "end of line" if self.peek() else "end of file"
        message = f"expected {wanted}, found {found}" if wanted else f"unexpected {found}"
        return self.error(message, None if self.peek() else len(self.text.rstrip()))

    def missing(self, closer: str, opener: str, at: int) -> ScriptError:
        """The construct opened at `at` needs `closer` here."""
        opener, at = self._robbed_opener(closer, at) or (opener, at)
        if not self.peek():
            return self.unclosed(opener, closer, at)
        token, line = self.look(_TOKEN), self.span(self.pos).line
        if token in CLOSERS or token in (")", ";;") or self.text.startswith("=(", self.pos - 1):
            message = f"this `{opener}` has no `{closer}` ahead of the `{token}` on line {line}"
            return self.error(message, at)
        return self.unexpected(f"`{closer}` for the `{opener}` on line {self.span(at, at).line}")

    def _robbed_opener(self, closer: str, at: int) -> tuple[str, int] | None:
        """An inner `if` with no `fi` takes that of the outer one, as the indentation shows."""
        outer = self.span(at, at)
        for opening, closing in self.shared.blocks:
            if opening.start > outer.start and closing.text == closer:
                if len(opening.margin) > len(outer.margin) == closing.column - 1:
                    return opening.text, bisect_left(self.offsets, opening.start)
        return None
