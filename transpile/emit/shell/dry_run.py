"""What a folded shell launcher needs so that its dry run starts and writes nothing.

The launcher empties PATH, which stops every program that is started by name. This module finds
what would get past that: paths, computed names, text that is run as code, and output to files.
"""

import re
from dataclasses import dataclass, field

from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.facts import Step
from transpile.model.ir.option_words import written_text
from transpile.model.job import Job, Reference
from transpile.rewrite.edits import Edit
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, has_glob, literal_text

# Builtins that reach a program without PATH, or act on other processes.
_UNSAFE_BUILTINS = frozenset(
    {"alias", "builtin", "command", "enable", "eval", "exec", "fc", "hash", "history", "kill"}
)
_CALLED_BY_THE_LAUNCHER = frozenset(
    "command_not_found_handle compgen echo exec export grep printf read sed set trap".split()
)
_READERS = frozenset(
    """
    basename bc cat cut dirname egrep expr fgrep getopt grep head id ls md5sum nl nproc paste
    readlink realpath rev seq stat tac tr uname wc whoami
    """.split()
)
_SED_COMMAND = (
    r"[0-9$,]*(?:[pdq]|s(?P<mark>[/|#@,:])(?:(?:\\.|(?!(?P=mark))[^\\\n])*(?P=mark)){2}[gp0-9]*)"
)
# Tools that only read if their arguments, joined by blanks, match. NUL stands for an expansion.
_READS_WITH = {
    "date": re.compile(r"(-u ?)?(\+((?! -).)*)?", re.DOTALL),
    "hostname": re.compile(r"(-[fiIs]|--fqdn|--ip-address|--short)?"),
    "shuf": re.compile(r"(-[in] ?[0-9\0-]+ ?)*"),
    "sort": re.compile(r"(-[nruV]+ ?)*"),
    "uniq": re.compile(r"(-[cdu]+)?"),
    "tail": re.compile(r"-n? ?\+?[0-9\0]+( [^-].*)?"),
    "awk": re.compile(r"(-F ?\S+ )?(?!.*system)[^->|@\0][^>|@\0]*( \0)?"),
    "sed": re.compile(rf"(-[nEr] )*{_SED_COMMAND}( [^-\s]\S*)?"),
}


@dataclass
class DryRun:
    refusal: str = ""  # why there can be none
    place: Span | None = None  # of what is refused
    guards: list[n.Simple] = field(default_factory=list)  # commands that PATH would not stop
    writes: list[n.Redirect] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)  # programs that really run, for their output
    drains: bool = False  # `tee` reads a command's output, and so is printed after it
    relaxed: str = "ex"  # the letters of `set` that it keeps off

    @property
    def edits(self) -> list[Edit]:
        edits = [Edit.before(one.words[0].span, "${cli_dry:+cli_pretend} ") for one in self.guards]
        for one in self.writes:
            edits += [
                Edit.before(one.target.span, "${cli_null:-"),
                Edit.after(one.target.span, "}"),
            ]
        return edits


def plan_dry_run(job: Job, references: list[Reference]) -> DryRun:
    """`references` has the files that the job sources, for every recipe."""
    index = job.index
    for node in index.scopes:
        if why := _obstacle(index, node):
            return DryRun(why, index.place_of(node))
    files = _SourcedFiles(job, references)
    guards = [one for one in index.nodes_of(n.Simple) if files.escapes(index, one)]
    writes = [one for one in index.nodes_of(n.Redirect) if _writes(one)]
    indexes = [index, *files.read]
    # What a skipped file would have set is missing.
    skips_settings = any(command_name(one) in ("source", ".", "eval") for one in guards)
    return DryRun(
        guards=guards,
        writes=writes,
        tools=_reading_tools(indexes),
        drains=bool(index.named("tee")),
        relaxed="eux" if skips_settings else "ex",
    )


