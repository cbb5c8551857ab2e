"""Turns a launcher plan into fixes that leave no command half ported."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, refusal
from transpile.syntax.source import Span


def changes_of(plan: LauncherPlan) -> list[Fix]:
    if not plan.command_fixes and not plan.renames:
        return []
    _check_agreement(plan)
    first, *rest = (*plan.command_fixes, *plan.renames)
    return merged([replace(first, edits=(*_shim_definitions(plan), *first.edits)), *rest])


def merged(separate: Iterable[Fix]) -> list[Fix]:
    """Edits that touch form one fix, so that no pass leaves a command half ported."""
    fixes: list[Fix] = []
    for new in separate:
        group = [*(fix for fix in fixes if _touch(fix.edits, new.edits)), new]
        edits = tuple(dict.fromkeys(edit for fix in group for edit in fix.edits))
        fixes = [*(fix for fix in fixes if fix not in group), replace(group[0], edits=edits)]
    return fixes


def _touch(some: Iterable[Edit], others: Iterable[Edit]) -> bool:
    return any(
        one.span.start <= other.span.end and other.span.start <= one.span.end
        for one in some
        for other in others
    )


def _check_agreement(plan: LauncherPlan) -> None:
    """Text that several paths or commands share must suit them all."""
    edits = {edit for fix in plan.command_fixes for edit in fix.edits}
    ordered = sorted(edits, key=lambda edit: (edit.span.start, edit.span.end, edit.text))
    for one, other in pairwise(ordered):
        if one.span == other.span or other.span.start < one.span.end:
            raise refusal(other.span, "the commands that share this text need different ports")
    ported = {fix.span for fix in plan.command_fixes}
    for command in plan.commands:
        names = [word.span for word in command.layer.command if word.span]
        is_touched = any(edit.span.contains(name) for edit in edits for name in names)
        if is_touched and command.call.span not in ported:
            raise refusal(command.call.span, f"this {command.name} shares its text with another")
    launchers = {
        call.span for command in plan.commands for call in (command.call, *command.call.ancestors())
    }
    replaced = [edit.span for edit in edits if edit.span.text.strip("\\ \t\n\"'").startswith("-")]
    for call in plan.job.calls:
        if (
            call.builtin
            or call.span in launchers
            or any(one.contains(call.span) for one in replaced)
        ):
            continue
        for word in call.words:
            span = word.span if (word.text or "").startswith("-") else None
            if span and plan.is_own(span) and any(one.contains(span) for one in replaced):
                raise refusal(call.span, "this command shares its options with the launcher")


def _shim_definitions(plan: LauncherPlan) -> Iterator[Edit]:
    for text, (name, purpose, use) in plan.shims.items():
        statement = next(one for one in plan.script.body.commands if one.span.contains(use))
        export = "export " if text.startswith("eval") else ""
        definition = f"# {purpose}\n{export}{name}='{text}'\n\n"
        yield Edit.before(_above_comments(plan, statement.span), definition)


def _above_comments(plan: LauncherPlan, span: Span) -> Span:
    """The start of a statement's line, or of the comments that belong to it."""
    start = span.start - span.column + 1
    if span.source.text[start : span.start].strip():
        return span
    for comment in reversed(plan.script.comments):
        header = comment.text.startswith(("#!", "#SBATCH", "#PBS", "#BSUB"))
        if comment.span.end + 1 == start and comment.span.column == 1 and not header:
            start = comment.span.start
    return span._replace(start=start)
