"""Decide which calls start the conversions of their scripts, and say why the others stay."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch import script_names as names
from transpile.model.launch import script_uses as uses
from transpile.model.launch.options import base_name
from transpile.model.launch.script_starts import detour_to
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.relink.batch import Relink
from transpile.rewrite.relink.editor import Editor, is_plain
from transpile.rewrite.relink.script_calls import ScriptCall, Stays
from transpile.syntax.source import Span


def plan_relinking(job: Job, batch: Relink) -> tuple[Fix | None, list[Diagnostic]]:
    """The edits for all calls whose target is certain, and a message for each other call."""
    links = [ScriptCall(name) for name in names.script_names(job, names.own_calls(job))]
    planner = _Planner(job, batch, links)
    calls = [one for one in links if not uses.only_looks(job, one.name.call.node)]
    for link in calls:
        try:
            planner.plan(link)
        except Stays as stays:
            link.reason = str(stays)
    edits = []
    for group in _sharing_text(calls):
        if reason := planner.objection_to(group):
            for link in group:
                link.reason = link.reason or reason
        else:
            edits += [edit for link in group for edit in link.edits]
            edits += planner.editor.without_shell(group)
    relinked = {file for link in calls for file in link.files}
    relinked -= {file for link in calls if link.reason for file in link.files}
    edits += planner.following_checks(relinked)
    fix = Fix("relink", tuple(dict.fromkeys(edits)), "scripts are started as their conversions")
    messages = dict.fromkeys((*_messages(calls), *_notes_on_input(job)))
    return fix if edits else None, list(messages)


def _sharing_text(links: list[ScriptCall]) -> list[list[ScriptCall]]:
    """Links that share a word `bash` or a name change together or not at all."""
    groups: list[tuple[set[Span | None], list[ScriptCall]]] = []
    for link in links:
        spans, members = {one.span for one in link.written}, [link]
        for other in [one for one in groups if one[0] & spans]:
            groups.remove(other)
            spans, members = spans | other[0], other[1] + members
        groups.append((spans, members))
    return [members for _, members in groups]


def _messages(links: list[ScriptCall]) -> Iterator[Diagnostic]:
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


def _notes_on_input(job: Job) -> Iterator[Diagnostic]:
    for call in names.own_calls(job):
        for path, _ in uses.paths_in_input(call):
            reason = "it is read as input, or named in a here-document"
            message = f"{names.shown_name(path)} is not relinked: {reason}"
            yield Diagnostic.at("note", call.span, message)


class _Planner:
    def __init__(self, job: Job, batch: Relink, links: list[ScriptCall]) -> None:
        self._job, self._batch, self._links = job, batch, links
        self._source = job.script.source
        self.editor = Editor(job, batch)
        self._executed: dict[object, bool] = {}

    def plan(self, link: ScriptCall) -> None:
        """Find its files, and the edits that name their conversions. Raises Stays."""
        name = link.name
        if not self._job.complete:
            raise Stays("the script is too long to follow to its end")
        if name.call.span.source is not self._source:
            raise Stays("the call is in a sourced file, which stays shell")
        if detour := name.start.elsewhere or detour_to(name.call, self._job.rules):
            raise Stays(f"`{detour}` may run it where its conversion or Python is missing")
        if name.is_started:
            self._check_start(link)
        if link.input and link.shell:
            if caller := self._batch.given_names_by:
                raise Stays(f"{caller} may give {link.input} the name of a shell script")
            return
        receivers = [] if name.is_started else self._receivers(name)
        link.files = self._files(name)
        if uses.exports_functions(self._job):
            raise Stays("it may call a function that this script exports")
        for file in link.files:
            self._check_file(link, file)
            for receiver in receivers:
                self._check_handed(name, file, receiver)
        link.edits = self.editor.renaming(name.path, name.folder, link.files, name)

    def objection_to(self, group: list[ScriptCall]) -> str | None:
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
        calls = {one.name.call for one in group}
        if use := uses.other_use(self._job, pieces, calls):
            shells = [one.shell for one in group if one.shell]
            what = "its shell's name" if uses.other_use(self._job, shells, calls) else "its name"
            return f"{what} is also used or exported {self._where(use)}"
        if write := uses.ruled_out_write(self._job, pieces):
            return f"{write.name} gets another value {self._where(write.span)}"
        return None

    def following_checks(self, relinked: set[Path]) -> Iterator[Edit]:
        """`chmod` and `[ -f x.sh ]` follow the calls of a script, so that it can be deleted."""
        for path, folder in uses.checked_paths(self._job):
            found = names.files_named(self._job, path, folder)
            last = path[-1]
            if len(found) != 1 or names.has_wildcard(path) or not relinked.issuperset(found[0]):
                continue
            if isinstance(last, ir.Text) and not uses.other_use(self._job, [last], ()):
                with suppress(Stays):
                    yield from self.editor.renaming(path, folder, found[0], None)

    def _check_start(self, link: ScriptCall) -> None:
        start = link.name.start
        if start.shell is None:
            if not (start.submitted or "/" in ir.render(link.name.path)):
                raise Stays("it is looked for on the PATH")
        elif start.shell.options or base_name(start.shell.command[0]) not in ("bash", "sh"):
            options = (word for option in start.shell.options for word in option.words)
            command = " ".join(map(str, (*start.shell.command, *dict.fromkeys(options))))
            raise Stays(f"its conversion would not behave as under `{command}`")
        elif not (link.shell and self.editor.is_editable(link.shell)):
            raise Stays("this script does not spell the name of the shell that runs it")
        elif not is_plain(self._batch.interpreter) and self.editor.program_start(link) is None:
            raise Stays("the path of --python would need quotes here")

    def _files(self, name: names.ScriptName) -> list[Path]:
        if not isinstance(name.path[-1], ir.Text):
            raise Stays("its name is known only when the script runs")
        if names.has_wildcard(name.path):
            raise Stays("its name holds a wildcard")
        if names.is_own_path(self._job, name.path):
            raise Stays("the script starts itself through `$0`")
        if unknown := names.unknown_folder(name.path, name.folder):
            raise Stays(f"its path depends on {ir.render((unknown,))}")
        found = names.files_named(self._job, name.path, name.folder)
        if not found:
            raise Stays("no such file was found from the script's folder or the current one")
        if found[1:]:
            raise Stays("which file it is depends on the folder that the job starts in")
        return found[0]

    def _check_file(self, link: ScriptCall, file: Path) -> None:
        shown, conversion = os.path.relpath(file), self._batch.conversions.get(file)
        if conversion is None:
            raise Stays(f"{shown} is not converted in this run")
        if place := uses.relies_on_file(self._job, file.name):
            raise Stays(f"it is changed, or its process is looked for, {self._where(place)}")
        if link.shell and conversion.shebang_options:
            raise Stays("its conversion obeys options on the #! line that bash ignored")
        if link.name.is_started and link.name.start.submitted and not conversion.standalone:
            raise Stays("sbatch would run a copy of its conversion, away from the shared helpers")

    def _receivers(self, name: names.ScriptName) -> list[Path]:
        """The scripts that get a name as an argument. One that the user chooses is left out."""
        start = name.start
        started = (one for one in self._links if one.name.start is start and one.name.is_started)
        receiver = next(started, None)
        if receiver is None or name.word not in start.arguments:
            program = start.program or start.layers[-1].command[0]
            raise Stays(f"it is handed to `{base_name(program) or program}`")
        path = ir.render(name.path)
        if "/" not in path or not str(name.word).endswith(path):
            raise Stays("it is handed on to a script as a bare name, or inside other text")
        if receiver.input and any(
            one.name.call is name.call and one.name.is_started and one.ending for one in self._links
        ):
            return []
        try:
            return self._files(receiver.name)
        except Stays:
            shown = names.shown_name(receiver.name.path)
            raise Stays(f"it is handed to {shown}, which was not found") from None

    def _check_handed(self, name: names.ScriptName, file: Path, receiver: Path) -> None:
        """An argument may change if the script that gets it does nothing but execute it."""
        given = name.start.arguments
        place = given.index(name.word)
        arguments = [one.text if one.text is not None else one.known_start + "0" for one in given]
        arguments[place] = str(name.word).removesuffix(ir.render(name.path))
        start = "" if ir.render(name.path).startswith("/") else "."
        paths = f"{start}{file}", f"{start}{self._batch.conversions[file].output}"
        key = receiver, tuple(arguments), place, paths
        if key not in self._executed:
            self._executed[key] = uses.only_executes(self._job, receiver, arguments, place, paths)
        if not self._executed[key]:
            raise Stays(f"it is handed to {receiver.name}, which may do more than execute it")

    def _where(self, span: Span) -> str:
        if span.source is self._source:
            return f"on line {span.line}"
        return f"in {span.source.name}:{span.line}"
