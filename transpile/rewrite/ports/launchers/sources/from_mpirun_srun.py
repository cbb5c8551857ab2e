"""mpirun or srun to torchrun, or to one another."""

import re
from collections.abc import Sequence
from dataclasses import replace

from transpile.model.launch.options import last_option
from transpile.model.launch.passed_environment import passed_variables
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import (
    containers,
    rank_counts,
    rank_environment,
    rank_variables,
    review_comments,
    start_commands,
    started_scripts,
)
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import KEEP_HINT, refusal
from transpile.rewrite.ports.launchers.program import started_program
from transpile.rewrite.ports.launchers.rank_environment import RankSetting
from transpile.rewrite.ports.launchers.script_switch import has_switch
from transpile.rewrite.ports.launchers.source_words import words_at
from transpile.rewrite.ports.launchers.start_on_each_node import MultiNodeCommand
from transpile.rewrite.ports.launchers.targets import kept_starter, to_mpirun_srun, to_torchrun
from transpile.rewrite.ports.launchers.targets.to_mpirun_srun import RankRequest

# Options that the new command expresses in its own way.
_REPLACED = ("--", "--kill-on-bad-exit", "--pernode")
_HARMLESS = (
    "--allow-run-as-root", "--oversubscribe", "--use-hwthread-cpus", "--tag-output",
    "--prtemca", "--pmixmca", "--report-bindings", "--display-map", "--quiet",
    "--display-allocation", "--timestamp-output", "--verbose", "--prefix", "--noprefix",
    "--label", "--unbuffered", "--wait", "--jobid", "--job-name", "--mpi", "--overlap",
    "-genvall", "-envall", "-prepend-rank", "-verbose", "-launcher", "--byslot", "--bycore",
    "--whole", "--hetero-nodes",
)  # fmt: skip
# They ask Slurm for machines, which a script that is started on them already has.
_OF_THE_ALLOCATION = (
    "--partition", "--account", "--qos", "--quotatype", "--reservation", "--constraint",
    "--exclude", "--exclusive", "--exact", "--cpus-per-task", "--cpus-per-gpu",
    "--mem", "--mem-per-cpu", "--mem-per-gpu", "--comment",
)  # fmt: skip
_DEVICES = ("--gres", "--gpus", "--gpus-per-node")  # they also keep concurrent steps apart
_PER_RANK_LAYOUT = (
    "--multi-prog", "--pty", "--app", "-configfile", "--rankfile", "--npersocket", "--ppr",
    "--het-group",
)  # fmt: skip
_PLACES = ("--nodelist", "--nodefile", "--relative", "--wdir", "-wdir", "--chdir")
# #SBATCH options that srun takes over, and that shape what a rank sees.
_INHERITED = ("--gpus-per-task", "--ntasks-per-gpu", "--gpu-bind", "--distribution")


def port(editor: CommandEditor) -> MultiNodeCommand | None:
    """Rewrite the command. It is returned if the script now has to be started on each node."""
    plan, source = editor.plan, editor.layer.spec.id
    containers.check_options(editor)
    _check(editor, (*_PER_RANK_LAYOUT, *_PLACES))
    per_node = _starts_nodes(editor)
    in_text = rank_variables.reads_in_text(plan, source)
    reads = rank_variables.reads_under(plan, editor.command, in_text)
    rank_variables.rename(plan, reads, source, per_node=per_node)
    request = rank_counts.rank_request(editor, per_node=per_node)
    request = replace(request, settings=rank_environment.given_variables(editor))
    if per_node:
        _check_one_per_node(editor, request)
    setup = _old_variables(editor, request, per_node=per_node)
    if plan.target == "torchrun" and per_node:
        _remove(editor, request, setup)
    elif plan.target == "torchrun":
        to_torchrun.replace(editor, request, setup)
    else:
        shim = editor.shim(setup) if setup else ""
        to_mpirun_srun.replace(editor, request)
        if shim:
            editor.put_before_program(shim)
        if plan.target == "srun" and not per_node:
            _check_for_srun(editor)
        elif source == "srun" and not editor.command.header:
            _check_without_slurm(editor, request, per_node=per_node)
        elif source == "mpich":
            text = "A program that calls MPI has to be built for Open MPI, and not for MPICH."
            editor.comment("program", text)
    if plan.target == "torchrun" and request.is_local:
        _check_only_host(editor)
    rank_environment.check_withheld(editor)
    _check_header(editor)
    idle: tuple[str, ...] = _OF_THE_ALLOCATION if plan.target == "torchrun" else ()
    idle += _DEVICES if idle and not editor.command.call.context.background else ()
    review_comments.report_dropped(editor, _REPLACED, (*_HARMLESS, *idle))
    what = "torchrun on each node" if per_node else "the ranks"
    reason = f"{plan.target} starts {what} in place of {source}"
    if per_node and plan.target == "torchrun":
        reason = f"the script starts torchrun on its own node, without {source}"
    editor.finish(reason)
    leaves = plan.target == "torchrun" and not request.is_local
    return MultiNodeCommand(editor, request, per_node) if leaves else None


