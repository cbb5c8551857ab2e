"""Words: field splitting, wildcards and option tables."""

from __future__ import annotations

import glob
import locale
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from transpile.emit.python.runtime.patterns import literal, matches
from transpile.emit.python.runtime.state import STATE

_RANGES = dict(digit="0-9", lower="a-z", upper="A-Z", alpha="a-zA-Z", alnum="0-9a-zA-Z")


def words(value: object) -> list[str]:
    """Split an unquoted value, or a list of them, and expand wildcards as bash does."""
    if STATE.globbing:
        return shell_words(value)
    found = re.findall(r"[^ \t\n]+", " ".join(value) if isinstance(value, list) else str(value))
    with suppress(re.error):  # older Pythons reject a range such as gpu[01-04]
        found = [path for word in found for path in sorted(glob.glob(word)) or [word]]
    return found


def flags(*tables: Mapping[str, object]) -> list[str]:
    """Options as arguments. True is a switch; False, None and a name's (remark) are left out."""
    arguments: list[object] = []
    for key, value in (option for table in tables for option in table.items()):
        if value is not False and value is not None:
            name = key.partition("(")[0].split()
            values = [] if value is True else value if isinstance(value, list) else [value]
            arguments += [*name[:-1], f"{name[-1]}{value}"] if "=" in key else [*name, *values]
    return list(map(str, arguments))


def overrides(table: Mapping[str, Any]) -> list[str]:
    """Hydra overrides as arguments. None and a (remark) are left out; a lone remark has a list."""
    arguments: list[str] = []
    for key, value in table.items():
        if value is not None:
            arguments += value if key.startswith("(") else [f"{re.split('[ =]', key)[0]}={value}"]
    return arguments


def unquoted(value: object) -> str:
    """A piece for `glued`, whose blanks end an argument."""
    return re.sub(r"[ \t\n]", "\0", str(value))


def glued(text: str) -> list[str]:
    """The text as one argument, unless an unquoted piece of it holds blanks."""
    return [field for field in text.split("\0") if field]


def awk_formula(layout: str, formula: str) -> list[str]:
    """The command that prints a formula's result. A blank in it is an error, as in the script."""
    return ["awk", *re.split(r"[ \t\n]+", f'BEGIN{{printf"{layout}",{formula}}}')]


def shell_words(value: object, ifs: str | None = None) -> list[str]:
    """Split an unquoted value at the characters of IFS, and expand any pattern of bash."""
    text = " ".join(value) if isinstance(value, list) else str(value)
    return [path for field in _split(text, ifs) for path in _expand(field[1], field[1])]


def _split(text: str, ifs: str | None) -> Iterator[re.Match[str]]:
    """Each field, as group 1, with the separator that follows it."""
    ifs = "\0" + (" \t\n" if ifs is None else ifs)  # with NUL, no [set] below is empty
    marks, blanks = re.escape(ifs), re.sub(r"[^\0 \t\n]", "", ifs)
    field = re.compile(f"(?s)(?=.)([^{marks}]*)[{blanks}]*[{marks}]?[{blanks}]*")
    return field.finditer(text, len(text) - len(text.lstrip(blanks)))


def _expand(pattern: str, text: str) -> list[str]:
    """The files that match the pattern, or else the text."""
    if STATE.globbing:
        return _expand_with_options(pattern, text)
    if not re.search(r"(?<!\\)[*?[]", pattern):
        return [text]
    pattern = re.sub(r"\[:(\w+):]", lambda name: _RANGES.get(name[1], name[0]), pattern)
    pattern = re.sub(r"\\(.)|\[\^", lambda m: glob.escape(m[1]) if m[1] else "[!", pattern)
    folder = re.sub(r"(?s)[^/]*[*?[].*", "", pattern)  # glob would drop its doubled slashes
    try:
        found = [
            folder + path[len(folder.rstrip("/")) :].lstrip("/") for path in glob.glob(pattern)
        ]
    except re.error:  # a range such as [z-a]
        found = []
    return _collated(found) or [text]


def _collated(names: list[str]) -> list[str]:
    """Sort as the locale does."""
    with suppress(locale.Error):
        locale.setlocale(locale.LC_COLLATE, "")
    return sorted(names, key=locale.strxfrm)


def paths(pattern: object) -> list[str]:
    """The files that match a pattern, or else the pattern without its backslashes."""
    return _expand(str(pattern), re.sub(r"\\(.)", r"\1", str(pattern)))


def matching(pattern: str) -> list[str]:
    """The files that match, in the locale's order, or else the pattern itself."""
    if STATE.globbing:
        return paths(pattern)
    with suppress(locale.Error):
        locale.setlocale(locale.LC_COLLATE, "")
    return sorted(glob.glob(pattern), key=locale.strxfrm) or [pattern]


def set_globbing(**options: bool) -> None:
    """Switch any of: enabled, nullglob, dotglob, globstar, extglob."""
    STATE.globbing.update(options)


