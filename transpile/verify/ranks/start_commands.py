"""How each script is started: as a port's account says, or else as its own text suggests."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from transpile.verify.ranks.inside.cluster import MOST_HOSTS
from transpile.verify.ranks.requirements import InputRole, Requirements
from transpile.verify.stubbed_system import ScriptFile

HOST_FILE = "/etc/hostfile"
NODE_RANK = "\0"  # in a start's words, until each host puts its own number there
_PLACEHOLDERS = {
    "NODES": InputRole.NODES,
    "PER_NODE": InputRole.PER_NODE,
    "RANKS": InputRole.RANKS,
    "K": InputRole.NODE_RANK,
    **dict.fromkeys(("HOST", "FIRST_HOST", "HOST_OF_NODE_0"), InputRole.ADDRESS),
    "PORT": InputRole.PORT,
    "FILE": InputRole.HOST_FILE,
    "HOSTFILE": InputRole.HOST_FILE,
}
_PLACEHOLDER = re.compile(rf"(?<![\w$])({'|'.join(_PLACEHOLDERS)})(?![\w=])")
_ALLOCATION = "sbatch --nodes=NODES --ntasks-per-node=PER_NODE --gpus-per-node=PER_NODE --wrap"
_MEETING = "MASTER_ADDR=HOST MASTER_PORT=PORT"
# What starts a script that takes its rank from each launcher.
_AROUND = {
    "torchrun": "torchrun --nnodes NODES --node_rank K --nproc_per_node PER_NODE"
    " --master_addr HOST --master_port PORT --no_python",
    "mpirun": "mpirun --hostfile HOSTFILE --map-by ppr:PER_NODE:node --oversubscribe",
    "mpiexec.hydra": "mpiexec.hydra -f HOSTFILE -ppn PER_NODE",
    "srun": "srun --nodes=NODES --ntasks-per-node=PER_NODE",
}


@dataclass(frozen=True)
class JobLayout:
    """The size of a job, and where it runs."""

    hosts: Sequence[str]
    per_host: int
    port: str = "29500"
    job_variables: Mapping[str, str] = field(default_factory=dict)  # Slurm's

    def value(self, role: InputRole) -> str:
        return {
            InputRole.NODES: str(len(self.hosts)),
            InputRole.PER_NODE: str(self.per_host),
            InputRole.RANKS: str(len(self.hosts) * self.per_host),
            InputRole.NODE_RANK: NODE_RANK,
            InputRole.ADDRESS: self.hosts[0],
            InputRole.PORT: self.port,
            InputRole.HOST_FILE: HOST_FILE,
        }[role]

    def filled(self, word: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self.value(_PLACEHOLDERS[found[0]]), word)


@dataclass(frozen=True)
class Start:
    inputs: Mapping[str, str]  # variables, and arguments by number
    around: Sequence[str] = ()  # the words ahead of the script, such as `sbatch`
    hosts: Sequence[str] = ()  # if it is started on each of them, and not once
    open_inputs: Sequence[str] = ()  # whose values have to be found out

    @property
    def variables(self) -> dict[str, str]:
        return {name: text for name, text in self.inputs.items() if not name.isdigit()}

    @property
    def arguments(self) -> tuple[str, ...]:
        count = max((int(name) for name in self.inputs if name.isdigit()), default=0)
        return tuple(self.inputs.get(str(place), "") for place in range(1, count + 1))

    def given(self, values: Mapping[str, str]) -> Start:
        """With the user's values, for all but the node's rank."""
        own = {name: text for name, text in self.inputs.items() if text == NODE_RANK}
        return replace(self, inputs={**self.inputs, **values, **own})

    def variable_on(self, host: str, name: str) -> str | None:
        number = self.hosts.index(host) if host in self.hosts else 0
        return self.inputs[name].replace(NODE_RANK, str(number)) if name in self.inputs else None

    def commands(self, script: ScriptFile) -> list[str]:
        """One for each host that is simulated."""
        command = self._command(script)
        turns = range(max(len(self.hosts[:MOST_HOSTS]), 1))
        return [shlex.join(word.replace(NODE_RANK, str(k)) for word in command) for k in turns]

    def described(self, script: ScriptFile) -> str:
        words = [word.replace(NODE_RANK, "K") for word in self._command(script)[1:]]
        return shlex.join(words) + (f" on each of {len(self.hosts)} hosts" if self.hosts else "")

    def _command(self, script: ScriptFile) -> list[str]:
        own, around = [f"./{script.name}", *self.arguments], list(self.around)
        if around[:1] == ["mpirun"]:  # whoever starts a script so has to forward its inputs
            around[1:1] = [word for name in self.variables for word in ("-x", name)]
        if around != ["sbatch"]:
            own.insert(0, "python3" if script.is_python else "bash")
        if "--wrap" in around:
            own = [shlex.join(own)]
        return ["env", *(f"{n}={text}" for n, text in self.variables.items()), *around, *own]

    def on_each_host(self, requirements: Requirements, layout: JobLayout) -> Start:
        """With the inputs that tell the nodes apart, and bring them together."""
        roles = requirements.roles.items()
        own = {name: NODE_RANK for name, role in roles if role is InputRole.NODE_RANK}
        addresses = {name: layout.hosts[0] for name, role in roles if role is InputRole.ADDRESS}
        return Start({**addresses, **self.inputs, **own}, (), layout.hosts)


def starts_of_original(
    requirements: Requirements, inputs: Mapping[str, str], layout: JobLayout
) -> list[Start]:
    """The likeliest first."""
    if requirements.is_batch_script:
        return [Start(inputs, ["sbatch"])]
    if requirements.started_by:
        tasks = replace(layout, per_host=1) if requirements.is_node_script else layout
        return [_under(requirements.started_by, inputs, tasks, meets=False)]
    if requirements.fans_out and any(name.startswith("SLURM") for name in requirements.inputs):
        return [_in_allocation(requirements, inputs, layout), Start(inputs)]
    return [Start(inputs)]


def _in_allocation(requirements: Requirements, inputs: Mapping[str, str], job: JobLayout) -> Start:
    each = 1 if "torchrun" in requirements.launchers else job.per_host
    return Start(inputs, _filled(_ALLOCATION, replace(job, per_host=each)))


def starts_of_port(
    requirements: Requirements, original: Requirements, was: Start, layout: JobLayout, meets: bool
) -> list[Start]:
    """For a port made by hand, the likeliest first.

    `meets`: the original's launcher gave its ranks an address.
    """
    inputs = {name: layout.value(role) for name, role in requirements.roles.items()}
    inputs = {name: text for name, text in inputs.items() if name not in original.inputs}
    inputs |= {
        n: text for n, text in was.inputs.items() if n in requirements.inputs or text != NODE_RANK
    }
    if original.started_by and not original.is_node_script:
        launchers, tasks = requirements.rank_givers, layout
    elif original.started_by or (requirements.started_by and requirements.is_node_script):
        launchers = [name for name in requirements.rank_givers if name != "torchrun"]
        tasks = replace(layout, per_host=1)
    else:
        launchers, tasks = [], layout
    under = [_under(name, _on_the_first_host(inputs), tasks, meets) for name in launchers]
    return [*under, _by_itself(requirements, inputs, layout)]


def _by_itself(requirements: Requirements, inputs: dict[str, str], layout: JobLayout) -> Start:
    off_slurm = {n: text for n, text in layout.job_variables.items() if n in requirements.inputs}
    if len(layout.hosts) > 1 and not requirements.fans_out:
        return Start(off_slurm | inputs).on_each_host(requirements, layout)
    inputs = _on_the_first_host(inputs)
    if requirements.is_batch_script:
        return Start(inputs, ["sbatch"])
    if "srun" in requirements.launchers:
        return _in_allocation(requirements, inputs, layout)
    return Start(off_slurm | inputs)


def start_as_listed(command: str, name: str, was: Start, layout: JobLayout) -> Start:
    """Follows the command in a port's account, which names the script `name`."""
    text, _, remark = command.partition("  # ")
    words = shlex.split(text)
    settings = list(takewhile(re.compile(r"\w+=").match, words))
    end = max(at for at, word in enumerate(words) if name in word or shlex.quote(name) in word)
    around = words[len(settings) : end - (words[end - 1] == "bash")]
    inputs = {n: text for n, text in was.inputs.items() if text != NODE_RANK or n.isdigit()}
    unknown = []
    for variable, _, value in (setting.partition("=") for setting in settings):
        if value == "$(cat FILE)":
            inputs[variable] = "\n".join(layout.hosts)
        elif value != "VALUE":
            inputs[variable] = layout.filled(value)
        elif variable in layout.job_variables:
            inputs[variable] = layout.job_variables[variable]
        elif variable not in inputs:
            unknown.append(variable)
    around = [layout.filled(word) for word in around]
    if "on each node" not in remark:
        return Start(_on_the_first_host(inputs), around, (), unknown)
    inputs |= {name: text for name, text in was.inputs.items() if text == NODE_RANK}
    return Start(inputs, around, layout.hosts, unknown)


def _on_the_first_host(inputs: Mapping[str, str]) -> dict[str, str]:
    return {name: text.replace(NODE_RANK, "0") for name, text in inputs.items()}


def _under(launcher: str, inputs: Mapping[str, str], layout: JobLayout, meets: bool) -> Start:
    around = _filled(_AROUND[launcher], layout)
    if launcher == "torchrun":
        return Start(inputs, around, layout.hosts)
    meeting = dict(word.split("=") for word in _filled(_MEETING, layout) if meets)
    return Start({**meeting, **inputs}, around)


def _filled(template: str, layout: JobLayout) -> list[str]:
    return [layout.filled(word) for word in template.split()]
