"""Writes a torchrun command, which starts the ranks of one node."""

import re
import shlex
from collections.abc import Iterable
from typing import NamedTuple

from transpile.model.ir.values import Field, Text, render
from transpile.model.launch.argparse_spellings import spellings
from transpile.model.launch.varying_values import scheduler_questions
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers import (
    containers,
    rank_environment,
    rank_variables,
    review_comments,
    start_commands,
    started_scripts,
)
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan, refusal
from transpile.rewrite.ports.launchers.shell_counts import ShellCount
from transpile.rewrite.ports.launchers.source_words import locate, unquoted
from transpile.rewrite.ports.launchers.targets.to_mpirun_srun import RankRequest
from transpile.syntax import nodes

DEFAULT_PORT = "${MASTER_PORT:-29500}"
_MACRO = re.compile(r"\$(\$|local_rank\b|\{local_rank\})")
_PLAIN_HOST = re.compile(r"[\w.-]+")


class NodeLayout(NamedTuple):
    nodes: ShellCount
    each: ShellCount
    address: str  # empty if the script does not show it
    port: str  # likewise


def replace(editor: CommandEditor, request: RankRequest, setup: list[str]) -> None:
    plan, quote = editor.plan, editor.place.quote
    nodes, each, address, number = node_layout(editor, request)
    options = [f"--nproc_per_node {quote(each.text)}"]
    if request.is_local:
        options.insert(0, "--nnodes 1" if number else "--standalone")
        review_comments.check_step_on_one_node(editor)
        _check_still_needs_slurm(editor)
    else:
        rank = new_input(plan, "NODE_RANK", "K")
        address = address or new_input(plan, "MASTER_ADDR", "HOST_OF_NODE_0")
        options[:0] = [f"--nnodes {quote(nodes.text)}", f"--node_rank {quote(rank)}"]
        number = number or DEFAULT_PORT
        order = " in the host file's order" if editor.stated("host_file") else ""
        plan.start = f"{start_commands.invocation(plan)}  # on each node, K from 0{order}"
    if number:
        options += [f"--master_addr {quote(address)}"] if address else []
        options.append(f"--master_port {quote(number)}")
    settings = rank_environment.with_env(editor, request.settings)
    editor.replace([*settings, command_name(editor)], options)
    start_program(editor, setup)
    note_threads(editor)


def note_threads(editor: CommandEditor) -> None:
    if "OMP_NUM_THREADS" not in editor.command.call.environment:
        text = "torchrun sets OMP_NUM_THREADS=1 unless it is set, and does not pin ranks to CPUs"
        editor.note(text)


def new_input(plan: LauncherPlan, wanted: str, placeholder: str) -> str:
    """The read of a variable that the start command has to set."""
    return _start_input(plan, plan.free_name(wanted), placeholder)


def node_count_input(plan: LauncherPlan) -> ShellCount:
    return ShellCount(_start_input(plan, rank_variables.node_count_name(plan), "NODES"))


def _start_input(plan: LauncherPlan, name: str, placeholder: str) -> str:
    plan.start_inputs[name] = placeholder
    return f"${{{name}:?}}"


def node_layout(editor: CommandEditor, request: RankRequest) -> NodeLayout:
    """A count that the script leaves open comes from its host file, or else becomes an input."""
    plan, nodes, each = editor.plan, request.nodes, request.each
    address, number = _rendezvous(editor, request)
    host_file = editor.stated("host_file")
    if host_file and not request.is_local and not (nodes and address):
        hosts = plan.free_name("NODE_NAMES")
        file = editor.value(host_file)
        file = file if '"' in file else f'"{file}"'
        names = "NF && $1 !~ /^#/ && !seen[$1]++ {print $1}"
        separator = "-F '[ :]' " if editor.layer.spec.id == "mpich" else ""
        editor.prepare(f"{hosts}=($(awk {separator}'{names}' {file}))", host_file)
        nodes = nodes or ShellCount(f"${{#{hosts}[@]}}")
        address = address or f"${{{hosts}[0]}}"
    if nodes is None:
        nodes = node_count_input(plan)
    if each is None and request.total:
        each = request.total / nodes
        text = f"The {request.total.text} ranks are now divided evenly among the nodes"
        editor.comment("topology", f"{text}: check that each had as many before.")
    each = each or ShellCount(new_input(plan, "NPROC_PER_NODE", "PER_NODE"))
    return NodeLayout(nodes, each, address, number)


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
    for name in found if editor.place.holder is not call.node else ():
        writes = [one.span for one in call.exports[name].writes if plan.is_own(one.span)]
        if any(span.start > editor.place.span.start for span in writes):
            raise refusal(editor.place.span, f"torchrun needs {name} here: set it further up")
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
        text = "If the program is given tcp://HOST:PORT, give torchrun that address and port."
        editor.comment("topology", text)
    return address, number


