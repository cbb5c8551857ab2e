"""What the script has written into a file by the time that a launch names it."""

import os
from typing import NamedTuple

from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape
from transpile.model.ir.paths import Path, conditions_of
from transpile.model.job import Call, Job, Redirection
from transpile.model.launch.launches import Launch

_ANYTHING = ir.Symbol(ir.Origin.UNKNOWN, "content", "content", Shape())
_NEWLINE = ir.Text("\n")
_UNKNOWN_LINES = (_ANYTHING, _NEWLINE)
_WRITE_LAST_WORD = ("cp", "mv", "ln", "tee")
_ONLY_READ = ("cat", "ls", "wc", "head", "tail", "grep", "chmod", "touch", "dirname", "realpath")


class WrittenText(NamedTuple):
    content: ir.Value  # without choices
    conditions: tuple[str, ...] = ()  # under which it is this, beyond the launch's own


def written_text(job: Job, launch: Launch, name: ir.Value, option: str) -> WrittenText | None:
    """None if no earlier command touches the file. Those that give it to `option` only read it."""
    path, file = launch.paths[0].replayed(), _FileName(name, launch.paths[0].replayed())
    content: ir.Value = ()
    opened = None  # the redirection that emptied the file; the commands of a group share one
    for index, call in reversed(list(enumerate(job.calls_before(launch.call)))):
        output = _output_of(call)
        output = output if output and file.is_named(output.target) else None
        if not (output or file.is_argument(call, option)) or not path.holds(call.guard):
            continue
        if opened and (output is None or output.node is not opened or output.node in _own(call)):
            break
        if output:
            text, appends = _printed(call), ">>" in output.node.operator
        elif call.name == "tee":
            text, appends = _received(job, index), any(w.text == "-a" for w in call.words)
        elif call.name == "rm":
            break
        else:
            return WrittenText(_UNKNOWN_LINES)
        others = _UNKNOWN_LINES if call.context.loop in job.open_loops and appends else ()
        content = (*path.resolve(text), *others, *content)
        if not appends and output is None:
            break
        opened = output.node if output and not appends else None
    else:
        if not opened:
            return WrittenText((*_UNKNOWN_LINES, *content)) if content else None
    new = (step.decision for key, step in path.steps.items() if key not in launch.paths[0].steps)
    return WrittenText(content or _UNKNOWN_LINES, conditions_of(new))


def is_rewritten(job: Job, launch: Launch, name: ir.Value) -> bool:
    """Whether an earlier command plainly replaces or edits the file."""
    targets: list[ir.Value] = []
    for call in job.calls_before(launch.call):
        if output := _output_of(call):
            targets.append(output.target)
        in_place = call.name == "sed" and any(str(word).startswith("-i") for word in call.words)
        if in_place or call.name in _WRITE_LAST_WORD:
            targets.append(call.words[-1].value)
    return _shown(name) in map(_shown, targets)


class _FileName:
    """A name also matches one that ends with it, as the script may change its folder."""

    def __init__(self, name: ir.Value, path: Path) -> None:
        self._whole, self._path = _shown(name), path

    def is_named(self, value: ir.Value) -> bool:
        one, other = sorted((self._whole, _shown(self._path.resolve(value))), key=len)
        return f"/{other}".endswith(f"/{one}")

    def is_argument(self, call: Call, option: str) -> bool:
        if call.builtin or call.name in _ONLY_READ:
            return False
        words = call.words
        if any(word.known_start.partition("=")[0] == option for word in words):
            return False
        return any(self.is_named(word.value) for word in words[1:])


def _shown(name: ir.Value) -> str:
    return os.path.normpath(ir.render(name).rpartition("=")[2]).removeprefix("$PWD/")


def _own(call: Call) -> tuple[object, ...]:
    return call.node.redirects


def _output_of(call: Call) -> Redirection | None:
    """The redirection that takes a command's standard output."""
    diverted = call.context.piped or call.context.captured
    for one in reversed(call.context.redirections):
        if ">" in one.node.operator and one.node.descriptor in ("", "1"):
            return None if diverted and one.node not in _own(call) else one
    return None


def _printed(call: Call) -> ir.Value:
    words = [str(word) for word in call.words]
    if words in ([], [":"], ["true"]):
        return ()
    if words == ["cat"]:
        return _here_text(call) or _UNKNOWN_LINES
    if words[:2] == ["scontrol", "show"] and words[2:3] in (["hostname"], ["hostnames"]):
        return (ir.Text("host\n", call.span), *_UNKNOWN_LINES)  # bare names, one a line
    if call.name == "echo" and all(word.when is ir.ALWAYS for word in call.words):
        if not any(word.startswith("-") for word in words[1:2]):
            spaced = [piece for word in call.words[1:] for piece in (ir.Text(" "), *word.value)]
            return (*spaced[1:], _NEWLINE)
    if words[:2] in (["printf", "%s"], ["printf", "%s\\n"]) and len(words) == 3:
        return (*call.words[2].value, _NEWLINE)
    return _UNKNOWN_LINES


def _here_text(call: Call) -> ir.Value | None:
    inputs = [one for one in call.context.redirections if one.node.operator.startswith("<")]
    return inputs[-1].target if inputs and inputs[-1].node.operator.startswith("<<") else None


def _received(job: Job, index: int) -> ir.Value:
    """The standard input of a call."""
    call, before = job.calls[index], job.calls[index - 1]
    pipeline = call.context.pipeline
    if pipeline and pipeline.commands[:2] == (before.node, call.node):
        return _printed(before)
    return _here_text(call) or _UNKNOWN_LINES
