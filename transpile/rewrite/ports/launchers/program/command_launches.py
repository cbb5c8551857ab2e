"""The launches of a launcher command: the programs that its ranks come to run."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from transpile.model.job import Job, Variant
from transpile.model.launch.launches import Launch, Stage, launches
from transpile.model.launch.layers import peel
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand

_MOST_PATHS = 16  # past these, each alternative is still seen once
_LAUNCHES: WeakKeyDictionary[Job, list[Launch]] = WeakKeyDictionary()


def launches_in(job: Job) -> list[Launch]:
    if job not in _LAUNCHES:
        found = launches(job, job.rules, limit=_MOST_PATHS, every_path=False)
        _LAUNCHES[job] = [_past_wrapper(one) for one in found]
    return _LAUNCHES[job]


def launches_of(job: Job, command: LauncherCommand) -> list[Launch]:
    """Never empty."""
    words = list(map(str, command.started))
    found = [
        launch
        for launch in launches_in(job)
        for stage in launch.stages
        if stage.call is command.call and list(map(str, stage.words[-len(words) :])) == words
    ]
    if found:
        return found
    # It is on a branch that is switched off, or on a path past the limit.
    call = command.call
    stage = Stage(call, command.words, command.layers, command.program)
    exports = {name: one.value for name, one in call.environment.items()}
    variant = Variant((), command.words, exports, call.variants(1, environment=False)[0].folder)
    return [_past_wrapper(Launch((stage,), variant, [], command.header, job.rules))]


def _past_wrapper(launch: Launch) -> Launch:
    """`$BIND 3 python train.py` is taken to run the rest of its words."""
    last = launch.stages[-1]
    words = last.program.arguments if last.program and last.program.kind == "command" else ()
    for at, word in enumerate(words):
        if (word.text or "").rpartition("/")[2] in ("python", "python3"):
            layers, program = peel(words[at:], last.call, launch.rules)
            stage = replace(last, layers=(*last.layers, *layers), program=program)
            return replace(launch, stages=(*launch.stages[:-1], stage))
    return launch
