"""Finding and reading rule packs."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.packs.accelerators import read_accelerator
from transpile.packs.commands import read_command
from transpile.packs.environment import read_environment, read_platform
from transpile.packs.framework_ports import read_framework_port
from transpile.packs.frameworks import Framework, read_framework
from transpile.packs.libraries import read_launcher_switch, read_library
from transpile.packs.rules import Rules
from transpile.packs.settings import read_settings_kind
from transpile.packs.table import RuleError, Table

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FORMAT = 1

# A pack holds tables named [KIND.ID]. A new kind needs a reader here and nothing else.
READERS: dict[str, Callable[[Table], object]] = {
    "launcher": partial(read_command, "launcher"),
    "wrapper": partial(read_command, "wrapper"),
    "interpreter": partial(read_command, "interpreter"),
    "scheduler": partial(read_command, "scheduler"),
    "platform": read_platform,
    "environment": read_environment,
    "stack": partial(read_accelerator, is_stack=True),
    "accelerator": read_accelerator,
    "framework": read_framework,
    "port": read_framework_port,
    "settings": read_settings_kind,
    "library": read_library,
    "launcher_switch": read_launcher_switch,
}


def load_rules(extra: Sequence[Path] = ()) -> Rules:
    """The built-in packs, then those in each `extra` folder or file. A repeated id replaces."""
    return _load(tuple(extra))


def forget_packs() -> None:
    """For a process that outlives an edit of a pack."""
    _load.cache_clear()


def builtin_folder() -> Path:
    package = Path(__file__).resolve().parent.parent
    installed = package / "rules"
    return installed if installed.is_dir() else package.parent / "rules"


@cache
def _load(extra: tuple[Path, ...]) -> Rules:
    entries = dict(_load(extra[:-1]).entries) if extra else {}
    for path in pack_files(extra[-1] if extra else builtin_folder()):
        for key, entry in _read_pack(path):
            entries[key] = entry
            if extra and isinstance(entry, Framework):
                _ = entry.compiled  # a user's mistake shows at once, and not at some later script
    return Rules(entries)


def pack_files(place: Path) -> list[Path]:
    files = [place] if place.is_file() else sorted(place.rglob("*.toml"))
    if not files:
        problem = "holds no .toml rule pack" if place.is_dir() else "no such folder of rule packs"
        raise RuleError(Diagnostic("error", problem, str(place)))
    return files


def _read_pack(path: Path) -> Iterator[tuple[tuple[str, str], object]]:
    try:
        pack = Table(path, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise RuleError(Diagnostic("error", error.strerror or str(error), str(path))) from error
    except ValueError as error:
        raise RuleError(Diagnostic("error", f"not valid TOML: {error}", str(path))) from error
    if pack.get("format") != FORMAT:
        pack.fail("format", f"must be {FORMAT}, the pack format that this version reads")
    for kind, read in READERS.items():
        for table in pack.table(kind).entries(f"{kind} of this file"):
            yield (kind, table.name), read(table)
    pack.finish()
