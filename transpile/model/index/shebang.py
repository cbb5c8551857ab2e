"""The `#!` line: which shell it names, and with which options."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from transpile.model.index.shell_options import set_changes
from transpile.syntax import nodes as n
from transpile.syntax.script_files import shell_command


@dataclass(frozen=True)
class Shebang:
    line: str  # without its line end
    shell: str | None  # such as "bash" or "zsh", also behind `env`; None for another program
    arguments: tuple[str, ...]  # the shell's

    @property
    def options(self) -> dict[str, bool]:
        """Under the names of `set -o`. A login shell has "l", and an interactive one "i"."""
        return set_changes(["-l" if one == "--login" else one for one in self.arguments])[0]


def read_shebang(text: str) -> Shebang | None:
    """That of a file which starts with this text."""
    if not text.startswith("#!"):
        return None
    line = text.partition("\n")[0]
    return Shebang(line, *shell_command(line))


def usage_says_sh(script: n.Script, strings: Iterable[n.DoubleQuoted]) -> bool:
    """Does a comment or message say to start the script as `sh NAME`? Then no shebang counts.

    This is the one place where an ordinary comment has a meaning. It only holds rewrites back.
    """
    name = re.escape(PurePosixPath(script.source.name).name)
    usage = re.compile(rf"(?<![\w.-])(da)?sh +(-\w+ +)*(\S*/)?({name}(?![\w.-])|\$0)")
    return any(usage.search(one.span.text) for one in (*script.comments, *strings))
