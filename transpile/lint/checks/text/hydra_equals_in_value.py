import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._hydra_runs import hydra_runs
from transpile.model.ir.values import with_holes
from transpile.project.hydra.value_grammar import refused_character

_PLACEHOLDER = re.compile(r"<[^<>]*>")  # which has a rule of its own
_COMMON_ELSEWHERE = "[]{}'\""  # other parsers of `key=value` take JSON and templates


@rule("hydra-equals-in-value", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra value holds `=` or another character that needs Hydra's own quotes.

    The shell removes its quotes before Hydra parses the override. Hydra stops at characters such
    as `=`, `(`, `#`, `&`, `~` and those outside ASCII, at a bracket inside text, and at a quoted
    key in a dictionary. Add quotes that reach it: `"key='$VALUE'"`. Bash leaves `~` alone after a
    dotted key, so write `$HOME` there.
    """
    for run in context.once(hydra_runs):
        for option in run.overrides:
            text = _PLACEHOLDER.sub("_", with_holes(option.values[0].value, "_"))
            found = refused_character(text)
            if found is None or (found in _COMMON_ELSEWHERE and not run.certain):
                continue
            # What opens it may be in a part that is not known, or in a loop's work.
            if found in ")]}" and (option.text is None or text == found):
                continue
            if text.startswith("~"):
                advice = "write `$HOME`; bash does not expand `~` here"
            elif text.startswith("{") and found in "'\"":
                advice = "write the keys of a dictionary without quotes"
            else:
                advice = f"add quotes that reach Hydra: `\"{option.spelling}='...'\"`"
            shown = "line break" if found in "\r\n" else f"`{found}`"
            message = f"the {shown} in the value of `{option.name}` is a parse error for Hydra"
            yield run.finding(context, option.words[0], message, advice)