def port_keeping_starter(editor: CommandEditor) -> None:
    """The launcher stays, and starts one torchrun on each node in place of the ranks."""
    plan, source = editor.plan, editor.layer.spec.id
    _check(editor, _PER_RANK_LAYOUT)
    _starts_nodes(editor)  # refuses a command that does both
    in_text = rank_variables.reads_in_text(plan, source)
    reads = rank_variables.reads_under(plan, editor.command, in_text)
    rank_variables.rename(plan, reads, source, per_node=False)
    request = rank_counts.rank_request(editor, per_node=False)
    if any(one.name.startswith("MASTER_") for one in passed_variables(editor.layer)):
        request = replace(request, settings=rank_environment.given_variables(editor))
    kept_starter.replace(editor, request, _old_variables(editor, request, per_node=False))
    editor.finish(f"{source} now starts one torchrun on each node, and that starts the ranks")


def _old_variables(editor: CommandEditor, request: RankRequest, *, per_node: bool) -> list[str]:
    """Lines that give each rank the old launcher's variables, if anything needs them."""
    if not _needs_old_names(editor, per_node=per_node):
        return []
    source = editor.layer.spec.id
    setup = rank_variables.exports(editor.plan, source)
    if source == "srun":
        setup.append("export SLURM_NODEID=$((SLURM_PROCID / SLURM_NTASKS_PER_NODE))")
        setup += _limit_per_node(editor, request)
    return [*setup, *started_program.further_old_variables(editor)]


def _check(editor: CommandEditor, unportable: Sequence[str]) -> None:
    command, target = editor.command, editor.plan.target
    for option in editor.options:
        if option.name in unportable:
            hint = f"; {KEEP_HINT}" if option.name in _PLACES and target == "torchrun" else ""
            raise refusal(editor.span, f"{option.spelling} does not carry over to {target}{hint}")
    if any(word.text == command.layer.spec.separator for word in command.started):
        raise refusal(editor.span, "it starts several programs, separated by a colon")
    unlisted = [one for one in editor.options if not one.listed and one.name != "--"]
    if command.program and command.program.kind == "command" and not command.after:
        if unclear := next((one for one in unlisted if len(one.words) > 1), None):
            reason = f"{unclear.spelling} is not known, so it is not clear where the program begins"
            raise refusal(editor.span, reason)
    if target == "torchrun" and not started_scripts.is_chore(editor.plan, command):
        started_program.refuse_mpi(editor)


def _starts_nodes(editor: CommandEditor) -> bool:
    """Whether the launcher starts torchrun on each node, and not the ranks."""
    plan, source = editor.plan, editor.layer.spec.id
    inner = [one for one in plan.commands if editor.command.holds(one)]
    if not inner:  # a chore for each node needs no launcher, once the script runs on each
        each = editor.command.topology.processes_per_node
        once = each.number == 1 if each else source == "srun" and bool(editor.command.header)
        once = once and plan.target == "torchrun"
        return once and started_scripts.is_chore(plan, editor.command)
    if not rank_variables.also_runs_as_rank(plan, source, inner):
        return True
    if plan.target == "torchrun" and not all(one.dead for one in inner):
        raise refusal(editor.span, "it starts ranks on some branches, and torchrun on others")
    return False


def _check_one_per_node(editor: CommandEditor, request: RankRequest) -> None:
    plan, source = editor.plan, editor.layer.spec.id
    if plan.target != "torchrun" and not rank_variables.reads_concept(plan, source, "node_rank"):
        return  # the tasks stay as they are
    by_default = editor.command.topology.processes_per_node
    each = request.each
    if each is None or each.number == 1:
        return
    if each.number or request.is_local or (by_default and (by_default.number or 0) > 1):
        reason = f"{source} starts {each.text} tasks on each node, and not one for torchrun"
        raise refusal(editor.span, reason)
    text = f"This takes {source} to have started one task on each node: check {each.text}."
    editor.comment("topology", text)


def _limit_per_node(editor: CommandEditor, request: RankRequest) -> list[str]:
    """Slurm's variable holds what was asked for, also where that was only a maximum."""
    limit = last_option(editor.all_options, "--ntasks-per-node")
    each = request.each.number if request.each else None
    if limit and each and (limit.text or "").isdecimal() and limit.text != str(each):
        return [f"export SLURM_NTASKS_PER_NODE={limit.text}"]
    return []


def _check_only_host(editor: CommandEditor) -> None:
    option = editor.stated("hosts") or editor.stated("host_file")
    if option and str(option.value).partition(":")[0] not in ("localhost", "127.0.0.1"):
        shown = " ".join(word.text for word in editor.written(option).words)
        text = f"The ranks ran on the first host of {shown}: start the script there."
        editor.comment("topology", text)


def _check_header(editor: CommandEditor) -> None:
    command = editor.command
    if command.header and command.family == "srun":
        for option in filter(None, (last_option(command.header.options, n) for n in _INHERITED)):
            effect = review_comments.effect_of_dropping(option, editor.plan.target)
            editor.comment("dropped-option", f"Only srun heeded #SBATCH {option}: {effect}.")


