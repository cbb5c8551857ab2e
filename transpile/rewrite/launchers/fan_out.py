"""Writes an mpirun or srun command, which starts the ranks of all nodes from one place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from transpile.rewrite.launchers import checks, starts
from transpile.rewrite.launchers.draft import Amount, Editor

_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH")
_PER_HOST = ("HOME", "HOSTNAME", "PWD", "OLDPWD")


@dataclass(frozen=True)
class Request:
    nodes: Amount | None
    each: Amount | None
    total: Amount | None
    settings: Sequence[str] = ()  # NAME=value, for the ranks


def replace(editor: Editor, request: Request) -> None:
    (_mpirun if editor.draft.target == "mpirun" else _srun)(editor, request)


def _mpirun(editor: Editor, request: Request) -> None:
    draft, quote = editor.draft, editor.place.quote
    options = [f"-np {quote(request.total.text)}"] if request.total else []
    extra: list[str] = []
    if request.nodes and request.nodes.number == 1:
        options.append("--oversubscribe")  # or it would refuse more ranks than cores
    else:
        hosts = draft.free_name("HOSTFILE")
        if request.nodes and request.nodes.number and not editor.site.header:
            options.append("--hostfile " + quote(f"${{{hosts}:?}}"))
        else:
            options.append(f"${{{hosts}:+--hostfile {quote(f'${hosts}')}}}")
        if request.each:
            options.append("--map-by " + quote(f"ppr:{request.each.text}:node"))
        options.append("--oversubscribe")
        extra = [f"-x {name}" for name in _forwarded(editor, request)]
        draft.start = (
            f"{hosts}=FILE {starts.invocation(draft)}"
            "  # once, on the first host of FILE, which lists one host per line"
        )
        if editor.site.header:
            draft.start += "; or with sbatch as before"
    options += ["--bind-to none", *(f"-x {quote(one)}" for one in request.settings)]
    editor.replace("mpirun", options, extra)


def _forwarded(editor: Editor, request: Request) -> list[str]:
    """Ranks on other hosts get no variable but these."""
    call = editor.site.call
    names = ["PATH", *call.exports, *call.prefix]
    for layer in editor.site.before:
        names += [one.name for one in layer.options if one.kind == "assignment"]
    if unread := checks.unread_setup(editor):
        names += _SEARCH_PATHS
        text = f"Other hosts get only the variables named with -x: add those that {unread} sets."
        editor.draft.mark(editor.span, "environment", text)
    text = "to pass a variable of your own shell to other hosts, add it to mpirun with -x"
    editor.draft.notes.append((editor.span, text))
    stated = {setting.partition("=")[0] for setting in request.settings}
    return [name for name in dict.fromkeys(names) if name not in (*stated, *_PER_HOST)]


def _srun(editor: Editor, request: Request) -> None:
    quote = editor.place.quote
    counts = {"nodes": request.nodes, "ntasks": request.total, "ntasks-per-node": request.each}
    options = [f"--{name}={quote(count.text)}" for name, count in counts.items() if count]
    options.append("--kill-on-bad-exit=1")
    extra = []
    # --export splits at commas, so it takes only values that cannot hold one.
    if all(one.startswith(("MASTER_ADDR=", "MASTER_PORT=")) for one in request.settings):
        options.append("--export=" + quote(",".join(("ALL", *request.settings))))
    else:
        options.append("--export=ALL")
        extra = checks.moved_settings(editor)
    editor.replace(" ".join([*extra, "srun"]), options)
    if header := editor.site.header:
        asked = header.topology.processes_per_node
        if not (asked and request.each and asked.number == request.each.number):
            text = "Ask in the #SBATCH lines for one task per rank, and divide the CPUs among them."
            editor.draft.mark(editor.span, "topology", text)
    else:
        editor.draft.start = starts.batch(editor.draft, request.nodes, request.each)
