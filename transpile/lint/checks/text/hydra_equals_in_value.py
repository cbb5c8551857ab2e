import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._hydra_runs import bare_text, hydra_runs

_FORBIDDEN = re.compile(r"[=(#;~]|[^\x00-\x7f]")
_FUNCTION = re.compile(
    r"(choice|range|interval|glob|sort|shuffle|tag|int|float|str|bool|json_str|extend_list)\("
)


@rule("hydra-equals-in-value", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra value holds `=` or another character that needs Hydra's own quotes.

    The shell removes its quotes before Hydra parses the override, and Hydra stops at `=`, `(`,
    `#`, `;`, `~` and text that is not ASCII. Add quotes that reach it: `"key='$VALUE'"`. Bash
    leaves `~` alone after a dotted key, so write `$HOME` there.
    """
    for run in context.once(hydra_runs):
        for option in run.overrides:
            text = bare_text(option.values[0])
            if (found := _FORBIDDEN.search(text)) and not _FUNCTION.match(text):
                yield run.finding(
                    context,
                    option.words[0],
                    f"the `{found[0]}` in the value of `{option.name}` is a parse error for Hydra",
                    "write `$HOME`; bash does not expand `~` here"
                    if text.startswith("~")
                    else f"add quotes that reach Hydra: `\"{option.spelling}='...'\"`",
                )