def _expand_with_options(pattern: str, text: str) -> list[str]:
    """Like _expand, following the switches of set_globbing."""
    if not STATE.globbing.get("enabled", True) or not _has_wildcard(pattern):
        return [text]
    found = [""]
    for part, slashes in re.findall(r"(?s)(?=.)([^/]*)(/*)", pattern):
        if part == "**" and STATE.globbing.get("globstar"):
            below = [path for folder in found for path in _descendants(folder)]
            found += [f"{path}/" for path in below if os.path.isdir(path)] if slashes else below
        elif _has_wildcard(part):
            part = part if STATE.globbing.get("extglob") else re.sub(r"\\?\(", r"\\(", part)
            found = [
                folder + name + slashes[:1]
                for folder in found
                for name in _entries(folder, hidden=part.startswith((".", "\\.")))
                if matches(name, part)
            ]
        else:
            found = [folder + re.sub(r"\\(.)", r"\1", part) + slashes for folder in found]
    found = _collated([path for path in found if os.path.lexists(path)])
    return found if found or STATE.globbing.get("nullglob") else [text]


def _has_wildcard(pattern: str) -> bool:
    """Whether bash would look for files that match."""
    return bool(re.search(r"[*?]|\[.*]|[+@!]\(", re.sub(r"\\.", "_", pattern)))


def _entries(folder: str, hidden: bool = False) -> list[str]:
    """The names in a folder that a wildcard can match."""
    try:
        names = os.listdir(folder or ".")
    except OSError:
        return []
    return [name for name in names if hidden or STATE.globbing.get("dotglob") or name[0] != "."]


def _descendants(folder: str) -> Iterator[str]:
    """Everything below a folder, without following links."""
    for name in _entries(folder):
        yield folder + name
        if not os.path.islink(folder + name):
            yield from _descendants(f"{folder}{name}/")


class Unquoted(NamedTuple):
    """A piece of a word that is split, and whose wildcards count."""

    value: object


class Wildcard(NamedTuple):
    """A piece of a word that is not split, but whose wildcards count."""

    text: str


def fields(*pieces: object, ifs: str | None = None) -> list[str]:
    """The arguments that one word yields; plain text is quoted, and a list is "$@"."""
    cells: list[tuple[str, str, str]] = []  # how it splits, its text, its pattern
    for piece in pieces:
        if isinstance(piece, Unquoted):
            cells += [(char, char, char) for char in str(piece.value)]
        elif isinstance(piece, Wildcard):
            cells.append(("\uffff", piece.text, piece.text))
        else:
            for index, value in enumerate(piece if isinstance(piece, list) else [piece]):
                cells += [("\0", "", "")] if index else []
                cells.append(("\uffff", str(value), literal(value)))
    arguments = []
    for field in _split("".join(cell[0] for cell in cells), ifs):
        kept = cells[field.start(1) : field.end(1)]
        arguments += _expand("".join(cell[2] for cell in kept), "".join(cell[1] for cell in kept))
    return arguments


def reparsed(command: Sequence[object]) -> list[str]:
    """The command as `eval` reads it: split again at blanks, or left to bash if it holds syntax."""
    text = " ".join(map(str, command)).lstrip(" \t")
    plain = re.fullmatch(r"(?!\w+\+?=|(time|exec|command) )[\w \t*?=:,./+@%-]*", text)
    return words(text) if plain else ["bash", "-c", text]


def with_script(command: Sequence[object], script: str, read: Any = reparsed) -> list[str]:
    """What `eval` makes of a command that is followed by a script in single quotes."""
    arguments, script = read(command), re.sub(r"[ \t\n]+", " ", script)
    if "'" in script or arguments[:2] == ["bash", "-c"] and arguments[2:]:
        return ["bash", "-c", f"{' '.join(map(str, command))} '{script}'"]
    return [*arguments, script]


def reparsed_quotes(command: Sequence[object]) -> list[str]:
    """The command as `eval` reads it, with its quotes and its leading assignments."""
    text = " ".join(map(str, command))
    if (plain := reparsed(command)) != ["bash", "-c", text.lstrip(" \t")]:
        return plain
    word = r"""(?:[^ \t\n'"\\$`|&;<>()]|\\.|'[^']*'|"(?:[^"\\$`]|\\[^$`\n])*")+"""
    bare = re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", "\0", text)
    if re.sub(word, "", text).strip(" \t") or re.search(
        r"[*?]|\[\S*]|{\S*(,|\.\.)\S*}|(^|\s)#|(^|[\s=:])~|^\s*(\w+=\S*\s+)*\w+\+=", bare
    ):
        return ["bash", "-c", text]
    assignments = len(re.findall(r"\S+", re.split(r"(?<!\S)(?![A-Za-z_]\w*=)\S", bare)[0]))
    arguments = shlex.split(text.replace("\r", "\0"))
    arguments = [argument.replace("\0", "\r") for argument in arguments]
    if arguments[assignments:][:1] in (["time"], ["exec"], ["command"], ["!"]):
        return ["bash", "-c", text]
    if assignments:
        return ["env", *arguments] if arguments[assignments:] else ["bash", "-c", text]
    return arguments


def reparsed_path(path: str) -> str:
    """A path as `eval` reads it, with `~` and exported variables expanded."""
    return os.path.expandvars(os.path.expanduser(path))
