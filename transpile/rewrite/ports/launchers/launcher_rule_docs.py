"""The rules of a launcher port, for `transpile rules`."""

TARGETS = ("torchrun", "mpirun", "srun")

RULE_DOCS: dict[str, str] = {
    "launcher/command": (
        "Start the same ranks with the new launcher.\n\n"
        "Options are rewritten where they were written, also in an option string, an array or "
        "text for eval. Counts, exported variables and stopping on a failed rank carry over."
    ),
    "launcher/switch": (
        "Choose the job's own branch for the new launcher.\n\n"
        "Where a variable such as LAUNCHER=mpirun already decides between launchers, only its "
        "value changes."
    ),
    "launcher/leftover": (
        "Remove a variable that served only the old launcher.\n\n"
        "One that is exported, or that another file may read, stays."
    ),
    "launcher/rank-variable": (
        "Read a rank or a count from the new launcher's variable.\n\n"
        "The variable that a value comes from decides, never the option that receives it."
    ),
    "launcher/shared-value": (
        "Give every node a value that the job worked out once.\n\n"
        "Under torchrun the script runs on each node, where a host name, a random port or a "
        "date would differ, and Slurm may not be there to ask."
    ),
    "launcher/dropped-option": (
        "Remove an option that the new launcher has no use for.\n\n"
        "A comment keeps it. One that may matter to the job is marked for a person."
    ),
    "launcher/program": (
        "Give the program its rank in the way that it reads it.\n\n"
        "Its source shows whether it needs --local-rank, the old launcher's variables, a switch "
        "or MPI. What the source does not settle is marked."
    ),
    "launcher/environment": (
        "Check variables that may not reach the ranks.\n\n"
        "mpirun forwards only the names given with -x, and those that an unread file exports "
        "are not known. Slurm's variables exist only inside a Slurm job."
    ),
    "launcher/cadence": (
        "Check a line that now runs more often, or less.\n\n"
        "A torchrun script runs on every node; an mpirun or srun script runs once."
    ),
    "launcher/topology": (
        "Check a count or an address that the script does not state.\n\n"
        "torchrun starts the same number of ranks on each node, and they meet at one address."
    ),
    "launcher/not-ported": (
        "Port this by hand.\n\n"
        "It belongs to another launcher, lies in a branch that constants rule out, or is a "
        "script that was not given."
    ),
}
