"""A script that ran once, and now runs on each node: what it worked out becomes an input.

Otherwise each node would take itself for the master, draw its own port or date its own folder.
"""

from collections.abc import Iterator, Sequence

from transpile.model.index.places import path_to
from transpile.model.index.script_index import LOOPS
from transpile.model.ir.values import Choice, Value, pieces, render
from transpile.model.launch.options import split_value
from transpile.model.launch.passed_environment import passed_variables
from transpile.model.launch.varying_values import Varying, varying_parts
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, launcher_fix, refusal
from transpile.rewrite.ports.port_comments import comment_above
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

_EXPANSIONS = (nodes.CommandSub, nodes.ArithSub, nodes.Param, nodes.ArithName, nodes.ProcessSub)
_SET_ON_EACH_HOST = ("HOSTNAME", "HOST", "TMPDIR")  # so a missing input would not show
_NAMES = {"host": "FIRST_HOST", "random": "RUN_ID", "time": "START_TIME"}
_PLACEHOLDERS = {
    "MASTER_ADDR": "HOST_OF_NODE_0",
    "MASTER_PORT": "PORT",
    "NNODES": "NODES",
    "HOST_NAMES": '"$(cat FILE)"',
}


def make_inputs(plan: LauncherPlan, command: LauncherCommand) -> None:
    """Replace each value that reaches the ranks and would differ between the nodes."""
    entry = command.call.outermost.span
    roles = {
        part.span: role
        for role, value in _rendezvous_values(plan, command)
        for part in varying_parts(plan.job, [value])
    }
    for part in _reaching_the_ranks(plan, command):
        if not plan.is_own(command.call.span) and part.span.source is command.call.span.source:
            continue  # that script's own port sees to it
        role = roles.get(part.span, "")
        if part.kind == "unknown" and not role:
            text = f"Each node now runs {_quoted(part.span)} itself: all must get the same result."
            plan.comment(part.span if plan.is_own(part.span) else entry, "cadence", text)
        elif not plan.is_replaced(part.span):
            _replace(plan, part, role, entry)


def replace_scheduler_answers(plan: LauncherPlan) -> None:
    """Wherever the script keeps what `scontrol` says of its nodes, as that has gone with Slurm."""
    values = [write.value for write in plan.job.writes]
    values += [word.value for call in plan.job.calls for word in call.words]
    listings = [
        call.span
        for call in (*plan.job.calls, *plan.job.dead_calls)
        if any(word.text in ("hostname", "hostnames") for word in call.words)
    ]
    for part in varying_parts(plan.job, values):
        lists_hosts = part.kind == "scheduler" and any(map(part.span.contains, listings))
        if lists_hosts and plan.is_own(part.span) and not plan.is_replaced(part.span):
            if _expansion_at(plan, part.span, None):
                _replace(plan, part, "", None)


def _reaching_the_ranks(plan: LauncherPlan, command: LauncherCommand) -> list[Varying]:
    call, topology = command.call, command.topology
    values = [word.value for word in command.started] + [call.folder]
    values += [export.value for export in call.environment.values()]
    for layer in (*command.before, command.layer):
        values += [one.value or () for one in passed_variables(layer)]
    counts = (topology.nodes, topology.processes_per_node, topology.world_size)
    values += [count.value for count in counts if count]
    values += [one.value for one in (topology.master_address, topology.master_port) if one]
    conditions = [call.guard, *(word.when for word in call.words)]
    parts = (piece for word in call.words for piece in pieces(word.value))
    conditions += [piece.condition for piece in parts if isinstance(piece, Choice)]
    return varying_parts(plan.job, values, conditions)


def _rendezvous_values(plan: LauncherPlan, command: LauncherCommand) -> Iterator[tuple[str, Value]]:
    """The values by which the nodes find one another, each with its conventional name."""
    given = {name: one.value for name, one in command.call.environment.items()}
    given |= {one.name: one.value for one in passed_variables(command.layer) if one.value}
    yield from ((name, given[name]) for name in ("MASTER_ADDR", "MASTER_PORT") if name in given)
    for word in command.started:
        *ahead, host, number = [(), (), *split_value(word.value, ":")]
        if render(ahead[-1]).endswith("tcp"):
            yield from (("MASTER_ADDR", host), ("MASTER_PORT", number))
    for inner in (command, *filter(command.holds, plan.commands)):
        if (option := inner.layer.option("--rdzv-id")) and option.value:
            yield "RDZV_ID", option.value.value
        address, port = inner.topology.master_address, inner.topology.master_port
        yield from [("MASTER_ADDR", address.value)] if address else []
        yield from [("MASTER_PORT", port.value)] if port else []


def _quoted(span: Span) -> str:
    return " ".join(span.text.replace("\\\n", " ").split())


