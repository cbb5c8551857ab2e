"""What a Hydra program's code does with the keys of its config."""

from typing import NamedTuple

from transpile.model.files.hydra_configs import HydraCommand, ValueOverride
from transpile.project.files import FileLine
from transpile.project.hydra.config_keys import ConfigKey, KeyPath
from transpile.project.hydra.program_code import is_read, is_searchable, is_unpacked, keys_read_from
from transpile.project.hydra.structured_configs import merged_schema, target_fields
from transpile.project.python.modules import find_module


class RefusingClass(NamedTuple):
    fields: ConfigKey
    above: KeyPath  # the mapping that it takes
    name: str  # of the key that is no field
    is_schema: bool  # otherwise it is a `_target_`


def may_be_read(command: HydraCommand, name: str) -> bool:
    """Whether the code, a config or an override may read a key of this name."""
    project, code = command.job.project, command.search_path.code
    is_interpolated = any(f"{name}}}" in (one.text or "") for one in command.options)
    return is_interpolated or not is_searchable(project, code) or is_read(project, code, name)


def keys_in_code(command: HydraCommand, path: KeyPath) -> dict[str, FileLine]:
    """The keys that the code takes from a mapping, also those that no config declares."""
    project, code = command.job.project, command.search_path.code
    names = path[-1:] or ("cfg", "config")
    found = (project.once(keys_read_from, code, name) for name in names)
    return {key: place for keys in found for key, place in keys.items()}


def is_handed_on(command: HydraCommand, path: KeyPath) -> bool:
    """Whether a mapping is unpacked, or goes to code out of sight: NeMo, or a `_target_`."""
    if command.entry.is_from_nemo and not _is_own(command, "nemo.core"):
        return True
    mappings = filter(None, (command.keys.at(path[:end]) for end in range(len(path) + 1)))
    targets = [one.keys["_target_"] for one in mappings if "_target_" in one.keys]
    if targets and not _is_own(command, str(targets[-1].value)):
        return True
    return bool(path) and is_unpacked(command.job.project, command.search_path.code, path[-1])


def _is_own(command: HydraCommand, target: str) -> bool:
    file = find_module(command.job.project, target.rpartition(".")[0], command.program.roots)
    return file is not None and any(map(file.is_relative_to, command.search_path.code))


def refusing_class(command: HydraCommand, override: ValueOverride) -> RefusingClass | None:
    """A dataclass that is to take the key which an override adds, and has no field for it."""
    project, roots, path = command.job.project, command.program.roots, override.path
    if schema := project.once(merged_schema, command.entry.place, roots):
        fields, depth = schema.deepest(path)
        if depth < len(path) and fields.kind == "mapping" and not fields.is_open:
            return RefusingClass(fields, path[:depth], path[depth], is_schema=True)
    above, depth = override.before.deepest(path)
    target = command.keys.at((*path[:depth], "_target_"))
    if depth == len(path) or path[depth].startswith("_") or target is None:
        return None
    found = project.once(target_fields, str(target.value), roots)
    if found is None or found.is_open or path[depth] in found.keys:
        return None
    declared = {name for name, key in above.keys.items() if key.place and not name.startswith("_")}
    if not declared <= found.keys.keys():  # then the program picks what it passes
        return None
    return RefusingClass(found, path[:depth], path[depth], is_schema=False)
