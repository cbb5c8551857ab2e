"""Point calls of shell scripts at their conversions, and say why the other calls stay."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch import script_names as names
from transpile.model.launch import script_uses as uses
from transpile.model.launch.options import base_name
from transpile.model.launch.script_starts import detour_to
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax.source import Span

_INPUTS = (ir.Origin.ENVIRONMENT, ir.Origin.ARGUMENT, ir.Origin.SOURCED)
_BLANKS = re.compile(r"(?:[ \t]|\\\n)+")
_LAST_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)\Z")


@dataclass(frozen=True)
class Conversion:
    """A script's conversion."""

    output: Path  # resolved
    shebang_options: bool  # the conversion obeys them, and `bash x.sh` did not
    standalone: bool  # it carries its own helpers


@dataclass(frozen=True)
class Relink:
    """What relinking one script needs to know of the batch."""

    output: Path  # its own conversion, resolved
    conversions: Mapping[Path, Conversion]  # by the path of the shell script, its folder resolved
    interpreter: str  # runs a conversion
    given_names_by: str | None = None  # a script that starts this one, and hands it scripts


class _Stays(Exception):
    """Says why a call keeps its shell script."""


@dataclass(eq=False)
class _ScriptCall:
    """One alternative of one call, with its new name or the reason why it stays."""

    name: names.ScriptName
    files: list[Path] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    reason: str = ""

    @property
    def shell(self) -> ir.Text | None:
        """The word `bash` ahead of a script that is started."""
        layer = self.name.start.shell if self.name.is_started else None
        piece = ir.only_piece(layer.command[0].value) if layer else None
        return piece if isinstance(piece, ir.Text) else None

    @property
    def ending(self) -> ir.Text | None:
        """The text in which the path ends."""
        last = self.name.path[-1]
        return last if isinstance(last, ir.Text) else None

    @property
    def input(self) -> str | None:
        """The input that gives the script's name."""
        last = self.name.path[-1]
        is_input = isinstance(last, ir.Symbol) and last.origin in _INPUTS
        return ir.render((last,)) if is_input else None

    @property
    def written(self) -> list[ir.Text]:
        return [one for one in (self.shell, self.ending) if one and one.span]


def plan_relinking(job: Job, batch: Relink) -> tuple[Fix | None, list[Diagnostic]]:
    """The edits for all calls whose target is certain, and a message for each other call."""
    links = [_ScriptCall(name) for name in names.script_names(job, names.own_calls(job))]
    planner = _Planner(job, batch, links)
    calls = [one for one in links if not uses.only_looks(job, one.name.call.node)]
    for link in calls:
        try:
            planner.plan(link)
        except _Stays as stays:
            link.reason = str(stays)
    edits = []
    for group in _sharing_text(calls):
        if reason := planner.objection_to(group):
            for link in group:
                link.reason = link.reason or reason
        else:
            edits += [edit for link in group for edit in link.edits]
            edits += planner.without_shell(group)
    relinked = {file for link in calls for file in link.files}
    relinked -= {file for link in calls if link.reason for file in link.files}
    edits += planner.following_checks(relinked)
    fix = Fix("relink", tuple(dict.fromkeys(edits)), "scripts are started as their conversions")
    return fix if edits else None, list(dict.fromkeys(_messages(calls)))


def _sharing_text(links: list[_ScriptCall]) -> list[list[_ScriptCall]]:
    """Links that share a word `bash` or a name change together or not at all."""
    groups: list[tuple[set[Span | None], list[_ScriptCall]]] = []
    for link in links:
        spans, members = {one.span for one in link.written}, [link]
        for other in [one for one in groups if one[0] & spans]:
            groups.remove(other)
            spans, members = spans | other[0], other[1] + members
        groups.append((spans, members))
    return [members for _, members in groups]


def _messages(links: list[_ScriptCall]) -> Iterator[Diagnostic]:
    """One for each name in each call. A call's inputs are named only if it has no other name."""
    told: set[tuple[Span, Span | None]] = set()
    for link in sorted(links, key=lambda one: one.ending is None):
        at = link.name.call.span
        key = at, link.ending.span if link.ending else None
        if link.reason and key not in told:
            shown = names.shown_name(link.name.path)
            yield Diagnostic.at("note", at, f"{shown} is not relinked: {link.reason}")
            told |= {key, (at, None)}
        elif link.input and not link.reason:
            message = f"{link.input} must now name a converted launcher, not a shell script"
            yield Diagnostic.at("warning", at, message)


