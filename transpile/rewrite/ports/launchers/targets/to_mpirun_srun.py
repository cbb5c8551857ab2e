"""Writes an mpirun or srun command, which starts the ranks of all nodes from one place."""

from collections.abc import Sequence
from dataclasses import dataclass

from transpile.rewrite.ports.launchers import rank_variables, review_comments, start_commands
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.rank_environment import RankSetting, with_env
from transpile.rewrite.ports.launchers.shell_counts import ShellCount

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH")
_PER_HOST = ("HOME", "HOSTNAME", "PWD", "OLDPWD")


@dataclass(frozen=True)
class RankRequest:
    nodes: ShellCount | None
    each: ShellCount | None
    total: ShellCount | None
    settings: Sequence[RankSetting] = ()  # for the ranks

    @property
    def is_local(self) -> bool:
        return self.nodes is not None and self.nodes.number == 1


def replace(editor: CommandEditor, request: RankRequest) -> None:
    (_mpirun if editor.plan.target == "mpirun" else _srun)(editor, request)


def _mpirun(editor: CommandEditor, request: RankRequest) -> None:
    plan, quote = editor.plan, editor.place.quote
    options = [f"-np {quote(request.total.text)}"] if request.total else []
    extra: list[str] = []
    named = _hosts_of_mpich(editor)
    if request.nodes and request.nodes.text == "1" and not named:
        options.append("--oversubscribe")  # or it would refuse more ranks than cores
    else:
        hosts = plan.free_name("HOSTFILE")
        several = request.nodes and (request.nodes.number or 0) > 1
        if not named and several and not editor.command.header:
            options.append("--hostfile " + quote(f"${{{hosts}:?}}"))
        elif not named:
            options.append(f"${{{hosts}:+--hostfile {quote(f'${hosts}')}}}")
        if request.each:
            options.append("--map-by " + quote(f"ppr:{request.each.text}:node"))
        options.append("--oversubscribe")
        extra = [*named, *(f"-x {name}" for name in _forwarded(editor, request))]
        if not named and not request.is_local:
            _start_mpirun(editor, request, hosts)
    options.append("--bind-to none")
    options += ["-x " + quote(f"{one.name}={one.value}") for one in request.settings]
    editor.replace(["mpirun"], options, extra)


def _hosts_of_mpich(editor: CommandEditor) -> list[str]:
    """The options that keep the job on the hosts that it named."""
    if editor.stated("host_file"):
        text = "Where the host file has lines such as HOST:8, Open MPI needs HOST slots=8."
        editor.comment("topology", text)
    place = editor.full_name
    given = {"--host": editor.stated("hosts"), "--hostfile": editor.stated("host_file")}
    return [f"{name} {place.quote(editor.value(one, place))}" for name, one in given.items() if one]


def _start_mpirun(editor: CommandEditor, request: RankRequest, hosts: str) -> None:
    plan = editor.plan
    counted_by_slurm = request.total is not None and "SLURM_" in request.total.text
    if editor.command.header and (counted_by_slurm or rank_variables.slurm_reads(plan)):
        editor.note("it still reads Slurm's variables: submit it as before")
        return
    where = "once, on the first host of FILE, which lists one host per line"
    plan.start = f"{hosts}=FILE {start_commands.invocation(plan)}  # {where}"
    if editor.command.header:
        plan.start += "; or with sbatch as before"


def _forwarded(editor: CommandEditor, request: RankRequest) -> list[str]:
    """Ranks on other hosts get no variable but these."""
    call = editor.command.call
    names = ["PATH", *call.environment, *editor.exported]
    for layer in editor.command.before:
        names += [one.name for one in layer.options if one.kind == "assignment"]
    if unread := review_comments.unread_setup(editor):
        names += _SEARCH_PATHS
    if unread and not request.is_local:
        text = f"Other hosts get only the variables named with -x: add those of {unread}."
        editor.comment("environment", text)
    elif not request.is_local:
        editor.note("to pass a variable of your own shell to other hosts, add it to mpirun with -x")
    stated = {setting.name for setting in request.settings}
    return [name for name in dict.fromkeys(names) if name not in (*stated, *_PER_HOST)]


def _srun(editor: CommandEditor, request: RankRequest) -> None:
    quote = editor.place.quote
    counts = {"nodes": request.nodes, "ntasks": request.total, "ntasks-per-node": request.each}
    options = [f"--{name}={quote(count.text)}" for name, count in counts.items() if count]
    options.append("--kill-on-bad-exit=1")
    # Beside ALL, a value in --export would lose to an exported variable of the same name.
    editor.replace([*with_env(editor, request.settings), "srun"], [*options, "--export=ALL"])
    if other := next((d for d in editor.plan.job.directives if d.scheduler != "slurm"), None):
        text = (
            f"srun needs a Slurm job: carry over what the {other.scheduler.upper()} lines ask for."
        )
        editor.comment("topology", text)
    if header := editor.command.header:
        asked = header.topology.processes_per_node
        if not (asked and request.each and asked.number == request.each.number):
            text = "Ask in the #SBATCH lines for one task per rank, and divide the CPUs among them."
            editor.comment("topology", text)
    else:
        editor.plan.start = start_commands.batch(editor.plan, request.nodes, request.each)
