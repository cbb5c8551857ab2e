"""The comments that ask a person to review what a new launcher changes besides the command."""

from collections.abc import Sequence

from transpile.model.ir.option_words import written_text
from transpile.model.ir.values import ALWAYS, Origin, Read, Symbol, constant, outer_leaves, render
from transpile.model.job import Call
from transpile.model.launch.layers import peel
from transpile.model.launch.options import Option
from transpile.model.launch.passed_environment import list_separator
from transpile.model.launch.varying_values import varying_parts
from transpile.packs.commands import GPU_CONCEPTS
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import containers, rank_environment
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, launcher_fix
from transpile.rewrite.ports.launchers.source_words import unquoted, words_at
from transpile.syntax import nodes

# Commands that are not to be run by all nodes at once, each with the case in which it matters.
_SHARED_EFFECTS = {
    **dict.fromkeys(("rm", "mv", "cp"), "on a shared disk"),
    **dict.fromkeys(("ssh", "scp", "rsync", "pdsh", "sbatch"), "if once is enough"),
}
_EFFECTS = {
    "each rank now sees all the devices of its node, and has to pick one by its local rank": (
        "gpus-per-task ntasks-per-gpu gpu-bind"
    ),
    "the ranks are no longer tied to cores or memory; if that matters, start them with numactl": (
        "bind-to cpu-bind mem-bind membind cpu-set cpu-list cpus-per-proc depth hint numa-binding"
    ),
    "the ranks now fill one node after another, with no binding": (
        "distribution map-by rank-by bynode rr"
    ),
    "the ranks now print to the script's output; redirect that to keep a log": (
        "output error output-filename log-dir redirects tee"
    ),
    "steps that run side by side no longer get their own devices; give each a device mask": (
        "gres gpus gpus-per-node"
    ),
    "the job is no longer restarted after a failure": "max-restarts auto-resume",
    "the job no longer has a time limit": "time timeout",
}
_TO_FILE = (">", ">>", "&>", "&>>", ">|")
_NODE_CHORES = ("pkill", "killall", "ulimit", "hostname", "ifconfig", "ip", "sysctl")


def report_dropped(editor: CommandEditor, replaced: Sequence[str], harmless: Sequence[str]) -> None:
    """Keep in a comment the options that the new command does not express."""
    spec, target = editor.layer.spec, editor.plan.target
    counts = [names for concept, names in spec.topology.items() if concept not in GPU_CONCEPTS]
    carried = {*replaced, *(name for names in counts for name in names)}
    kept = rank_environment.library_parameters(editor)
    kept += containers.options_of(editor.command)  # they get a comment of their own
    kept += [one for one in editor.options if list_separator(editor.layer, one) is not None]
    lost = [one for one in editor.options if one.name not in carried and one not in kept]
    mapping = editor.stated("mapping")
    if mapping and not fills_nodes_in_turn(mapping):
        lost.append(mapping)
    idle = rank_environment.idle_parameters(editor)
    quiet = [one for one in lost if one.name in harmless or one in idle or _changes_nothing(one)]
    if quiet:
        text = f"Dropped {editor.shown(quiet)}: of no use to {target}."
        editor.comment("dropped-option", text, todo=False)
    mark_dropped(editor, [one for one in lost if one not in quiet])


def mark_dropped(editor: CommandEditor, lost: Sequence[Option]) -> None:
    by_effect: dict[str, list[Option]] = {}
    for option in lost:
        by_effect.setdefault(effect_of_dropping(option, editor.plan.target), []).append(option)
    for effect, options in by_effect.items():
        editor.comment("dropped-option", f"Dropped {editor.shown(options)}: {effect}.")


def effect_of_dropping(option: Option, target: str) -> str:
    name = option.name.lstrip("-")
    effects = (effect for effect, names in _EFFECTS.items() if name in names.split())
    return next(effects, f"{target} has no such option, so see if the job needs it")


def fills_nodes_in_turn(mapping: Option) -> bool:
    """Whether mpirun's --map-by asks for nothing but what every launcher does."""
    text = str(mapping.value)
    return text in ("slot", "core") or (text.startswith("ppr:") and text.endswith(":node"))


def _changes_nothing(option: Option) -> bool:
    name = option.name.lstrip("-")
    return (name, option.text) in (("max-restarts", "0"), ("bind-to", "none"), ("cpu-bind", "none"))


