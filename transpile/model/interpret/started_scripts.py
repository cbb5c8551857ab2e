"""Follows a command into the shell that it starts: `bash run.sh`, `./run.sh`, `bash -c TEXT`."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from transpile.model.index.shebang import Shebang, read_shebang
from transpile.model.interpret import script_paths
from transpile.model.interpret.builtins import set_options
from transpile.model.interpret.eval_and_traps import run_text
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import SOURCED, new_state
from transpile.model.ir.facts import Truth
from transpile.model.ir.fields import Fields, unsplit
from transpile.model.ir.values import NEVER, Field, Text, Value, render
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.script_files import SCRIPT_SUFFIXES

_SHELLS = frozenset(("bash", "sh", "dash", "zsh", "ksh"))
_NAME_ENDINGS = ("sh", *SCRIPT_SUFFIXES)  # of a shell or a script
# Programs that take a script's name without running it.
_HANDLES_FILES = frozenset(
    [
        "cp",
        "mv",
        "rm",
        "cat",
        "chmod",
        "chown",
        "ls",
        "ln",
        "scp",
        "rsync",
        "sed",
        "awk",
        "grep",
        "diff",
        "head",
        "tail",
        "tee",
        "touch",
        "wget",
        "curl",
        "git",
        "dirname",
        "basename",
        "realpath",
        "readlink",
        "dos2unix",
        "tar",
        "zip",
        "find",
        "stat",
        "wc",
        "pkill",
        "pgrep",
        "which",
    ]
)


def apply_shebang(shell: Shell, script: nodes.Script) -> None:
    if shebang := _shell_shebang(script.source.text):
        set_options(shell, tuple(Field((Text(word),)) for word in shebang.arguments))
        if shebang.options.get("l"):  # a login shell sources the profile
            shell.state.set_option(SOURCED, Truth.YES)


def _shell_shebang(text: str) -> Shebang | None:
    found = read_shebang(text)
    return found if found and found.shell in _SHELLS else None


def follow_started(shell: Shell, call: Call) -> None:
    """Follow the first shell or shell script among a program's words."""
    words = call.words
    if posixpath.basename(call.name or "") in _HANDLES_FILES:
        return
    for index, word in enumerate(words):
        last = word.value[-1] if word.value else None
        if index and not (isinstance(last, Text) and last.text.endswith(_NAME_ENDINGS)):
            continue  # spelling out every word would cost more than the rest of the analysis
        text = render(word.value)
        if text.rpartition("/")[2] in _SHELLS and _follow_shell(shell, call, words[index + 1 :]):
            return
        named = (
            text.endswith(SCRIPT_SUFFIXES)
            and "=" not in text
            and " " not in text.rpartition("/")[2]
        )
        if named or (index == 0 and "/" in text and _has_shebang(shell, word)):
            _start_script(shell, call, words[index:], ())
            return


def _has_shebang(shell: Shell, word: Field) -> bool:
    is_system_program = render(word.value).startswith(("/usr/", "/bin/"))
    path = None if is_system_program else script_paths.find(shell, word)
    start = shell.job.project.read_bytes(path, 200) if path else None
    return _shell_shebang(os.fsdecode(start or b"")) is not None


def _follow_shell(shell: Shell, call: Call, words: Fields) -> bool:
    index, inline = 0, False
    while index < len(words) and (text := words[index].text or "")[:1] in ("-", "+") and text:
        inline = inline or (not text.startswith("--") and "c" in text)
        index += 2 if text[-1] in "oO" and not text.startswith("--") else 1
    if index >= len(words):
        return False
    if not inline:
        _start_script(shell, call, words[index:], words[:index])
        return True
    arg0 = words[index + 1].value if words[index + 1 :] else (Text("bash"),)
    with _child(shell, call, words[index], arg0, words[index + 2 :]):
        set_options(shell, words[:index])
        shell.in_subshell(lambda: run_text(shell, unsplit(words[index].value), call.span))
    return True


def _start_script(shell: Shell, call: Call, words: Fields, options: Fields) -> None:
    script = script_paths.refer(shell, call, words[0], is_sourced=False)
    if script is None or script.source.path is None:
        return
    with _child(shell, call, words[0], (Text(str(script.source.path)),), words[1:]):
        shell.files.append(script.source)
        apply_shebang(shell, script)
        set_options(shell, options)
        shell.in_subshell(lambda: shell.run(script.body))
        shell.files.pop()


@contextmanager
def _child(shell: Shell, call: Call, word: Field, arg0: Value, arguments: Fields) -> Iterator[None]:
    """A new shell, which has only what is exported."""
    state, outer = new_state(arguments), shell.state
    state.folder, state.dead = outer.folder, outer.dead
    state.guard, state.condition = outer.guard, outer.condition
    state.options = {SOURCED: outer.option(SOURCED)}
    state.variables.update(shell.known_environment)
    for name, variable in outer.variables.items():
        if variable.items is None and variable.exported is not NEVER:
            state.variables[name] = replace(variable, attributes=frozenset())
    saved = shell.frames, shell.loops, shell.arg0, shell.handlers
    shell.state, shell.arg0 = state.assume(word.when), arg0
    shell.frames, shell.loops, shell.handlers = [], [], []
    with shell.nested(call):
        yield
    shell.frames, shell.loops, shell.arg0, shell.handlers = saved
    shell.state = outer
