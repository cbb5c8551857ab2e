"""Sets the variable or option that tells a program its launcher."""

from transpile.model.files.program_ranks import Switch
from transpile.model.index.places import statement_at
from transpile.model.ir.values import Text, Value
from transpile.model.launch.launches import Launch
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan
from transpile.rewrite.ports.launchers.source_words import words_at
from transpile.syntax import nodes


def setting(plan: LauncherPlan, launch: Launch, switch: Switch) -> Edit | None:
    """None if that cannot be done in this script without changing something else."""
    if switch.name.startswith("-"):
        option = launch.program.option(switch.name) if launch.program else None
        if option is None:
            return _added_option(plan, launch, switch)
        return _new_value(plan, option.values[-1].value, switch) if option.values else None
    if switch.name in launch.environment:
        return _new_value(plan, launch.environment[switch.name], switch)
    if plan.job.writes_of(switch.name) or plan.job.reads_of(switch.name):
        return None  # the script has its own use for the name
    line = f"export {switch.name}={switch.value}"
    return _beside_exports(plan, launch, line) or lines_ahead(plan, launch, [line])


def _beside_exports(plan: LauncherPlan, launch: Launch, line: str) -> Edit | None:
    """After the script's last export that has a line to itself, and that the launch gets."""
    writes = [write for one in launch.call.exports.values() for write in one.writes]
    for statement in reversed(plan.script.body.commands):
        span = statement.span
        if isinstance(statement, nodes.Declaration) and any(span.contains(w.span) for w in writes):
            if span.text == span.source.line_text(span.line):
                return Edit(span._replace(start=span.end), f"\n{line}")
    return None


def lines_ahead(plan: LauncherPlan, launch: Launch, lines: list[str]) -> Edit | None:
    outermost = launch.call.outermost.span
    statement = statement_at(plan.script, outermost) if plan.is_own(outermost) else None
    if statement is None:
        return None
    return Edit.before(statement.span, "".join(f"{one}\n{statement.span.margin}" for one in lines))


def _new_value(plan: LauncherPlan, value: Value, switch: Switch) -> Edit | None:
    text = value[0] if len(value) == 1 else None
    if not (isinstance(text, Text) and text.span and text.verbatim and plan.is_own(text.span)):
        return None
    # A variable that holds just this word may also decide the script's own branches.
    holders = [read.name for read in text.via if len(read.value) == 1] + [switch.name]
    readers = {read.span for name in holders for read in plan.job.reads_of(name)}
    alone = [one for one in plan.job.reads if one.span in readers and _is_only(one.value, text)]
    if {read.span for read in alone} - {read.span for read in text.via}:
        return None
    return Edit(text.span, switch.value)


def _is_only(value: Value, text: Text) -> bool:
    return len(value) == 1 and isinstance(value[0], Text) and value[0].text == text.text


def _added_option(plan: LauncherPlan, launch: Launch, switch: Switch) -> Edit | None:
    """Only where the program's name is a word of the command itself."""
    program = launch.program
    word = program.word.word if program else None
    if program is None or word is None or any(one.word is word for one in program.arguments):
        return None
    place = words_at(plan.script, word.span.start, whole=True) if plan.is_own(word.span) else None
    if place is None or not isinstance(place.holder, nodes.Simple):
        return None
    return Edit(word.span._replace(start=word.span.end), f" {switch.name}={switch.value}")
