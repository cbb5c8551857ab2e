import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.lint.checks.text._cut_commands import cut_commands, escaped_blanks, is_stray_argument
from transpile.model.job import Call
from transpile.syntax.source import Span


@rule("missing-backslash", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Options stand on a line that the command above does not reach.

    The program runs with its defaults for all that follows, and only afterwards does the rest
    fail as an unknown command. End each line but the last with a backslash, and leave no empty
    line between them.
    """
    for before, after, gap in context.once(cut_commands):
        if re.match(r"(?:[ \t]*\\\n)+[ \t]*#", gap.text) or any(
            node.span.line == before.span.last_line and rest.strip()[:1] in ("", "#")
            for node, rest in escaped_blanks(context)
        ):
            continue  # other rules name these causes
        last = (before.words or (before,))[-1].span
        plain = re.fullmatch(r"[ \t]*\n[ \t]*", gap.text) and before.words
        if gap.text.lstrip().startswith("\\"):
            advice = "delete the empty line after the backslash"
        elif "#" in gap.text:
            advice = "move the comment above the command, and end this line with a backslash"
        else:
            advice = "end this line with a backslash"
        yield Finding(
            last._replace(start=gap.start - 1, end=gap.start)
            if last.line != before.span.last_line
            else last,
            f"the command ends here, and loses the arguments from line {after.span.line} on",
            advice,
            (Label((after.words or (after,))[0].span, "this runs as a command of its own"),),
            repair=Repair.of(Edit.before(gap, " \\")) if plain and gap.text[0] == "\n" else None,
        )
    yield from _in_built_commands(context)


def _in_built_commands(context: LintContext) -> Iterator[Finding]:
    reported = set()
    for call in context.job.calls:
        if call.node.span.source is call.span.source or call.span.source is not context.source:
            continue
        if call.parent in reported or not call.words:
            continue
        if is_stray_argument(call.words[0].known_start) and not _has_other_cause(call):
            reported.add(call.parent)
            name = call.words[0].known_start.partition("=")[0]
            yield Finding(
                _end_of_line_above(context.word_span(call.words[0]) or call.span),
                f"the shell reads this text again, and runs `{name}` as a command of its own",
                "end the line ahead of it with a backslash, or build the command in an array",
                (Label(call.span, "the text is run here"),),
            )


def _end_of_line_above(word: Span) -> Span:
    """Where the backslash belongs, if the word begins its line."""
    ahead = word.source.text[: word.start]
    end = len(ahead.rstrip())
    return word._replace(start=end - 1, end=end) if "\n" in ahead[end:] else word


def _has_other_cause(call: Call) -> bool:
    """In the text that was built, is the command itself empty, or a blank behind a backslash?"""
    above = call.node.span.source.text[: call.node.span.start].strip()
    return not above or above.endswith("\\")
