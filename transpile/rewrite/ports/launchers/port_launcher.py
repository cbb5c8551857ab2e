"""Plans the port of one script to torchrun, mpirun or srun."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.ir.values import render
from transpile.model.job import Job
from transpile.model.launch.launches import launches
from transpile.rewrite.edits import Edit, Fix, Rule, apply_fixes
from transpile.rewrite.ports.launchers import (
    containers,
    leftovers,
    rank_variables,
    review_comments,
    shared_values,
    start_on_each_node,
    started_scripts,
)
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_commands import (
    STARTERS,
    LauncherCommand,
    find_commands,
    is_target,
)
from transpile.rewrite.ports.launchers.launcher_plan import (
    KEEP_HINT,
    LauncherGoal,
    LauncherPlan,
    launcher_fix,
    refusal,
)
from transpile.rewrite.ports.launchers.launcher_rule_docs import TARGETS
from transpile.rewrite.ports.launchers.plan_fixes import changes_of, merged
from transpile.rewrite.ports.launchers.script_switch import (
    ScriptSwitch,
    find_switch,
    options_left_out,
)
from transpile.rewrite.ports.launchers.sources import (
    from_accelerate,
    from_deepspeed,
    from_mpirun_srun,
    from_torchrun,
)
from transpile.rewrite.ports.launchers.start_on_each_node import MultiNodeCommand
from transpile.rewrite.ports.launchers.targets import kept_starter
from transpile.rewrite.ports.port import Port
from transpile.rewrite.ports.port_comments import comment_fixes


def steps_to(goal: LauncherGoal, job: Job) -> list[LauncherGoal]:
    """deepspeed and accelerate reach mpirun and srun by way of torchrun."""
    if goal.target == "torchrun":
        return [goal]
    own = [one for one in find_commands(job) if one.call.span.source is job.script.source]
    if any(one.family in ("deepspeed", "accelerate") for one in own):
        return [replace(goal, target="torchrun", keeps_starter=True, is_first_step=True), goal]
    return [goal]


def plan_launcher_port(job: Job, goal: LauncherGoal) -> Port:
    """Raises ScriptError to refuse."""
    name, target = job.script.source.name, goal.target
    if target not in TARGETS:
        message = f"unknown launcher {target}: choose {', '.join(TARGETS)}"
        raise ScriptError(Diagnostic("error", message, name))
    plan = _plan(job, goal)
    changes = changes_of(plan)
    inputs_made = merged(plan.inputs)
    passes = [apply_fixes(job.script, fixes) for fixes in (inputs_made, changes)]
    for fix, cause in (one for done in passes for one in done.refused):
        raise refusal(fix.span, cause)
    notes = [Diagnostic.at("note", span, text) for span, text in plan.notes]
    notes += _missing_scripts(plan)
    if not changes and not inputs_made:
        why = f"it needs no change for {target}" if plan.commands else "it runs no launcher"
        message = f"nothing to port: {why}"
        return Port(notes=(*dict.fromkeys(notes), Diagnostic("note", message, name)))
    rules: list[Rule] = [partial(_fixes, goal=goal)]
    if target == "torchrun":
        rules.append(partial(leftovers.removals, job))
    inputs = "".join(f"{name}={value} " for name, value in plan.start_inputs.items())
    start = plan.start and inputs + plan.start
    return Port(tuple(rules), tuple(dict.fromkeys(notes)), start, plan.renamed_inputs)


def _fixes(job: Job, goal: LauncherGoal) -> list[Fix]:
    """Inputs, then comments, then the command: once that has changed, nothing is left to plan."""
    plan = _plan(job, goal)
    changes = changes_of(plan)
    script, comments = job.script, dict.fromkeys(plan.comments)
    unwritten = [fix for one in comments for fix in comment_fixes(script, [one])]
    return merged(plan.inputs) or (changes and (unwritten or changes))


def _plan(job: Job, goal: LauncherGoal) -> LauncherPlan:
    commands = find_commands(job)
    plan = LauncherPlan(job, goal, commands)
    has_mpirun_or_srun = any(command.family in STARTERS for command in commands)
    starter = None if has_mpirun_or_srun else rank_variables.starter_of(plan)
    if switch := find_switch(job, goal.target) if commands else None:
        _use_switch(plan, switch, is_started=starter is not None)
    else:
        _port_script(plan, starter)
    if goal.target == "torchrun":
        for command in commands:
            if command.name == "torch.distributed.launch" and plan.is_own(command.call.span):
                from_torchrun.modernise(CommandEditor(plan, command))
    return plan


def _use_switch(plan: LauncherPlan, switch: ScriptSwitch, *, is_started: bool) -> None:
    """In a script that a launcher starts, the switch is its driver's to set."""
    name, value, setting = switch.variable, switch.value, switch.setting
    if setting is None or is_started or switch.is_set:
        span = setting or plan.job.index.expansions_of(name)[0].span
        plan.notes.append((span, f"it has a branch for {plan.target}, for when {name} is {value}"))
        return
    reason = f"{name} is now {value}, which chooses the job's own branch for {plan.target}"
    plan.command_fixes.append(launcher_fix("switch", setting, reason, [Edit(setting, value)]))
    for script, options in options_left_out(plan.job, plan.target):
        text = f"In {script}, the branch for {plan.target} does not pass {', '.join(options)}"
        plan.comment(setting, "switch", f"{text}: add there what the job needs.")
    plan.notes.append((setting, "--verify shows what else that branch does differently"))


