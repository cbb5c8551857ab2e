"""What the rules on a program's options share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import wraps

from transpile.lint.checks import Finding, LintContext, LintRule, Severity
from transpile.lint.checks.flow._job_calls import conditions_from
from transpile.lint.registry import all_rules
from transpile.model.files.arguments import GivenArgument
from transpile.model.files.interfaces import CommandLine
from transpile.model.ir.values import ALWAYS, Field, tests_in
from transpile.project.python.interface import DeclaredOption, Interface, Releases
from transpile.syntax.source import Span

LineCheck = Callable[[LintContext, CommandLine], Iterable[Finding]]

# These name the cause when a word is garbled, misplaced or lost, and the parser only its effect.
_TEXT_FAULTS = """
    backslash-glues-arguments blanks-around-equals comment-after-backslash comment-in-option-string
    commented-line-in-continuation crlf-line-endings fullwidth-punctuation
    launcher-flag-after-script missing-backslash missing-blank quotes-in-option-string smart-quotes
    space-after-backslash stray-backslash unicode-dash
"""
_VALUE_FAULTS = "missing-dollar unexpanded-variable unfilled-placeholder used-before-set"


def command_rule(
    id: str, severity: Severity, on_every_path: bool = False
) -> Callable[[LineCheck], LintRule]:
    """Declare a check of one command line on one path.

    A finding that only some paths through its command have is at most a warning. With
    `on_every_path` it does not count: a word may be absent only for inputs that nobody gives.
    """

    def declare(check: LineCheck) -> LintRule:
        def checked(context: LintContext, line: CommandLine) -> Iterator[Finding]:
            for one in check(context, line):
                if line.callee.guessed and (one.severity or severity) == "error":
                    message = f"{one.message}, if it is this repository's {line.callee.name}"
                    one = replace(one, message=message, severity="warning")
                yield one

        @wraps(check)
        def check_script(context: LintContext) -> Iterator[Finding]:
            found: dict[object, Finding] = {}
            for paths in context.once(_by_command):
                # The options of a sourced file share a place, and differ in their labels.
                each = [{(f.span, f.labels): f for f in checked(context, line)} for line in paths]
                for key, one in (item for findings in each for item in findings.items()):
                    alike = [findings[key].when for findings in each if key in findings]
                    if len(alike) == len(paths):
                        found.setdefault(key, replace(one, when=()))
                    elif not on_every_path:
                        milder: Severity = "hint" if one.severity == "hint" else "warning"
                        when = tuple(text for text in one.when if all(text in w for w in alike))
                        found.setdefault(key, replace(one, severity=milder, when=when))
            said = set()
            for one in found.values():
                # A loop over a list of values repeats one fault.
                fault = one.span.line, one.message, one.labels
                if fault not in said and one.span.line not in context.once(_garbled_lines):
                    yield one
                said.add(fault)

        return LintRule(id, severity, check_script)

    return declare


def _by_command(context: LintContext) -> list[list[CommandLine]]:
    found = defaultdict(list)
    for line in context.command_lines:
        if not any(word.text in ("-h", "--help") for word in line.program.arguments):
            found[line.launch.call.node, line.callee.name].append(line)
    return list(found.values())


def _faulty_lines(context: LintContext, ids: str) -> set[int]:
    findings = (one for id in ids.split() for one in all_rules()[id].check(context))
    shown = (one.span for one in findings if one.severity != "hint")
    return {span.line for span in shown if context.own_span(span)}


def _garbled_lines(context: LintContext) -> set[int]:
    return _faulty_lines(context, _TEXT_FAULTS)


def _unfilled_lines(context: LintContext) -> set[int]:
    return _faulty_lines(context, _VALUE_FAULTS)


def is_garbled(context: LintContext, line: CommandLine) -> bool:
    """Whether another rule reports a fault in the command's text, or just behind it."""
    spans = [*map(context.word_span, line.program.arguments), context.own_span(line.launch.span)]
    lines = {span.line + offset for span in spans if span for offset in (0, 1)}
    return not lines.isdisjoint(context.once(_garbled_lines))


def is_unfilled(context: LintContext, span: Span) -> bool:
    """Whether another rule reports that a value on this line is not the one that was meant."""
    return span.line in context.once(_unfilled_lines)


def is_placeholder(word: Field) -> bool:
    return "<" in str(word)


def place(
    context: LintContext, line: CommandLine, argument: GivenArgument | None = None
) -> Span | None:
    """Where the linted file spells an argument, or else the program."""
    if argument is None:
        word = line.program.word
        return context.own_span(word.span, line.launch.span)
    return context.own_span(argument.word.span)


def conditions(line: CommandLine, *arguments: GivenArgument) -> tuple[str, ...]:
    """The branches that give these arguments."""
    words = [word for one in arguments for word in (one.word, *one.values)]
    guards = [word.when for word in words if word.when is not ALWAYS]
    for word in words:
        # Other branches may add to the same variable, and have no part in this word.
        writes = (write for read in word.via for write in read.writes.values())
        guards += [
            one.guard
            for one in writes
            if one.kind == "default" or (word.span and one.span.contains(word.span))
        ]
    return conditions_from(line.launch, {test for guard in guards for test in tests_in(guard)})


def refuses_strangers(interface: Interface) -> bool:
    """Whether a word that no known declaration takes is sure to stop the program."""
    return interface.leftovers == "refused" and not interface.gaps


def tables_of(interface: Interface) -> list[Releases]:
    """One for each package whose options come from a table."""
    found = {one.releases.package: one.releases for one in interface.declarations if one.releases}
    return list(found.values())


def span_of_releases(package: str, releases: tuple[str, ...]) -> str:
    return f"{package} {' to '.join(dict.fromkeys((releases[0], releases[-1])))}"


def where(declaration: DeclaredOption) -> str:
    """Such as ` (train.py:12)` or ` (vllm 0.4.3 to 0.9.2)`, to follow a name in a message."""
    if declaration.releases:
        return f" ({span_of_releases(declaration.releases.package, declaration.releases.having)})"
    return f" ({declaration.declared})" if declaration.declared else ""


def sure_declaration(argument: GivenArgument, line: CommandLine) -> DeclaredOption | None:
    """An argument's declaration, unless one that was not seen may take it."""
    declaration, interface = argument.declaration, argument.interface
    if argument.abbreviated and (not refuses_strangers(interface) or tables_of(interface)):
        return None
    if not argument.spelling and (interface.gaps or not line.arguments.positions_known):
        return None
    return declaration


def reads_settings_file(line: CommandLine) -> bool:
    """Programs on dataclasses commonly take a file in place of their options, ahead of parsing."""
    first = line.program.arguments[line.callee.skipped :][:1]
    return any(str(word).endswith((".json", ".yaml", ".yml")) for word in first) and not any(
        one.word is first[0] and one.readings for one in line.arguments.given
    )
