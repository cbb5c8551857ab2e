"""Adds a missing shebang, or moves a misplaced one to the first line."""

from collections.abc import Iterator

from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax.source import Span

# Without options: those of a misplaced shebang never applied, and must not start to.
_PLAIN = ("#!/bin/bash", "#!/usr/bin/bash", "#!/usr/bin/env bash")


def add_shebang(job: Job) -> Iterator[Fix]:
    script = job.script
    if job.index.shebang or not script.body.commands:
        return
    header = Span(script.source, 0, script.body.commands[0].span.start)
    for comment in script.comments:
        if header.contains(comment.span) and comment.text.rstrip() in _PLAIN:
            above = header._replace(end=comment.span.start).text.rstrip()
            moved = f"{comment.text}\n{above}" if above else comment.text
            edit = Edit(header._replace(end=comment.span.end), moved)
            yield Fix("clean/shebang", (edit,), "The shebang moves to line 1, where it counts.")
            return
    edit = Edit.before(header, "#!/bin/bash\n")
    yield Fix("clean/shebang", (edit,), "`#!/bin/bash` is added, as there was no shebang.")
