"""What else a job does with a script or its name, besides starting it."""

from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.messages import is_message
from transpile.model.interpret.analysis import analyze
from transpile.model.interpret.state import START_FOLDER
from transpile.model.ir import values as ir
from transpile.model.ir.path_cache import identity
from transpile.model.job import Call, Job
from transpile.model.launch.options import base_name
from transpile.model.launch.script_names import (
    may_name_script,
    name_pattern,
    own_calls,
    possible_paths,
)
from transpile.model.launch.script_starts import detour_to, start_of
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name, literal_text

_FILE_CHECKS = frozenset({"-e", "-f", "-r", "-s", "-x"})
_CHECKS = _FILE_CHECKS | {"-n", "-z"}
_WRITE_THEIR_LAST_WORD = frozenset({"cp", "mv", "ln", "rsync", "install"})
_MAY_WRITE = frozenset({"sed", "perl", "patch", "tee", "wget", "curl"})
_SEARCH_PROCESSES = frozenset({"pkill", "pgrep", "killall", "pidof", "grep"})
_MARK = "\x01"  # in no real path


def checked_paths(job: Job) -> Iterator[tuple[ir.Value, ir.Value]]:
    """The scripts that are tested for or given to `chmod`, with each folder that may apply."""
    calls = own_calls(job)
    guards = [one.guard for one in calls] + [one.guard for one in job.writes]
    tests = ir.tests_in(ir.AnyOf(tuple(guards)))
    values = [test.operands[0] for test in tests if test.operator in _FILE_CHECKS]
    values += [word.value for call in calls if call.name == "chmod" for word in call.words]
    folders = list({id(one.folder): one.folder for one in calls}.values())
    for value in values:
        for folder in folders:
            yield from possible_paths(value, folder)


def paths_in_input(call: Call) -> Iterator[tuple[ir.Value, ir.Value]]:
    """The scripts that a call reads, or that its here-document names, with their folder."""
    redirections = call.context.redirections
    writes = any(one.node.operator in (">", ">>") for one in redirections)
    if call.name == "cat" and not (writes or call.context.piped or call.context.captured):
        return  # a usage text
    for one in redirections:
        if one.node.operator.startswith("<"):
            yield from possible_paths(one.target, call.folder)


def relies_on_file(job: Job, name: str) -> Span | None:
    """A call that may change the script of this name, or find its process by that name."""
    for call in (*job.calls, *job.dead_calls):
        program = base_name(call.words[0]) if call.words else None
        values = [one.target for one in call.context.redirections if ">" in one.node.operator]
        if program in _WRITE_THEIR_LAST_WORD:
            values.append(call.words[-1].value)
        elif program in _MAY_WRITE or program in _SEARCH_PROCESSES:
            values += [word.value for word in call.words]
        paths = (path for value in values for path, _ in possible_paths(value, ()))
        if any(fnmatchcase(name, name_pattern(path)) for path in paths):
            return call.span
    return None


def exports_functions(job: Job) -> bool:
    scripts = {job.script, *(one.tree for one in job.references if one.tree and one.sourced)}
    for script in scripts:
        for node in job.index_of(script).nodes_of(nodes.Declaration):
            flags = declared_flags(node)
            if "f" in flags and (node.builtin == "export" or "x" in flags):
                return True
    return False


def ruled_out_write(job: Job, pieces: Sequence[ir.Text]) -> ir.Write | None:
    """An assignment that would replace one of these texts, once a constant is edited."""
    places = [one.span for one in pieces if one.span]
    for name in {read.name for piece in pieces for read in piece.via}:
        for write in job.writes_of(name):
            spans = [one.span for one in ir.leaves(write.value) if one.span]
            is_given = any(one.contains(place) for one in spans for place in places)
            if write.dead and not is_given and may_name_script(write.value):
                return write
    return None


