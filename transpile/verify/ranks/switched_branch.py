"""What a job's own branch for another launcher may do differently: its authors chose that.

The ranks, their program and its other arguments still have to be the same.
"""

import os
import re
from collections.abc import Iterator, Sequence

from transpile.verify.ranks.simulation import Simulation
from transpile.verify.results import Difference

_TELLS_THE_RANK = re.compile(r"--((local[-_])?rank|world[-_]size|dist[-_]url|init[-_]method)(=|$)")


def is_its_own_choice(difference: Difference) -> bool:
    if difference.aspect == "argv":
        old, new = (_split(one or ()) for one in (difference.original, difference.converted))
        return old[1] == new[1]
    return difference.aspect == "environment"


def why_unusable(original: Simulation) -> str:
    """Why this run leaves the other branch nothing to be held to."""
    for rank in original.ranks:
        if _is_unrun_script(rank.launch.argv):
            return f"{' '.join(rank.launch.argv[:2])} finds no script"
    tasks = {(entry.key, task.rank) for entry in original.entries for task in entry.tasks}
    started = {(one.entry.key, one.task.rank) for one in original.ranks if one.entry and one.task}
    is_partial = any(key == other for key, _ in tasks - started for other, _ in started)
    return "only some ranks start their program" * is_partial


def _is_unrun_script(argv: Sequence[str]) -> bool:
    return os.path.basename(argv[0]) in ("bash", "sh") or argv[0].endswith(".sh")


def notes(choices: Sequence[Difference]) -> Iterator[str]:
    arguments = [one for one in choices if one.aspect == "argv"]
    old = {word for one in arguments for word in _split(one.original or ())[0]}
    new = {word for one in arguments for word in _split(one.converted or ())[0]}
    variables = {one.name for one in choices if one.aspect == "environment"}
    for verb, names in (("does without", old - new), ("adds", new - old), ("changes", variables)):
        if names:
            yield f"the job's own branch {verb} {', '.join(sorted(names))}"


def _split(argv: Sequence[str]) -> tuple[list[str], list[str]]:
    """The wrapper and the options that tell a rank its place; and the rest, from the script on."""
    start = next((at for at, word in enumerate(argv) if word.endswith(".py") or word == "-m"), 0)
    placing = [word for word in argv[:start][:1] if word != "python"]
    rest, words = [], iter(argv[start:])
    for word in words:
        if not _TELLS_THE_RANK.match(word):
            rest.append(word)
            continue
        placing.append(word.partition("=")[0])
        if "=" not in word:
            next(words, None)
    return placing, rest
