"""Dotted names of modules and their members that a repository lacks."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from transpile.project import Project
from transpile.project.python.modules import LARGEST_MODULE, find_module

DOTTED_NAME = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")
_MAY_HAVE_ANY_NAME = re.compile(rb"import \*|__getattr__|sys\.modules|__path__|globals\(\)")
_SIMILAR = 0.65  # low, since the respelt name must also lead to something


class AbsentName(NamedTuple):
    holder: Path | None  # the package or module that lacks it; None for a top-level name
    name: str
    instead: str | None  # the whole dotted name, respelt
    certain: bool


def absent_part(
    project: Project, dotted: str, roots: Sequence[Path], ends_in_member: bool
) -> AbsentName | None:
    """The first part that is not there. A name from outside the repository has none."""
    first, *rest = parts = dotted.split(".")
    tops = [root / first for root in roots if project.is_folder(root / first)]
    if not tops:
        if find_module(project, first, roots):
            return None
        instead = _respelt(project, parts, 0, roots, roots, ends_in_member) if rest else None
        return AbsentName(None, first, instead, False) if instead else None
    if _is_found(project, parts, roots, ends_in_member):
        return None if ends_in_member else _absent_main(project, dotted, roots)
    holder, at = max((_deepest(project, top, rest) for top in tops), key=lambda one: one[1])
    if at == len(parts) or _may_hold(project, holder, parts[at], ends_in_member):
        return None
    instead = _respelt(project, parts, at, [holder], roots, ends_in_member)
    # A folder with no `__init__.py` may share its name with a package that is installed.
    is_package = any(project.is_file(top / "__init__.py") for top in tops)
    if not (is_package or instead or at > 1):
        return None
    return AbsentName(holder, parts[at], instead, is_package or bool(instead))


def _absent_main(project: Project, dotted: str, roots: Sequence[Path]) -> AbsentName | None:
    """`python -m` starts a package by its `__main__.py`."""
    file = find_module(project, dotted, roots)
    if not file or file.name != "__init__.py" or find_module(project, f"{dotted}.__main__", roots):
        return None
    return AbsentName(file.parent, "__main__", None, False)


def _is_found(project: Project, parts: list[str], roots: Sequence[Path], member: bool) -> bool:
    if find_module(project, ".".join(parts), roots):
        return True
    for at in range(len(parts) - 1, 0, -1) if member else ():
        if file := find_module(project, ".".join(parts[:at]), roots):
            return _may_define(project, file, parts[at])
    return False


def _deepest(project: Project, top: Path, rest: list[str]) -> tuple[Path, int]:
    """The last folder or module on the way that is there, and the number of parts up to it."""
    holder = top
    for at, part in enumerate(rest, start=1):
        if project.is_file(holder / f"{part}.py"):
            return holder / f"{part}.py", at + 1
        if not project.is_folder(holder / part):
            return holder, at
        holder /= part
    return holder, len(rest) + 1


def _may_hold(project: Project, holder: Path, name: str, member: bool) -> bool:
    if holder.suffix == ".py":
        return False
    names = project.names_in(holder)
    if not names or any(one.partition(".")[0] == name for one in names):
        return True  # a submodule that is not checked out, or a compiled module
    return member and "__init__.py" in names and _may_define(project, holder / "__init__.py", name)


def _may_define(project: Project, file: Path, name: str) -> bool:
    code = project.read_bytes(file, LARGEST_MODULE) or b""
    spelt = re.search(rb"\b%s\b" % re.escape(name.encode()), code)
    return bool(spelt or _MAY_HAVE_ANY_NAME.search(code))


def _respelt(
    project: Project,
    parts: list[str],
    at: int,
    holders: Sequence[Path],
    roots: Sequence[Path],
    member: bool,
) -> str | None:
    names = {name for holder in holders for name in _names_in(project, holder)}
    for name in get_close_matches(parts[at], names, 5, _SIMILAR):
        respelt = [*parts[:at], name, *parts[at + 1 :]]
        if _is_found(project, respelt, roots, member):
            return ".".join(respelt)
    return None


def _names_in(project: Project, holder: Path) -> list[str]:
    if holder.suffix != ".py":
        return [name.removesuffix(".py") for name in project.names_in(holder)]
    code = project.read_text(holder, LARGEST_MODULE)
    return re.findall(r"(?m)^(?:async def|def|class) (\w+)", code)
