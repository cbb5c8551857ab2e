import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.variables._near_misses import near_misses
from transpile.lint.checks.variables._unused_variables import flags_held, unused_variables
from transpile.model.ir.values import render

# A job that lacks one of these is another job, and not the same one with a feature switched off.
_ESSENTIAL = re.compile(
    r"--(?:save|load|output|data|train|model|tokenizer|optimizer|lora|lr|learning|seq"
    r"|(?:global.|micro.|per.device.train.)?batch)"
)


@rule("unused-option-group", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable is filled with options and never passed to a program.

    The job runs, but with the program's defaults in place of these settings. Add the variable to
    the command, or delete it. It is a hint if the program gets most of those options anyway, or
    if they look like a feature that is switched off: set in one place, with nothing as basic as
    the data, the checkpoints or the learning rate among them.
    """
    for name in context.once(unused_variables):
        groups = [
            (write, flags)
            for write in context.job.writes_of(name)
            if context.own_span(write.span) and not write.dead
            if (flags := flags_held(render(write.value)))
        ]
        if not groups or name in {one.name for one in context.once(near_misses).values()}:
            continue
        write, flags = groups[0]
        passed = {option.spelling for option in context.options}
        lost = [flag for flag in flags if flag not in passed]
        is_computed = len({one.node for one in context.job.writes_of(name)}) > 1
        is_missed = 2 * len(lost) > len(flags) and (is_computed or any(map(_ESSENTIAL.match, lost)))
        yield Finding(
            write.span.head(len(name)),
            f"{name} holds options such as `{(lost or flags)[0]}`, but no command receives it",
            "pass it to the program, or delete it",
            severity=None if is_missed else "hint",
        )