class _Planner:
    def __init__(self, job: Job, batch: Relink, links: list[_ScriptCall]) -> None:
        self._job, self._batch, self._links = job, batch, links
        self._source = job.script.source
        self._home = job.project.resolve(Path(self._source.path or "-").parent)
        self._executed: dict[object, bool] = {}

    def plan(self, link: _ScriptCall) -> None:
        """Find its files, and the edits that name their conversions. Raises _Stays."""
        name = link.name
        if not self._job.complete:
            raise _Stays("the script is too long to follow to its end")
        if name.call.span.source is not self._source:
            raise _Stays("the call is in a sourced file, which stays shell")
        if detour := name.start.elsewhere or detour_to(name.call, self._job.rules):
            raise _Stays(f"`{detour}` may see other files than this script does")
        if name.is_started:
            self._check_start(link)
        if link.input and link.shell:
            if caller := self._batch.given_names_by:
                raise _Stays(f"{caller} may give {link.input} the name of a shell script")
            return
        receivers = [] if name.is_started else self._receivers(name)
        link.files = self._files(name)
        if uses.exports_functions(self._job):
            raise _Stays("it may call a function that this script exports")
        for file in link.files:
            self._check_file(link, file)
            for receiver in receivers:
                self._check_handed(name, file, receiver)
        link.edits = self._renaming(name.path, name.folder, link.files, name)

    def objection_to(self, group: list[_ScriptCall]) -> str | None:
        """Why links that share text must all stay, though some could change."""
        if all(one.input and not one.reason for one in group):
            return "its name comes from outside"
        if stays := next((one for one in group if one.reason), None):
            shown = names.shown_name(stays.name.path)
            if stays.input or all(names.shown_name(one.name.path) == shown for one in group):
                return stays.reason
            return f"the same words start {shown}, which stays"
        edits = {edit for one in group for edit in one.edits}
        if len({edit.span.end for edit in edits}) < len(edits):
            return "the conversions of the scripts that it may mean are not named alike"
        pieces = [piece for one in group for piece in one.written]
        if use := uses.other_use(self._job, pieces, {one.name.call for one in group}):
            return f"its name is also used or exported {self._where(use)}"
        if write := uses.ruled_out_write(self._job, pieces):
            return f"{write.name} gets another value {self._where(write.span)}"
        return None

    def without_shell(self, group: list[_ScriptCall]) -> Iterator[Edit]:
        """Drop `bash` where the path is spelled right after it. Elsewhere Python takes its place.

        A variable may hold a bare name or a full path, and only an interpreter takes both.
        """
        for span in {link.shell.span for link in group if link.shell and link.shell.span}:
            links = [one for one in group if one.shell and one.shell.span == span]
            starts = {self._program_start(one) for one in links}
            gap = _BLANKS.match(self._source.text, span.end)
            if gap and len(starts) == 1 and (start := starts.pop()) is not None:
                yield Edit(span._replace(end=gap.end()), start)
            else:
                yield Edit(span, self._batch.interpreter)

    def following_checks(self, relinked: set[Path]) -> Iterator[Edit]:
        """`chmod` and `[ -f x.sh ]` follow the calls of a script, so that it can be deleted."""
        for path, folder in uses.checked_paths(self._job):
            found = names.files_named(self._job, path, folder)
            last = path[-1]
            if len(found) != 1 or not relinked.issuperset(found[0]):
                continue
            if isinstance(last, ir.Text) and not uses.other_use(self._job, [last], ()):
                with suppress(_Stays):
                    yield from self._renaming(path, folder, found[0], None)

    def _program_start(self, link: _ScriptCall) -> str | None:
        """What makes a program of the path that follows `bash`; None if that is not certain."""
        first, shell, ending = link.name.path[0], link.shell, link.ending
        if not (shell and ending and ending.via == shell.via):
            return None
        if "/" in ir.render(link.name.path) or any(edit.text[:1] == "/" for edit in link.edits):
            return ""
        return "./" if first.via == shell.via else None

    def _check_start(self, link: _ScriptCall) -> None:
        start = link.name.start
        if start.shell is None:
            if not (start.submitted or "/" in ir.render(link.name.path)):
                raise _Stays("it is looked for on the PATH")
        elif start.shell.options or base_name(start.shell.command[0]) not in ("bash", "sh"):
            options = (word for option in start.shell.options for word in option.words)
            command = " ".join(map(str, (*start.shell.command, *dict.fromkeys(options))))
            raise _Stays(f"its conversion would not behave as under `{command}`")
        elif not (link.shell and self._is_editable(link.shell)):
            raise _Stays("this script does not spell the name of the shell that runs it")
        elif not _is_plain(self._batch.interpreter) and self._program_start(link) is None:
            raise _Stays("the path of --python would need quotes here")

    def _files(self, name: names.ScriptName) -> list[Path]:
        if not isinstance(name.path[-1], ir.Text):
            raise _Stays("its name is known only when the script runs")
        if unknown := names.unknown_folder(name.path, name.folder):
            raise _Stays(f"its path depends on {ir.render((unknown,))}")
        found = names.files_named(self._job, name.path, name.folder)
        if not found:
            raise _Stays("no such file was found from the script's folder or the current one")
        if found[1:]:
            raise _Stays("which file it is depends on the folder that the job starts in")
        return found[0]

    def _check_file(self, link: _ScriptCall, file: Path) -> None:
        shown, conversion = os.path.relpath(file), self._batch.conversions.get(file)
        if conversion is None:
            raise _Stays(f"{shown} is not converted in this run")
        if place := uses.relies_on_file(self._job, file.name):
            raise _Stays(f"it is changed, or its process is looked for, {self._where(place)}")
        if link.shell and conversion.shebang_options:
            raise _Stays("its conversion obeys options on the #! line that bash ignored")
        if link.name.is_started and link.name.start.submitted and not conversion.standalone:
            raise _Stays("sbatch would run a copy of its conversion, away from the shared helpers")

    def _receivers(self, name: names.ScriptName) -> list[Path]:
        """The scripts that get a name as an argument. One that the user chooses is left out."""
        start = name.start
        started = (one for one in self._links if one.name.start is start and one.name.is_started)
        receiver = next(started, None)
        if receiver is None or name.word not in start.arguments:
            program = start.program or start.layers[-1].command[0]
            raise _Stays(f"it is handed to `{base_name(program) or program}`")
        path = ir.render(name.path)
        if not (path.startswith("/") and str(name.word).endswith(path)):
            raise _Stays("it is handed on to a script, and not by its full path")
        if receiver.input and any(
            one.name.call is name.call and one.name.is_started and one.ending for one in self._links
        ):
            return []
        try:
            return self._files(receiver.name)
        except _Stays:
            shown = names.shown_name(receiver.name.path)
            raise _Stays(f"it is handed to {shown}, which was not found") from None

    def _check_handed(self, name: names.ScriptName, file: Path, receiver: Path) -> None:
        """An argument may change if the script that gets it does nothing but execute it."""
        given = name.start.arguments
        place = given.index(name.word)
        arguments = [one.text if one.text is not None else one.known_start + "0" for one in given]
        arguments[place] = str(name.word).removesuffix(ir.render(name.path))
        paths = str(file), str(self._batch.conversions[file].output)
        key = receiver, tuple(arguments), place, paths
        if key not in self._executed:
            self._executed[key] = uses.only_executes(self._job, receiver, arguments, place, paths)
        if not self._executed[key]:
            raise _Stays(f"it is handed to {receiver.name}, which may do more than execute it")

    def _renaming(
        self, path: ir.Value, folder: ir.Value, files: list[Path], name: names.ScriptName | None
    ) -> list[Edit]:
        outputs = {file: self._batch.conversions[file].output for file in files}
        if not all(self._leads_to(path, folder, *pair) for pair in outputs.items()):
            return [self._full_path(path, list(outputs.values()), name)]
        endings = {_changed_ending(file.name, output.name) for file, output in outputs.items()}
        if len(endings) > 1:
            raise _Stays("the conversions of the scripts that it may mean are not named alike")
        (old, new), last = endings.pop(), path[-1]
        span = last.span if isinstance(last, ir.Text) and self._is_editable(last) else None
        if span is None or not span.text.endswith(old) or not _is_plain(new):
            raise _Stays("this script does not spell the end of its name")
        start = span.end - len(old)
        variable = _LAST_VARIABLE.search(self._source.text, max(start - 200, 0), start)
        if variable and not new.startswith("."):  # `$NAME_launcher.py` is another variable
            start, new = variable.start(), f"${{{variable[1]}}}{new}"
        return [Edit(span._replace(start=start), new)]

    def _leads_to(self, path: ir.Value, folder: ir.Value, file: Path, output: Path) -> bool:
        """Does a path that leads the script to a file lead its conversion to the file's?"""
        is_mirrored = os.path.relpath(file.parent, self._home) == os.path.relpath(
            output.parent, self._batch.output.parent
        )
        if names.starts_at_own_folder(path, folder):
            return is_mirrored
        return output.parent == file.parent

    def _full_path(
        self, path: ir.Value, outputs: list[Path], name: names.ScriptName | None
    ) -> Edit:
        if len(outputs) == 1 and not names.is_computed(path):
            output, piece = str(outputs[0]), ir.only_piece(path)
            if isinstance(piece, ir.Text) and self._is_editable(piece) and _is_plain(output):
                assert piece.span
                return Edit(piece.span, output)
            word, last = name.word.word if name and name.is_started else None, path[-1]
            if word and isinstance(last, ir.Text) and last.span and word.span.contains(last.span):
                if not any(letter.isspace() for letter in last.span.text):
                    return Edit(word.span, shlex.quote(output))
        raise _Stays("under -o, its path would not lead to the conversion")

    def _is_editable(self, piece: ir.Text) -> bool:
        return piece.verbatim and piece.span is not None and piece.span.source is self._source

    def _where(self, span: Span) -> str:
        if span.source is self._source:
            return f"on line {span.line}"
        return f"in {span.source.name}:{span.line}"


def _changed_ending(old: str, new: str) -> tuple[str, str]:
    """What differs between two names: `.sh` and `_launcher.py`."""
    same = min(len(os.path.commonprefix([old, new])), len(names.stem_of(old)))
    return old[same:], new[same:]


def _is_plain(text: str) -> bool:
    """Does it mean the same inside any quotes, and outside?"""
    return re.fullmatch(r"[\w./+@-]+", text) is not None
