"""Picks the parser for a syntax, and reads a settings file."""

from functools import lru_cache
from pathlib import Path

from transpile.packs.settings import SettingsSyntax
from transpile.project.files import Project
from transpile.project.python.modules import parse_expression
from transpile.project.settings.documents import HOLE, UNREAD, SettingsDocument
from transpile.project.settings.host_lists import parse_hosts
from transpile.project.settings.json_text import parse_json

LARGEST_SETTINGS = 100_000


def settings_text(project: Project, file: Path) -> str | None:
    """None if the file is unreadable, too large, not text, or an empty one for users to fill."""
    data = project.read_bytes(file, LARGEST_SETTINGS + 1)
    if not data or len(data) > LARGEST_SETTINGS or b"\0" in data:
        return None
    return data.decode(errors="replace").replace(HOLE, "\ufffd")


@lru_cache(maxsize=128)
def parse_settings(text: str, syntax: SettingsSyntax) -> SettingsDocument:
    if len(text) > LARGEST_SETTINGS:
        return UNREAD
    if syntax == "yaml":
        from transpile.project.settings.yaml_text import parse_yaml_settings

        return parse_yaml_settings(text)
    if syntax not in ("json", "hjson", "literal"):
        return parse_hosts(text, syntax)
    document = parse_json(text, strict=syntax != "hjson")
    if syntax == "literal" and document.problem and _is_python(text):
        return UNREAD
    return document


def _is_python(text: str) -> bool:
    """Any expression counts, since some programs call `eval`."""
    return parse_expression(text.strip().replace(HOLE, "1")) is not None
