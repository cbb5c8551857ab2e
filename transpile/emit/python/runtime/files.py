"""Files, folders and paths."""

from __future__ import annotations

import os
import shutil
import sys

from transpile.emit.python.runtime.options import OPTIONS, checked, complain

_FOLDER_STACK: list[str] = []


def write(path: object, text: object, append: bool = False) -> int:
    """Write the text to a file, or add it at the end."""
    sys.stdout.flush()  # the file may be /dev/stdout
    try:
        if not OPTIONS.dry_run:
            with open(str(path), "ab" if append else "wb") as file:
                file.write(os.fsencode(str(text)))
    except OSError as error:
        complain(f"{path}: {error.strerror}")
        return checked(1)
    return checked(0)


def read_file(path: object) -> str:
    """The text of an input file."""
    try:
        with open(str(path), "rb") as file:
            return os.fsdecode(file.read())
    except OSError as error:
        raise ValueError(f"cannot read {str(path)!r}: {error.strerror}") from None


def mkdir(*folders: object, parents: bool = True) -> int:
    """Create folders, as `mkdir -p` does."""
    status = 0 if folders else 1
    if not folders:
        complain("mkdir: missing operand")
    for folder in [] if OPTIONS.dry_run else map(str, folders):
        try:
            os.makedirs(folder, exist_ok=True) if parents else os.mkdir(folder)
        except OSError as error:
            complain(f"mkdir: cannot create directory '{folder}': {error.strerror}")
            status = 1
    return checked(status)


def touch(*names: object) -> int:
    """Create files, or mark them as changed now."""
    status = 0 if names else 1
    if not names:
        complain("touch: missing file operand")
    for name in [] if OPTIONS.dry_run else map(str, names):
        try:
            if not os.path.exists(name):
                open(name, "ab").close()
            os.utime(name)
        except OSError as error:
            complain(f"touch: cannot touch '{name}': {error.strerror}")
            status = 1
    return checked(status)


def pwd() -> str:
    """The current folder, by the path that led to it."""
    logical = os.environ.get("PWD", "")
    try:
        return logical if os.path.isabs(logical) and os.path.samefile(logical, ".") else os.getcwd()
    except OSError:  # removed since, or not made in a dry run
        return logical if OPTIONS.dry_run or not os.stat(".").st_nlink else os.getcwd()


def _destination(path: str) -> str:
    """Where `cd` leads: `..` undoes the step before it, even a link."""
    full = os.path.join(pwd(), path)
    logical = os.path.normpath(full)
    before_parent = os.path.normpath(full.rpartition("/..")[0] or "/")
    if os.path.isdir(logical) and os.path.isdir(before_parent):
        return logical
    return os.path.realpath(full) if os.path.isdir(full) else full


def cd(path: object = None, *extra: object) -> int:
    """Change the folder; None is home, and "-" the previous one."""
    if extra:
        complain("cd: too many arguments")
        return checked(1)
    variable = {None: "HOME", "-": "OLDPWD"}.get(None if path is None else str(path))
    if variable and variable not in os.environ:
        complain(f"cd: {variable} not set")
        return checked(1)
    status = _enter(os.environ[variable] if variable else str(path), "cd")
    if path == "-" and status == 0:
        print(pwd())
    return checked(status)


def _enter(path: str, builtin: str) -> int:
    """Change the folder, and keep PWD and OLDPWD up to date."""
    previous, folder = pwd(), _destination(path)
    try:
        os.chdir(folder)
    except OSError as error:
        if not OPTIONS.dry_run:
            complain(f"{builtin}: {path}: {error.strerror}")
            return 1
    os.environ.update(OLDPWD=previous, PWD=os.path.normpath(folder))
    return 0


def pushd(path: object) -> int:
    """Change the folder, and remember this one for popd()."""
    previous = pwd()
    if _enter(str(path), "pushd"):
        return checked(1)
    _FOLDER_STACK.insert(0, previous)
    _print_folders()
    return checked(0)


def popd() -> int:
    """Go back to the folder that pushd() left."""
    if not _FOLDER_STACK:
        complain("popd: directory stack empty")
    if not _FOLDER_STACK or _enter(_FOLDER_STACK[0], "popd"):
        return checked(1)
    del _FOLDER_STACK[0]
    _print_folders()
    return checked(0)


def _print_folders() -> None:
    """Print the current folder and the remembered ones, with ~ for home."""
    base = os.environ.get("HOME", "")
    shown = [
        "~" + folder[len(base) :] if base[1:] and f"{folder}/".startswith(f"{base}/") else folder
        for folder in [pwd(), *_FOLDER_STACK]
    ]
    print(*shown)


def absolute(path: object) -> str:
    """The full path of a folder, with its links kept: `$(cd PATH && pwd)`."""
    folder = _destination(str(path))
    if os.path.isdir(folder) or OPTIONS.dry_run:
        return os.path.normpath(folder)
    complain(f"cd: {path}: No such file or directory")
    return ""


def dirname(*given: object) -> str:
    """Each path without its last name, one a line."""
    folders = [(os.path.dirname(path.rstrip("/")).rstrip("/"), path) for path in map(str, given)]
    return "\n".join(folder or ("/" if path[:1] == "/" else ".") for folder, path in folders)


def basename(path: object = "", suffix: object = "", *extra: object) -> str:
    """The last name of the path, without the suffix."""
    if extra:
        complain(f"basename: extra operand '{extra[0]}'")
        return ""
    name, suffix = os.path.basename(str(path).rstrip("/")) or str(path)[:1], str(suffix)
    return name[: -len(suffix)] if suffix and name != suffix and name.endswith(suffix) else name


def realpath(path: object = "", *others: object) -> str:
    """The full path with its links resolved; only its last name may be missing."""
    if others:
        return "\n".join(filter(None, map(realpath, (path, *others))))
    resolved = os.path.realpath(str(path))
    folders = [os.path.dirname(resolved), dirname(path)]
    if path != "" and (all(map(os.path.isdir, folders)) or OPTIONS.dry_run):
        return resolved
    complain(f"realpath: {path}: No such file or directory")
    return ""


def which(name: object) -> str:
    """The path of a program, or "" if there is none."""
    return shutil.which(str(name)) or ""
