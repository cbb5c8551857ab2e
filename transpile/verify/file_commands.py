"""Commands that remove, move or change files, which do nothing where the sandbox lacks the path."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from transpile.verify.branch_inputs import pattern_example

_FIND_ACTIONS = frozenset(("-delete", "-exec", "-execdir"))


class FileCommand(NamedTuple):
    launches_before: int
    folder: str
    argv: tuple[str, ...]

    @property
    def removed(self) -> list[str]:
        """The paths that it removes. For `find`, whose tests choose them, the whole command."""
        if self.argv[0] == "find" and not _FIND_ACTIONS.isdisjoint(self.argv):
            return [" ".join(self.argv)]
        return self._paths if self.argv[0] in ("rm", "rmdir") else []

    def required_paths(self) -> Iterator[tuple[str, str]]:
        """What must exist for it to have an effect, as kind and path."""
        name, paths = self.argv[0], self._paths
        if name in ("mv", "cp") and paths:
            yield "folder", os.path.dirname(paths.pop())
        for path in paths[name == "chmod" :] if name != "find" else ():
            path = pattern_example(path.replace("*", "any"))  # a glob that matched nothing
            if name == "rmdir":
                yield "folder", path
            else:
                yield "file", os.path.join(path, "file") if self._is_recursive else path

    @property
    def _paths(self) -> list[str]:
        operands = [word for word in self.argv[1:] if word and not word.startswith("-")]
        return [os.path.normpath(os.path.join(self.folder, word)) for word in operands]

    @property
    def _is_recursive(self) -> bool:
        letters = "".join(word for word in self.argv if word[:1] == "-" and word[:2] != "--")
        return "--recursive" in self.argv or "r" in letters.lower()
