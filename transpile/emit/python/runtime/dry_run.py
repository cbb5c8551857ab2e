"""What LAUNCH_DRY_RUN=1 prints in place of starting a program."""

from __future__ import annotations

import os
import re
import shlex
import sys
import traceback

from transpile.emit.python.runtime.options import OPTIONS


class STARTUP:
    """What the launcher was started with."""

    environment: dict[str, str] = {}
    stdout = 1


def masked(text: str) -> str:
    """Text with whatever looks like a secret starred out."""
    name = r"(?:token|secret|passw(?:or)?d|_pass|key|credentials?)"
    frames = traceback.walk_stack(sys._getframe())  # the launcher's own variables count too
    scopes = [dict(os.environ), *(frame.f_locals for frame, _ in frames)]
    for variable, value in [pair for scope in scopes for pair in scope.items()]:
        if re.search(rf"(?i){name}(_|$)", variable) and variable != "key" and type(value) is str:
            text = text.replace(value, "***") if len(value) > 5 else text
    marks = r"login (?:--relogin )?|bearer |sshpass -p |(?:-u|--user) [^\s:]+:"
    after_name = rf"(?i)({name}=|-\w*{name} |{marks})(?!-)('[^']*'|\S+)"
    return re.sub(after_name + r"|(?<=://)[^/\s]+(?=@)|\b(hf_|sk-|ghp_)[\w-]{16,}", r"\1***", text)


def show_command(argv: list[str]) -> int:
    """Print a command after the variables added since start-up."""
    if OPTIONS.capturing:  # with: capture
        print(f"<output of {masked(shlex.join(argv))}>")
        return 0
    added = [
        f"{name}={shlex.quote(value)}"
        for name, value in os.environ.items()
        if STARTUP.environment.get(name) != value and name.isidentifier()
    ]
    os.write(STARTUP.stdout, os.fsencode(masked(" ".join([*added, shlex.join(argv)])) + "\n"))
    return 0