class _SourcedFiles:
    """A dry run reads a file only if it was read here too, and nothing in it needs an edit."""

    def __init__(self, job: Job, references: list[Reference]) -> None:
        self._job, self._references = job, references
        self._open: set[n.Script] = set()
        self.read: list[ScriptIndex] = []

    def escapes(self, index: ScriptIndex, command: n.Simple) -> bool:
        if not command.words:
            return False
        name = command_name(command)
        if name is None or "/" in name or (name != "[" and _is_pattern(command.words[0])):
            return True
        if name in ("source", "."):
            return not self._may_source(command)
        if name == "trap":
            code = index.embedded.get(command)
            computed = any(literal_text(word) is None for word in command.words)
            return computed or (code is not None and not self._is_harmless(index, code))
        if name == "exec" and len(command.words) == 1:
            return False
        return name in _UNSAFE_BUILTINS or any(one.name == "PATH" for one in command.assignments)

    def _may_source(self, command: n.Simple) -> bool:
        visits = [one for one in self._references if one.call.node is command]
        if not visits or any(not one.trees or one.call.step is Step.ENVIRONMENT for one in visits):
            return False
        indexes = [self._job.index_of(tree) for one in visits for tree in one.trees]
        if any(one.script in self._open for one in indexes):
            return False
        self._open.update(one.script for one in indexes)
        harmless = all(self._is_harmless(one, one.script) for one in indexes)
        self._open.difference_update(one.script for one in indexes)
        if harmless:
            self.read += indexes
        return harmless

    def _is_harmless(self, index: ScriptIndex, code: n.Node) -> bool:
        return not any(
            _obstacle(index, node)
            or (isinstance(node, n.Redirect) and _writes(node))
            or (isinstance(node, n.Simple) and self.escapes(index, node))
            for node in walk(code)
        )


def _is_pattern(word: n.Word) -> bool:
    return has_glob(word) or "{" in written_text(word)


def _obstacle(index: ScriptIndex, node: n.Node) -> str:
    """Why no dry run can follow a script with this node; empty if one can."""
    endless = isinstance(node, n.ArithFor) and node.condition is None
    if endless or (isinstance(node, n.While) and _waits(index, node)):
        return "a loop waits for something that a dry run would not start"
    if isinstance(node, n.Function) and node.name in _CALLED_BY_THE_LAUNCHER:
        return f"the job defines {node.name}"
    if isinstance(node, n.Simple) and command_name(node) in ("set", "shopt", "trap"):
        texts = [written_text(word) for word in node.words[1:]]
        if any(
            re.fullmatch(r"(?i:debug)|functrace|extdebug|posix|\+\w*T\w*", one) for one in texts
        ):
            return "the job changes how bash traces commands"
    if isinstance(node, n.Declaration) and node.builtin != "export":
        if any(one.name == "PATH" for one in index.inside(node) if one.writes) or (
            node.builtin == "readonly" and "PATH" in (one.name for one in index.inside(node))
        ):
            return "the job declares PATH"
    if isinstance(node, n.Redirect) and _writes(node):
        if any(
            isinstance(one, n.Literal) and {"{", "}"} & set(one.text) for one in walk(node.target)
        ):
            return "the job writes to a file with braces in its name"
    return ""


def _waits(index: ScriptIndex, loop: n.While) -> bool:
    """May it go on for ever when no program runs?"""
    if index.holds(loop.condition, "read") or index.holds(loop.condition, "getopts"):
        return False
    if index.holds(loop.body, "shift"):
        return False
    tested = {one.name for one in index.inside(loop.condition)}
    counts = any(one.writes and one.name in tested for one in index.inside(loop))
    return not counts or any(isinstance(one, n.CommandSub) for one in walk(loop))


def _writes(redirect: n.Redirect) -> bool:
    target = literal_text(redirect.target) or ""
    if ">" not in redirect.operator or target in ("/dev/null", "/dev/stdout", "/dev/stderr"):
        return False
    if redirect.operator == ">&":
        return redirect.descriptor in ("", "1") and not re.fullmatch(r"[0-9]*-?", target or "?")
    return not all(isinstance(part, n.ProcessSub) for part in redirect.target.parts)


def _reading_tools(indexes: list[ScriptIndex]) -> list[str]:
    """Those whose output the script uses, and which only read wherever it calls them."""
    wanted, unsafe = set(), set()
    for index in indexes:
        for name in index.commands.keys() & {*_READERS, *_READS_WITH}:
            assert name is not None
            for command in index.commands[name]:
                arguments = " ".join(map(written_text, command.words[1:]))
                if name in _READS_WITH and not _READS_WITH[name].fullmatch(arguments):
                    unsafe.add(name)
                if _is_consulted(index, command):
                    wanted.add(name)
    return sorted(wanted - unsafe)


def _is_consulted(index: ScriptIndex, command: n.Simple) -> bool:
    """Is its output or status used, or does it only print a here-document?"""
    holders = (n.CommandSub, n.ProcessSub, n.Pipeline, n.AndOr)
    return any(one.heredoc for one in command.redirects) or any(
        isinstance(one, holders)
        or (isinstance(one, n.Branch | n.While) and one.condition.span.contains(command.span))
        for one in index.ancestors(command)
    )
