"""How a call starts a script, and whether any executable file could take the script's place."""

from collections.abc import Sequence
from dataclasses import dataclass

from transpile.model.ir.values import Field
from transpile.model.job import Call
from transpile.model.launch.batch_jobs import submission
from transpile.model.launch.layers import Layer, peel
from transpile.packs import Rules

# They start any executable file, and see the files that the script sees. `ssh` and `docker` don't.
_LOCAL_STARTERS = frozenset(
    {"exec", "command", "nohup", "env", "timeout", "time", "setsid", "nice", "stdbuf", "numactl"}
    | {"taskset", "conda", "uv", "nsys", "hipprof", "shell", "python"}
    | {"sbatch", "srun", "mpirun", "mpich", "horovodrun", "torchrun", "deepspeed", "accelerate"}
)

_MOVING_OPTIONS = ("--container", "--chdir", "--wd", "-wd")


@dataclass(frozen=True)
class ProgramStart:
    layers: tuple[Layer, ...]
    program: Field | None = None  # the file that the innermost layer executes, or reads as shell
    arguments: tuple[Field, ...] = ()
    submitted: bool = False  # by sbatch, which runs a copy

    @property
    def shell(self) -> Layer | None:
        """The shell that is given the program as its script."""
        last = self.layers[-1] if self.layers and self.program and not self.submitted else None
        return last if last and last.spec.target == "shell" else None

    @property
    def elsewhere(self) -> str | None:
        """The command or option past which other files may be seen, such as `ssh`."""
        for layer in self.layers:
            if layer.spec.id not in _LOCAL_STARTERS:
                return str(layer.command[0])
            for option in layer.options:
                if option.name.startswith(_MOVING_OPTIONS):
                    return f"{layer.command[0]} {option.spelling}"
        return None


def start_of(words: Sequence[Field], call: Call, rules: Rules) -> ProgramStart:
    layers, program = peel(words, call, rules)
    executes = not layers or layers[-1].spec.target == "command"
    if program is None or not (executes or program.kind in ("shell", "command")):
        return ProgramStart(layers)
    job = submission(program, rules)
    if job is None or job.layer.spec.id != "sbatch":
        return ProgramStart(layers, program.word, program.arguments)
    return ProgramStart((*layers, job.layer), job.script, job.arguments, submitted=True)


def detour_to(call: Call, rules: Rules) -> str | None:
    """The first command around the text of a call that may run it among other files."""
    for outer in call.ancestors():
        if not outer.builtin:
            start = start_of(outer.words, outer, rules)
            if start.elsewhere:
                return start.elsewhere
            if not (start.layers and start.layers[-1].spec.target == "shell"):
                return str(start.program or outer.words[0])
    return None
