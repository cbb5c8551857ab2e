"""An outline as bash text."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.outline import (
    NEW_LINE,
    Argument,
    ArgumentList,
    Body,
    ColumnRead,
    ColumnTemplate,
    Computed,
    Constant,
    Fallback,
    Guarded,
    HereText,
    ListForm,
    Part,
    Phrase,
    Piece,
    Placing,
    Quoting,
)

_INDENT = "    "
_WIDTH = 96
_SAFE = re.compile(r"[\w./:,+=@%^-]+")
_UNSAFE = re.compile(r"[^\w./:,+=@%^*?[\]! -]")
# Braces that can go: a plain name, with nothing behind it that could continue it.
_BRACED = re.compile(r"\$\{([A-Za-z_]\w*|[\d@*#?$!])\}")


def print_body(body: Body, margin: str = "") -> str:
    lines: list[str] = []
    for statement in body.statements:
        printer = _StatementPrinter(margin)
        text = printer.parts(statement.parts)
        above, after = statement.remarks.above, statement.remarks.after
        if after and "\n" in text:
            above, after = (*above, after), ""
        lines += [""] * (statement.starts_paragraph and bool(lines))
        lines += [margin + comment for comment in above]
        lines.append(margin + text + f"  {after}" * bool(after) + printer.here_texts())
    return "".join(line + "\n" for line in lines)


def print_phrase(phrase: Phrase) -> str:
    return _StatementPrinter("").parts([phrase])


def template_text(field_variable: str, variable: str) -> str:
    return f'${{{field_variable}//\\{{{variable}\\}}/"${variable}"}}'


class _StatementPrinter:
    def __init__(self, margin: str) -> None:
        self._margin = margin
        self._waiting: list[str] = []  # here-documents, until their line ends

    def here_texts(self) -> str:
        texts, self._waiting = self._waiting, []
        return "".join(texts)

    def parts(self, parts: Iterable[Part]) -> str:
        return "".join(map(self._part, parts))

    def _part(self, part: Part) -> str:
        if isinstance(part, Phrase):
            return self._phrase(part)
        if isinstance(part, ArgumentList):
            return self._list(part)
        if isinstance(part, HereText):
            return self._here_text(part)
        if isinstance(part, Body):
            inner = self._margin + _INDENT
            lines = print_body(part, inner) or f"{inner}:\n"
            return f"{self.here_texts()}\n{lines}{self._margin}"
        return f"{self.here_texts()}\n{self._margin}" if part == NEW_LINE else part

    def _here_text(self, part: HereText) -> str:
        pieces = [_resolved(one) for one in part.text.pieces]
        is_constant = all(isinstance(one, Constant) for one in pieces)
        text = self._quoted(pieces, "" if is_constant else "\\$`")
        self._waiting.append(f"\n{text}{part.closing}")
        return f"'{part.closing}'" if is_constant else part.closing

    def _list(self, arguments: ArgumentList) -> str:
        in_string = arguments.form is ListForm.STRING
        texts = [self._argument(one, in_string) for one in arguments.arguments]
        plain = [one.argument if isinstance(one, Guarded) else one for one in arguments.arguments]
        inner = self._margin + _INDENT
        if arguments.form is ListForm.ARRAY:
            rows = []
            for argument, text in zip(plain, texts, strict=True):
                after = argument.remarks.after
                rows += [*argument.remarks.above, f"{text}  {after}" if after else text]
            lines = "".join(f"{inner}{row}\n" for row in rows)
            return f"(\n{lines}{self._margin})" if rows else "()"
        if in_string:
            if len(texts) < 2:
                return f'" {texts[0]} "' if texts else '""'
            return '" \\\n' + "".join(f"{inner}{text} \\\n" for text in texts) + f'{self._margin}"'
        if len(" ".join([self._margin, *texts])) <= _WIDTH:
            return " ".join(texts)
        return f" \\\n{inner}".join(_rows(plain, texts))

    def _argument(self, argument: Argument | Guarded, in_string: bool) -> str:
        if isinstance(argument, Guarded):
            return (
                f"${{{argument.column.variable}:+{self._argument(argument.argument, in_string)}}}"
            )
        values = [
            self._quoted([_resolved(piece) for piece in one.pieces], '\\$`"')
            if in_string
            else self._phrase(one)
            for one in argument.values
        ]
        if argument.name.partition(" ")[0].endswith("="):
            return argument.spelling + "".join(values)
        return " ".join(filter(None, [argument.spelling, *values]))

    def _phrase(self, phrase: Phrase) -> str:
        pieces = [_resolved(one) for one in phrase.pieces]
        if phrase.quoting is Quoting.PLAIN:
            return self._quoted(pieces, "")
        if phrase.quoting is Quoting.VALUE and len(pieces) == 1 and isinstance(pieces[0], Computed):
            return self._quoted(pieces, "")
        # Plain text may stand inside the quotes or outside; it joins its neighbours.
        needs = [one.quoted for one in pieces if not _is_plain(one)]
        around = bool(needs) and all(needs)
        runs = groupby(pieces, lambda one: around if _is_plain(one) else one.quoted)
        texts = [self._in_quotes([*run]) if quoted else self._bare([*run]) for quoted, run in runs]
        return "".join(texts) or '""' * (phrase.quoting is Quoting.VALUE)

    def _in_quotes(self, pieces: Sequence[Constant | Computed]) -> str:
        text = self._quoted(pieces, "")
        is_constant = all(isinstance(one, Constant) for one in pieces)
        if is_constant and "'" not in text and re.search(r'[\\$`"]', text):
            return f"'{text}'"
        escaped = self._quoted(pieces, '\\$`"')
        return f'"{escaped}"'

    def _quoted(self, pieces: Sequence[Constant | Computed], special: str) -> str:
        """As they stand inside quotes, with the special characters escaped."""
        escapes = str.maketrans({char: f"\\{char}" for char in special})
        return self._joined(pieces, lambda text: text.translate(escapes))

    def _bare(self, pieces: Sequence[Constant | Computed]) -> str:
        return self._joined(
            pieces, lambda text: _UNSAFE.sub(r"\\\g<0>", re.sub(r"[\t\n]", " ", text))
        )

    def _joined(self, pieces: Sequence[Constant | Computed], escape: Callable[[str], str]) -> str:
        """A variable loses its braces unless the next text would run on."""
        joined = ""
        for piece in reversed(pieces):
            if isinstance(piece, Constant):
                joined = escape(piece.text) + joined
                continue
            text = self.parts(piece.parts)
            braced = None if re.match(r"[\w[]", joined) else _BRACED.fullmatch(text)
            joined = (f"${braced[1]}" if braced else text) + joined
        return joined


def _is_plain(piece: Constant | Computed) -> bool:
    return isinstance(piece, Constant) and _SAFE.fullmatch(piece.text) is not None


def _rows(arguments: Sequence[Argument], texts: Sequence[str]) -> list[str]:
    """A long command has a line for each option and each list, and one for a run of other words."""
    rows: list[str] = []
    joins = False
    for argument, text in zip(arguments, texts, strict=True):
        is_short = len(argument.name) <= len("-u") and not argument.variable
        is_word = is_short or argument.placing is Placing.PROGRAM
        if is_word and joins:
            rows[-1] += f" {text}"
        else:
            rows.append(text)
        joins = is_word
    return rows


def _resolved(piece: Piece) -> Constant | Computed:
    if isinstance(piece, Fallback):
        return Computed((f"${{{piece.column.variable}:-", piece.phrase, "}"), piece.quoted)
    if isinstance(piece, ColumnTemplate):
        return Computed((template_text(piece.column.variable, piece.variable),), piece.quoted)
    if not isinstance(piece, ColumnRead):
        return piece
    if name := _variable(piece.column, piece.is_early):
        return Computed((f"${{{name}}}",), piece.quoted)
    return Constant(str(piece.column.commonest[0]), piece.quoted)


def _variable(column: ValueColumn, is_early: bool) -> str:
    return column.variable or ("" if is_early else column.setting)
