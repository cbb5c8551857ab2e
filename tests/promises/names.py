"""List the names that a program may rely on, as the installed `transpile` shows them."""

import json
import re
import subprocess
import sys
from pathlib import Path

TRANSPILE = Path(sys.executable).with_name("transpile")
JSON_COMMANDS = {
    "inspect": ["inspect", "rich.sbatch", "--format", "json"],
    "lint": ["lint", "rich.sbatch", "team", "--select", "all", "--format", "json"],
    "sarif": ["lint", "rich.sbatch", "--select", "all", "--format", "sarif"],
}


def printed(*arguments):
    return subprocess.run([TRANSPILE, *arguments], capture_output=True, text=True).stdout


def fields(data, path):
    """A path and its type for each value. Null has none to keep, and later may be any."""
    yield path
    if data is not None:
        yield f"{path} {type(data).__name__}"
    if isinstance(data, dict):
        for key, value in data.items():
            yield from fields(value, f"{path}.{key}")
    elif isinstance(data, list):
        for item in data:
            yield from fields(item, f"{path}[]")


def names():
    listing = printed("rules")
    found = {f"rule {name}" for name in re.findall(r"(?m)^([\w/-]+)  ", listing)}
    found |= {f"group {name}" for name in re.findall(r"(?m)^Lint rules, group (\w+)", listing)}
    for kind, entries in re.findall(r"(?m)^  (\w+): (.+)", listing):
        found |= {f"pack {kind}.{name}" for name in entries.split(", ")}
    for command, arguments in JSON_COMMANDS.items():
        found |= {f"field {one}" for one in fields(json.loads(printed(*arguments)), command)}
    return found


if __name__ == "__main__":
    found = names()
    typed = {name.rpartition(" ")[0] for name in found}  # these need no second line
    print(*sorted(found - typed), sep="\n")
