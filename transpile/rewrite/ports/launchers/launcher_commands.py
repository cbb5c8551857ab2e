"""The launcher commands of a script, each on every path that changes its words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from transpile.model.ir.option_words import lone_param
from transpile.model.ir.values import ALWAYS, Field, symbols
from transpile.model.job import Call, Job
from transpile.model.launch.layers import Layer, Program, peel
from transpile.model.launch.topology import BatchHeader, Topology, batch_header, launcher_topology
from transpile.syntax import nodes

FAMILIES = {
    "torchrun": "torchrun",
    "torch.distributed.launch": "torchrun",
    "mpirun": "mpirun",
    "mpich": "mpirun",
    "srun": "srun",
    "deepspeed": "deepspeed",
    "accelerate": "accelerate",
}
STARTERS = ("mpirun", "srun")  # the families that reach other nodes by themselves


def is_target(launcher: str, target: str) -> bool:
    """Whether a launcher is the target already. The target mpirun is Open MPI's."""
    return FAMILIES.get(launcher) == target and launcher != "mpich"


@dataclass(frozen=True, eq=False)
class LauncherCommand:
    call: Call
    words: tuple[Field, ...]
    layers: tuple[Layer, ...]  # its launchers and wrappers, the outermost first
    layer: Layer  # the launcher
    program: Program | None
    topology: Topology
    header: BatchHeader | None
    dead: bool  # it is in a branch that constants rule out

    @property
    def name(self) -> str:
        return self.layer.spec.id

    @property
    def family(self) -> str | None:
        return FAMILIES.get(self.name)

    @property
    def before(self) -> tuple[Layer, ...]:
        return self.layers[: self.layers.index(self.layer)]

    @property
    def after(self) -> tuple[Layer, ...]:
        return self.layers[self.layers.index(self.layer) + 1 :]

    @property
    def started(self) -> tuple[Field, ...]:
        """The words after the launcher's options."""
        own = [*self.layer.command, *(w for one in self.layer.options for w in one.words)]
        for outer in self.before:  # `python -m` shares its last word with the module
            own += [word for one in outer.options for word in one.words]
        last = max(index for index, word in enumerate(self.words) if word in own)
        return self.words[last + 1 :]

    def holds(self, other: LauncherCommand) -> bool:
        """Whether this launcher starts the other one."""
        if other.call is self.call:
            return other.layer in self.after
        return self.call in other.call.ancestors()


def find_commands(job: Job) -> list[LauncherCommand]:
    """Those in followed scripts too, and those that constants rule out for now."""
    header = batch_header(job, job.rules)
    live = {call.span for call in job.calls}
    dead = [replace(one, guard=ALWAYS) for one in job.dead_calls if one.span not in live]
    return [
        command
        for call in (*job.calls, *dead)
        for command in _commands_of(job, call, header, dead=call.span not in live)
    ]


def _commands_of(
    job: Job, call: Call, header: BatchHeader | None, *, dead: bool
) -> Iterator[LauncherCommand]:
    rules = job.rules
    if call.builtin or call.step:
        return
    if call.name and not rules.commands_named(call.name.rpartition("/")[2]):
        return  # no pack knows the program as a launcher or a wrapper
    for variant in call.variants(environment=False):
        words = tuple(word for word in variant.words if not _is_unset_array(job, word))
        layers, program = peel(words, call, rules)
        for layer in layers:
            asks = layer.option("--help", "-h", "--version", "-V")
            if layer.spec.role == "launcher" and not asks:
                topology = launcher_topology(layer, {}, header, rules)
                yield LauncherCommand(call, words, layers, layer, program, topology, header, dead)


def _is_unset_array(job: Job, word: Field) -> bool:
    """An array that the script fills on other paths only. No caller can pass one in."""
    param = lone_param(word.word) if word.many and word.word else None
    if param is None or job.has_unread_source:
        return False
    values = [one.value for one in job.index.assignments_to(param.name)]
    arrays = bool(values) and all(isinstance(one, nodes.ArrayLiteral) for one in values)
    written = {one.key for write in job.writes_of(param.name) for one in symbols(write.value)}
    return arrays and all(one.key not in written for one in symbols(word.value))
