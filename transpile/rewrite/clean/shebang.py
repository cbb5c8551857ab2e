"""Adds a missing shebang."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePosixPath

from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes
from transpile.syntax.source import Span

# Without options: those of a misplaced shebang never applied, and must not start to.
_PLAIN = ("#!/bin/bash", "#!/usr/bin/bash", "#!/usr/bin/env bash")


def _shebang(script: nodes.Script) -> str | None:
    first = script.comments[0] if script.comments else None
    return first.text if first and first.span.start == 0 and first.text.startswith("#!") else None


def runs_in_bash(script: nodes.Script) -> bool:
    """False if the shebang names another shell, whose arrays differ or do not exist."""
    line = _shebang(script)
    return line is None or any(PurePosixPath(word).name == "bash" for word in line[2:].split())


def add_shebang(job: Job) -> Iterator[Fix]:
    script = job.script
    if _shebang(script) is not None or not script.body.commands:
        return
    header = Span(script.source, 0, script.body.commands[0].span.start)
    for comment in script.comments:
        if header.contains(comment.span) and comment.text.rstrip() in _PLAIN:
            above = header._replace(end=comment.span.start).text.rstrip()
            moved = f"{comment.text}\n{above}" if above else comment.text
            edit = Edit(header._replace(end=comment.span.end), moved)
            yield Fix("clean/shebang", (edit,), "A shebang counts only on the first line.")
            return
    yield Fix("clean/shebang", (Edit.before(header, "#!/bin/bash\n"),), "It had no shebang.")
