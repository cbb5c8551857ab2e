"""The word at which a launcher's reading of its command goes astray. The rest follows from it."""

import re

from transpile.lint.checks import Finding, Label
from transpile.lint.checks.launching._launcher_runs import LauncherRun
from transpile.lint.checks.launching._option_values import (
    ValueFault,
    ends_at_equals,
    is_interpreter,
    value_faults,
)
from transpile.model.ir.values import Field
from transpile.model.launch.layers import Program
from transpile.model.launch.options import Option, known_end

_NO_PROGRAM = re.compile(r"[\d.,:]*\d[\d.,:]*|,|=.*|(?i:true|false)")
_SETTINGS = (".yaml", ".yml", ".json", ".txt", ".toml", "hostfile", "hosts")
_RUNNABLE = (".py", ".pyc", ".sh", ".bash")


def value_fault(run: LauncherRun) -> ValueFault | None:
    return next(value_faults(run.layer.spec, run.layer.options), None)


def is_misread(run: LauncherRun) -> bool:
    return value_fault(run) is not None or stray_word(run) is not None


def stray_word(run: LauncherRun) -> Finding | None:
    """A word that was meant for an option, and that the launcher takes for its program."""
    program, options = run.program, run.layer.options
    last = options[-1] if options else None
    if program is None or run.layer.open_ended or (last and not last.listed):
        return None
    if not _is_stray(program, last):
        return None
    word, advice = program.word, "join it to its option, or remove it"
    if last and ends_at_equals(last):
        advice = f"remove the blank after {last.words[0]}"
    elif last and not last.values:
        advice = f"{last.spelling} takes no value in a word of its own"
    return Finding(
        run.own_span(word.span),
        f"{run.name} takes `{word}` for the program to start",
        advice,
        (Label(run.own_span(last.span), "the last option that it reads"),) if last else (),
        severity="hint" if last and _is_prose(word, last) else None,
    )


def _is_stray(program: Program, last: Option | None) -> bool:
    text, end = program.word.text, known_end(program.word)
    if text in ("true", "false") and not program.arguments:
        return False  # the command of that name, as a probe
    if text is not None and _NO_PROGRAM.fullmatch(text):
        return True
    if end.endswith(_RUNNABLE) or is_interpreter(program.word) or "=" in program.word.known_start:
        return False
    if not any(known_end(word).endswith(".py") or word.text == "-m" for word in program.arguments):
        return False
    if end.endswith(_SETTINGS) or (last is not None and ends_at_equals(last)):
        return True
    return program.kind == "python" and text is not None and "/" not in text


def _is_prose(word: Field, last: Option) -> bool:
    """A variable such as "master node ip" falls apart, but is there to be replaced."""
    shares_variable = last.value is not None and word.via and last.value.via[:1] == word.via[:1]
    return bool(shares_variable) and not any(map(str.isdigit, str(word)))
