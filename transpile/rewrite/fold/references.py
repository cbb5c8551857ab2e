"""Lets a recipe's value name the fields that its script made it from, as `logs/{task}.log` does.

Otherwise `--set task=...` would change the task, and leave the old one in the log's name.
"""

from collections.abc import Mapping, Sequence

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.merging.table import FamilyTable
from transpile.rewrite.fold.outline import PLAIN_WORD, Constant
from transpile.rewrite.fold.recipes import FIELD_REFERENCE


def refer_to_fields(table: FamilyTable, fields: Sequence[ValueColumn]) -> bool:
    """Change the table's values, once the fields have names. True if any refers to a field."""
    if _names_a_field(table, fields):  # by chance, so that text has to stay as it is
        return False
    derived = {subject for _, subject in table.sources}
    settings = {
        one.names[0]: one
        for one in fields
        if table.is_setting(one) and one not in derived
        if {"true", "false"}.isdisjoint(one.values.values())  # Python would print `True`
    }
    for (number, subject), pieces in table.sources.items():
        text = _with_references(pieces, number, settings)
        if isinstance(subject, str):
            word = "".join(one.text for one in pieces)
            if table.options[number][subject] == (word,) and PLAIN_WORD.fullmatch(word):
                table.options[number][subject] = (text,)
        elif subject in fields:
            subject.values[number] = text
    return _names_a_field(table, fields)


def _names_a_field(table: FamilyTable, fields: Sequence[ValueColumn]) -> bool:
    texts = [str(value) for one in fields for value in one.values.values()]
    for options in table.options.values():
        texts += [word for words in options.values() for word in words or ()]
    names = {name for text in texts for name in FIELD_REFERENCE.findall(text)}
    return any(one.name in names for one in fields)


def _with_references(
    pieces: Sequence[Constant], number: int, settings: Mapping[str, ValueColumn]
) -> str:
    def text_of(piece: Constant) -> str:
        column = settings.get(piece.setting)
        follows = column and column.values.get(number) == piece.text
        return f"{{{column.name}}}" if column and follows else piece.text

    return "".join(map(text_of, pieces))
