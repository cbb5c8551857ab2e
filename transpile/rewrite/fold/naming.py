"""Names for a launcher, its recipes and their fields."""

import keyword
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from os.path import commonpath, commonprefix
from pathlib import Path

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.recipes import FIELD_PREFIX

_RESERVED = frozenset({"options", "env", "sbatch", "field", "self", "str", "int", "bool", "dict"})
_WORD = re.compile(r"[-_]*[^-_]+")  # with the separator ahead of it
_MOST_WORDS = 4


def common_folder(paths: Iterable[Path]) -> Path:
    folders = [path.parent for path in paths]
    if len({folder.is_absolute() for folder in folders}) > 1 or any(
        ".." in f.parts for f in folders
    ):
        folders = [folder.resolve() for folder in folders]
    return Path(commonpath(folders))


def natural_order(path: Path) -> tuple[list[tuple[str, float]], str]:
    """A key that puts 1.7b before 7b, and that before 13b."""
    pairs = re.findall(r"(\D*)(\d{0,9}(?:\.\d+)?)", str(path.absolute()))
    return [(text, float(number or 0)) for text, number in pairs], str(path)


def launcher_name(paths: Sequence[Path], program: str) -> str:
    """The words that the scripts' names share, or else the program's name."""
    names = [_words(path) for path in paths]
    shared = [word for word in names[0] if all(_bare(word) in map(_bare, one) for one in names)]
    if not shared:
        firsts = Counter(_bare(one[0]) for one in names if one)
        shared = [word for word, times in firsts.most_common(1) if 2 * times > len(paths)]
    words = shared[:_MOST_WORDS] or ["run", Path(program).stem]
    return identifier("_".join(map(_bare, words)), "run")


def recipe_names(paths: Sequence[Path]) -> list[str]:
    """Each script's name less what all begin and end with, and with its folder where need be."""
    names = [_words(path) for path in paths]
    start = len(commonprefix(names))
    end = len(commonprefix([one[start:][::-1] for one in names]))
    stems = ["".join(one[start : len(one) - end]).strip("-_") for one in names]
    top = common_folder(paths).resolve()
    found = []
    for path, stem in zip(paths, stems, strict=True):
        twins = [other for other, same in zip(paths, stems, strict=True) if same == stem]
        words = [stem]
        if twins[1:] or not stem:
            base = common_folder(twins).resolve() if twins[1:] else top
            words = [*path.parent.resolve().relative_to(base).parts[:1], stem]
        found.append(re.sub(r"[^A-Za-z0-9._-]+", "_", "-".join(filter(None, words))).strip("-._"))
    taken: list[str] = []
    for name in found:
        taken.append(_free([name or "base"], taken))
    return taken


def name_fields(columns: Sequence[ValueColumn]) -> None:
    """A setting has the first claim to its name."""
    taken = set(_RESERVED)
    for column in sorted(columns, key=lambda one: not one.names[:1] or one.names[0].islower()):
        wanted = [identifier(one, "value") for one in column.names if one] or ["value"]
        name = _free([*wanted, *(f"{one}_value" for one in wanted if one in _RESERVED)], taken)
        taken.add(name)
        column.variable = FIELD_PREFIX + name


def identifier(text: str, fallback: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_") or fallback
    if name[0].isdigit():
        return f"{fallback}_{name}"
    return f"{name}_value" if keyword.iskeyword(name) else name


def _free(wanted: Sequence[str], taken: Iterable[str]) -> str:
    numbered = (f"{wanted[0]}_{number}" for number in count(2))
    free = [one for one in wanted if one not in taken]
    return free[0] if free else next(one for one in numbered if one not in taken)


def _words(path: Path) -> list[str]:
    has_suffix = path.suffix[1:].isalpha()
    return _WORD.findall(path.stem if has_suffix else path.name)


def _bare(word: str) -> str:
    return word.strip("-_")
