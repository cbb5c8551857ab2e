"""What a script needs in order to be started: the launchers that it names, and its inputs."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum

from transpile.model.interpret.analysis import analyze
from transpile.model.ir.values import Text, leaves
from transpile.model.job import Job
from transpile.model.launch.launches import launches
from transpile.verify.ranks.inside.main import MPICH, OPEN_MPI, TORCH_MODULES


class InputRole(Enum):
    """What an input stands for. The values are the names that the model gives them."""

    NODES = "nodes"
    PER_NODE = "processes_per_node"
    RANKS = "world_size"
    NODE_RANK = "node_rank"
    ADDRESS = "master_address"
    PORT = "master_port"
    HOST_FILE = "host_file"


_COMMON_NAMES = {
    InputRole.NODES: r"N_?NODES?|NUM_(NODES|MACHINES|HOSTS)|NODES|NODE_(NUM|COUNT)|PET_NNODES",
    InputRole.PER_NODE: r"\w*(PROCS?|GPUS?|NPUS?|TASKS|RANKS)_PER_(NODE|HOST)|NPROC",
    InputRole.RANKS: r"NP|NTASKS",
    InputRole.NODE_RANK: r"(PET_)?(NODE|MACHINE)_?(RANK|ID|INDEX)",
    InputRole.ADDRESS: r"(PET_)?((MASTER|MAIN|HEAD|RDZV)(_NODE)?_(ADDR(ESS)?|IP|HOST)"
    r"|HEAD_NODE|MASTER)",
    InputRole.PORT: r"(PET_)?(MASTER|MAIN|RDZV)_PORT",
    InputRole.HOST_FILE: r"\w*(HOST|NODE|MACHINE)_?FILE",
}
_PLATFORM = {"RANK": InputRole.NODE_RANK, "WORLD_SIZE": InputRole.NODES}
_LAUNCHERS = {
    **dict.fromkeys(("torchrun", *TORCH_MODULES), "torchrun"),
    **dict.fromkeys((*OPEN_MPI, *MPICH), "mpirun"),
    **{name: name for name in ("srun", "sbatch")},
}
# By launcher: the variable of a task's local rank, and its others.
_TASK_VARIABLES = {
    "mpirun": ("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    "srun": ("SLURM_LOCALID", "SLURM_PROCID", "SLURM_NODEID"),
    "mpiexec.hydra": ("MPI_LOCALRANKID", "PMI_RANK"),
    "torchrun": ("LOCAL_RANK", "RANK"),
}
# The variables that state the rank, the local rank, the world size, the ranks of a node,
# the node's rank, and the number of nodes.
RANK_FACTS = (
    ("RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID", "PMI_RANK"),
    ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID", "MPI_LOCALRANKID"),
    ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_NTASKS", "PMI_SIZE"),
    ("LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_NTASKS_PER_NODE", "MPI_LOCALNRANKS"),
    ("GROUP_RANK", "NODE_RANK", "SLURM_NODEID"),
    ("GROUP_WORLD_SIZE", "NNODES", "SLURM_NNODES"),
)
_FIRST_MARK = 50001


@dataclass(frozen=True)
class Requirements:
    inputs: frozenset[str]  # variables, and arguments by number
    roles: dict[str, InputRole]
    launchers: frozenset[str]  # torchrun, deepspeed, mpirun, srun or sbatch
    is_batch_script: bool
    exports: frozenset[str] = frozenset()

    @property
    def fans_out(self) -> bool:
        return not self.launchers <= {"torchrun"}

    @property
    def rank_givers(self) -> list[str]:
        """The launchers whose variables for a rank it reads, the likeliest first."""
        read = {name: self.inputs.intersection(own) for name, own in _TASK_VARIABLES.items()}
        return sorted(filter(read.__getitem__, read), key=lambda name: -len(read[name]))

    @property
    def started_by(self) -> str | None:
        """The launcher from which a rank script or a node script takes its rank."""
        others = [name for name in self.rank_givers if name not in self.launchers]
        return others[0] if others and not (self.fans_out or self.is_batch_script) else None

    @property
    def is_node_script(self) -> bool:
        local = {names[0] for launcher, names in _TASK_VARIABLES.items() if launcher != "torchrun"}
        return "torchrun" in self.launchers and self.inputs.isdisjoint(local)


def shell_requirements(job: Job) -> Requirements:
    texts = [
        leaf.text
        for call in job.calls
        if not call.builtin and not call.step
        for word in call.words
        for leaf in leaves(word.value)
        if isinstance(leaf, Text)
    ]
    named = {one.name: _role_by_name(one.name, one.stored_in or "") for one in job.inputs}
    roles = {name: role for name, role in named.items() if role} | dict(_roles_by_use(job))
    batch = any(one.scheduler == "slurm" and one.effective for one in job.directives)
    exports = frozenset(name for call in job.calls for name in call.exports)
    launchers = launchers_in(texts) | set(_library_launchers(job))
    return Requirements(frozenset(named), roles, launchers, batch, exports)


def _library_launchers(job: Job) -> Iterator[str]:
    """Their names are also those of packages and folders, so only a command counts."""
    for launch in launches(job, job.rules, environment=False):
        for layer in launch.launchers:
            if layer.spec.id in ("deepspeed", "accelerate"):
                yield "torchrun" if layer.started == "node" else "deepspeed"


def python_requirements(code: bytes) -> Requirements:
    """There is no model of Python, so inputs are known by their names. Raises SyntaxError."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = list(ast.walk(ast.parse(code)))
    remarks = {node.value for node in tree if isinstance(node, ast.Expr)}
    texts = [node.value for node in tree if isinstance(node, ast.Constant) and node not in remarks]
    keys = [key for node in tree for key in _looked_up(node) if isinstance(key, ast.Constant)]
    inputs = {key.value for key in keys if isinstance(key.value, str) and key.value.isidentifier()}
    inputs.update(re.findall(r"\$\{?([A-Z]\w*)", " ".join(map(str, texts))))  # in text for a shell
    roles = {name: role for name in inputs if name.isupper() and (role := _role_by_name(name))}
    launchers = launchers_in(text for text in texts if isinstance(text, str))
    if launchers == {"torchrun"}:  # as on the platforms that count nodes by these names
        roles |= {name: role for name, role in _PLATFORM.items() if name in inputs}
    return Requirements(frozenset(inputs), roles, launchers, b"\n#SBATCH" in code)


