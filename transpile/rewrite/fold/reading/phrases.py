"""Words as phrases: constants, and the expansions between them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from transpile.model.ir.option_words import flat_parts, written_text
from transpile.rewrite.fold.outline import (
    PLAIN_WORD,
    Computed,
    Constant,
    Part,
    Phrase,
    Piece,
    Quoting,
)
from transpile.rewrite.fold.reading.own_path import own_name
from transpile.rewrite.fold.reading.variables import ScriptVariables
from transpile.syntax import nodes as n
from transpile.syntax.braces import expand_braces
from transpile.syntax.walk import walk
from transpile.syntax.words import literal_text

_DECIMAL = re.compile(r"0|-?[1-9]\d*")


class PhraseReader:
    def __init__(self, variables: ScriptVariables) -> None:
        self._settings, self._job = variables.settings, variables.job
        self.plain_reads: set[n.Node] = set()  # those that an outline can rename
        self.taken_in: set[n.Node] = set()  # the reads that became constants

    def word(self, word: n.Word, role: str = "") -> Phrase:
        """A word of a command."""
        has_syntax = any(isinstance(one, n.Literal) and "(" in one.text for one in word.parts)
        if has_syntax or len(expand_braces(word) or ()) != 1:
            return Phrase((Computed((word.span.text,)),))
        return self._phrase(flat_parts(word), Quoting.WORD, role)

    def split_again(self, word: n.Word, role: str = "") -> Phrase:
        """A word of a list that is used without quotes, so that its own quotes are lost."""
        return self._phrase([(part, False) for part, _ in flat_parts(word)], Quoting.WORD, role)

    def value(self, word: n.Word, role: str = "") -> Phrase:
        return self._phrase([(part, True) for part, _ in flat_parts(word)], Quoting.VALUE, role)

    def here_text(self, heredoc: n.Heredoc) -> Phrase:
        return self._phrase([(part, True) for part in heredoc.parts], Quoting.HEREDOC, "")

    def _phrase(self, parts: Iterable[tuple[n.Part, bool]], quoting: Quoting, role: str) -> Phrase:
        pieces: list[Piece] = []
        for part, quoted in parts:
            piece = self._piece(part, quoted, role)
            last = pieces[-1] if pieces else None
            if isinstance(piece, Constant) and last == Constant(_text(last), piece.quoted):
                if not piece.setting:
                    piece = replace(piece, text=_text(pieces.pop()) + piece.text)
            pieces.append(piece)
        return Phrase(tuple(pieces), quoting, role)

    def _piece(self, part: n.Part, quoted: bool, role: str) -> Piece:
        if isinstance(part, n.Literal | n.Quoted):
            return Constant(part.text, quoted)
        if (name := own_name(part, self._job)) is not None:
            self.taken_in.update(walk(part))
            return Constant(name, quoted)
        if isinstance(part, n.Param):
            return self._param(part, quoted, role)
        inner: Sequence[Part] | None = None
        if isinstance(part, n.ArithSub) and _is_simple_arithmetic(part.expression):
            inner = ("$((", *self._arithmetic(part.expression, role), "))")
        elif isinstance(part, n.CommandSub) and (commands := _plain_commands(part)):
            inner = ("$(", *self._commands(commands), ")")
        return Computed(tuple(inner or [part.span.text]), quoted and not isinstance(part, n.Tilde))

    def _param(self, param: n.Param, quoted: bool, role: str) -> Piece:
        name = param.name
        if param.index or param.prefix:
            return Computed((param.span.text,), quoted)
        if not param.operator:
            if name in self._settings:
                self.taken_in.add(param)
                return Constant(self._settings[name], quoted, name)
            self.plain_reads.add(param)
            return Computed((f"${{{name}}}",), quoted)
        default = literal_text(param.operand) if param.operand else None
        if param.operator in (":-", "-", ":=") and default and PLAIN_WORD.fullmatch(default):
            if not quoted or "'" not in param.span.text:
                wanted = name if name.isidentifier() else role
                phrase = Phrase((Constant(default),), Quoting.PLAIN, wanted)
                return Computed((f"${{{name}{param.operator}", phrase, "}"), quoted)
        return Computed((param.span.text,), quoted)

    def _arithmetic(self, node: n.Arith, role: str) -> list[Part]:
        if isinstance(node, n.Binary):
            left, right = self._arithmetic(node.left, role), self._arithmetic(node.right, role)
            if isinstance(node.left, n.Binary) and not _is_same_level(node.left, node):
                left = ["(", *left, ")"]
            if isinstance(node.right, n.Binary):
                right = ["(", *right, ")"]
            return [*left, f" {node.operator} ", *right]
        if isinstance(node, n.Number):
            return [Phrase((Constant(str(node.value)),), Quoting.PLAIN, role)]
        read = node.word.parts[0] if isinstance(node, n.ArithWord) else node
        assert isinstance(read, n.Param | n.ArithName)
        if _DECIMAL.fullmatch(text := self._settings.get(read.name, "")):
            self.taken_in.add(read)
            return [Phrase((Constant(text, setting=read.name),), Quoting.PLAIN, role)]
        self.plain_reads.add(read)
        return [read.name if read is node else f"${{{read.name}}}"]

    def _commands(self, commands: Sequence[tuple[n.Simple, str]]) -> list[Part]:
        parts: list[Part] = []
        for command, separator in commands:
            first, *rest = command.words
            parts.append(literal_text(first) or "")
            for word in rest:
                is_flag = (literal_text(word) or "").startswith("-")
                parts += [" ", word.span.text if is_flag else self.word(word, _role(command))]
            parts += [f" {one.span.text}" for one in command.redirects]
            parts.append(separator)
        return parts


def _role(command: n.Simple) -> str:
    """A name for a field in the command: after its script, or else after itself."""
    texts = [written_text(word) for word in command.words]
    named = next((text for text in texts if text.endswith((".py", ".sh"))), texts[0])
    return f"{PurePosixPath(named).stem}_argument"


def _text(piece: Piece | None) -> str:
    return piece.text if isinstance(piece, Constant) else ""


def _is_same_level(first: n.Binary, second: n.Binary) -> bool:
    operators = {first.operator, second.operator}
    return operators <= {"+", "-"} or operators <= {"*", "/", "%"}


def _is_simple_arithmetic(node: n.Arith) -> bool:
    """Only numbers, variables and operators between them."""
    if isinstance(node, n.Binary):
        operands = (node.left, node.right)
        # Bash puts in the text of `$x` before it parses, so no parentheses may be added or lost.
        is_flat = not any(isinstance(one, n.Binary) for one in operands[1:])
        is_flat &= not isinstance(node.left, n.Binary) or _is_same_level(node.left, node)
        has_parentheses = "(" in node.span.text
        is_safe = "$" not in node.span.text or (is_flat and not has_parentheses)
        return is_safe and all(map(_is_simple_arithmetic, operands))
    if isinstance(node, n.ArithWord):
        first, *rest = node.word.parts
        is_param = isinstance(first, n.Param) and not (
            first.operator or first.index or first.prefix
        )
        return is_param and not rest
    return isinstance(node, n.Number) or isinstance(node, n.ArithName) and node.index is None


def _plain_commands(node: n.CommandSub) -> list[tuple[n.Simple, str]]:
    """Each with what follows it, if the substitution holds only simple commands."""
    found: list[tuple[n.Command, str]] = []
    for command in node.body.commands:
        if isinstance(command, n.Pipeline) and (command.negated or command.timed):
            return []
        if isinstance(command, n.Pipeline | n.AndOr):
            separators = [*(f" {one} " for one in command.operators), "; "]
            found += zip(command.commands, separators, strict=True)
        else:
            found.append((command, "; "))
    plain = [(one, after) for one, after in found if isinstance(one, n.Simple) and _is_plain(one)]
    if not plain or len(plain) < len(found) or (node.backticks and "\\" in node.span.text):
        return []
    return [*plain[:-1], (plain[-1][0], "")]


def _is_plain(command: n.Simple) -> bool:
    has_name = bool(command.words) and bool(
        PLAIN_WORD.fullmatch(literal_text(command.words[0]) or "")
    )
    return (
        has_name and not command.assignments and not any(one.heredoc for one in command.redirects)
    )
