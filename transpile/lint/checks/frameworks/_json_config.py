"""The JSON configuration of a launch, where the script writes it or names a readable file."""

import os
import pathlib
import re
from dataclasses import dataclass, field

from transpile.model.ir.paths import Path
from transpile.model.ir.values import Field, Text, Value, render
from transpile.model.job import Call, Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import places
from transpile.syntax.source import Span

HOLE = "\0"  # stands for text that only the running script knows
# DeepSpeed reads Hjson, so comments and stray commas are fine.
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|(?:#|//).*|[{}\[\]:]|[^\s{}\[\]:,"]+')
_LARGEST_FILE = 100_000


@dataclass
class JsonConfig:
    values: dict[str, tuple[str, Span | None]] = field(default_factory=dict)  # by dotted key
    complete: bool = True  # no key can be hidden in text that is not known
    caveat: str = ""  # the condition under which this is the file's content


def read_config(job: Job, launch: Launch, name: Field) -> JsonConfig | None:
    """What the last command ahead of the launch wrote to the file, or else what it holds now."""
    # A Path records each decision that it is asked for, so the launch's own is copied.
    decided = {key: step.decision.holds for key, step in launch.paths[0].steps.items()}
    path, wanted = Path(decided, None), _file_name(name.value)
    for call in reversed(job.calls[: job.calls.index(launch.call)]):
        outputs = [one for one in call.context.redirections if ">" in one.node.operator]
        named = [one.target for one in outputs]
        if call.name in ("tee", "sed", "cp", "mv"):
            named += [word.value for word in call.words[1:]]
        if not any(_file_name(Path(decided, None).resolve(one)) == wanted for one in named):
            continue
        if not path.holds(call.guard):
            continue
        appends = any(one.node.operator == ">>" for one in outputs)
        content = None if appends else _written(call)
        if content is None:
            return None
        config = _parse(path.resolve(content))
        new = (step.decision for key, step in path.steps.items() if key not in decided)
        conditions = " and ".join(str(one) for one in new if one.noteworthy)
        config.caveat = conditions and f"if {conditions}"
        return config
    return _from_file(job, name.text) if name.text else None


def _file_name(value: Value) -> str:
    return os.path.normpath(render(value)).removeprefix("$PWD/")


def _written(call: Call) -> Value | None:
    """The text that an `echo` or a here-document puts into a file."""
    if call.name == "echo" and len(call.words) == 2:
        return call.words[1].value
    if (call.name, len(call.words)) in (("cat", 1), ("tee", 2)):
        for one in call.context.redirections:
            if one.node.operator.startswith("<<"):
                return one.target
    return None


def _from_file(job: Job, name: str) -> JsonConfig | None:
    script = job.script.source.path
    for folder in ([script.parent] if script else []) + [pathlib.Path()]:
        data = job.project.read_bytes(folder / name, _LARGEST_FILE + 1)
        if data is not None and len(data) <= _LARGEST_FILE:
            config = _parse((Text(data.decode("utf-8-sig", "replace")),))
            config.caveat = "if the job reads the file that is there now"
            return config
    return None


def _parse(content: Value) -> JsonConfig:
    text = "".join(piece.text if isinstance(piece, Text) else HOLE for piece in content)
    tokens = [one for one in _TOKEN.finditer(text) if not one[0].startswith(("#", "//"))]
    config = JsonConfig(complete=bool(tokens) and tokens[0][0] == "{")
    parents: list[str] = []
    for index, token in enumerate(tokens):
        keyed = index > 1 and tokens[index - 1][0] == ":"
        key = tokens[index - 2][0].strip('"') if keyed else ""
        if token[0] in ("{", "["):
            parents.append(key)
        elif token[0] in ("}", "]"):
            del parents[-1:]
        elif keyed:
            dotted = ".".join((*parents[1:], key))
            config.values[dotted] = (token[0].strip('"'), _place(content, *token.span()))
        elif HOLE in token[0]:
            config.complete = False
    return config


def _place(content: Value, start: int, end: int) -> Span | None:
    offset = 0
    for piece in content:
        length = len(piece.text) if isinstance(piece, Text) else 1
        if start < offset + length:
            if isinstance(piece, Text) and piece.span and piece.verbatim:
                shift = piece.span.start - offset
                return Span(piece.span.source, shift + start, min(shift + end, piece.span.end))
            return next(iter(places((piece,))), None)
        offset += length
    return None