def unread_setup(editor: CommandEditor) -> str:
    """The first command ahead of the launcher whose exports are not known."""
    job = editor.plan.job
    for call in job.calls:
        if call is editor.command.call:
            break
        if call.step:
            return f"`{call.span.text.splitlines()[0].strip()}`"
    for node in job.index.nodes_of(nodes.Declaration):
        if node.builtin == "export" and node.span.start < editor.span.start:
            words = [one for one in node.items if isinstance(one, nodes.Word)]
            computed = any("\0" in written_text(one).partition("=")[0] for one in words)
            if computed and not any(node.span.contains(write.span) for write in job.writes):
                return f"`{node.span.text.splitlines()[0].strip()}`"
    return ""


def _own_calls(plan: LauncherPlan) -> list[Call]:
    """The calls of this file that no launcher starts."""
    launchers = {command.call for command in plan.commands}
    calls = [call for call in plan.job.calls if plan.is_own(call.span)]
    return [call for call in calls if launchers.isdisjoint(call.ancestors())]


def now_runs_once(editor: CommandEditor) -> None:
    """Name what the script did on each node, and now does on the first only."""
    plan = editor.plan
    concerns = [call.name for call in _own_calls(plan) if call.name in _NODE_CHORES]
    arguments = [word.value for word in editor.command.started]
    exports = [export.value for export in editor.command.call.environment.values()]
    parts = varying_parts(plan.job, arguments + exports)
    concerns += [one.span.text for one in parts if one.kind == "host" and not one.commands]
    option = editor.stated("node_rank")
    ranks = [read.name for read in plan.reads_in(editor.written(option).span)] if option else []
    # Passing the node's rank on, or printing it, is harmless; deciding by it is not.
    harmless = [write.span for write in plan.job.writes if write.name.endswith("RANK")]
    harmless += [call.span for call in plan.job.calls if call.name in ("echo", "printf")]
    own = [word for command in plan.commands for one in command.layer.options for word in one.words]
    harmless += [read.span for word in own for piece in word.value for read in piece.via]
    lines = {o.span.line for s in plan.commands for o in s.layer.options if o.span}
    passed = {read.span for value in arguments for piece in value for read in piece.via}
    for name in dict.fromkeys([*ranks, "NODE_RANK"]):
        for read in plan.job.reads_of(name):
            used = plan.is_own(read.span) and (read.span.line not in lines or read.span in passed)
            if used and not any(span.contains(read.span) for span in harmless):
                concerns.append(f"${name}")
    if concerns:
        names = ", ".join(dict.fromkeys(filter(None, concerns)))
        text = f"The script now runs once, on the first node only: check its use of {names}."
        editor.comment("cadence", text)


def check_input_of_loop(editor: CommandEditor) -> None:
    """mpirun and srun read all of their input, which torchrun left to the loop."""
    plan, redirects = editor.plan, [one.node for one in editor.command.call.context.redirections]
    if any(one.operator.startswith("<") and editor.span.contains(one.span) for one in redirects):
        return
    reads = [one.span for one in plan.job.calls if one.name == "read" and plan.is_own(one.span)]
    for loop in plan.job.index.nodes_of(nodes.While):
        if loop.span.contains(editor.span) and any(map(loop.condition.span.contains, reads)):
            text = f"{plan.target} uses up the loop's input: give it its own, as < /dev/null."
            editor.comment("cadence", text)


def check_step_on_one_node(editor: CommandEditor) -> None:
    """A step such as `srun -N1 prepare.py`, in a script that will be started on every node."""
    plan = editor.plan
    others = [one for one in plan.commands if one.family == editor.command.family]
    counts = [one.topology.nodes for one in others if one.call.span != editor.span]
    if any(count and count.number != 1 for count in counts):
        text = "This ran on one node, and now runs on each node on which the script is started."
        editor.comment("cadence", text)


