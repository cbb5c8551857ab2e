"""Reads the options of srun and sbatch."""

import shlex
from collections.abc import Sequence
from itertools import takewhile

from .cluster import Rejected, Unknown

Options = dict[str, str]  # by long name; a switch has an empty value

_VALUES = """account acctg-freq array bb bbf bcast-exclude begin chdir cluster-constraint clusters
    comment constraint core-spec cores-per-socket cpu-bind cpu-freq cpus-per-gpu cpus-per-task
    deadline delay-boot dependency distribution epilog error exclude export extra-node-info gid
    gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input
    job-name jobid licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu
    mincpus mpi network nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node
    ntasks-per-socket open-mode output partition power prefer priority profile prolog qos relative
    reservation signal slurmd-debug sockets-per-node switches task-epilog thread-spec threads
    threads-per-core time time-min tmp uid wait-all-nodes wait-for-children wckey wrap accel-bind
    kill-on-invalid-dep quotatype container container-image container-mounts container-workdir
    container-name container-env""".split()
# Some may have a value, which must then be attached.
_SWITCHES = """bcast compress contiguous disable-status exact exclusive get-user-env hold ignore-pbs
    immediate kill-on-bad-exit label nice no-kill no-requeue overcommit overlap oversubscribe
    parsable propagate pty quiet quit-on-interrupt reboot requeue resv-ports send-libs spread-job
    unbuffered use-min-nodes verbose whole x11 container-writable container-readonly
    container-mount-home no-container-mount-home container-remap-root no-container-remap-root
    container-entrypoint no-container-entrypoint""".split()
_ALIASES = {"tasks-per-node": "ntasks-per-node", "cpu_bind": "cpu-bind", "mem_bind": "mem-bind"}
_LETTERS = dict(
    pair.split("=")
    for pair in """A=account a=array B=extra-node-info b=begin C=constraint c=cpus-per-task D=chdir
    d=dependency e=error G=gpus H=hold I=immediate i=input J=job-name K=kill-on-bad-exit k=no-kill
    L=licenses l=label M=clusters m=distribution N=nodes n=ntasks O=overcommit o=output p=partition
    Q=quiet q=qos r=relative S=core-spec s=oversubscribe T=threads t=time u=unbuffered v=verbose
    W=wait w=nodelist X=disable-status x=exclude""".split()
)


def read_options(words: Sequence[str], *, batch: bool) -> tuple[Options, list[str]]:
    """The options, of which the last counts, and the command after them."""
    values = {*_VALUES, *([] if batch else ["wait"])}
    options: Options = {}
    rest = list(words)
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        if word.startswith("--"):
            spelled, attached, value = word[2:].partition("=")
            name = _long_name(spelled)
        elif word[1:2] in _LETTERS:
            name, attached, value = _LETTERS[word[1]], word[2:], word[2:]
            if attached and name not in values and word[1] not in "KkI":
                rest.insert(0, f"-{attached}")
        else:
            raise Unknown(f"the option {word} is not simulated")
        if name in values and not attached:
            if not rest:
                raise Rejected(f"{word} has no value")
            value = rest.pop(0)
        options[name] = value
    return options, rest


def _long_name(spelled: str) -> str:
    names = [*_VALUES, *_SWITCHES, "wait"]
    spelled = _ALIASES.get(spelled, spelled)
    fitting = [spelled] if spelled in names else [n for n in names if n.startswith(spelled)]
    if len(fitting) != 1:
        raise Unknown(f"the option --{spelled} is not simulated")
    return fitting[0]


def read_directives(script: str) -> Options:
    """Those ahead of the first command."""
    head = takewhile(lambda line: line.lstrip()[:1] in ("", "#"), script.splitlines())
    words = []
    for line in head:
        try:
            words += shlex.split(line[7:], comments=True) if line.startswith("#SBATCH") else []
        except ValueError:
            raise Rejected(f"a quote is not closed in {line}") from None
    options, rest = read_options(words, batch=True)
    if rest:
        raise Unknown(f"`{rest[0]}` in an #SBATCH line is not simulated")
    return options
