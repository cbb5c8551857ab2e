"""What LAUNCH_DRY_RUN=1 prints in place of starting a program."""

from __future__ import annotations

import os
import re
import shlex

from transpile.runtime.options import OPTIONS


class STARTUP:
    """What the launcher was started with."""

    environment: dict[str, str] = {}
    stdout = 1


def masked(text: str) -> str:
    """Text with whatever looks like a secret starred out."""
    name = r"(?:token|secret|passw(?:or)?d|key|credentials?)"
    for variable, value in os.environ.items():
        if len(value) > 5 and re.search(rf"(?i){name}(_|$)", variable):
            text = text.replace(value, "***")
    after_name = rf"(?i)({name}=|-\w*{name} |login )(?!-)('[^']*'|\S+)"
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
