"""Keep a launcher, which is a Python process, from the `pkill python` of its own script."""

import re
from pathlib import PurePosixPath

from transpile.diagnostics import Diagnostic
from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.lower.words.own_path import OLD_NAME
from transpile.model.ir.option_words import written_text
from transpile.model.job import Job
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_KILLERS = frozenset({"pkill", "killall"})
_MATCHES_LAUNCHER = "this pattern can match the launcher's own command line"


def keep_alive(t: Translator, words: tuple[n.Word, ...]) -> None:
    texts = [written_text(word) for word in words]
    names = [text.rsplit("/", 1)[-1] for text in texts[:3]]
    if _KILLERS.intersection(names) or "pgrep" in names or "pidof" in names:
        if not t.frame.lazy and "keep_name" not in t.features:
            t.emit(py.call("keep_name", OLD_NAME))
            if t.index.top_statement(t.frame.command) is t.frame.command and not t.frame.nested:
                t.features.add("keep_name")
        if _matches_command_line(texts):
            t.warn(words[0], _MATCHES_LAUNCHER)


def _matches_command_line(words: list[str]) -> bool:
    whole_line = any(re.fullmatch(r"-[a-z0-9]*f[a-z]*|--full", text) for text in words)
    return whole_line and any(re.search(r"python|\.py\b|\0", text) for text in words[1:])


def survive_hidden_killers(t: Translator, job: Job) -> None:
    """`keep_alive` for a `pkill` in a variable, in shell text, or in another file."""
    for killer in job.calls:
        if PurePosixPath(killer.name or "").name not in _KILLERS:
            continue
        if killer.node in t.index.parents and command_name(killer.node):
            continue
        if "keep_name" not in t.features:
            t.emit(py.call("keep_name", OLD_NAME))
            t.features.add("keep_name")
        if _matches_command_line([word.text or "\0" for word in killer.words]):
            t.diagnostics.append(Diagnostic.at("warning", killer.span, _MATCHES_LAUNCHER))


def warn_of_ps(t: Translator, pipeline: n.Pipeline) -> None:
    first = pipeline.commands[0]
    if isinstance(first, n.Simple) and command_name(first) == "ps":
        words = (written_text(one) for one in walk(pipeline) if isinstance(one, n.Word))
        if any(re.search(r"python|\.py\b", text) for text in words):
            t.warn(pipeline, _MATCHES_LAUNCHER)
