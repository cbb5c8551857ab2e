from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, Severity, rule
from transpile.model.launch import rank_placement
from transpile.model.launch.batch_jobs import directive_options
from transpile.model.launch.options import Option, last_option
from transpile.packs import CommandSpec

# A repeated one of these adds to the first, or replaces it with no harm.
_REPEATABLE = ("--mail-type", "--job-name", "--output", "--error", "--verbose")


@rule("sbatch-options-conflict", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Two `#SBATCH` options contradict each other.

    sbatch refuses `--mem` beside `--mem-per-cpu`, and more tasks than the nodes may hold. It is a
    warning where the job runs with less than it asks for: with fewer tasks than nodes, or with the
    last of two values for one option.
    """
    spec = context.rules.schedulers["sbatch"]
    for options in directive_options(context.job, spec):
        yield from _excluded(spec, options)
        yield from _repeated(options)
        yield from _counts(options)


def _excluded(spec: CommandSpec, options: list[Option]) -> Iterator[Finding]:
    for group in spec.exclusive:
        given = list({one.name: one for one in options if one.name in group}.values())
        if len(given) > 1:
            message = f"sbatch refuses {given[1].spelling} together with {given[0].spelling}"
            yield from _finding(given[1], given[0], message, "keep one of them", "error")


def _repeated(options: list[Option]) -> Iterator[Finding]:
    seen: dict[str, Option] = {}
    for option in options:
        earlier, seen[option.name] = seen.get(option.name), option
        if not option.listed or option.name in _REPEATABLE:
            continue
        if earlier and earlier.text != option.text:
            message = f"sbatch drops `{earlier}`, because `{option}` follows"
            yield from _finding(earlier, option, message, "keep one of them", "warning")


def _counts(options: list[Option]) -> Iterator[Finding]:
    tasks, nodes = last_option(options, "--ntasks"), last_option(options, "--nodes")
    each = last_option(options, "--ntasks-per-node")
    total, count, most = map(_number, (tasks, nodes, each))
    if not (tasks and nodes and total and count):
        return
    if most and total > count * most:
        message = f"{total} tasks do not fit on {count} nodes of {most} tasks each"
        yield from _finding(tasks, nodes, message, f"ask for {count * most} tasks", "error")
    elif total < count:
        message = f"with {total} task{'s' * (total > 1)}, Slurm cuts the {count} nodes to {total}"
        yield from _finding(tasks, nodes, message, "--ntasks is the total of all nodes", "warning")


def _number(option: Option | None) -> int | None:
    return rank_placement.count(option.text) if option else None


def _finding(
    option: Option, other: Option, message: str, advice: str, severity: Severity
) -> Iterator[Finding]:
    if option.span and other.span:
        labels = (Label(other.span, "the other option"),)
        yield Finding(option.span, message, advice, labels, severity=severity)
