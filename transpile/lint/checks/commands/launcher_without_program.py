from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_runs
from transpile.lint.checks.launching._misread_words import value_fault
from transpile.lint.checks.text._cut_commands import cut_commands
from transpile.syntax import nodes

# With these the programs are named in a file, or none is needed.
_NEED_NONE = ("--app", "-configfile", "--check-build", "--test-only")


@rule("launcher-without-program", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A launcher is given options, and nothing to start.

    Most often the line ahead of the program has lost its backslash. The launcher then fails, and
    the program runs by itself, as one process.
    """
    by_command: dict[nodes.Simple, list[LauncherRun]] = {}
    for run in launcher_runs(context):
        if run.layer is run.launch.layers[-1]:
            by_command.setdefault(run.layer.call.node, []).append(run)
    for command, runs in by_command.items():
        if not all(map(_starts_nothing, runs)):
            continue
        if any(cut.before is command for cut in context.once(cut_commands)):
            continue  # missing-backslash and its like name the cause
        if span := context.own_span(command.words[-1].span, runs[0].layer.call.span):
            yield Finding(
                span,
                f"the command ends here, and {runs[0].name} has no program to start",
                "name the program, or end this line with a backslash if it stands on the next",
            )


def _starts_nothing(run: LauncherRun) -> bool:
    layer = run.layer
    if run.launch.program or layer.open_ended or not layer.options or layer.option(*_NEED_NONE):
        return False
    unlisted = [one for one in layer.options if not one.listed and one.name != "--"]
    if value_fault(run) or any(len(one.words) > 1 or layer.spec.complete for one in unlisted):
        return False  # an option may have taken the program for its value
    stage = run.launch.stages[-1]
    if stage.words[-1].word not in (None, layer.call.node.words[-1]):
        return False  # a variable that should hold it is empty, which other rules report
    # "$@" may hold a value, and the program too.
    return not any(word.many for word in stage.words)
