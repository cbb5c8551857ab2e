import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, escalating, rule
from transpile.syntax import nodes

_NUMBERS = re.compile(r"['\"][\d.]+(,[\d.]+)+['\"]")


@escalating
@rule("quotes-in-option-string", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """Quotes inside an option string reach the program.

    Bash splits an unquoted variable at blanks, and does not read the quotes in it. They stay in
    the value and hold nothing together. Keep the options in an array, a word to an element. It is
    a hint for a list of numbers, since programs commonly pick those out of the text.
    """
    seen = set()
    for launch in context.launches:
        if launch.program is None or any(str(one.command[0]) == "ray" for one in launch.layers):
            continue
        for option in launch.program.options:
            value = option.value
            if option.kind != "flag" or value is None or value.word is None:
                continue
            quote = value.known_start[:1]
            if quote not in ("'", '"') or not isinstance(value.word.parts[0], nodes.Param):
                continue
            if not option.words[0].via or option.name in seen or value.text == quote:
                continue
            if span := context.word_span(value):
                seen.add(option.name)
                split = str(value).count(quote) == 1
                is_numbers = _NUMBERS.fullmatch(str(value))
                yield Finding(
                    span,
                    f"the value of `{option.name}` keeps its quotes"
                    + (
                        ", and is split at its blanks"
                        if split
                        else ", unless the program strips them"
                    ),
                    'give each word an array element of its own, and pass `"${NAME[@]}"`'
                    if split
                    else "drop the inner quotes",
                    severity="error" if split else "hint" if is_numbers else None,
                )
