"""Reads host files, whose syntax differs between launchers."""

import re

from transpile.project.settings.documents import (
    HOLE,
    SettingsDocument,
    SettingsEntry,
    SettingsProblem,
)

_HOST = r"(?P<host>[^\s:,=]+)"
_SLOTS = rf"(?P<slots>[0-9]{{1,9}}|{HOLE})"
_OPEN_MPI_KEY = r"(?:slots|cpu|count|max[-_]\w+|\w+[-_]max|username|user[-_]name|port)"
# A setting matches in one way only, or each would double the time to refuse a wrong line.
_OPEN_MPI_SETTING = rf"(?={_OPEN_MPI_KEY}\s*=)[\w-]+\s*=\s*\S+"
# Each syntax's line, and its form for messages.
_LINES = {
    "slots": (rf"(?P<host>\S+)\s+slots={_SLOTS}.*", "HOST slots=N"),
    "open-mpi": (
        rf"(?={_HOST}(?:\s+{_OPEN_MPI_SETTING})*$)(?:.*\sslots\s*=\s*{_SLOTS}(?!\S))?.*",
        "HOST slots=N",
    ),
    "mpich": (rf"{_HOST}(?::{_SLOTS})?(?::\S*)?(?:\s+(?!slots=)\w+=\S+)*", "HOST:N"),
}


def parse_hosts(text: str, syntax: str) -> SettingsDocument:
    pattern, form = _LINES[syntax]
    entries: dict[tuple[str, ...], SettingsEntry] = {}
    repeated: list[tuple[str, ...]] = []
    for written in re.finditer(r"(?m)^[ \t]*([^#\s][^#\n]*)", text):
        line, start = written[1].rstrip(), written.start(1)
        if (found := re.fullmatch(pattern, line)) is None:
            if line.endswith(HOLE) and ":" not in line:
                continue  # the hole may hold the rest
            return SettingsDocument({}, False, SettingsProblem(start, f"a line is not `{form}`"))
        key, slots = (found["host"],), found["slots"] or ""
        if key in entries and HOLE not in line:
            repeated.append(key)
        count = int(slots) if slots.isdigit() else None
        entries[key] = SettingsEntry(count, start, start, start + len(line))
    return SettingsDocument(entries, HOLE not in text, None, tuple(repeated))
