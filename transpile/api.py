"""The Python API: `parse`, `convert`, `lint` and `verify`. docs/api.md says what is promised.

Nothing here prints. Each function imports what it needs, so that no command pays for another.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.finding import Input, find_scripts

if TYPE_CHECKING:
    from transpile.driver.convert.results import Options, Result, Status
    from transpile.lint.results import Linted, Report
    from transpile.verify.results import SandboxUnavailable, Verdict, Verification
    from transpile.views.inspect.content import Summary

__all__ = [
    "Diagnostic",
    "Linted",
    "Options",
    "Parsed",
    "Report",
    "Result",
    "SandboxUnavailable",
    "ScriptError",
    "Status",
    "Verdict",
    "Verification",
    "convert",
    "lint",
    "parse",
    "verify",
]

_Path = str | os.PathLike[str]
_Script = _Path | bytes | Input  # bytes are a script's text; an Input has been found already
_Outcome = TypeVar("_Outcome")

_HOMES = {
    **dict.fromkeys(("Options", "Result", "Status"), "transpile.driver.convert.results"),
    **dict.fromkeys(("Linted", "Report"), "transpile.lint.results"),
    **dict.fromkeys(("SandboxUnavailable", "Verdict", "Verification"), "transpile.verify.results"),
}

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of these

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


class Parsed:
    """The job that a script starts, with secrets masked."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    def as_data(self) -> dict[str, Any]:
        """What `transpile inspect --format json` prints."""
        from transpile.views.inspect.data import as_data

        return as_data(self._summary)

    def as_lines(self) -> list[str]:
        """What `transpile inspect` prints. The wording may change."""
        from transpile.views.inspect.text import as_lines

        return list(as_lines(self._summary))


def parse(
    script: _Path | bytes,
    *,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    packs: Iterable[_Path] = (),
) -> Parsed:
    """Work out a script's job without running it. Raises ScriptError.

    `args` and `env` settle the branches that depend on them.
    """
    from transpile.model.interpret.analysis import analyze
    from transpile.packs import load_rules
    from transpile.syntax import parser
    from transpile.syntax.reading import decode, read_source
    from transpile.views.inspect.content import Summary

    rules = load_rules(_folders(packs))
    source = decode(script, "<stdin>") if isinstance(script, bytes) else read_source(_path(script))
    try:
        job = analyze(parser.parse(source), args=_words(args, "args"), env=env, rules=rules)
        return Parsed(Summary(job, rules, env or {}))
    except RecursionError:
        message = "too deeply nested to inspect"
        raise ScriptError(Diagnostic("error", message, source.name)) from None


def convert(
    scripts: _Script | Iterable[_Script],
    options: Options | None = None,
    *,
    on_result: Callable[[Result], object] | None = None,
) -> list[Result]:
    """Convert and port scripts, and write the outputs as the command does.

    A script that cannot be converted is a failed result. Raises ValueError for options that make
    no sense, and ScriptError for a faulty rule pack.
    """
    from transpile.driver.convert.batch import convert_all
    from transpile.driver.convert.results import Options, Result, Status

    options = _checked(options or Options())
    found, errors = _find(scripts)
    failures = [Result(_folder_of(error), Status.FAILED, (error,)) for error in errors]
    return _collect(failures, convert_all(found, options), on_result)


def lint(
    scripts: _Script | Iterable[_Script],
    *,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    packs: Iterable[_Path] = (),
    fix: Literal["safe", "unsafe"] | None = None,
    on_result: Callable[[Linted], object] | None = None,
) -> list[Linted]:
    """Lint scripts under their nearest settings. Repairs are returned, and never written.

    Raises ValueError for an unknown rule, and ScriptError for a faulty settings file or rule pack.
    """
    from transpile.lint.catalog import UNREADABLE_FILE
    from transpile.lint.engine import Task, lint_all, unreadable
    from transpile.lint.results import Linted
    from transpile.lint.settings import Choices, Configuration
    from transpile.packs import load_rules

    if fix not in (None, "safe", "unsafe"):
        raise ValueError("fix is 'safe', 'unsafe' or None")
    configuration = Configuration(
        Choices(_words(select, "select"), _words(ignore, "ignore"), _folders(packs))
    )
    found, errors = _find(scripts)
    tasks = []
    for script in found:
        if settings := configuration.settings_for(script.path):
            load_rules(settings.packs)
            tasks.append(Task(script, settings, fix))
    failures = [
        Linted(_folder_of(error), (unreadable(error),))
        for error in errors
        if (settings := configuration.settings_for(Path(error.path, "*")))
        and UNREADABLE_FILE.id in settings.selection.rules
    ]
    return _collect(failures, lint_all(tasks), on_result)


