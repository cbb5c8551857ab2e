"""Finds a job's main list of options, and names the ways in which a launch is written."""

from transpile.rewrite.fold.outline import (
    LAUNCH,
    Argument,
    ArgumentList,
    Body,
    ListForm,
    Placing,
    Statement,
    statements_in,
)


def longest_list(statement: Statement) -> ArgumentList | None:
    if any(isinstance(one, Body) for one in statement.parts):
        return None
    lists = [one for one in statement.parts if isinstance(one, ArgumentList)]
    return max(lists, key=_option_count, default=None)


def main_list(body: Body) -> ArgumentList | None:
    """The options of the job's program. One on a branch counts only if there is no other."""
    launches = [one for one in statements_in(body) if one.role == LAUNCH]
    if launches[1:]:
        launches = [one for one in body.statements if one.role == LAUNCH]
    lists = [found for one in reversed(launches) if (found := longest_list(one))]
    return max(lists, key=_option_count, default=None)


def is_plain_command(merged: ArgumentList) -> bool:
    """Does it begin with a program? A word such as `eval` must stay where an emitter sees it."""
    first = merged.arguments[0] if merged.form is ListForm.COMMAND else None
    if not isinstance(first, Argument) or first.placing is not Placing.PROGRAM:
        return False
    return first.values[0].text not in ("eval", "exec", "command", "builtin", "time")


def addition_label(statement: Statement, plainer: Statement) -> str:
    """What a command has that a plainer form of it lacks, such as `tee`; empty for any other."""
    extra = [one for one in statement.parts if isinstance(one, str) and one not in plainer.parts]
    words = [one.strip("=") for one in extra if one.strip("=").isidentifier()]
    if statement.variable or not (words or "2>&1" in extra):
        return ""
    return f"with_{words[0]}" if words else "merge_stderr"


def _option_count(arguments: ArgumentList) -> int:
    return sum(bool(one.name) for one in arguments.plain)
