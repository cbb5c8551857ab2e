"""Finds scripts that use their own text as data, for which any edit changes the result."""

from pathlib import PurePosixPath

from transpile.diagnostics import Diagnostic
from transpile.model.ir.values import render
from transpile.model.job import Job

_READERS = frozenset(
    "awk cat cp cut egrep grep head install md5sum rsync sed sha256sum tail tar tee".split()
)


def moved_lines_warning(job: Job, tidied: str) -> Diagnostic | None:
    """For a script that reads its own line numbers, if tidying changes them."""
    if tidied.count("\n") == job.script.source.text.count("\n"):
        return None
    for read in (*job.index.of("LINENO"), *job.index.of("BASH_LINENO")):
        message = f"lines have moved, so ${read.name} gives other numbers"
        return Diagnostic.at("warning", job.index.place_of(read.node), message)
    return None


def own_text_note(job: Job) -> Diagnostic | None:
    """Why the script is not tidied, if it prints, copies or unpacks itself."""
    path = job.script.source.path
    itself = {"$0", str(path.absolute())} if path else {"$0"}
    for call in job.calls:
        program = PurePosixPath(call.name or "").name
        if call.span.source is job.script.source and program in _READERS:
            inputs = [one.target for one in call.context.redirections if one.node.operator == "<"]
            if itself & set(map(render, [*inputs, *(word.value for word in call.words[1:])])):
                message = f"not tidied: {call.name} reads the script's own text"
                return Diagnostic.at("note", call.span, message)
    return None
