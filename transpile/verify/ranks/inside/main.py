"""Runs the stand-in for the launcher that is named first among the arguments."""

import json
import os
import sys

from .cluster import SITE, Caller, LauncherCall, Rejected, SimulatedSite, Unknown

OPEN_MPI = ("mpirun", "mpiexec", "orterun", "mpirun.openmpi", "mpiexec.openmpi")
MPICH = ("mpiexec.hydra", "mpirun.mpich", "mpiexec.mpich")
SLURM = ("srun", "sbatch", "scontrol")
TORCH_MODULES = ("torch.distributed.run", "torch.distributed.launch")
DEEPSPEED = ("deepspeed", "ds")
ACCELERATE = ("accelerate", "accelerate-launch")


def main() -> int:
    path, *words = sys.argv[1:]
    with open(SITE) as site:
        caller = Caller(SimulatedSite(*json.load(site)), _environment(), words)
    name = os.path.basename(path)
    if name in SLURM and not caller.site.slurm:
        print(f"{name}: there is no Slurm on these hosts", file=sys.stderr)
        return 127
    try:
        return _stand_in(caller, path, words)
    except Rejected as error:
        caller.log(LauncherCall(name, rejected=str(error)))
    except Unknown as error:
        caller.log(LauncherCall(name, unknown=str(error)))
    return 1


def _stand_in(caller: Caller, path: str, words: list[str]) -> int:
    """Each is imported by need: a job starts them many times."""
    folder, name = os.path.split(path)
    if words in (["--version"], ["-V"]):
        return 0
    if name in SLURM:
        from .slurm import sbatch, scontrol, srun

        return {"srun": srun, "sbatch": sbatch, "scontrol": scontrol}[name](caller, words)
    if name in (*OPEN_MPI, *MPICH):
        from .mpich import is_mpich, mpiexec
        from .open_mpi import mpirun

        is_hydra = name in MPICH or (caller.site.mpich and is_mpich(words))
        return (mpiexec if is_hydra else mpirun)(caller, words)
    python = os.path.join(folder, "python")
    if "." in name:  # a module, whose interpreter comes first
        python, *words = words
    if name in (*DEEPSPEED, "deepspeed.launcher.runner"):
        from .deepspeed import deepspeed

        return deepspeed(caller, words, python)
    if name in (*ACCELERATE, "accelerate.commands.launch"):
        from .accelerate import launch

        return launch(caller, words[name == "accelerate" :], python)
    from .torchrun import torchrun

    return torchrun(caller, words, python, legacy=name == "torch.distributed.launch")


def _environment() -> dict[str, str]:
    """As it was given: Python adds to its own."""
    with open("/proc/self/environ", "rb") as given:
        pairs = os.fsdecode(given.read()).split("\0")
    return dict(pair.split("=", 1) for pair in pairs if "=" in pair)
