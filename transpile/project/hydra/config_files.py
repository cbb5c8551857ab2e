"""One config: its keys, its defaults list and its package."""

from typing import NamedTuple

from transpile.project.hydra.config_keys import ConfigKey


class DefaultsEntry(NamedTuple):
    """`group@package: option`, or with no options, the path of a config."""

    name: str
    package: str | None = None
    options: tuple[str, ...] | None = None  # empty for null
    is_optional: bool = False
    is_override: bool = False


SELF = DefaultsEntry("_self_")


class ConfigFile(NamedTuple):
    keys: ConfigKey
    defaults: tuple[DefaultsEntry, ...] = ()
    package: str | None = None  # from `# @package`
    search_path: tuple[str, ...] = ()
    is_complete: bool = True


UNREADABLE = ConfigFile(ConfigKey("mapping"), is_complete=False)


def defaults_list(items: object) -> tuple[DefaultsEntry, ...] | None:
    """None if it is not of a form that Hydra 1.1 and later take."""
    if not isinstance(items, list):
        return None
    entries = []
    for item in items:
        if isinstance(item, str):
            entries.append(defaults_entry(item, None))
            continue
        if not isinstance(item, dict) or len(item) != 1:
            return None
        ((group, chosen),) = item.items()
        options = [] if chosen is None else chosen if isinstance(chosen, list) else [chosen]
        entries.append(defaults_entry(str(group), tuple(map(str, options))))
    return tuple(entries)


def defaults_entry(text: str, options: tuple[str, ...] | None) -> DefaultsEntry:
    *keywords, target = text.split() or [""]
    name, at, package = target.partition("@")
    return DefaultsEntry(
        name,
        ("" if package == "_here_" else package) if at else None,
        options,
        is_optional="optional" in keywords,
        is_override="override" in keywords,
    )