def start_program(editor: CommandEditor, setup: list[str], ahead: str = "") -> None:
    """torchrun runs Python itself: drop a plain `python`, or else add --no_python.

    `ahead` is put in first: torchrun's own words, where they do not replace another launcher's.
    """
    command = editor.command
    check_arguments(editor, command.started)
    unclear = has_unclear_flag(editor.plan, command.started)
    python = command.after[0] if command.after else None
    if python and python.command[0].text in ("python", "python3") and not setup and not unclear:
        count = 2 if python.options and python.options[0].spelling == "-u" else 1
        written = locate(editor.plan.script, python.command[0], count)
        simple = [one.spelling for one in python.options] in ([], ["-u"], ["-m"], ["-u", "-m"])
        if simple and written and command.started[0].word is not None and _is_inline(editor):
            end = written.span.end + (written.span.source.text[written.span.end] == " ")
            editor.edits.append(Edit(written.span._replace(end=end), ""))
            if ahead:
                editor.put_before_program(ahead)
            return
    words = ["--no_python", *(["--"] if unclear else []), *([editor.shim(setup)] if setup else [])]
    editor.put_before_program(" ".join(filter(None, [ahead, *words])))


def has_unclear_flag(plan: LauncherPlan, arguments: Iterable[Field]) -> bool:
    """torchrun stops at a flag of the program that could be short for several of its own."""
    own = spellings(plan.rules.launchers["torchrun"])
    flags = {word.known_start.partition("=")[0] for word in arguments} - {"--", *own}
    return any(
        flag.startswith("--") and sum(name.startswith(flag) for name in own) > 1 for flag in flags
    )


def check_arguments(editor: CommandEditor, arguments: Iterable[Field]) -> None:
    """torchrun takes every argument for a template."""
    for word in arguments:
        text = "".join(piece.text for piece in word.value if isinstance(piece, Text))
        is_meant = text.startswith(("--local_rank=", "--local-rank="))
        if (macro := _MACRO.search(text)) and not is_meant:
            raise refusal(editor.span, f"torchrun would replace {macro[0]} in an argument")


def _is_inline(editor: CommandEditor) -> bool:
    """Whether `python` and its program stand beside the launcher, and so serve no other command."""
    command, script, holder = editor.command, editor.plan.script, editor.full_name.holder
    python = locate(script, command.started[0])
    program = locate(script, command.program.word) if command.program else None
    is_whole = holder is command.call.node or (program is not None and program.holder is holder)
    return python is not None and python.holder is holder and is_whole


def command_name(editor: CommandEditor) -> str:
    """torchrun, from the program's own Python if the command gives a path to that."""
    command = editor.command
    first = command.started[0]
    if command.after and command.after[0].spec.id == "python" and "/" in str(first):
        if first.text and shlex.quote(first.text) == first.text:
            return f"{first.text} -m torch.distributed.run"
        editor.note(f"torchrun is taken from PATH, and not from beside {first}")
    if container := containers.inside(command):
        text = f"torchrun runs outside the {container} container: install PyTorch there too."
        editor.comment("environment", text)
    elif any(one.step for one in started_scripts.calls_inside(editor.plan, command.call)):
        editor.note("torchrun has to be on PATH before the ranks load their own environment")
    return "torchrun"
