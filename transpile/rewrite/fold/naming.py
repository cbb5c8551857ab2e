"""Names for a launcher, its recipes and their fields."""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import count
from os.path import abspath, commonpath
from pathlib import Path

from transpile.rewrite.fold.columns import ValueColumn

_RESERVED = frozenset("options env sbatch field self str int bool dict list".split())
_WORD = re.compile(r"[-_]*[^-_]+")  # with the separator ahead of it
_MOST_WORDS = 4
_USUAL = 0.85  # the share of scripts whose names have a word
_SHORTEST_KEY = 8


def common_folder(paths: Iterable[Path]) -> Path:
    folders = [path.parent for path in paths]
    is_mixed = len({folder.is_absolute() for folder in folders}) > 1
    if is_mixed or any(".." in folder.parts for folder in folders):
        return Path(commonpath([*map(abspath, folders)]))
    return Path(commonpath(folders))


def natural_order(path: Path) -> tuple[list[tuple[str, float]], str]:
    """A key that puts 1.7b before 7b, and that before 13b."""
    pairs = re.findall(r"(\D*)(\d{0,9}(?:\.\d+)?)", str(path.absolute()))
    return [(text, float(number or 0)) for text, number in pairs], str(path)


def launcher_name(paths: Sequence[Path], program: str) -> str:
    """The words that most of the scripts' names have, with the program's if they say little."""
    names = [[_bare(word).lower().partition(".")[0] for word in _words(path)] for path in paths]
    counts = Counter(word for name in names for word in dict.fromkeys(name))
    usual = {word for word, count in counts.items() if count >= _USUAL * len(paths)}
    words = [word for word in max(names, key=lambda one: len(usual & {*one})) if word in usual]
    if not words or words[0] not in {name[0] for name in names if name}:
        words = [*Path(program).stem.split("_")[:1], *words]  # the kind of job comes first
    return identifier("_".join(list(dict.fromkeys(words))[:_MOST_WORDS]), "run")


def recipe_names(paths: Sequence[Path]) -> list[str]:
    """Each script's name less its usual first and last words, and with its folder if need be."""
    stems = ["".join(one).strip("-_") for one in _without_usual_ends([*map(_words, paths)])]
    found = []
    for path, stem in zip(paths, stems, strict=True):
        twins = [other for other, same in zip(paths, stems, strict=True) if same == stem]
        words = [stem]
        if twins[1:] or not stem:
            base = common_folder(twins if twins[1:] else paths)
            words = [*Path(abspath(path.parent)).relative_to(abspath(base)).parts[:1], stem]
        found.append(re.sub(r"[^A-Za-z0-9._-]+", "_", "-".join(filter(None, words))).strip("-._"))
    taken: list[str] = []
    for name in found:
        taken.append(_free([name or "base"], taken))
    return taken


def _without_usual_ends(names: list[list[str]]) -> list[list[str]]:
    for _ in ("start", "end"):
        while True:
            [(first, times)] = Counter(tuple(one[:1]) for one in names).most_common(1)
            if not first or times < _USUAL * len(names):
                break
            names = [one[1:] if tuple(one[:1]) == first else one for one in names]
        names = [one[::-1] for one in names]
    return names


def name_fields(columns: Sequence[ValueColumn]) -> None:
    """A setting has the first claim to its name."""
    taken = set(_RESERVED)
    keys = {name for one in columns for name in one.names}
    for column in sorted(columns, key=lambda one: not one.names[:1] or one.names[0].islower()):
        wanted = [identifier(_tail(one, keys), "value") for one in column.names] or ["value"]
        name = _free([*wanted, *(f"{one}_value" for one in wanted if one in _RESERVED)], taken)
        taken.add(name)
        column.name = name


def _tail(key: str, keys: Collection[str]) -> str:
    """The shortest end of a key such as `actor.optim.lr` that is telling, and is no other's end."""
    parts = key.split(".")
    for length in range(1, len(parts)):
        tail = ".".join(parts[-length:])
        is_taken = any(f".{other}".endswith(f".{tail}") for other in keys if other != key)
        if len(tail) >= _SHORTEST_KEY and not is_taken and not key.startswith("with_"):
            return tail
    return key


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
