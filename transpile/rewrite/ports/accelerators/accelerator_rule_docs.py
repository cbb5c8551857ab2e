"""The rules of an accelerator port, for `transpile rules`."""

RULE_DOCS: dict[str, str] = {
    "accelerator/rename": (
        "Give a variable the target's name for the same concept.\n"
        "Reads, command prefixes, forwarding options and shell text follow, and values are "
        "converted to the target's scale, range and keys."
    ),
    "accelerator/drop": (
        "Comment out a setting that the target does not read.\n"
        "A variable that the script goes on to read stays, and is marked."
    ),
    "accelerator/variable": (
        "Mark a variable that needs a person.\n"
        "Its value belongs to one site, may be invalid on the target, or is not known to be read."
    ),
    "accelerator/toolkit": (
        "Load the target's toolkit in place of the old one.\n"
        "Old library paths are taken out of search paths; modules and other paths are marked."
    ),
    "accelerator/tool": (
        "Replace device counts and plain status calls.\n"
        "Any other use of a vendor's tool is marked, as options and output differ."
    ),
    "accelerator/container": (
        "Hand the target's devices to a container.\nThe image never converts, and is marked."
    ),
    "accelerator/slurm": (
        "Ask Slurm for the target's devices.\n"
        "Resource names and device types that each site chooses are marked."
    ),
    "accelerator/framework": (
        "Give a framework the options and variables that it needs on the target.\n"
        "Those that only the old accelerator understood go. What is not confirmed, what the "
        "target does not support, and changes that the Python code needs, are marked."
    ),
    "accelerator/tuning": (
        "Apply the tuning that is usual for a framework on the target.\n"
        "The job runs without it, so the account only offers it, unless --tune is given. "
        "A setting that the script has is left as it is."
    ),
    "accelerator/other-file": (
        "Mark a sourced or started script that needs the same port, or could not be read."
    ),
}
