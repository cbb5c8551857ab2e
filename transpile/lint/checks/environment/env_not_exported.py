from collections.abc import Iterator
from itertools import islice, pairwise

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.lint.checks.environment._exported_variables import is_exported, is_read
from transpile.lint.checks.text._cut_commands import cut_commands
from transpile.model.ir.values import Write, constant, outer_leaves
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.packs.environment import Environment
from transpile.syntax import nodes

_RENDEZVOUS = ("MASTER_ADDR", "MASTER_PORT")
_INHERITED = ("PYTHONPATH", "LD_LIBRARY_PATH")


@rule("env-not-exported", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable that only programs read is set but not exported.

    `CUDA_VISIBLE_DEVICES=4,5` on a line of its own stays inside the shell, unless the caller
    happens to export that name. Add `export`, or assign it on the command's line. It is a hint for
    search paths such as `PYTHONPATH`, which images and modules commonly export.
    """
    accelerators = context.rules.accelerators
    seen: set[str] = set()
    for command, launch in _lost_prefixes(context):
        seen.update(one.name for one in command.assignments)
        yield Finding(
            command.assignments[-1].span,
            "without a backslash here, these assignments do not reach the command below",
            "end this line with a backslash",
            (Label(launch.stages[0].call.node.words[0].span, "started without them"),),
        )
    pack = context.rules.entries["environment", "for-programs"]
    listed = pack.variables if isinstance(pack, Environment) else ()
    for write in context.own_writes:
        name = write.name
        if name in seen or write.kind not in ("assign", "local", "default"):
            continue
        seen.add(name)
        for_programs = name in listed or name in accelerators.known_names
        if not for_programs and (context.job.reads_of(name) or not _is_owned(context, name)):
            continue  # a script may have its own use for such a name
        if is_exported(context, name) or _is_used(context, name):
            continue
        if _is_cut_off(context, write.node):
            continue
        later = [one for one in context.launches if _follows(context, one, write)]
        if name in _RENDEZVOUS:  # a launcher of its own sets these for the workers
            later = [one for one in later if one.launcher and one.launcher.spec.id == "srun"]
        if later and not context.job.has_unread_source:
            statement = context.index.parents.get(write.node)
            alone = isinstance(statement, nodes.Simple) and len(statement.assignments) == 1
            yield Finding(
                write.span,
                f"{name} is not exported, so the job sees it only if the caller exports that name",
                f"write `export {name}=...`",
                (Label(later[0].stages[0].call.node.words[0].span, "started without it"),),
                repair=Repair.of(Edit.before(write.span, "export ")) if alone else None,
                severity="hint"
                if name in _INHERITED or _only_counts_devices(context, write)
                else None,
            )


def _only_counts_devices(context: LintContext, write: Write) -> bool:
    """A list from device 0 on, which the script reads, selects what the job would take anyway."""
    devices = (constant(write.value) or "").split(",")
    return devices == list(map(str, range(len(devices)))) and is_read(context, write.name)


def _is_owned(context: LintContext, name: str) -> bool:
    everyone = context.rules.accelerators.all.values()
    return name in _RENDEZVOUS or any(one.is_owner(name) for one in everyone)


def _lost_prefixes(context: LintContext) -> Iterator[tuple[nodes.Simple, Launch]]:
    """Assignments that are continued from line to line, but not into the launch that follows."""
    for block in context.index.nodes_of(nodes.Block):
        for command, below in pairwise(block.commands):
            if isinstance(command, nodes.Simple) and _is_lost_prefix(context, command):
                begun = (one for one in context.launches if _begins(below, one.stages[0].call))
                yield from ((command, launch) for launch in islice(begun, 1))


def _is_lost_prefix(context: LintContext, command: nodes.Simple) -> bool:
    if command.words or len({one.span.line for one in command.assignments}) < 2:
        return False
    names = (one.name for one in command.assignments)
    unused = [name for name in names if name.isupper() and not context.job.reads_of(name)]
    is_lost = not all(is_exported(context, name) for name in unused)
    return is_lost and not _is_cut_off(context, command.assignments[0])


def _begins(command: nodes.Command, call: Call) -> bool:
    return command.span.contains(call.span) and command.span.start == call.span.start


def _is_cut_off(context: LintContext, assignment: nodes.Node) -> bool:
    """Whether it was to be a command's prefix. The rules on backslashes name the cause."""
    return any(assignment in cut.before.assignments for cut in context.once(cut_commands))


def _follows(context: LintContext, launch: Launch, write: Write) -> bool:
    """A function's body runs where it is called, which may be below the assignment."""
    start = launch.stages[0].call.span
    return start.start > write.span.end or any(
        function.span.contains(start)
        and not function.span.contains(write.span)
        and any(
            context.index.place_of(command).start > write.span.end
            for command in context.index.named(function.name)
        )
        for function in context.index.nodes_of(nodes.Function)
    )


def _is_used(context: LintContext, name: str) -> bool:
    """Does its value go to a program another way, as in `mpirun -x NAME=$NAME`?

    Counting the devices in the list is no such use.
    """
    if not is_read(context, name):
        return False
    if not name.endswith("_VISIBLE_DEVICES"):
        return True
    calls = [call for call in context.job.calls if not (call.builtin or call.context.captured)]
    values = [value for call in calls for value in call.values]
    return any(
        read.name == name for value in values for piece in outer_leaves(value) for read in piece.via
    )