def _replace(plan: LauncherPlan, part: Varying, role: str, launch: Span | None) -> None:
    path = _expansion_at(plan, part.span, launch)
    problem = f"each node would work out its own {_quoted(part.span)}"
    advice = "take the value from a variable that every node is given"
    if not path:
        where = part.span if plan.is_own(part.span) else launch or part.span
        other = "" if plan.is_own(part.span) else f" in {part.span.source.name}"
        raise refusal(where, f"{problem}{other}; {advice}")
    if part.kind in ("random", "time") and _repeats(plan, path):
        raise refusal(part.span, f"{problem}, anew in each turn; {advice}")
    node = path[-1]
    was = _quoted(node.span)
    key = was if part.kind in ("host", "scheduler") else node.span
    if key not in plan.input_names:
        plan.input_names[key] = _name(plan, part, path, role)
    name = plan.input_names[key]
    text = f"${{{name}:?}}"
    edit = Edit(node.span, f'<<< "{text}"' if isinstance(node, nodes.Redirect) else text)
    placeholder = _PLACEHOLDERS.get(_conventional_name(part, role), "VALUE")
    plan.start_inputs[name] = placeholder
    reason = f"{name} was {was}, worked out once: give every node the same value."
    comment = comment_above(plan.script, node.span, reason)
    edits = [comment, edit] if comment else [edit]
    plan.inputs.append(launcher_fix("shared-value", node.span, reason, edits))


def _expansion_at(plan: LauncherPlan, span: Span, launch: Span | None) -> list[nodes.Node]:
    """The nodes down to the largest expansion that depends on nothing but the span, if any."""
    path = path_to(plan.script, span)
    if isinstance(path[-1], nodes.Quoted) and span.text[:2] + span.text[-1:] == "$()":
        return [*path, nodes.Literal(span, span.text)]  # in text for another shell
    if not isinstance(path[-1], _EXPANSIONS):
        return []
    if isinstance(path[-1], nodes.ProcessSub):
        redirect = path[-3]
        return path[:-2] if isinstance(redirect, nodes.Redirect) and not redirect.descriptor else []
    end, source = len(path), path[-1]
    for at, node in reversed(list(enumerate(path[:-1]))):
        if isinstance(node, nodes.CommandSub | nodes.ArithSub):
            others = set(walk(node)) - set(walk(source))
            reads = any(isinstance(one, nodes.Param | nodes.ArithName) for one in others)
            if reads or (launch and node.span.contains(launch)):
                break
        elif not isinstance(node, nodes.Param):
            continue
        elif not (_is_default(node) and node.operand and _only(node.operand) is path[end - 1]):
            break
        end = at + 1
        if isinstance(node, nodes.Param):
            break
    return path[:end]


def _is_default(node: nodes.Param) -> bool:
    return node.name.isidentifier() and not node.index and node.operator in (":-", "-", ":=", "=")


def _only(word: nodes.Node) -> nodes.Node:
    """A word's single part, within its quotes."""
    while isinstance(word, nodes.Word | nodes.DoubleQuoted) and len(word.parts) == 1:
        word = word.parts[0]
    return word


def _repeats(plan: LauncherPlan, path: Sequence[nodes.Node]) -> bool:
    span = path[-1].span
    loops = [node for node in path if isinstance(node, LOOPS)]
    visits = [call.span for call in plan.job.calls] + [read.span for read in plan.job.reads]
    inside = [one for one in visits if span.contains(one)]
    return any(loop.body.span.contains(span) for loop in loops) or len(set(inside)) < len(inside)


def _conventional_name(part: Varying, role: str) -> str:
    if part.kind == "scheduler" and part.commands == ("scontrol",):
        return "HOST_NAMES"
    if part.kind == "scheduler" and part.commands == ("scontrol", "wc"):
        return "NNODES"
    if role:
        return role
    names_first_node = part.commands in ((), ("hostname",), ("scontrol", "head"))
    return "MASTER_ADDR" if part.kind in ("host", "scheduler") and names_first_node else ""


def _name(plan: LauncherPlan, part: Varying, path: Sequence[nodes.Node], role: str) -> str:
    """The new input's name, which must not clash with a variable of the script."""
    node = path[-1]
    if isinstance(node, nodes.Param) and _is_default(node):
        return node.name
    holders = [one for one in path if isinstance(one, nodes.Assignment)]
    own = [one.name for one in holders if _only(one.value) is node and not one.append]
    conventional = _conventional_name(part, role)
    for name in [*([conventional] if conventional else []), *own]:
        writes = [w.span for w in plan.job.writes_of(name) if w.node not in holders]
        in_order = not any(isinstance(one, (nodes.Function, *LOOPS)) for one in path)
        later = all(in_order and plan.is_own(w) and w.start > node.span.start for w in writes)
        if later and name not in (*_SET_ON_EACH_HOST, *plan.input_names.values()):
            return name
    name = conventional or _NAMES.get(part.kind, "JOB_VALUE")
    while plan.job.writes_of(name) or plan.job.reads_of(name) or name in plan.start_inputs:
        name = f"JOB_{name}"
    return name