def _looked_up(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        return [node.slice]
    return node.args[:1] if isinstance(node, ast.Call) else []


def launchers_in(texts: Iterable[str]) -> frozenset[str]:
    names = {os.path.basename(word) for text in texts for word in text.split()}
    return frozenset(_LAUNCHERS[name] for name in names if name in _LAUNCHERS)


def _role_by_name(*names: str) -> InputRole | None:
    if names[0].startswith(("SLURM", "OMPI_")):
        return None
    fitting = (
        r for n in names for r, pattern in _COMMON_NAMES.items() if re.fullmatch(pattern, n, re.I)
    )
    return next(fitting, None)


def _roles_by_use(job: Job) -> Iterator[tuple[str, InputRole]]:
    """Gives each input a number of its own, and looks for it among the launchers' options.

    If the model errs here, the original gets inputs with which it fails, and is not verified.
    """
    values = {}
    for mark, given in enumerate(job.inputs, _FIRST_MARK):
        choices = [text for text in given.tested_against if text and not text.isdigit()]
        if not given.name.startswith(("SLURM", "OMPI_")) and not (choices and given.default):
            values[given.name] = choices[0] if choices else str(mark)
    last = max((int(name) for name in values if name.isdigit()), default=0)
    marked = analyze(
        job.script,
        args=[values.get(str(place), "") for place in range(1, last + 1)],
        env={name: text for name, text in values.items() if name.isidentifier()},
        rules=job.rules,
        project=job.project,
    )
    names = {text: name for name, text in values.items() if text.isdigit()}
    roles = {role.value: role for role in InputRole}
    for launch in launches(marked, job.rules, every_path=False):
        for layer in launch.launchers:
            for concept, setting in launch.topology_of(layer).settings().items():
                if concept in roles and setting.text in names and setting.given_by != "derived":
                    yield names[setting.text], roles[concept]
