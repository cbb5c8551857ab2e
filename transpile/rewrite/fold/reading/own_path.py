"""What a script does with `$0`, which in a fold is the launcher."""

from collections.abc import Collection, Iterator
from pathlib import PurePath

from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.option_words import lone_param
from transpile.model.job import Job
from transpile.model.launch.script_dependencies import is_batch_script, use_of_own_folder
from transpile.rewrite.fold.reading.variables import is_only_shown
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


def use_of_own_name(job: Job, replaced: Collection[n.Node]) -> n.Node | None:
    """A read that would mean something else in the launcher. For a sourced file's, its `source`."""
    index = job.index
    reads = [one.node for name in (*_OWN_PATH, "LINENO") for one in index.of(name)]
    for read in reads:
        if read not in replaced and not _suits_launcher(read, index):
            return read
    return next(
        (step for step, read, its in _sourced_reads(job) if not _suits_launcher(read, its)), None
    )


def needs_own_folder(job: Job) -> bool:
    return bool(use_of_own_folder(job) or any(_sourced_reads(job)))


def _sourced_reads(job: Job) -> Iterator[tuple[n.Node, n.Node, ScriptIndex]]:
    """Where a sourced file reads the path of the script that sources it."""
    for reference in job.references:
        for index in map(job.index_of, reference.trees if reference.sourced else ()):
            outer = [
                one
                for one in index.expansions_of("BASH_SOURCE")
                if one.index and one.index.key.span.text != "0"
            ]
            for read in (*index.expansions_of("0"), *outer):
                # A test whether the file is sourced or run has the same result in the launcher.
                test = index.enclosing(read, n.BinaryTest) or index.enclosing(read, n.Simple)
                compared = {one.name for one in index.inside(test)} if test else set()
                if not (compared == set(_OWN_PATH) and read.name == "0" and not read.operator):
                    yield reference.call.outermost.node, read, index


def _suits_launcher(read: n.Node, index: ScriptIndex) -> bool:
    """Is it cut to its folder, or shown in a usage line?"""
    if isinstance(read, n.Param) and read.operator == "%" and read.operand:
        return read.operand.span.text == "/*"
    holders = list(index.ancestors(read))
    commands = [one for one in holders if isinstance(one, n.Simple) and one.words]
    names = [command_name(one) for one in commands]
    if "dirname" in names:
        return _KEEP_THE_FOLDER.issuperset(names[: names.index("dirname")])
    if any(isinstance(one, n.Param) and "?" in one.operator for one in holders):
        return True
    return names[-1:] == ["echo"] and is_only_shown(commands[-1], index)
