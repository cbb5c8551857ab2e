"""The programs, scripts and settings files that a job reads."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Literal, NamedTuple

from transpile.model.files.locations import FILE_NAME
from transpile.model.ir.paths import explore
from transpile.model.ir.values import Field, Value
from transpile.model.job import Call, Job
from transpile.model.launch.irrelevant_tests import irrelevant_tests
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import Option, known_end
from transpile.model.launch.script_starts import ProgramStart, detour_to, start_of
from transpile.syntax.script_files import SCRIPT_SUFFIXES

_SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".py", ".gin", ".jinja", ".jinja2")
_SETTINGS_OPTION = re.compile(r"(?i)conf|cfg|deepspeed|recipe|template|zero|fsdp")
_OUTPUT_OPTION = re.compile(r"(?i)(?<![a-z])(o|out|output|save|log|dump|write|name)(?![a-z])")
_MOST_PATHS = 4


class NeededFile(NamedTuple):
    kind: Literal["program", "script", "settings", "data"]
    word: Field
    call: Call
    folder: Value
    elsewhere: bool  # it is read in a container, on another host, or from another folder
    launch: Launch | None = None


def needed_files(job: Job, launches: Sequence[Launch]) -> Iterator[NeededFile]:
    for launch in launches:
        if (program := launch.program) is None:
            continue
        moved = _is_moved(job, ProgramStart(launch.layers), launch.call)
        where = launch.call, launch.variant.folder, moved, launch
        if program.kind == "python" and PurePath(known_end(program.word)).suffix in (".py", ""):
            yield NeededFile("program", program.word, *where)
        for option in launch.options:
            for word in option.values:
                if kind := _kind_of_input(option, known_end(word)):
                    yield NeededFile(kind, word, *where)
    sourced = {one.call for one in job.references if one.sourced}
    for call in job.calls:
        may_start = not (call.builtin or job.rules.is_tool(call.name or ""))
        if call in sourced or (may_start and any(map(_is_script, call.words))):
            yield from _scripts_of(job, call, call in sourced)


def _is_moved(job: Job, start: ProgramStart, call: Call) -> bool:
    return bool(start.elsewhere or detour_to(call, job.rules))


def _kind_of_input(option: Option, end: str) -> Literal["settings", "data"] | None:
    if not FILE_NAME.search(end) or _OUTPUT_OPTION.search(option.name):
        return None
    is_json_settings = end.endswith(".json") and _SETTINGS_OPTION.search(option.name)
    return "settings" if is_json_settings or end.endswith(_SETTINGS_SUFFIXES) else "data"


def _is_script(word: Field) -> bool:
    return known_end(word).endswith(SCRIPT_SUFFIXES)


def _scripts_of(job: Job, call: Call, is_sourced: bool) -> Iterator[NeededFile]:
    pieces = (piece for word in call.words for piece in (word.when, *word.value))
    irrelevant = irrelevant_tests(call.guard, [*pieces, *call.folder])
    for path in explore(call.guard, _MOST_PATHS, irrelevant=irrelevant):
        words = path.fields(call.words)
        start = start_of(words, call, job.rules)
        script = next(iter(start.arguments), None) if is_sourced else start.program
        if script and _is_script(script):
            moved = _is_moved(job, start, call)
            yield NeededFile("script", script, call, path.resolve(call.folder), moved)
