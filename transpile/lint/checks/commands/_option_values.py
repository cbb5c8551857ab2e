"""Options of a launcher or a scheduler whose value is missing, or not of the right form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from transpile.model.launch.options import Option, known_end
from transpile.packs import CommandSpec
from transpile.syntax.source import Span

_PLAIN_WORD = re.compile(r"(?![xX]+\Z)[A-Z]?[a-z]+")
_TO_FILL_IN = re.compile(r"[<{$@]|__|\.\.\.")


@dataclass(frozen=True)
class ValueFault:
    option: Option
    span: Span | None
    message: str
    advice: str
    # A placeholder, or an empty variable. Other rules report those, where they are set.
    is_secondary: bool = False


def value_faults(spec: CommandSpec, options: Sequence[Option]) -> Iterator[ValueFault]:
    for option in options:
        if option.kind == "flag" and option.listed and (fault := _fault(spec, option)):
            yield fault


def _fault(spec: CommandSpec, option: Option) -> ValueFault | None:
    known, flag, value = spec.options[option.name], option.spelling, option.value
    vanished = precedes_variable(option.span)
    if value is None:
        if not known.arity:
            return None
        return ValueFault(option, option.span, f"{flag} has no value", "give it one", vanished)
    if not known.arity and not known.attached:
        return ValueFault(option, option.span, f"{flag} takes no value", f"write {flag} alone")
    is_apart = len(option.words) > 1
    if is_apart and value.known_start.startswith("="):
        message = f"after a blank, `{value}` is the value of {flag}"
        return ValueFault(option, option.span, message, "remove the blanks around `=`")
    if is_apart and spec.target == "python" and _is_script(option):
        message = f"{flag} has no value, and takes {value} for it"
        return ValueFault(option, option.span, message, "give it one", vanished)
    form, text = spec.formats.get(option.name), value.text
    if form is None or text is None or form.pattern.fullmatch(text):
        return None
    if not text:
        advice = "write it straight after `=`"
        return ValueFault(option, option.span, f"{flag} has an empty value", advice, vanished)
    message = f"{flag} needs {form.description}, and gets `{text}`"
    # A variable starts out as -1 to say that it is yet to be set.
    is_unset = text.endswith("-1") if value.via else vanished
    span = value.span if len(value.value) == 1 else option.span
    return ValueFault(option, span, message, "correct the value", is_unset or _is_placeholder(text))


def _is_script(option: Option) -> bool:
    return known_end(option.values[0]).endswith(".py")


def precedes_variable(span: Span | None) -> bool:
    """Whether an expansion is written behind this place. It may have given no word."""
    following = span.source.text[span.end : span.end + 80] if span else ""
    return following.lstrip(' \t\n\\"').startswith("$")


def _is_placeholder(text: str) -> bool:
    """Such as `<port>`, `HH:MM:SS`, `NODE_RANK` or `xxx`, where a number is due."""
    if _TO_FILL_IN.search(text):
        return True
    return not (any(map(str.isdigit, text)) or "://" in text or _PLAIN_WORD.fullmatch(text))
