"""The settings for one script: the nearest configuration file, and flags on top of it."""

import os
import sys
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from typing import Any

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.lint.reports import SEVERITIES, Severity
from transpile.lint.selection import Selection, UnknownRule, check_names, expand
from transpile.syntax.markdown import MARKDOWN_SUFFIXES

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

SETTINGS_FILES = ("transpile.toml", "pyproject.toml")  # in one folder, the first counts
_LISTS = ("select", "ignore", "exclude", "rules")
_NAMES = ("baseline", "python")
_KEYS = (*_LISTS, *_NAMES, "fail-on", "markdown")


@dataclass(frozen=True)
class GivenSettings:
    """What a file or the command line says. None stands for a setting that is not given."""

    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] | None = None
    packs: tuple[Path, ...] | None = None
    baseline: Path | None = None
    exclude: tuple[str, ...] = ()
    root: Path | None = None  # the folder that `exclude` starts from
    python: Path | None = None
    fail_on: Severity | None = None
    markdown: bool = False  # a search of a folder picks Markdown files too


@dataclass(frozen=True)
class LintSettings:
    selection: Selection = field(default_factory=Selection.of)
    packs: tuple[Path, ...] = ()
    baseline: Path | None = None
    python: Path | None = None  # the interpreter whose packages are read
    fail_on: Severity = "hint"  # the least that gives a failing exit status


class SettingsFinder:
    """Reads each file once. A faulty one raises ScriptError."""

    def __init__(self, flags: GivenSettings) -> None:
        self._with_flags = cache(partial(_merged, flags=flags))  # most scripts share their settings
        self._by_folder: dict[str, GivenSettings] = {}

    def settings_for(self, script: Path | None) -> LintSettings | None:
        """None if the script is excluded. Standard input goes by the current folder."""
        path = os.path.abspath(script or "-")
        given = self._nearest(os.path.dirname(path))
        if script is not None and _is_excluded(path, given):
            return None
        return self._with_flags(given)

    def wants_document(self, path: str) -> bool:
        """Is it a Markdown file, in a folder whose settings ask for those?"""
        is_markdown = path.lower().endswith(MARKDOWN_SUFFIXES)
        return is_markdown and self._nearest(os.path.dirname(os.path.abspath(path))).markdown

    def _nearest(self, folder: str) -> GivenSettings:
        if folder not in self._by_folder:
            found = next(filter(None, (_read(folder, name) for name in SETTINGS_FILES)), None)
            if found is None:
                parent = os.path.dirname(folder)
                found = GivenSettings() if parent == folder else self._nearest(parent)
            self._by_folder[folder] = found
        return self._by_folder[folder]


def _merged(file: GivenSettings, flags: GivenSettings) -> LintSettings:
    ignore = flags.ignore
    if ignore is None:
        ignore = tuple(expand(file.ignore or ()) - set(flags.select or ()))
    return LintSettings(
        Selection.of(file.select if flags.select is None else flags.select, ignore),
        flags.packs or file.packs or (),
        flags.baseline or file.baseline,
        flags.python or file.python,
        flags.fail_on or file.fail_on or "hint",
    )


def _is_excluded(path: str, given: GivenSettings) -> bool:
    if given.root is None or not given.exclude:
        return False
    relative = Path(path).relative_to(given.root)
    places = [one.as_posix() for one in (relative, *relative.parents[:-1])]
    for pattern in given.exclude:
        anchored = "/" in pattern.rstrip("/")
        pattern = pattern.removeprefix("./").strip("/")
        if any(fnmatchcase(one, pattern) for one in (places if anchored else relative.parts)):
            return True
    return False


def _read(folder: str, name: str) -> GivenSettings | None:
    if not os.path.isfile(f"{folder}/{name}"):
        return None
    path, shared = Path(folder, name), name == "pyproject.toml"
    try:
        data = path.read_bytes()
        if shared and b"transpile" not in data:
            return None  # its faults are another tool's business
        table: Any = tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise _fault(path, f"cannot read the settings: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise _fault(path, f"not valid TOML: {error}") from None
    tools = table.get("tool")
    if isinstance(tools, dict) and "transpile" in tools and (shared or len(table) == 1):
        table = tools["transpile"]
    elif shared:
        return None
    _check(path, table)
    lists = {key: tuple(table[key]) for key in _LISTS if key in table}
    return GivenSettings(
        lists.get("select"),
        lists.get("ignore"),
        tuple(path.parent / name for name in lists.get("rules", ())),
        path.parent / table["baseline"] if "baseline" in table else None,
        lists.get("exclude", ()),
        path.parent,
        path.parent / os.path.expanduser(table["python"]) if "python" in table else None,
        table.get("fail-on"),
        table.get("markdown", False),
    )


def _check(path: Path, table: object) -> None:
    if not isinstance(table, dict):
        raise _fault(path, "`tool.transpile` must be a table")
    for key, value in table.items():
        if key not in _KEYS:
            raise _fault(path, f"unknown setting `{key}`; the settings are {', '.join(_KEYS)}")
        if key in _NAMES:
            if not _is_name(value):
                raise _fault(path, f"`{key}` must be a file name")
        elif key == "fail-on":
            if value not in SEVERITIES:
                raise _fault(path, f"`fail-on` must be one of {', '.join(SEVERITIES)}")
        elif key == "markdown":
            if not isinstance(value, bool):
                raise _fault(path, "`markdown` must be true or false")
        elif not (isinstance(value, list) and all(map(_is_name, value))):
            raise _fault(path, f"`{key}` must be a list of strings")
        elif key in ("select", "ignore"):
            try:
                check_names(value)
            except UnknownRule as error:
                raise _fault(path, f"in `{key}`, {error}") from None


def _is_name(value: object) -> bool:
    return isinstance(value, str) and value != "" and "\0" not in value


def _fault(path: Path, message: str) -> ScriptError:
    return ScriptError(Diagnostic("error", message, str(path)))
