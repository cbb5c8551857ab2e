"""Options of a launcher or a scheduler whose value is missing, or not of the right form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from transpile.model.ir.values import Field
from transpile.model.launch.options import Option, base_name, known_end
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
    for option, following in zip_longest(options, options[1:]):
        if option.kind != "flag" or not option.listed:
            continue
        if fault := _fault(spec, option):
            yield fault
        elif following and following.kind == "unknown" and ends_at_equals(option):
            yield _empty(option)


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
        return _empty(option)
    message = f"{flag} needs {form.description}, and gets `{text}`"
    # A variable starts out as -1 to say that it is yet to be set.
    is_unset = text.endswith("-1") if value.via else vanished
    span = value.span if len(value.value) == 1 else option.span
    return ValueFault(option, span, message, "correct the value", is_unset or _is_placeholder(text))


def _empty(option: Option) -> ValueFault:
    message, advice = f"{option.spelling} has an empty value", "write it straight after `=`"
    return ValueFault(option, option.span, message, advice, not ends_at_equals(option))


def ends_at_equals(option: Option) -> bool:
    """Whether it is written `--name=`, with a blank behind."""
    span = option.span
    if option.text != "" or len(option.words) > 1 or span is None:
        return False
    return span.source.text[span.end : span.end + 1].isspace()


def is_interpreter(word: Field) -> bool:
    name = base_name(word) or ""
    return name.rstrip("0123456789.") in ("python", "bash", "sh", "torchrun")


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