def other_use(job: Job, pieces: Sequence[ir.Text], calls: Collection[Call]) -> Span | None:
    """A place where text, given as it reaches some calls, has any other effect.

    Messages and checks that a file exists do not count: they should follow an edit of the text.
    """
    places = {one.span for one in pieces if one.span}

    def holds(value: ir.Value) -> bool:
        spans = (one.span for one in ir.leaves(value) if isinstance(one, ir.Text) and one.span)
        return any(one.contains(place) for one in spans for place in places)

    own = own_calls(job)
    # What a started script does with its arguments is for `only_executes` to say.
    sourced = [one for one in job.references if one.sourced and one.call in own]
    foreign = {one.script.source for one in job.references if one.script}
    foreign -= {one.script.source for one in sourced if one.script}
    writes = {one for one in job.writes if one.span.source not in foreign and holds(one.value)}
    for write in writes:
        if write.exported is not ir.NEVER:
            return write.span
    on_the_way = {read.node for one in pieces for read in one.via}
    for read in job.reads:
        if read.span.source in foreign:
            continue
        reached = holds(read.value) or not writes.isdisjoint(read.writes.values())
        if reached and read.node not in on_the_way and not only_looks(job, read.node):
            return read.span
    expected = {one for call in calls for one in (call, *call.ancestors())}
    for call in own:
        if call not in expected and any(holds(word.value) for word in call.words):
            if not only_looks(job, call.node):
                return call.span
    return None


def only_looks(job: Job, node: nodes.Node) -> bool:
    """Is it, or is it part of, a message, a `chmod`, or a check that a file or value is there?"""
    scripts = (job.script, *(one.script for one in job.references if one.script))
    script = next((one for one in scripts if one.source is node.span.source), None)
    if script is None:
        return False
    index = job.index_of(script)
    kinds = nodes.Simple | nodes.UnaryTest | nodes.Assignment
    holder = next((one for one in (node, *index.ancestors(node)) if isinstance(one, kinds)), None)
    if isinstance(holder, nodes.UnaryTest):
        return holder.operator in _CHECKS
    if not isinstance(holder, nodes.Simple):
        return False
    if command_name(holder) in ("[", "test"):
        texts = [one for one in map(literal_text, holder.words[1:]) if one not in ("!", "]")]
        return len(texts) == 2 and texts[0] in _CHECKS
    return command_name(holder) == "chmod" or is_message(index, holder)


def only_executes(
    job: Job, script: Path, arguments: Sequence[str], place: int, paths: tuple[str, str]
) -> bool:
    """Does a script do nothing with the path that ends an argument but execute it?

    `arguments[place]` is the argument up to the path. The script must treat both `paths` alike,
    and not change its folder before it uses a relative one.
    """
    tree = job.project.script(script)
    if tree is None:
        return False
    courses = []
    for path in paths:
        marked = path.replace("/", f"/{_MARK}")
        given = [one + marked if at == place else one for at, one in enumerate(arguments)]
        called = analyze(tree, args=given, rules=job.rules, project=job.project)
        uses = list(_uses(called, marked))
        if not (called.complete and uses and all(uses)):
            return False
        courses.append([(one.span.source.name, one.span.start) for one in called.calls])
    return courses[0] == courses[1]


def _uses(job: Job, path: str) -> Iterator[bool]:
    """For each use of a marked path, whether it is executed, from the folder it was given in."""
    calls = (*job.calls, *job.dead_calls)
    holders = {one.parent for one in calls}
    for call in calls:
        around = [one.value for one in call.environment.values()]
        around += [one.target for one in call.context.redirections]
        if any(_MARK in ir.render(value) for value in around):
            yield False
        words = [word for word in call.words if _MARK in str(word)]
        if not words or only_looks(job, call.node):
            continue
        start = start_of(call.words, call, job.rules)
        if call in holders and not call.step and (call.builtin or start.program is None):
            continue  # text for `eval` or `bash -c`, whose commands are calls themselves
        yield (
            words == [start.program]
            and words[0].text == path
            and (path.startswith("/") or identity(call.folder) == identity(START_FOLDER))
            and not (start.shell or start.submitted or start.elsewhere)
            and not detour_to(call, job.rules)
        )
