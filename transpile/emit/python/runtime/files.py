"""Files, folders and paths."""

from __future__ import annotations

import os
import shutil
import sys

from transpile.emit.python.runtime.state import STATE, checked, complain, failure


def write(path: object, text: object, append: bool = False) -> int:
    try:
        if not STATE.dry_run:
            with open(str(path), "ab" if append else "wb") as file:
                file.write(os.fsencode(str(text)))
    except OSError as error:
        return failure(error)
    return 0


def read_file(path: object) -> str:
    with open(str(path), "rb") as file:
        return os.fsdecode(file.read())


def read_result(path: object) -> str:
    """The text of a file that an earlier step may write, which a dry run has skipped."""
    is_skipped = STATE.dry_run and not os.path.exists(str(path))
    return f"<output of cat {path}>" if is_skipped else read_file(path)


def makedirs(*folders: object) -> None:
    """Create folders and their parents, except in a dry run."""
    for folder in [] if STATE.dry_run else folders or [""]:
        os.makedirs(str(folder), exist_ok=True)


def mkdir(*folders: object) -> None:
    for folder in [] if STATE.dry_run else folders or [""]:
        try:
            os.makedirs(str(folder), exist_ok=True)
        except OSError as error:
            print(f"mkdir: {error}", file=sys.stderr)
            if STATE.exit_on_error:
                checked(1)


def touch(*names: object) -> int:
    """Create files, or mark them as changed now."""
    status = 0
    for name in [] if STATE.dry_run else names or [""]:
        try:
            if not os.path.exists(str(name)):
                open(str(name), "ab").close()
            os.utime(str(name))
        except OSError as error:
            status = failure(f"touch: {error}")
    return status


def pwd() -> str:
    """The current folder, by the path in PWD if that still leads to it."""
    logical = os.environ.get("PWD", "")
    is_current = os.path.isabs(logical) and os.path.realpath(logical) == os.getcwd()
    return logical if is_current else os.getcwd()


def absolute(folder: object) -> str:
    """The full path of a folder, with its links kept as `cd` keeps them."""
    path = os.path.join(os.environ["PWD"], str(folder))
    logical = os.path.normpath(path)
    return logical if os.path.isdir(logical) else os.path.realpath(path)


def find_folder(folder: object) -> str:
    """The full path of a folder, or "" if there is none."""
    steps = [folder, str(folder).partition("/..")[0]]  # `missing/..` is no folder
    if STATE.dry_run or all(os.path.isdir(absolute(step)) for step in steps):
        return absolute(folder)
    complain(f"cd: {folder}: No such file or directory")
    return ""


def cd(folder: object = None, *extra: object) -> int:
    """Change the folder, to home if none is given, and keep PWD and OLDPWD up to date."""
    if extra:
        return failure("cd: too many arguments")
    path = os.environ.get("HOME", "$HOME") if folder is None else str(folder)
    try:
        os.stat(absolute(path.partition("/..")[0]))  # `missing/..` is no folder
        os.chdir(absolute(path))
    except OSError as error:
        if not STATE.dry_run:  # which has made no folders
            return failure(f"cd: {path}: {error.strerror}")
    os.environ.update(OLDPWD=os.environ["PWD"], PWD=absolute(path))
    return 0


def cd_back() -> int:
    """Go to the previous folder and print it, as `cd -` does."""
    status = cd(os.environ.get("OLDPWD", "$OLDPWD"))
    if status == 0:
        print(os.environ["PWD"])
    return status


def pushd(path: object) -> int:
    """Change the folder, and remember this one for popd()."""
    if cd(path):
        return 1
    STATE.folder_stack.insert(0, os.environ["OLDPWD"])
    _print_folders()
    return 0


def popd() -> int:
    """Go back to the folder that pushd() left."""
    if not STATE.folder_stack:
        return failure("popd: directory stack empty")
    if cd(STATE.folder_stack[0]):
        return 1
    del STATE.folder_stack[0]
    _print_folders()
    return 0


def _print_folders() -> None:
    """Print the current folder and the remembered ones, with ~ for home."""
    base = os.environ.get("HOME", "")
    shown = [
        "~" + folder[len(base) :] if base[1:] and f"{folder}/".startswith(f"{base}/") else folder
        for folder in [os.environ["PWD"], *STATE.folder_stack]
    ]
    print(*shown)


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
    if path != "" and (all(map(os.path.isdir, folders)) or STATE.dry_run):
        return resolved
    complain(f"realpath: {path}: No such file or directory")
    return ""


def which(name: object) -> str:
    """The path of a program, or "" if there is none."""
    return shutil.which(str(name)) or ""
