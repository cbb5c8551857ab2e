"""mpirun or srun to torchrun, or to one another."""

import re
from dataclasses import replace

from transpile.model.ir.values import render
from transpile.model.launch.argparse_spellings import spellings
from transpile.model.launch.options import last_option
from transpile.model.launch.varying_values import scheduler_questions
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import (
    rank_counts,
    rank_environment,
    rank_variables,
    review_comments,
    start_commands,
    started_scripts,
    to_mpirun_srun,
)
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.shell_counts import ShellCount
from transpile.rewrite.ports.launchers.source_words import locate, unquoted, words_at
from transpile.rewrite.ports.launchers.start_on_each_node import MultiNodeCommand
from transpile.rewrite.ports.launchers.to_mpirun_srun import RankRequest
from transpile.syntax import nodes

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
_UNPORTABLE = (
    "--multi-prog", "--pty", "--app", "-configfile", "--rankfile", "--nodelist", "--relative",
    "--wdir", "-wdir", "--chdir", "--npersocket", "--ppr", "--het-group", "--nodefile",
)  # fmt: skip
# #SBATCH options that srun takes over, and that shape what a rank sees.
_INHERITED = ("--gpus-per-task", "--ntasks-per-gpu", "--gpu-bind", "--distribution")
_PLAIN_HOST = re.compile(r"[\w.-]+")
_USES_MPI = re.compile(r"horovod|hvd|mpi4py|backend[ =]mpi\b", re.IGNORECASE)


def port(editor: CommandEditor) -> MultiNodeCommand | None:
    """Rewrite the command. It is returned if the script now has to be started on each node."""
    plan, source = editor.plan, editor.layer.spec.id
    _check(editor)
    per_node = _starts_nodes(editor)
    in_text = rank_variables.reads_in_text(plan, source)
    reads = rank_variables.reads_under(plan, editor.command, in_text)
    rank_variables.rename(plan, reads, source, per_node=per_node)
    request = rank_counts.rank_request(editor, per_node=per_node)
    request = replace(request, settings=rank_environment.given_variables(editor))
    if per_node:
        _check_one_per_node(editor, request)
    keeps_names = _needs_old_names(editor, per_node=per_node)
    setup = rank_variables.exports(plan, source) if keeps_names else []
    if keeps_names and source == "srun":
        setup.append("export SLURM_NODEID=$((SLURM_PROCID / SLURM_NTASKS_PER_NODE))")
        setup += _limit_per_node(editor, request)
    if plan.target == "torchrun" and per_node:
        _remove(editor, request, setup)
    elif plan.target == "torchrun":
        _torchrun(editor, request, setup)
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
    review_comments.report_dropped(editor, _REPLACED, _HARMLESS)
    what = "torchrun on each node" if per_node else "the ranks"
    reason = f"{plan.target} starts {what} in place of {source}"
    if per_node and plan.target == "torchrun":
        reason = f"the script starts torchrun on its own node, without {source}"
    editor.finish(reason)
    leaves = plan.target == "torchrun" and not request.is_local
    return MultiNodeCommand(editor, request, per_node) if leaves else None


def _check(editor: CommandEditor) -> None:
    command, target = editor.command, editor.plan.target
    for option in editor.options:
        if option.name in _UNPORTABLE or option.name.startswith("--container"):
            raise refusal(editor.span, f"{option.spelling} does not carry over to {target}")
    if any(word.text == command.layer.spec.separator for word in command.started):
        raise refusal(editor.span, "it starts several programs, separated by a colon")
    unlisted = [one for one in editor.options if not one.listed and one.name != "--"]
    if command.program and command.program.kind == "command" and not command.after:
        if unclear := next((one for one in unlisted if len(one.words) > 1), None):
            reason = f"{unclear.spelling} is not known, so it is not clear where the program begins"
            raise refusal(editor.span, reason)
    if target == "torchrun" and command.program and _calls_mpi(editor):
        reason = f"{command.program.name} may call MPI, which torchrun does not serve"
        raise refusal(editor.span, reason)


def _starts_nodes(editor: CommandEditor) -> bool:
    """Whether the launcher starts torchrun on each node, and not the ranks."""
    plan, source = editor.plan, editor.layer.spec.id
    inner = [one for one in plan.commands if editor.command.holds(one)]
    if not inner:
        return False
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
    command, target = editor.command, editor.plan.target
    if command.header and command.family == "srun":
        lost = [last_option(command.header.options, name) for name in _INHERITED]
        if shown := " ".join(str(one) for one in lost if one):
            text = f"srun took {shown} from the #SBATCH lines: find what {target} needs instead."
            editor.comment("dropped-option", text)


