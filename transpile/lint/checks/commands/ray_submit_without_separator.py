from collections.abc import Iterator
from itertools import takewhile

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.launch.layers import words_after
from transpile.model.launch.options import is_flag


@launcher_rule("ray-submit-without-separator", "error", ("ray",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """`ray job submit` is given a command with options, and no `--` ahead of it.

    Ray then reads those options as its own, and stops with "No such option". Put `--` between
    Ray's options and the command.
    """
    layer = run.layer
    if layer.option("--") or layer.open_ended:
        return
    words = next(one for one in run.launch.stages if one.call is layer.call).words
    command = words_after(layer.options, words[words.index(layer.command[-1]) + 1 :])
    for word in takewhile(lambda one: one.text != "--", command):
        flag = word.known_start.partition("=")[0]
        if is_flag(word) and not layer.spec.option(flag) and flag not in layer.spec.other_options:
            yield Finding(
                run.own_span(command[0].span),
                f"without `--` ahead of this command, Ray takes {flag} for an option of its own",
                f"write `-- {command[0]} ...`",
            )
            return
