import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.model.files.dotted_names import DOTTED_NAME, absent_part
from transpile.model.files.locations import repository
from transpile.model.files.python_sources import import_roots
from transpile.model.ir.values import Field
from transpile.model.launch.layers import Program
from transpile.project.files import shown_path

_NAMES_CODE = re.compile(r"(?i)(path|fn|func|function|class|cls|module|spec|target|plugin)_?\Z")
_FILE_SUFFIX = re.compile(r"\.(py|json|jsonl|ya?ml|txt|pt|pth|bin|model|csv|parquet|ckpt|log)\Z")


@rule("missing-module", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A dotted name leads to no module or function of the repository.

    This covers `-m pkg.module`, and options such as `--reward-function-path pkg.module.score`.
    A package that the repository lacks is taken to be installed, unless it is a near miss of one
    that is there.
    """
    job, seen = context.job, set()
    if (top := repository(job)) is None:
        return
    for launch in context.launches:
        for word, is_member in _dotted_names(launch.program) if launch.program else ():
            dotted = str(word).replace(":", ".")
            if dotted in seen or (span := context.word_span(word)) is None:
                continue
            seen.add(dotted)
            absent = absent_part(job.project, dotted, import_roots(job, launch), is_member)
            if absent is None:
                continue
            holder = shown_path(absent.holder) if absent.holder else "the repository"
            installed = absent.holder is not None and not absent.holder.is_relative_to(top)
            yield Finding(
                span,
                f"{word} cannot be imported: {holder} has no `{absent.name}`",
                f"did you mean {absent.instead}?" if absent.instead else "correct the name",
                severity=error_if(absent.certain and not installed),
            )


def _dotted_names(program: Program) -> Iterator[tuple[Field, bool]]:
    """Each with whether it may end in a member of its module."""
    words = [(program.word, False)] if program.kind == "module" else []
    for option in program.options:
        if option.value and _NAMES_CODE.search(option.name):
            words.append((option.value, True))
    for word, is_member in words:
        dotted = (word.text or "").replace(":", ".", 1)
        if DOTTED_NAME.fullmatch(dotted) and not _FILE_SUFFIX.search(dotted):
            yield word, is_member
