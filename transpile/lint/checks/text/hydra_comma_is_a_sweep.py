import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._hydra_runs import bare_text, hydra_runs


@rule("hydra-comma-is-a-sweep", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra value holds a comma, and there is no `--multirun`.

    Hydra reads `key=a,b` as a sweep over two values and refuses it in a single run. The shell's
    quotes do not help. Write `key=[a,b]` for a list, or `"key='a,b'"` for a string.
    """
    for run in context.once(hydra_runs):
        if any(
            one.name in ("-m", "--multirun", "hydra.mode") or one.kind == "unknown"
            for one in run.options
            if not str(one).startswith(("$@", "${@"))
        ):
            continue
        for option in run.overrides:
            text = bare_text(option.values[0])
            if "," in text and not re.search(r"[\[{('\"]", text):
                yield run.finding(
                    context,
                    option.words[0],
                    f"the comma makes `{option.name}` a sweep, an error without `--multirun`",
                    "write `[a,b]` for a list, or add quotes that reach Hydra for a string",
                )