def _check_for_srun(editor: CommandEditor) -> None:
    if started_program.calls_mpi(editor):
        editor.comment("program", "If the program calls MPI, give srun your site's --mpi= option.")
    else:
        editor.note("a program that calls MPI also needs your site's --mpi= option for srun")
    if editor.stated("host_file") or editor.stated("hosts"):
        text = "Slurm now chooses the hosts: any address of rank 0 must be its first node."
        editor.comment("topology", text)


def _check_without_slurm(editor: CommandEditor, request: RankRequest, *, per_node: bool) -> None:
    plan, call = editor.plan, editor.command.call
    rank_variables.ask_for_slurm_variables(plan, rank_variables.slurm_reads(plan))
    given = [*call.environment, *(one.name for one in request.settings)]
    asks_slurm = any("slurm" in str(word).lower() for word in editor.command.started[1:])
    if not per_node and (asks_slurm or "MASTER_ADDR" not in given):
        text = (
            "The program gets Slurm's rank variables, but no node list or job id: "
            "see that it can find rank 0, as with -x MASTER_ADDR=HOST."
        )
        editor.comment("program", text)


def _needs_old_names(editor: CommandEditor, *, per_node: bool) -> bool:
    """Whether something that this port does not change may read the old rank variables."""
    plan, command = editor.plan, editor.command
    source = command.name
    inside = [command.call, *started_scripts.calls_inside(plan, command.call)]
    every = rank_variables.outside_reads(plan, rank_variables.concepts_of(plan, source))
    # What the script's own shell reads says nothing about the program.
    inner = [read for read in every if not plan.job.index.is_own(read.node)]
    old = rank_variables.reads_under(plan, command, inner)
    files = [read.span.source.path for read in old if not plan.is_own(read.span)]
    unread = [name for _, name in started_scripts.unread_scripts(plan, inside)]
    if names := [*unread, *(path.name for path in files if path and not plan.is_given(path))]:
        listed = ", ".join(dict.fromkeys(names))
        text = f"{listed} was not ported along, so it still gets the rank variables of {source}."
        if unread:
            text += f" Check that it needs no more of {source}, such as MPI."
        editor.comment("not-ported", text, todo=bool(unread))
        return True
    if plan.target == "torchrun" and any(
        one.script and one.call in inside and has_switch(plan.job, one.script, plan.target)
        for one in plan.job.references
    ):
        return True
    # A profiler fills in %q{NAME} from the rank's environment.
    filled_in = re.findall(r"%q\{(\w+)\}", " ".join(map(str, command.started)))
    named = not rank_variables.concepts_of(plan, source).keys().isdisjoint(filled_in)
    if old or per_node:
        return named and not per_node
    if plan.target == "torchrun" and started_scripts.is_chore(plan, command):
        return False
    if plan.target != "torchrun":
        return named or not started_program.calls_mpi(editor)
    return started_program.needs_old_variables(editor) or named


def _remove(editor: CommandEditor, request: RankRequest, setup: list[str]) -> None:
    """`srun torchrun` becomes torchrun, which the user starts on each node."""
    plan = editor.plan
    if setup:
        raise refusal(editor.span, "the node script that it starts must be given too")
    name = editor.full_name.span
    written = [editor.written(option) for option in editor.options]
    beside = [one for one in written if one.holder is editor.full_name.holder]
    # The launcher's name, the options beside it, and the word after those.
    following = words_at(plan.script, name.start, 2 + sum(len(one.words) for one in beside))
    end = max((one.span.end for one in beside), default=name.end)
    asked, given = _node_variables(editor), list(request.settings)
    if request.is_local:  # it is started as before, so nobody would supply them
        given += [RankSetting(one, "0" if is_rank else "1") for one, is_rank in asked.items()]
    settings = " ".join([*rank_environment.with_env(editor, given), ""]).lstrip()
    if following and following.words[-2].end == end:
        editor.edits.append(Edit(name._replace(end=following.words[-1].start), settings))
        written = [one for one in written if one not in beside]
    else:
        gap = name.source.text[name.end] == " " and not any(
            one.removal().span.start == name.end for one in beside
        )
        editor.edits.append(Edit(name._replace(end=name.end + gap), settings))
    editor.edits += [one.removal() for one in written]
    if not request.is_local:
        count = start_commands.shown(request.nodes, "NODES")
        plan.start_inputs |= {name: "K" if is_rank else count for name, is_rank in asked.items()}
        counted = ", K from 0" if "K" in plan.start_inputs.values() else ""
        plan.start = f"{start_commands.invocation(plan)}  # on each node{counted}"


def _node_variables(editor: CommandEditor) -> dict[str, bool]:
    """The new names of what a node's task reads, each with whether it is the node's rank."""
    plan, source = editor.plan, editor.layer.spec.id
    concepts = rank_variables.concepts_of(plan, source)
    names = rank_variables.new_names(plan, source, per_node=True)
    return {
        new: concepts[read.name] in ("rank", "node_rank")
        for read in rank_variables.outside_reads(plan, concepts)
        if not plan.job.index.is_own(read.node) and (new := names[read.name])
    }
