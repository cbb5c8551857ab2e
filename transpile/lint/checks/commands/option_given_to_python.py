from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.launching._option_values import precedes_variable
from transpile.model.launch.layers import Layer
from transpile.model.launch.options import base_name

_LONG_OPTIONS = ("--help", "--version", "--check-hash-based-pycs")


@rule("option-given-to-python", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A long option stands between `python` and its script.

    Python reads it as its own, and stops with "unknown option". Move it behind the script, or
    name the launcher or the script that it is meant for.
    """
    for launch in context.launches:
        for layer in launch.layers:
            if layer.spec.id != "python" or "python" not in (base_name(layer.command[0]) or ""):
                continue
            if layer.open_ended or _lost_a_word(layer):
                continue
            for option in layer.options:
                flag = option.spelling
                if flag.startswith("--") and flag != "--" and not flag.startswith(_LONG_OPTIONS):
                    if span := context.word_span(option.words[0]):
                        message = f"python itself gets {flag}, and has no such option"
                        yield Finding(span, message, "put the script or module ahead of it")
                    break


def _lost_a_word(layer: Layer) -> bool:
    """Whether an empty variable stands where the script belongs, which other rules report."""
    spans = (layer.command[0].span, *(option.span for option in layer.options[:1]))
    return any(map(precedes_variable, spans))
