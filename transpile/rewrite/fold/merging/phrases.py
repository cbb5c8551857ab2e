"""Phrases of one shape as one phrase, with a column for each constant that differs."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os.path import commonprefix

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.merging.table import FamilyTable
from transpile.rewrite.fold.outline import (
    PLAIN_WORD,
    ColumnRead,
    ColumnTemplate,
    Computed,
    Constant,
    Fallback,
    Part,
    Phrase,
    Piece,
    Quoting,
)
from transpile.rewrite.fold.recipes import FieldKind

_TOKEN = re.compile(r"[\w.+-]+|.", re.DOTALL)
_LONGEST_FITTED = 120
_KEY = re.compile(r'(\w+)"?\s*[:=]\s*"?\Z')
Runs = Mapping[int, Sequence[Constant]]  # each script's constants between two expansions


def merge_phrases(rows: Mapping[int, Phrase], table: FamilyTable) -> Phrase:
    first = next(iter(rows.values()))
    if len({one.text is None for one in rows.values()}) > 1:
        return _with_fallback(rows, table)
    if first.needs_quotes and first.needs_splitting:  # then all are equal
        return first
    cut = {number: _cut(phrase) for number, phrase in rows.items()}
    runs, expansions = next(iter(cut.values()))
    merger = _RunMerger(table, first.role, _is_quoted(list(rows.values())), bool(expansions))
    pieces: list[Piece] = []
    for place in range(len(runs)):
        pieces += merger.pieces({number: own[place] for number, (own, _) in cut.items()})
        if place < len(expansions):
            inner = {number: own[place].parts for number, (_, own) in cut.items()}
            pieces.append(Computed(_merge_inner(inner, table), expansions[place].quoted))
    return Phrase(tuple(pieces), first.quoting, first.role)


def can_share_field(forms: Sequence[Sequence[Part]]) -> bool:
    """Are they constants, and one form of computed value for the scripts that give none?"""
    phrases = [one for form in forms for one in form if isinstance(one, Phrase)]
    computed = [one for one in phrases if one.text is None]
    if len(forms) != 2 or len(phrases) < sum(map(len, forms)):
        return False
    if len(computed) not in map(len, forms):
        return False
    pieces = [piece for one in phrases for piece in one.pieces]
    texts = [one.text for one in pieces if isinstance(one, Constant)]
    expansions = [one for one in pieces if isinstance(one, Computed)]
    is_home = any(str(one.parts[0]).startswith("~") for one in expansions)
    is_plain = all(map(PLAIN_WORD.fullmatch, filter(None, texts))) and all(
        one.text != "" for one in phrases
    )
    # A value with several expansions would put one script's whole text into the shared job.
    is_simple = len(expansions) == len(computed)
    return is_plain and is_simple and len({one.quoted for one in expansions}) == 1 and not is_home


def _with_fallback(rows: Mapping[int, Phrase], table: FamilyTable) -> Phrase:
    computed = {number: one for number, one in rows.items() if one.text is None}
    first = next(iter(computed.values()))
    # The other recipes would read the variable too, which `set -u` may not allow.
    if first.joined_variable and not any(one.requires_variables for one in table.members):
        return _as_template(rows, first, table)
    texts = {number: one.text for number, one in rows.items() if one.text}
    column = table.optional(texts, rows, first.role)
    table.note_sources(column, {number: rows[number].pieces for number in texts})
    fallback = replace(merge_phrases(computed, table), quoting=Quoting.PLAIN)
    quoted = any(one.quoted for one in first.pieces if isinstance(one, Computed))
    return replace(first, pieces=(Fallback(column, fallback, quoted),))


def _as_template(rows: Mapping[int, Phrase], computed: Phrase, table: FamilyTable) -> Phrase:
    """One field for `$BASE/data` and `/data`, which holds `{BASE}/data` for the first."""
    variable = computed.joined_variable
    marker = Constant(f"{{{variable}}}")
    runs = {
        number: [one if isinstance(one, Constant) else marker for one in phrase.pieces]
        for number, phrase in rows.items()
    }
    column = table.new_column(FieldKind.TEXT, [computed.role], _texts(runs))
    table.note_sources(column, runs)
    column.template_variable = variable
    quoted = any(one.quoted for one in computed.pieces if isinstance(one, Computed))
    return replace(computed, pieces=(ColumnTemplate(column, variable, quoted),))


def _merge_inner(rows: Mapping[int, Sequence[Part]], table: FamilyTable) -> tuple[Part, ...]:
    merged: list[Part] = []
    for parts in zip(*rows.values(), strict=True):
        phrases = {at: one for at, one in zip(rows, parts, strict=True) if isinstance(one, Phrase)}
        merged.append(merge_phrases(phrases, table) if phrases else parts[0])
    return tuple(merged)


def _cut(phrase: Phrase) -> tuple[list[list[Constant]], list[Computed]]:
    runs: list[list[Constant]] = [[]]
    expansions = []
    for piece in phrase.pieces:
        if isinstance(piece, Computed):
            expansions.append(piece)
            runs.append([])
        elif isinstance(piece, Constant):
            runs[-1].append(piece)
    return runs, expansions


def _is_quoted(phrases: Sequence[Phrase]) -> bool:
    """Quotes wherever they do no harm, so that a new recipe's value is one argument."""
    if phrases[0].quoting is not Quoting.WORD:
        return phrases[0].quoting is not Quoting.PLAIN
    if any(one.needs_splitting for one in phrases):
        return False
    return any(piece.quoted for one in phrases for piece in one.pieces)


