import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.ir.values import Field, Text, outer_leaves
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import Option

_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)(?![\w.:])")
_TAKES_CODE = re.compile("cmd|command|templ|prompt")
_TAKE_PATHS = ("cd", "source", ".", "mkdir", "cp", "mv")


@rule("unexpanded-variable", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """Quotes keep a variable or a `~` from being expanded.

    With `--out '$RUN/ckpt'` the program gets the text `$RUN`, and `mkdir "~/logs"` makes a folder
    called `~`. Use double quotes, and `$HOME` in place of `~`.
    """
    for option, launches in context.options.items():
        if option.value is not None and _is_data(option, launches[0]):
            yield from _variables_in(context, option, option.value)
    for call in context.job.calls:
        for word in call.words[1:] if call.name in _TAKE_PATHS and not call.parent else ():
            if word.known_start.startswith("~/") and (span := context.word_span(word)):
                message = f"this `~` is quoted, so `{call.name}` takes it for a folder's name"
                yield Finding(span, message, "write `$HOME`")


def _is_data(option: Option, launch: Launch) -> bool:
    """As opposed to text that another shell will read."""
    if option.kind == "unknown" or _TAKES_CODE.search(option.name):
        return False
    if option.name.endswith("json"):
        return True
    program = launch.program
    if program is None or any(str(one.command[0]) == "ray" for one in launch.layers):
        return False
    return program.is_python and option in program.options


def _variables_in(context: LintContext, option: Option, word: Field) -> Iterator[Finding]:
    receiver = f"`{option.spelling}`" if option.name else "the program"
    for leaf in outer_leaves(word.value):
        if not isinstance(leaf, Text) or not (span := context.own_span(leaf.span)):
            continue
        for name in _VARIABLE.findall(leaf.text):
            # Hydra has interpolations of its own, whose names are in lower case.
            if context.job.writes_of(name) and (name.isupper() or option.kind == "flag"):
                start = span.start + max(span.text.find(name), 0)
                yield Finding(
                    span._replace(start=start, end=start + len(name)),
                    f"{receiver} gets the text `${name}`, and not the variable's value",
                    "use double quotes around the variable",
                )
                return