def _check_for_srun(editor: CommandEditor) -> None:
    if _calls_mpi(editor):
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


def _calls_mpi(editor: CommandEditor) -> bool:
    """Going by its name and arguments. A compiled program under mpirun most likely does."""
    command = editor.command
    compiled = command.program is not None and command.program.kind == "command"
    named = _USES_MPI.search(" ".join(map(str, command.started))) is not None
    return named or (compiled and command.family == "mpirun")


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
    names = [name for _, name in started_scripts.unread_scripts(plan, inside)]
    names += [path.name for path in files if path and not plan.is_given(path)]
    if names:
        listed = ", ".join(dict.fromkeys(names))
        text = f"{listed} was not ported along, so it still gets the variables of {source}."
        editor.comment("not-ported", text)
        return True
    # A profiler fills in %q{NAME} from the rank's environment.
    filled_in = re.findall(r"%q\{(\w+)\}", " ".join(map(str, command.started)))
    named = not rank_variables.concepts_of(plan, source).keys().isdisjoint(filled_in)
    if old or per_node:
        return named and not per_node
    if plan.target != "torchrun":
        return named or not _calls_mpi(editor)
    old_way = "MPI or OMPI_* variables" if command.family == "mpirun" else "SLURM_* variables"
    text = f"The program must take its rank from RANK and LOCAL_RANK, and not from {old_way}."
    editor.comment("program", text)
    return named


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
    settings = " ".join([*rank_environment.with_env(editor, request.settings), ""]).lstrip()
    if following and following.words[-2].end == end:
        editor.edits.append(Edit(name._replace(end=following.words[-1].start), settings))
        written = [one for one in written if one not in beside]
    else:
        editor.edits.append(Edit(name, settings.rstrip()))
    editor.edits += [one.removal() for one in written]
    if not request.is_local:
        source = editor.layer.spec.id
        concepts = rank_variables.concepts_of(plan, source)
        names = rank_variables.new_names(plan, source, per_node=True)
        count = start_commands.shown(request.nodes, "NODES")
        for read in rank_variables.outside_reads(plan, concepts):
            if not plan.job.index.is_own(read.node) and (new := names[read.name]):
                is_rank = concepts[read.name] in ("rank", "node_rank")
                plan.start_inputs[new] = "K" if is_rank else count
        counted = ", K from 0" if "K" in plan.start_inputs.values() else ""
        plan.start = f"{start_commands.invocation(plan)}  # on each node{counted}"


def _torchrun(editor: CommandEditor, request: RankRequest, setup: list[str]) -> None:
    plan, command, quote = editor.plan, editor.command, editor.place.quote
    nodes, each, inputs = request.nodes, request.each, plan.start_inputs
    address, number = _rendezvous(editor, request)
    host_file = editor.stated("host_file")
    if host_file and not request.is_local:
        hosts = plan.free_name("NODE_NAMES")
        file = editor.value(host_file)
        file = file if '"' in file else f'"{file}"'
        names = "NF && $1 !~ /^#/ && !seen[$1]++ {print $1}"
        separator = "-F '[ :]' " if editor.layer.spec.id == "mpich" else ""
        editor.prepare(f"{hosts}=($(awk {separator}'{names}' {file}))", host_file)
        nodes = nodes or ShellCount(f"${{#{hosts}[@]}}")
        address = address or f"${{{hosts}[0]}}"
    if nodes is None:
        name = rank_variables.node_count_name(plan)
        nodes = ShellCount(f"${{{name}:?}}")
        inputs[name] = "NODES"
    if each is None and request.total:
        each = request.total / nodes
        text = (
            "torchrun gives every node the same number of ranks: check that the hosts did too, "
            f"and that their number divides {request.total.text}."
        )
        editor.comment("topology", text)
    if each is None:
        name = plan.free_name("NPROC_PER_NODE")
        each = ShellCount(f"${{{name}:?}}")
        inputs[name] = "PER_NODE"
    options = [f"--nproc_per_node {quote(each.text)}"]
    if request.is_local:
        options.insert(0, "--nnodes 1" if number else "--standalone")
        review_comments.check_step_on_one_node(editor)
        _check_still_needs_slurm(editor)
    else:
        rank = plan.free_name("NODE_RANK")
        inputs[rank] = "K"
        if not address:
            name = plan.free_name("MASTER_ADDR")
            address = f"${{{name}:?}}"
            inputs[name] = "HOST_OF_NODE_0"
        options[:0] = [f"--nnodes {quote(nodes.text)}", "--node_rank " + quote(f"${{{rank}:?}}")]
        number = number or "${MASTER_PORT:-29500}"
        order = " in the host file's order" if host_file else ""
        plan.start = f"{start_commands.invocation(plan)}  # on each node, K from 0{order}"
    if number:
        options += [f"--master_addr {quote(address)}"] if address else []
        options.append(f"--master_port {quote(number)}")
    editor.replace([*rank_environment.with_env(editor, request.settings), "torchrun"], options)
    _start_program(editor, setup)
    if "OMP_NUM_THREADS" not in command.call.environment:
        text = "torchrun sets OMP_NUM_THREADS=1 unless it is set, and does not pin ranks to CPUs"
        editor.note(text)


