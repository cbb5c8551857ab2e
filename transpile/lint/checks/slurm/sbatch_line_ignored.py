from collections.abc import Iterator
from difflib import SequenceMatcher

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.slurm._batch_scripts import has_sbatch_lines

_MARKER = "#SBATCH"


@rule("sbatch-line-ignored", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A line looks like an `#SBATCH` directive, and is only a comment to sbatch.

    The marker must be spelt exactly, at the start of the line. `##SBATCH` and `# SBATCH` among
    sound lines are taken to be switched off on purpose.
    """
    commands, is_batch = context.script.body.commands, has_sbatch_lines(context)
    start = commands[0].span.start if commands else 0
    header = [one for one in context.script.comments if one.span.start < start]
    spaced = [one for one in header if one.text.startswith("# SBATCH -")]
    if len(spaced) > 1 and not is_batch and _relies_on_slurm(context):
        message = "after `#` and a blank, sbatch reads none of these lines"
        yield Finding(spaced[0].span, message, f"write {_MARKER}")
    for comment in header:
        marker, *words = comment.text.split()
        if not words or not words[0].startswith("-"):
            continue
        if marker == _MARKER and comment.span.column > 1:
            yield Finding(comment.span, "sbatch ignores an indented line", "remove the blanks")
            return
        if is_batch and _is_misspelt(marker, words):
            yield Finding(comment.span, f"sbatch ignores {marker}", f"write {_MARKER}")


def _relies_on_slurm(context: LintContext) -> bool:
    return any(read.name.startswith("SLURM_") and not read.defaulted for read in context.job.reads)


def _is_misspelt(marker: str, words: list[str]) -> bool:
    if _MARKER[1:] in marker or not marker[1:].isalpha():
        return False
    if marker[2:] == "BATCH":
        return False  # for a site's wrapper of sbatch, such as #YBATCH
    if marker.upper() == _MARKER:
        return len(words) == 1  # with more, it may be a command that is commented out
    return marker.isupper() and SequenceMatcher(None, marker, _MARKER).ratio() > 0.8
