"""What LAUNCH_DRY_RUN=1 prints in place of starting a program."""

from __future__ import annotations

import inspect
import os
import re
import shlex
from typing import Any

from transpile.emit.python.runtime.state import STATE


def show_command(command: list[Any], env: dict[str, str] | None = None) -> int:
    if STATE.in_capture:
        print(f"<output of {masked(shlex.join(map(str, command)))}>")
        return 0
    added = {**os.environ, **(env or {})}.items() - STATE.inherited.items()
    words = [f"{name}={shlex.quote(value)}" for name, value in sorted(added) if name.isidentifier()]
    print(masked(" ".join([*words, shlex.join(map(str, command))])), file=STATE.stdout, flush=True)
    return 0


def masked(line: str) -> str:
    if STATE.secret_names:
        line = without_secrets(line, STATE.secret_names.replace("_", "[-_.]"))
    name = r"(?:secret|passw(?:or)?d|(?:api|access|auth|hf|hub|wandb)[-_.]?(?:key|token)|--token"
    name += r"|(?-i:_PASS)|(?:key|token)(?=\W+(?=\S*\d)[\w:+-]{16}))"  # short ones are data
    before = rf'{name}(?:=|": ?"|: )|(?=-)[\w-]*{name} |bearer |://'
    secret = r"""('(?!")[^']+'|(?<!/)(?!-)(?:(?!,\w+=)[^\s'"])+|[^/\s']+(?=@))"""
    return re.sub(rf"(?i)({before}|\b(?=(?-i:hf_|sk-|ghp_)[\w-]{{16}})){secret}", r"\1***", line)


def without_secrets(line: str, names: str) -> str:
    """Star out the values that have one of these names, and what follows a login."""
    frames = [call.frame for call in inspect.stack(0)]
    scopes = [os.environ, *(one.f_locals for one in frames), *(one.f_globals for one in frames)]
    if STATE.recipe:
        scopes.append(vars(STATE.recipe))
    for name, value in [pair for scope in scopes for pair in scope.items()]:
        if re.fullmatch(names, name, re.I) and isinstance(value, str) and len(value) > 5:
            line = line.replace(shlex.quote(value), "***").replace(value, "***")
    marks = rf'(?<![\w.])(?:{names})(?:=|": ?"|: )|(?:-|set |env )(?:{names}) |://\S*hook\S*/'
    marks += r"|(?:wandb|lab) login (?:--relogin )?|(?:login .*?|sshpass )-[pk] |-u(?:ser)? \w+:"
    return re.sub(rf"""(?i)({marks})('(?!")[^']+'|(?!-)(?:(?!,\w+=)[^\s'"])+)""", r"\1***", line)
