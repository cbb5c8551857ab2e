"""Make the repairs that rules offer, through the edit engine, and save them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.writing import edit_in_place, write_file
from transpile.lint.checking import SAVED_WITH_LF, Found, check, reports_of
from transpile.lint.results import Repaired, Safety
from transpile.lint.selection import Selection
from transpile.lint.subject import Subject
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.rewrite.edits import Fix, rewrite
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode


def repair(
    subject: Subject, found: list[Found], selection: Selection, level: Safety
) -> tuple[Repaired | None, tuple[Diagnostic, ...]]:
    """The repaired script, if anything changed, and why any repair was refused."""
    source, rules = subject.source, subject.rules
    allowed = {"safe", level}

    def fixes(job: Job) -> list[Fix]:
        current = found if job is subject.job else check(Subject(job, rules), selection)
        return [
            Fix(one.rule, offer.edits, one.finding.message, offer.safe, one.finding.span)
            for one in sorted(current, key=lambda one: one.fix != "safe")
            if one.fix in allowed and (offer := one.finding.repair)
        ]

    rewritten = rewrite(subject.job, [fixes], analyse=partial(analyze, rules=rules))
    made = [change.fix.rule for change in rewritten.changes]
    saving = source
    if source.crlf_lines and any(one.rule == SAVED_WITH_LF and one.fix in allowed for one in found):
        saving = replace(source, crlf_lines=frozenset())
        made.append(SAVED_WITH_LF)
    if not made:
        return None, rewritten.diagnostics
    text = rewritten.source.text
    data = saving.encode(text)
    # Read back from the bytes, so that rules see the file as it will be saved.
    after = Subject(analyze(parse(decode(data, source.name, source.path)), rules=rules), rules)
    remaining = reports_of(after, check(after, selection))
    repaired = Repaired(source.text, text, source.encode(source.text), data, tuple(made), remaining)
    return repaired, rewritten.diagnostics


def save(path: Path, repaired: Repaired) -> None:
    """Replace the file, or the one behind a symbolic link. Raises ScriptError if it cannot."""
    try:
        write_file(edit_in_place(path, repaired.old_data, repaired.data))
    except OSError as error:
        message = f"not repaired: {error.strerror}"
        raise ScriptError(Diagnostic("error", message, str(path))) from None
