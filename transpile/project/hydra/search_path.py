"""The places in which Hydra looks for a program's configs."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from transpile.project.files import Project
from transpile.project.hydra.config_files import ConfigFile
from transpile.project.hydra.program_code import CodeFolders
from transpile.project.hydra.structured_configs import StoredConfigs, stored_configs


class SearchPath(NamedTuple):
    folders: tuple[Path, ...]
    has_all_folders: bool
    mains: tuple[Path, ...]  # the program, and the module of its Hydra function
    roots: tuple[Path, ...]
    code: CodeFolders


class ConfigLibrary:
    """The configs and groups of a search path, by paths such as `db/mysql`."""

    def __init__(self, project: Project, search: SearchPath) -> None:
        self._project, self._folders = project, search.folders
        self._stored: StoredConfigs = project.once(
            stored_configs, search.mains, search.roots, search.code
        )
        self.knows_store = self._stored.is_complete
        self.is_complete = search.has_all_folders and self.knows_store

    def config(self, path: str) -> ConfigFile | None:
        name = path if path.endswith((".yaml", ".yml")) else f"{path}.yaml"
        stored = self._stored.by_path.get(path.removesuffix(".yaml"))
        files = (Path(os.path.normpath(one / name)) for one in self._folders)
        file = next(filter(self._project.is_file, files), None)
        if file is None:
            return stored
        from transpile.project.hydra.yaml_configs import read_config  # loads PyYAML

        config = read_config(self._project, file)
        if stored is None:
            return config
        # A stored config of the same name is the file's schema.
        is_complete = config.is_complete and stored.is_complete
        return config._replace(keys=stored.keys.merged(config.keys), is_complete=is_complete)

    def is_group(self, path: str) -> bool:
        stored = any(one.startswith(f"{path}/") for one in self._stored.by_path)
        return stored or any(self._project.is_folder(one / path) for one in self._folders)

    def options(self, group: str) -> dict[str, Path | None]:
        """With their files. The group is empty for the primary configs."""
        stored = (one.rpartition("/") for one in self._stored.by_path)
        found: dict[str, Path | None] = {name: None for above, _, name in stored if above == group}
        for folder in reversed(self._folders):
            found.update({one.stem: one for one in self._project.glob(folder / group, "*.yaml")})
        return found


def source_folders(source: str, bases: list[Path], roots: tuple[Path, ...]) -> Iterator[Path]:
    """Where `pkg://a.b`, `file://a/b` or `a/b` may be. A relative path starts from a base."""
    if source.startswith("pkg://"):
        return (root / source.removeprefix("pkg://").replace(".", "/") for root in roots)
    return (Path(os.path.normpath(base / source.removeprefix("file://"))) for base in bases)