def check_further_options(editor: CommandEditor) -> None:
    """Variables among the options that are empty now, but are there to hold more of them."""
    plan, program, old = editor.plan, editor.program_place, editor.layer.spec.id
    if program is None or program.holder is not editor.full_name.holder:
        return
    between = program.span._replace(start=editor.full_name.span.end, end=program.span.start)
    own = [editor.written(option).span for option in editor.options]
    options = (one for command in plan.commands for one in command.layer.options)
    on_any_path = [one.span for one in options if one.span and one.kind == "flag"]
    for read in plan.reads_in(between):
        writes = plan.own_writes(read.name)
        if any(span.contains(read.span) for span in own) or any(
            write.span.contains(span) for write in writes for span in on_any_path
        ):
            continue
        word = words_at(plan.script, read.span.start, whole=True)
        unused = [one for one in writes if one.dead and render(one.value).lstrip().startswith("-")]
        # Any other variable may hold a wrapper of the program instead.
        is_for_options = old.lower() in read.name.lower() or (writes and unused == writes)
        if word and is_for_options and unquoted(word.span.text) == read.span.text:
            for write in unused:
                text = f"This branch is off. Switched on, it has no effect without {old}."
                plan.comment(write.span, "dropped-option", text, todo=False)
            removal = word.removal()
            if any(
                one.span.contains(removal.span._replace(end=word.span.start))
                for one in editor.edits
            ):
                removal = Edit(word.span._replace(end=word.span.end + 1), "")  # now the first word
            reason = f"${read.name} was for further options of {old}"
            plan.command_fixes.append(launcher_fix("leftover", read.span, reason, [removal]))
        else:
            text = f"Whatever ${read.name} holds now goes to {plan.target}, and not to {old}."
            editor.comment("not-ported", text)


def ask_for_inputs(editor: CommandEditor, concept: str, placeholder: str) -> None:
    """What a platform or the caller gave to each node now belongs in the one start command."""
    option = editor.stated(concept)
    for read in editor.plan.reads_in(editor.written(option).span) if option else ():
        for leaf in outer_leaves(read.value):
            counted = not concept.startswith("master") and _on_some_paths(read)
            if not isinstance(leaf, Symbol) or (leaf.name == read.name and counted):
                continue
            if leaf.origin in (Origin.ENVIRONMENT, Origin.SOURCED):
                editor.plan.start_inputs.setdefault(leaf.name, placeholder)


def _on_some_paths(read: Read) -> bool:
    """Whether the script sets it itself, but for a path such as an unknown first argument."""
    own = [write for write in read.writes.values() if constant(write.value) is not None]
    return bool(own) and read.assigned is not ALWAYS


def now_runs_on_each_node(editor: CommandEditor) -> None:
    """Mark what the script did once, and what all nodes now do at the same time."""
    plan = editor.plan
    calls = [call for call in _own_calls(plan) if not plan.is_replaced(call.span)]
    for call in calls:
        if call.name in _SHARED_EFFECTS:
            advice = f"{_SHARED_EFFECTS[call.name]}, let node 0 alone run it"
            plan.comment(call.span, "cadence", f"Every node now runs this {call.name}: {advice}.")
        elif name := _python_beside_the_ranks(plan, call):
            text = f"Every node now runs {name}: if once is enough, let node 0 alone run it."
            plan.comment(call.span, "cadence", text)
    spans = [read.span for read in plan.job.reads_of("RANDOM")]
    spans += [call.span for call in calls if call.name == "shuf"]
    for call in calls:  # such as a date that goes into a configuration file
        redirections = call.context.redirections
        if any(one.node.operator in _TO_FILE for one in redirections):
            texts = [one.target for one in redirections if one.node.operator.startswith("<<")]
            parts = varying_parts(plan.job, [*texts, *(word.value for word in call.words)])
            spans += [one.span for one in parts if one.kind != "unknown"]
    for span in spans:
        if plan.is_own(span) and not plan.is_replaced(span):
            shown = " ".join(span.text.split())
            text = f"Each node now gets its own {shown}: make it an input if they must agree."
            plan.comment(span, "cadence", text)
    _check_logs(editor, calls)


def _python_beside_the_ranks(plan: LauncherPlan, call: Call) -> str:
    """The name of the script that the call runs for its effect, without a launcher."""
    if not call.starts_program or any(one.call.span == call.span for one in plan.commands):
        return ""
    program = peel(call.words, call, plan.rules)[1]
    return program.short_name if program and program.kind == "python" else ""


def _check_logs(editor: CommandEditor, calls: list[Call]) -> None:
    """Lines that all nodes append to one file mix as they did under the old launcher."""
    logs = [
        (editor.span, one.target, ">>" in one.node.operator)
        for one in editor.command.call.context.redirections
        if one.node.operator in _TO_FILE
    ]
    for call in calls:
        if call.name == "tee":
            appends = any(word.text in ("-a", "--append") for word in call.words)
            files = [word for word in call.words[1:] if not word.known_start.startswith("-")]
            logs += [(call.span, word.value, appends) for word in files]
    for span, file, appends in logs:
        if render(file).startswith("/dev/"):
            continue
        if appends:
            editor.plan.notes.append((span, "each node now appends its own ranks' output here"))
        else:
            text = "Every node now writes this log anew: on a shared disk, give each its own file."
            editor.plan.comment(span, "cadence", text)
