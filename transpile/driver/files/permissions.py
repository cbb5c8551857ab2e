"""Who may use a file: its owner, group, mode and ACL, and its other extended attributes."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_ACLS = ("system.posix_acl_access", "system.nfs4_acl")
# Other attributes belong to the file system (Lustre striping) or to the old content (a signature).
_KEPT = ("user.", "security.selinux", *_ACLS)


def attributes(file: Path | int) -> dict[str, bytes]:
    """The extended attributes that a replacement has to keep."""
    if not hasattr(os, "listxattr"):  # Python has it on Linux alone
        return {}
    try:
        names = os.listxattr(file)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return {}
    return {name: os.getxattr(file, name) for name in names if name.startswith(_KEPT)}


def keep_access(old: Path, temporary: int) -> None:
    """Give a temporary file the access of the one it replaces. Raises OSError if it cannot."""
    status, wanted = old.stat(), attributes(old)
    acls = {name: wanted.pop(name) for name in _ACLS if name in wanted}
    _set_attributes(temporary, wanted)
    if not _set_group(temporary, status.st_gid) and (acls or _group_matters(status.st_mode)):
        raise OSError(errno.EPERM, "its group cannot be kept, which would change who may use it")
    with suppress(OSError):  # only root may give a file away
        os.fchown(temporary, status.st_uid, -1)
    if _ACLS[0] in attributes(temporary):  # from the folder's default ACL
        os.removexattr(temporary, _ACLS[0])
    os.fchmod(temporary, stat.S_IMODE(status.st_mode))
    _set_attributes(temporary, acls)


def limit_access(script: Path, temporary: int) -> None:
    """Close a new output to those who may not read its script, whose secrets it repeats."""
    mode = stat.S_IMODE(os.fstat(temporary).st_mode)
    try:
        status, acl = script.stat(), attributes(script).get(_ACLS[0])
        if (acl or _group_matters(status.st_mode)) and not _set_group(temporary, status.st_gid):
            mode &= 0o700 if acl else 0o707
        elif acl:
            _set_attributes(temporary, {_ACLS[0]: acl})
    except OSError:
        mode &= 0o700
    if mode != stat.S_IMODE(os.fstat(temporary).st_mode):
        os.fchmod(temporary, mode)


def launcher_mode(script: Path | None) -> int:
    """Executable, but no more readable than the script."""
    mode = script_mode(script)
    return 0o700 | mode & 0o066 | (mode & 0o044) >> 2


def folded_launcher_mode(scripts: Sequence[Path]) -> int:
    """No more readable than any of the scripts. If they let in different people, it is private."""
    mode = 0o777
    for script in scripts:
        mode &= launcher_mode(script)
    try:
        groups = {script.stat().st_gid for script in scripts}
        acls = {attributes(script).get(_ACLS[0]) for script in scripts}
    except OSError:
        return 0o700
    return 0o700 if len(acls) > 1 or (len(groups) > 1 and _group_matters(mode)) else mode


def script_mode(script: Path | None) -> int:
    try:
        return 0o777 if script is None else script.stat().st_mode & 0o777
    except OSError:
        return 0o600


def _group_matters(mode: int) -> bool:
    """May the group read or write where others may not?"""
    return bool(mode >> 3 & ~mode & 0o6)


def _set_group(temporary: int, group: int) -> bool:
    with suppress(OSError):  # only a member of the group may
        os.fchown(temporary, -1, group)
    return os.fstat(temporary).st_gid == group


def _set_attributes(temporary: int, wanted: dict[str, bytes]) -> None:
    present = attributes(temporary)
    for name, value in wanted.items():
        try:
            if present.get(name) != value:
                os.setxattr(temporary, name, value)
        except OSError as error:
            cause = f"its attribute {name} cannot be kept ({error.strerror})"
            raise OSError(error.errno, cause) from None
