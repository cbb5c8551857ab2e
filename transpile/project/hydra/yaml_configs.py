"""Reads a config from a YAML file."""

import re
from pathlib import Path

import yaml

from transpile.project.files import FileLine, Project
from transpile.project.hydra.config_files import UNREADABLE, ConfigFile, defaults_list
from transpile.project.hydra.config_keys import ConfigKey, plain_key
from transpile.project.yaml_files import entries_of, read_yaml, scalar_of

_HEADER = re.compile(rb"(?:\s*#\s*@.*\n)*?\s*#\s*@package +(\S+)")
_EXPONENT = re.compile(r"[-+]?\d[\d_]*(\.\d*)?[eE][-+]?\d+")  # a float for OmegaConf, not PyYAML


def read_config(project: Project, file: Path) -> ConfigFile:
    return project.once(_read_config, file)


def _read_config(project: Project, file: Path) -> ConfigFile:
    document = read_yaml(project, file)
    if document is None or document.error:
        return UNREADABLE
    place, entries = FileLine(file, 1), entries_of(document.root)
    keys = _key_of(document.root, place) if document.root else ConfigKey("mapping", place)
    if keys.kind not in ("mapping", "list"):  # such as a link that was checked out as text
        return UNREADABLE
    defaults = defaults_list(_data(entries["defaults"].value) if "defaults" in entries else [])
    own = entries_of(entries["hydra"].value) if "hydra" in entries else {}
    searched = _data(own["searchpath"].value) if "searchpath" in own else []
    header = _HEADER.match(project.read_bytes(file, 512) or b"")
    return ConfigFile(
        keys.without(["defaults"]),
        defaults or (),
        header[1].decode(errors="replace") if header else None,
        tuple(map(str, searched if isinstance(searched, list) else [searched])),
        is_complete=defaults is not None,
    )


def _key_of(node: yaml.Node, place: FileLine) -> ConfigKey:
    if isinstance(node, yaml.ScalarNode):
        is_float = not node.style and _EXPONENT.fullmatch(node.value)
        return plain_key(float(node.value.replace("_", "")) if is_float else scalar_of(node), place)
    keys = {
        name: _key_of(entry.value, FileLine(place.path, entry.line))
        for name, entry in entries_of(node).items()
    }
    return ConfigKey("mapping" if isinstance(node, yaml.MappingNode) else "list", place, keys=keys)


def _data(node: yaml.Node) -> object:
    """Lists, dictionaries, None and text."""
    if isinstance(node, yaml.ScalarNode):
        return None if scalar_of(node) is None else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_data(one) for one in node.value]
    return {name: _data(entry.value) for name, entry in entries_of(node).items()}
