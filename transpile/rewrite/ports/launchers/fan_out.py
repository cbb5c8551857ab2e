"""Writes an mpirun or srun command, which starts the ranks of all nodes from one place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from transpile.rewrite.ports.launchers import checks, rank_variables, starts
from transpile.rewrite.ports.launchers.draft import Amount, Editor
from transpile.rewrite.ports.launchers.environment import Variable, with_env

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH")
_PER_HOST = ("HOME", "HOSTNAME", "PWD", "OLDPWD")


@dataclass(frozen=True)
class Request:
    nodes: Amount | None
    each: Amount | None
    total: Amount | None
    settings: Sequence[Variable] = ()  # for the ranks

    @property
    def is_local(self) -> bool:
        return self.nodes is not None and self.nodes.number == 1


def replace(editor: Editor, request: Request) -> None:
    (_mpirun if editor.draft.target == "mpirun" else _srun)(editor, request)


def _mpirun(editor: Editor, request: Request) -> None:
    draft, quote = editor.draft, editor.place.quote
    options = [f"-np {quote(request.total.text)}"] if request.total else []
    extra: list[str] = []
    named = _hosts_of_mpich(editor)
    if request.nodes and request.nodes.text == "1" and not named:
        options.append("--oversubscribe")  # or it would refuse more ranks than cores
    else:
        hosts = draft.free_name("HOSTFILE")
        several = request.nodes and (request.nodes.number or 0) > 1
        if not named and several and not editor.site.header:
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


def _hosts_of_mpich(editor: Editor) -> list[str]:
    """The options that keep the job on the hosts that it named."""
    if editor.stated("host_file"):
        text = "Where the host file has lines such as HOST:8, Open MPI needs HOST slots=8."
        editor.draft.mark(editor.span, "topology", text)
    place = editor.command
    given = {"--host": editor.stated("hosts"), "--hostfile": editor.stated("host_file")}
    return [f"{name} {place.quote(editor.value(one, place))}" for name, one in given.items() if one]


def _start_mpirun(editor: Editor, request: Request, hosts: str) -> None:
    draft = editor.draft
    counted_by_slurm = request.total is not None and "SLURM_" in request.total.text
    if editor.site.header and (counted_by_slurm or rank_variables.slurm_reads(draft)):
        draft.notes.append((editor.span, "it still reads Slurm's variables: submit it as before"))
        return
    where = "once, on the first host of FILE, which lists one host per line"
    draft.start = f"{hosts}=FILE {starts.invocation(draft)}  # {where}"
    if editor.site.header:
        draft.start += "; or with sbatch as before"


def _forwarded(editor: Editor, request: Request) -> list[str]:
    """Ranks on other hosts get no variable but these."""
    call = editor.site.call
    names = ["PATH", *call.exports, *call.prefix, *editor.exported]
    for layer in editor.site.before:
        names += [one.name for one in layer.options if one.kind == "assignment"]
    if unread := checks.unread_setup(editor):
        names += _SEARCH_PATHS
    if unread and not request.is_local:
        text = f"Other hosts get only the variables named with -x: add those of {unread}."
        editor.draft.mark(editor.span, "environment", text)
    elif not request.is_local:
        text = "to pass a variable of your own shell to other hosts, add it to mpirun with -x"
        editor.draft.notes.append((editor.span, text))
    stated = {setting.name for setting in request.settings}
    return [name for name in dict.fromkeys(names) if name not in (*stated, *_PER_HOST)]


def _srun(editor: Editor, request: Request) -> None:
    quote = editor.place.quote
    counts = {"nodes": request.nodes, "ntasks": request.total, "ntasks-per-node": request.each}
    options = [f"--{name}={quote(count.text)}" for name, count in counts.items() if count]
    options.append("--kill-on-bad-exit=1")
    # Beside ALL, a value in --export would lose to an exported variable of the same name.
    editor.replace([*with_env(editor, request.settings), "srun"], [*options, "--export=ALL"])
    if other := next((d for d in editor.draft.job.directives if d.scheduler != "slurm"), None):
        text = (
            f"srun needs a Slurm job: carry over what the {other.scheduler.upper()} lines ask for."
        )
        editor.draft.mark(editor.span, "topology", text)
    if header := editor.site.header:
        asked = header.topology.processes_per_node
        if not (asked and request.each and asked.number == request.each.number):
            text = "Ask in the #SBATCH lines for one task per rank, and divide the CPUs among them."
            editor.draft.mark(editor.span, "topology", text)
    else:
        editor.draft.start = starts.batch(editor.draft, request.nodes, request.each)
