from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.model.files.absences import absence_of
from transpile.model.files.locations import repository
from transpile.model.files.needed_files import needed_files
from transpile.model.ir.values import render
from transpile.model.launch.options import places


@rule("missing-file", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A program, script or settings file is not in the repository.

    The path is tried from the script's folder and from each one above it. Files that the script
    writes or checks for, and those of a submodule that is not checked out, are not reported. It is
    a warning if the file could be there in a container, or from another starting folder.
    """
    job, seen, reported = context.job, set(), set()
    if (top := repository(job)) is None:
        return
    for needed in needed_files(job, context.launches):
        key = str(needed.word), render(needed.folder), needed.elsewhere
        span = context.own_span(*reversed(places(needed.word.value)))
        if span is None or span in reported or key in seen:
            continue
        seen.add(key)
        if (absence := absence_of(job, needed)) is None:
            continue
        reported.add(span)
        meant = absence.instead.relative_to(top) if absence.instead else None
        yield Finding(
            span,
            f"{absence.expected} is not in the repository",
            f"the nearest file is {meant}" if meant else "correct the path, or add the file",
            severity=error_if(absence.certain),
        )
