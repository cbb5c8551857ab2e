"""Which shell runs a script, and the rule that adds a missing shebang."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

# Without options: those of a misplaced shebang never applied, and must not start to.
_PLAIN = ("#!/bin/bash", "#!/usr/bin/bash", "#!/usr/bin/env bash")


def _shebang(script: nodes.Script) -> str | None:
    first = script.comments[0] if script.comments else None
    return first.text if first and first.span.start == 0 and first.text.startswith("#!") else None


def has_arrays(script: nodes.Script) -> bool:
    """False if another shell may run it, whose arrays differ or do not exist."""
    line = _shebang(script)
    if line and all(PurePosixPath(word).name != "bash" for word in line[2:].split()):
        return False
    # A script that has these already cannot be run by dash, whatever its usage line says.
    only_bash = nodes.ArrayLiteral | nodes.ProcessSub | nodes.ArithFor
    return not _is_started_with_sh(script) or any(
        isinstance(one, only_bash) for one in walk(script)
    )


def _is_started_with_sh(script: nodes.Script) -> bool:
    """Does a usage comment or message say `sh NAME`? The shebang does not count then."""
    texts = [one.text for one in script.comments]
    texts += [one.span.text for one in walk(script) if isinstance(one, nodes.DoubleQuoted)]
    name = re.escape(PurePosixPath(script.source.name).name)
    usage = re.compile(rf"(?<![\w.-])(da)?sh +(-\w+ +)*(\S*/)?({name}(?![\w.-])|\$0)")
    return any(map(usage.search, texts))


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
