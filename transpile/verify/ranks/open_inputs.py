"""Values for the inputs that a port takes in place of something that the original worked out.

A date or a random number that was drawn once for the job has to be given to each node. The port
is right if there is a value with which its ranks get what the original's got.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

from transpile.verify.inside.start import DRAW
from transpile.verify.recording import Run
from transpile.verify.results import Difference


def assigned_in(run: Run) -> dict[str, str]:
    """The first value that each variable got."""
    words = [command.words[0] for command in reversed(run.commands) if len(command.words) == 1]
    return {name: value for name, _, value in (word.partition("=") for word in words) if value}


def first_guesses(names: Iterable[str], original: Run) -> dict[str, str]:
    """What the original gave a variable of that name; else a number that is easy to find again."""
    assigned = assigned_in(original)
    return {name: assigned.get(name, str(mark)) for mark, name in enumerate(names, DRAW)}


def improved(guesses: Mapping[str, str], differences: Sequence[Difference]) -> dict[str, str]:
    """Where a guess turns up in a rank, what the original has in its place."""
    names = {text: name for name, text in guesses.items()}
    better: dict[str, str] = {}
    for difference in differences if names else ():
        for old, new in zip(difference.original or (), difference.converted or (), strict=False):
            parts = re.split(f"({'|'.join(map(re.escape, names))})", new)
            found = re.fullmatch("(.+?)".join(map(re.escape, parts[::2])), old)
            if found and old != new:
                for guess, value in zip(parts[1::2], found.groups(), strict=True):
                    better.setdefault(names[guess], value)
    return {**guesses, **better}
