"""What a script does with `$0`, which in a fold is the launcher."""

from pathlib import PurePath

from transpile.model.ir.option_words import lone_param
from transpile.model.job import Job
from transpile.model.launch.script_dependencies import is_batch_script
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

_OWN_PATH = ("0", "BASH_SOURCE")
_KEEP_THE_FOLDER = frozenset({"realpath", "readlink"})


def own_name(part: n.Node, job: Job) -> str | None:
    """The text of `$(basename $0)` or `${0##*/}`, which a recipe can hold as a constant."""
    read: n.Param | None = None
    suffix: str | None = ""
    if isinstance(part, n.Param) and part.operator == "##" and part.operand:
        read = part if part.operand.span.text == "*/" else None
    elif isinstance(part, n.CommandSub) and len(part.body.commands) == 1:
        command = part.body.commands[0]
        if isinstance(command, n.Simple) and command_name(command) == "basename":
            path, *rest = command.words[1:] or command.words
            read = lone_param(path) if len(rest) < 2 else None
            read = read if read and not read.operator else None
            suffix = literal_text(rest[0]) if rest else ""
    # A scheduler runs a copy under another name.
    if read is None or read.name not in _OWN_PATH or suffix is None or is_batch_script(job):
        return None
    return PurePath(job.script.source.name).name.removesuffix(suffix)


def use_of_own_text(job: Job) -> n.Node | None:
    """A read that would mean something else in the launcher."""
    for mention in job.index.of("LINENO"):
        return mention.node
    reads = [one.node for name in _OWN_PATH for one in job.index.of(name)]
    return next((one for one in reads if not _suits_launcher(one, job)), None)


def _suits_launcher(read: n.Node, job: Job) -> bool:
    """Is it cut to its folder or its name, or shown in a usage line?"""
    holders = [read, *job.index.ancestors(read)]
    if any(own_name(one, job) is not None for one in holders):
        return True
    if isinstance(read, n.Param) and read.operator == "%" and read.operand:
        return read.operand.span.text == "/*"
    commands = [command_name(one) for one in holders if isinstance(one, n.Simple) and one.words]
    if "dirname" in commands:
        return _KEEP_THE_FOLDER.issuperset(commands[: commands.index("dirname")])
    is_stored = any(isinstance(one, n.Assignment | n.CommandSub) for one in holders)
    is_message = any(isinstance(one, n.Param) and "?" in one.operator for one in holders)
    return is_message or (commands == ["echo"] and not is_stored)
