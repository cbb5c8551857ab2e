import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule

_EXPANSION = re.compile(r"\$\{?(\w+)\}?|\$\(+|`|(?:^|=)(~)/")
_FREE_TEXT = ("--job-name", "-J", "--comment")


@rule("sbatch-variable-in-directive", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """An `#SBATCH` line holds a shell variable.

    No shell reads these lines, so `$NAME`, `$(...)` and `~` stay as they are. Write the value
    out, use Slurm's patterns in file names (`%j`, `%x`, `%u`), or give the option on sbatch's
    command line.
    """
    for directive in context.job.directives:
        words = directive.words
        found = next(filter(None, map(_EXPANSION.search, words)), None)
        if directive.scheduler != "slurm" or found is None or words[0].startswith("--wrap"):
            continue
        name = found[1]
        # A name that nothing explains may be a placeholder, filled in before the job is submitted.
        known = not name or context.rules.is_known_variable(name) or context.job.writes_of(name)
        condition = "" if known else ", unless the script is a template that is filled in first"
        yield Finding(
            directive.span,
            f"sbatch takes {found[2] or found[0]} literally{condition}",
            "write the value out, use %j, %x or %u in a file name, or pass the option to sbatch",
            severity=error_if(bool(known) and not words[0].startswith(_FREE_TEXT)),
        )