def _port_script(plan: LauncherPlan, starter: str | None) -> None:
    """`starter` is the launcher that runs this script as each rank, or on each node."""
    target = plan.target
    staying = [one for one in plan.commands if plan.keeps_starter and kept_starter.stays(plan, one)]
    commands = [one for one in plan.commands if one not in staying]
    outermost = [one for one in commands if not any(other.holds(one) for other in commands)]
    own = [command for command in outermost if plan.is_own(command.call.span)]
    if foreign := [command for command in own if command.family is None]:
        if len(foreign) == len(own):
            raise refusal(foreign[0].call.span, f"there is no port from {foreign[0].name}")
        for command in foreign:
            plan.comment(command.call.span, "not-ported", f"{command.name} is left as it is.")
    if starter and not is_target(starter, target):
        if (starter, target) == ("srun", "torchrun") and not plan.keeps_starter:
            shared_values.replace_scheduler_answers(plan)
        rank_variables.port_started_script(plan, starter)
    elif not plan.commands and not starter and target != "torchrun":
        _check_hidden_launchers(plan)
        rank_variables.port_torchrun_rank_script(plan)
    if not starter:
        _port_commands(plan, [command for command in own if command.family])
    for command in outermost:
        if command not in own and not plan.keeps_starter:
            start_on_each_node.follow_started_script(plan, command)


def _check_hidden_launchers(plan: LauncherPlan) -> None:
    for launch in launches(plan.job, plan.rules, environment=False, limit=1):
        name = launch.program.short_name if launch.program else ""
        if name in plan.rules.starts_ranks and plan.is_own(launch.span):
            raise refusal(launch.span, f"{name} starts its ranks itself, out of the script's sight")


def _port_commands(plan: LauncherPlan, commands: list[LauncherCommand]) -> None:
    commands = [command for command in commands if not is_target(command.name, plan.target)]
    # A question such as `$(srun -N1 hostname -i)` may give way to an input.
    questions = [one for one in commands if one.call.context.captured and one.family == "srun"]
    ported = [_port_command(plan, command) for command in commands if command not in questions]
    if multi_node := [one for one in ported if one]:
        start_on_each_node.adapt_script(plan, multi_node)
    for command in questions:
        if not plan.is_replaced(command.call.span):
            raise refusal(command.call.span, "srun asks the nodes a question here")


def _port_command(plan: LauncherPlan, command: LauncherCommand) -> MultiNodeCommand | None:
    span, name = command.call.span, command.name
    if command.dead and containers.in_container(command):
        plan.notes.append((span, f"this branch is off, and keeps {name} for its container"))
        return None
    if not command.started or command.program is None:
        raise refusal(span, f"{name} is given no program that can be seen")
    if unknown := [one for one in command.layer.options if one.kind == "unknown"]:
        raise refusal(span, f"{unknown[0]} may hold options of {name} that cannot be seen")
    if around := containers.around(command):
        raise refusal(span, f"{name} runs inside {around}")
    inner = [other for other in plan.commands if command.holds(other)]
    if others := [one for one in inner if one.family != "torchrun"]:
        hint = f"; {KEEP_HINT}" if command.family in STARTERS and others[0].family else ""
        raise refusal(span, f"{name} starts {others[0].name}, which has its own ranks{hint}")
    editor, multi_node = CommandEditor(plan, command), None
    if command.family == "torchrun":
        from_torchrun.port(editor)
    elif command.family == "deepspeed":
        multi_node = from_deepspeed.port(editor)
    elif command.family == "accelerate":
        multi_node = from_accelerate.port(editor)
    elif plan.keeps_starter and kept_starter.is_needed(command):
        from_mpirun_srun.port_keeping_starter(editor)
        return None
    else:
        multi_node = from_mpirun_srun.port(editor)
    review_comments.check_further_options(editor)
    for option in editor.options:
        for read in option.words[0].via:
            for write in plan.own_writes(read.name):
                if write.dead and any(word.startswith("-") for word in render(write.value).split()):
                    text = f"This branch is switched off, so it still has options of {name}."
                    plan.comment(write.span, "not-ported", text)
    return multi_node


def _missing_scripts(plan: LauncherPlan) -> Iterator[Diagnostic]:
    references = [one for one in plan.job.references if plan.is_own(one.call.span)]
    missing = [
        (one.call, f"{one.target} is {'sourced' if one.sourced else 'started'}")
        for one in references
        if not started_scripts.is_given(plan, one) and started_scripts.may_need_port(plan, one)
    ]
    named = {one.call for one in references}
    others = [call for call in plan.job.calls if plan.is_own(call.span) and call not in named]
    missing += [
        (call, f"{name} is started") for call, name in started_scripts.unread_scripts(plan, others)
    ]
    for text, call in {text: call for call, text in reversed(missing)}.items():
        yield Diagnostic.at("note", call.span, f"{text} here, but was not given and is not ported")