def verify(
    original: _Path | Iterable[_Path | Input],
    converted: _Path,
    *,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    packs: Iterable[_Path] = (),
    by_rank: bool = False,
    on_result: Callable[[Verification], object] | None = None,
) -> list[Verification]:
    """Run scripts and their conversions in a sandbox, and compare them.

    `converted` is one script's conversion, or a folder of conversions. `args` and `env` add a
    scenario. `by_rank` compares the ranks of a launcher port, on simulated hosts.
    Raises SandboxUnavailable, and ScriptError for a faulty rule pack.
    """
    from transpile.packs import load_rules
    from transpile.verify import sandbox
    from transpile.verify.pairing import find_conversion, verify_pairs
    from transpile.verify.results import Verdict, Verification

    folders = _folders(packs)
    load_rules(folders)
    found, errors = _find(original)
    target = _path(converted)
    if len(found) > 1 and not target.is_dir():
        raise ValueError("the conversions of several scripts must be in a folder")
    pairs = [
        (
            Path(script.name),
            find_conversion(Path(script.name), target / script.relative.parent)
            if target.is_dir()
            else target,
        )
        for script in found
    ]
    failures = [Verification(one.path, "", Verdict.NOT_VERIFIED, one.message) for one in errors]
    sandbox.require()
    running = verify_pairs(pairs, _words(args, "args"), env or {}, folders, by_rank)
    return _collect(failures, running, on_result)


def _collect(
    failures: list[_Outcome],
    running: Generator[_Outcome, None, None],
    on_result: Callable[[_Outcome], object] | None,
) -> list[_Outcome]:
    outcomes = []
    with closing(running):  # ends the workers, whatever stops the loop
        for outcome in chain(failures, running):
            outcomes.append(outcome)
            if on_result:
                on_result(outcome)
    return outcomes


def _find(scripts: _Script | Iterable[_Script]) -> tuple[list[Input], list[Diagnostic]]:
    given = [scripts] if isinstance(scripts, str | os.PathLike | bytes | Input) else list(scripts)
    found, errors = find_scripts(_path(one) for one in given if not isinstance(one, bytes | Input))
    found += [Input.from_stdin(one) for one in given if isinstance(one, bytes)]
    return found + [one for one in given if isinstance(one, Input)], errors


def _checked(options: Options) -> Options:
    from dataclasses import replace

    from transpile.packs import load_rules

    folder = None if options.folder is None else _path(options.folder)
    options = replace(options, folder=folder, packs=_folders(options.packs))
    known = {name for kind, name in load_rules(options.packs).entries if kind == "accelerator"}
    python = options.python
    faults = {
        f"the accelerators are {', '.join(sorted(known))}": (
            {options.accelerator, options.origin} - known - {None}
        ),
        "the launchers are torchrun, mpirun and srun": (
            options.launcher not in (None, "torchrun", "mpirun", "srun")
        ),
        "origin goes with accelerator": options.origin and not options.accelerator,
        "in_place goes with shell, and excludes folder": (
            options.in_place and (folder or not options.shell)
        ),
        "python is the path or name of an interpreter, on one line": (
            python is not None and not (python.strip() and python.isprintable())
        ),
    }
    for message, found in faults.items():
        if found:
            raise ValueError(message)
    return options


def _path(path: _Path) -> Path:
    if path == "":  # Path("") is the whole current folder
        raise ValueError("a path is empty")
    return Path(path)


def _folders(packs: Iterable[_Path]) -> tuple[Path, ...]:
    return tuple(map(_path, [packs] if isinstance(packs, str | os.PathLike) else packs))


def _words(words: Sequence[str] | None, name: str) -> tuple[str, ...] | None:
    if isinstance(words, str):
        raise TypeError(f"{name} is a list of strings, not one string")
    return None if words is None else tuple(words)


def _folder_of(error: Diagnostic) -> Input:
    """Stands for a folder that could not be searched."""
    return Input(Path(error.path), Path())