class _RunMerger:
    def __init__(self, table: FamilyTable, role: str, quoted: bool, is_partial: bool) -> None:
        self._table, self._role, self._quoted = table, role, quoted
        self._is_partial = is_partial  # the phrase has expansions too

    def pieces(self, runs: Runs) -> list[Piece]:
        texts = _texts(runs)
        runs = self._cut_alike(runs, texts)
        kinds = set(map(_kinds, runs.values()))
        if len(kinds) > 1 or not any(*kinds) or _differing_texts(runs) > 1:
            whole = [run[0].setting for run in runs.values() if len(run) == 1]
            # A name that one script in ten uses would only puzzle the owners of the others.
            is_named = 4 * sum(map(bool, whole)) >= len(runs) or len(set(texts.values())) > 1
            if any(whole) and is_named:
                return [self._read(runs, whole)]
            is_derived = any(map(any, kinds)) and len(set(texts.values())) > 1
            if is_derived and not any("\n" in text for text in texts.values()):
                return [self._read(runs, ())]
            return self._literal(texts, self._is_partial)
        pieces: list[Piece] = []
        for column in zip(*runs.values(), strict=True):
            values = {number: one.text for number, one in zip(runs, column, strict=True)}
            if column[0].setting:
                own = {number: [one] for number, one in zip(runs, column, strict=True)}
                pieces.append(self._read(own, [one.setting for one in column]))
            else:
                pieces += self._literal(values, is_partial=True)
        return pieces

    def _read(self, runs: Runs, settings: Sequence[str]) -> ColumnRead:
        read = self._table.read(_texts(runs), settings, self._role, self._quoted)
        self._table.note_sources(read.column, runs)
        return read

    def _cut_alike(self, runs: Runs, texts: Mapping[int, str]) -> Runs:
        """Where most scripts write `tp${TP}` and a few `tp4`, let those have the setting too."""
        usual, count = Counter(map(_kinds, runs.values())).most_common(1)[0]
        if not 1 < len(usual) < 10 or not any(usual) or not len(runs) / 2 <= count < len(runs):
            return runs
        model = next(run for run in runs.values() if _kinds(run) == usual)
        found = dict(runs)
        for number in (number for number, run in runs.items() if _kinds(run) != usual):
            own = [
                self._table.own_value(one.setting, number) if one.setting else "" for one in model
            ]
            pattern = "".join(f"({re.escape(one)})" if one else "(.+?)" for one in own)
            fit = None if None in own else re.fullmatch(pattern, texts[number][:_LONGEST_FITTED])
            if fit is None or fit[0] != texts[number]:
                return runs
            found[number] = [
                replace(one, text=text) for one, text in zip(model, fit.groups(), strict=True)
            ]
        return found

    def _literal(self, texts: Mapping[int, str], is_partial: bool) -> list[Piece]:
        first = next(iter(texts.values()))
        if len(set(texts.values())) == 1:
            return self._constant(first)
        if self._quoted and "\n" in first:
            return self._line_by_line(texts)
        if not is_partial:
            return [self._table.read(texts, (), self._role, self._quoted)]
        tokens = {number: _TOKEN.findall(text) for number, text in texts.items()}
        # Every script keeps at least one token, so that no field has to be empty.
        start = commonprefix([one[:-1] for one in tokens.values()])
        end = commonprefix([one[len(start) + 1 :][::-1] for one in tokens.values()])[::-1]
        middles = {at: "".join(one[len(start) : len(one) - len(end)]) for at, one in tokens.items()}
        key = _KEY.search("".join(start))
        middle = self._table.read(middles, (), key[1] if key else self._role, self._quoted)
        return [*self._constant("".join(start)), middle, *self._constant("".join(end))]

    def _line_by_line(self, texts: Mapping[int, str]) -> list[Piece]:
        lines = [text.split("\n") for text in texts.values()]
        if len(set(map(len, lines))) > 1:
            return [self._table.read(texts, (), self._role, self._quoted)]
        pieces: list[Piece] = []
        for versions in zip(*lines, strict=True):
            pieces.append(Constant("\n", quoted=True))
            pieces += self._literal(dict(zip(texts, versions, strict=True)), is_partial=True)
        return pieces[1:]

    def _constant(self, text: str) -> list[Piece]:
        is_needed = text or self._quoted and not self._is_partial
        return [Constant(text, self._quoted)] if is_needed else []


