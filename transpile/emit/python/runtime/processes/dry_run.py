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
    if STATE.hide_secrets:
        line = without_secrets(line)
    name = r"(?:token|secret|passw(?:or)?d|_pass|key|credentials?)"
    before = rf"(?i)({name}=|-\w*{name} |bearer |://|\b(?=(?-i:hf_|sk-|ghp_)[\w-]{{16}}))"
    secret = r"""('(?!")[^']+'|(?<!/)[^-\s'][^\s']*|[^/\s']+(?=@))"""
    return re.sub(before + secret, r"\1***", line)


def without_secrets(line: str) -> str:
    """Star out the values of variables that are named like secrets, and what follows a login."""
    named = r"(?i)(token|secret|passw(or)?d|_pass|\wkey|credentials?)(_|$)"
    frames = [call.frame for call in inspect.stack(0)]
    scopes = [os.environ, *(one.f_locals for one in frames), *(one.f_globals for one in frames)]
    if STATE.recipe:
        scopes.append(vars(STATE.recipe))
    for name, value in [pair for scope in scopes for pair in scope.items()]:
        if re.search(named, name) and isinstance(value, str) and len(value) > 5:
            line = line.replace(value, "***")
    marks = r"login (?:--relogin )?|sshpass -p |(?:-u|--user) [^\s:]+:"
    return re.sub(rf"({marks})[^-\s'][^\s']*", r"\1***", line)
