"""Point calls of shell scripts at their conversions."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath

from transpile.model.interpret.state import START_FOLDER
from transpile.model.ir.values import Text, Value
from transpile.model.job import Job, Reference
from transpile.project import Project
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes
from transpile.syntax.words import literal_text

# They start any executable file, and see the files that the script sees. `ssh` and `docker` don't.
_STARTERS = frozenset(
    {"exec", "nohup", "env", "timeout", "setsid", "nice", "stdbuf", "numactl", "taskset"}
    | {"srun", "sbatch", "mpirun", "mpiexec", "horovodrun"}
)


@dataclass(frozen=True)
class Conversion:
    """A script's conversion."""

    output: Path  # resolved
    shebang_options: bool  # the conversion obeys them, and `bash x.sh` did not
    standalone: bool  # it carries its own helpers


@dataclass(frozen=True)
class Relink:
    """The rewrite rule for one script. It leaves alone each call whose target is in doubt."""

    output: Path  # its own conversion, resolved
    conversions: Mapping[Path, Conversion]  # by the resolved path of the shell script

    def __call__(self, job: Job) -> Iterator[Fix]:
        source = job.script.source
        visits: dict[nodes.Simple, list[Reference]] = defaultdict(list)
        for reference in job.references:
            if not reference.sourced and reference.call.node.span.source is source:
                visits[reference.call.node].append(reference)
        home = job.project.resolve(source.path or Path(source.name)).parent
        for references in visits.values():
            fixes = {
                self._fix(one, home) if _is_certain(one, home, job.project) else None
                for one in references
            }
            if len(fixes) == 1:
                yield from filter(None, fixes)

    def _fix(self, reference: Reference, home: Path) -> Fix | None:
        path, word, words = reference.path, reference.target.word, reference.call.node.words
        if path not in self.conversions or word not in words:
            return None
        assert path and word
        target, before = self.conversions[path], list(words[: words.index(word)])
        shell = before.pop() if before and _name(before[-1]) in ("bash", "sh") else None
        written = word.span.text.rstrip("\"'")
        starters = [_name(one) for one in before]
        bare = literal_text(word) == path.name
        if (
            not written.endswith(path.name)
            or (starters and starters[0] not in _STARTERS)
            or (shell and target.shebang_options)
            or ("sbatch" in starters and not target.standalone)
            or (not shell and not _is_program(starters, bare))
        ):
            return None
        edits = [Edit(shell.span._replace(end=word.span.start), "")] if shell else []
        name = target.output.name
        mirrored = os.path.relpath(path.parent, home) == os.path.relpath(
            target.output.parent, self.output.parent
        )
        if target.output.parent != path.parent and not (mirrored and _moves_along(reference)):
            edits.append(Edit(word.span, shlex.quote(str(target.output))))
        elif bare:
            edits.append(Edit(word.span, shlex.quote(f"./{name}")))
        elif shlex.quote(name) == name or name.replace(".", "_").isidentifier():
            end = word.span.start + len(written)
            edits.append(Edit(word.span._replace(start=end - len(path.name), end=end), name))
        else:
            return None
        return Fix("relink", tuple(edits), f"{path.name} is now {name}", at=word.span)


def _name(word: nodes.Word) -> str:
    return PurePath(literal_text(word) or "").name


def _is_program(starters: list[str], bare: bool) -> bool:
    """With no shell just ahead of it, is the word the file that gets started?"""
    if {"bash", "sh"} & {*starters} or any(name.startswith("python") for name in starters):
        return False
    if starters[:1] == ["sbatch"]:
        return True
    # A bare name is searched for on PATH, and a word after an option may be that option's value.
    return not bare and all(name in _STARTERS or name[:1].isdigit() for name in starters[-1:])


def _spelled(value: Value, start: Path) -> str | None:
    """A value that depends on nothing but the folder that the script starts in."""
    if not all(isinstance(piece, Text) or piece is START_FOLDER[0] for piece in value):
        return None
    return "".join(piece.text if isinstance(piece, Text) else str(start) for piece in value)


def _is_certain(reference: Reference, home: Path, project: Project) -> bool:
    """Does the call start this file for any input? The analysis also follows likely paths."""
    found = set()
    for start in (home, Path.cwd()):
        name = _spelled(reference.target.value, start)
        folder = "/" if name and name[0] == "/" else _spelled(reference.call.folder, start)
        if name is None or folder is None:
            return False
        if project.is_file(path := Path(start, folder, name)):
            # If the file is a link, this is not the file behind it, beside which the conversion is.
            found.add(project.resolve(path.parent) / path.name)
    return found == {reference.path}


def _moves_along(reference: Reference) -> bool:
    """Is the path worked out from the script's own place?"""
    for value in (reference.target.value, reference.call.folder):
        first = value[0] if value else None
        if not isinstance(first, Text):
            return False
        if first.text.startswith("/"):
            return not (first.span and "/" in first.span.text[:2] and first.verbatim)
    return False