def _texts(runs: Runs) -> dict[int, str]:
    return {number: "".join(one.text for one in run) for number, run in runs.items()}


def _kinds(run: Sequence[Constant]) -> tuple[bool, ...]:
    return tuple(bool(one.setting) for one in run)


def _differing_texts(runs: Runs) -> int:
    """How many fields a name such as `7b_tp${TP}_lora` would need besides its settings."""
    columns = zip(*runs.values(), strict=True)
    differing = [
        one for one in columns if not one[0].setting and len({piece.text for piece in one}) > 1
    ]
    return sum("\n" not in one[0].text for one in differing)


def optional_phrase(
    rows: Mapping[int, Phrase], among: Iterable[int], name: str, table: FamilyTable
) -> tuple[ValueColumn, Phrase] | None:
    """One field for a value that only some scripts have, if nothing else shares that value."""
    phrases = list(rows.values())
    texts = {number: phrase.text for number, phrase in rows.items() if phrase.text}
    settings = {
        number: piece.setting
        for number, phrase in rows.items()
        for piece in phrase.pieces
        if isinstance(piece, Constant) and piece.setting
    }
    is_mixed = phrases[0].needs_quotes and phrases[0].needs_splitting
    can_follow = any(
        all(table.follows(one, number, text) for number, text in texts.items())
        for one in set(settings.values())
    )
    is_tied = table.has_other_uses(settings) and can_follow
    if len(texts) < len(rows) or is_mixed or is_tied:
        return None
    is_whole = all(len(one.pieces) == 1 for one in phrases) and len(settings) == len(rows)
    names = [*list(settings.values())[:1] * is_whole, name]
    column = table.optional(texts, list(among), *names)
    table.note_sources(column, {number: one.pieces for number, one in rows.items()})
    return column, Phrase((ColumnRead(column, _is_quoted(phrases)),), phrases[0].quoting)