def _check_still_needs_slurm(editor: CommandEditor) -> None:
    """A job on one node is started as before, and so it keeps its questions to Slurm."""
    plan = editor.plan
    asks_slurm = rank_variables.slurm_reads(plan) or scheduler_questions(plan.job)
    if editor.command.header and asks_slurm:
        editor.note("it still asks Slurm about its job: submit it as before")


def _rendezvous(editor: CommandEditor, request: RankRequest) -> tuple[str, str]:
    """The address and port that the ranks already use, if the script shows them."""
    plan, call = editor.plan, editor.command.call
    found = {name: f"${name}" for name in ("MASTER_ADDR", "MASTER_PORT") if name in call.exports}
    for name, export in call.prefix.items():
        node = export.writes[-1].node if export.writes else None
        written = node.value.span if isinstance(node, nodes.Assignment) else None
        own = written and editor.full_name.holder is call.node and call.span.contains(written)
        found[name] = unquoted(written.text) if written and own else render(export.value)
    for layer in editor.command.before:
        assigned = (one for one in layer.options if one.kind == "assignment")
        found |= {one.name: str(one.value) for one in assigned if one.name.startswith("MASTER_")}
    found |= {one.name: one.value for one in request.settings}
    address, number = found.get("MASTER_ADDR", ""), found.get("MASTER_PORT", "")
    inside = started_scripts.calls_inside(plan, call)
    late = {name: render(one.value) for c in inside for name, one in c.exports.items()}
    url = rank_variables.tcp_address([call, *inside])
    if url or ("MASTER_PORT" in late and not number):
        host, number = url or (late.get("MASTER_ADDR", ""), late["MASTER_PORT"])
        address = host if _PLAIN_HOST.fullmatch(host) else address
        if not number.isdecimal():
            number = "${MASTER_PORT:?}"
            plan.start_inputs["MASTER_PORT"] = "PORT"
            editor.comment("topology", "Set MASTER_PORT to the port that the program connects to.")
    elif started_scripts.unread_scripts(plan, [call, *inside]):
        reads = [read for word in editor.command.started for read in word.via]
        ports = [r.name for r in reads if r.name.upper().endswith("PORT") and r.writes]
        number = number or (f"${ports[-1]}" if ports else "")
        text = "If the program connects to tcp://HOST:PORT, torchrun must use that host and port."
        editor.comment("topology", text)
    return address, number


def _start_program(editor: CommandEditor, setup: list[str]) -> None:
    """torchrun runs Python itself: drop a plain `python`, or else add --no_python."""
    command = editor.command
    flags = [word.known_start.partition("=")[0] for word in command.started]
    own = spellings(editor.plan.rules.launchers["torchrun"])
    # torchrun stops at a flag of the program that could be short for several of its own.
    unclear = any(
        flag.startswith("--") and sum(name.startswith(flag) for name in own) > 1 for flag in flags
    )
    python = command.after[0] if command.after else None
    if python and python.command[0].text in ("python", "python3") and not setup and not unclear:
        count = 2 if python.options and python.options[0].spelling == "-u" else 1
        written = locate(editor.plan.script, python.command[0], count)
        simple = [one.spelling for one in python.options] in ([], ["-u"], ["-m"], ["-u", "-m"])
        if simple and written and command.started[0].word is not None and _is_inline(editor):
            end = written.span.end + (written.span.source.text[written.span.end] == " ")
            editor.edits.append(Edit(written.span._replace(end=end), ""))
            return
    words = ["--no_python", *(["--"] if unclear else []), *([editor.shim(setup)] if setup else [])]
    editor.put_before_program(" ".join(words))


def _is_inline(editor: CommandEditor) -> bool:
    """Whether `python` stands in the command itself, and so serves no other."""
    written = locate(editor.plan.script, editor.command.started[0])
    return written is not None and written.holder is editor.full_name.holder
