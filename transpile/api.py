"""The Python API: `parse`, `convert`, `fold`, `diff`, `lint` and `verify`.

docs/api.md says what is promised. Nothing here prints. The emitters and the sandbox are imported
only when they are used.
"""

import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Literal, TypeVar

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import Result, Status
from transpile.driver.diff_batch import compare_scripts
from transpile.driver.files.script_search import InputScript, find_scripts
from transpile.driver.fold.fold_results import FoldedLauncher, FoldOutcome, StayedScript
from transpile.driver.lint_batch import lint_all
from transpile.driver.lint_tasks import Linted, lint_tasks, unsearched_folders
from transpile.lint.reports import Report
from transpile.lint.settings import GivenSettings, SettingsFinder
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.project import Project
from transpile.secrets import secrets_among
from transpile.syntax import parser
from transpile.verify.results import SandboxUnavailable, Verdict, Verification
from transpile.views.diff import data_formats, text_layout
from transpile.views.diff.comparison import JobComparison
from transpile.views.inspect.job_summary import Summary
from transpile.views.inspect.summary_json import as_data
from transpile.views.inspect.summary_text import as_lines

__all__ = [
    "Compared",
    "Diagnostic",
    "FoldedLauncher",
    "FoldOutcome",
    "Linted",
    "Options",
    "Parsed",
    "Report",
    "Result",
    "SandboxUnavailable",
    "ScriptError",
    "Status",
    "StayedScript",
    "Verdict",
    "Verification",
    "convert",
    "diff",
    "fold",
    "lint",
    "parse",
    "verify",
]

_Path = str | os.PathLike[str]
_Script = _Path | bytes | InputScript  # bytes are a script's text
_Outcome = TypeVar("_Outcome")


class Parsed:
    """The job that a script starts, with secrets masked."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    def as_data(self) -> dict[str, Any]:
        """What `transpile inspect --format json` prints."""
        return as_data(self._summary)

    def as_lines(self) -> list[str]:
        """What `transpile inspect` prints. The wording may change."""
        return as_lines(self._summary)


class Compared:
    """What differs between jobs, with secrets masked."""

    def __init__(self, comparison: JobComparison) -> None:
        self._comparison = comparison
        self.same = comparison.same  # None if no difference was found, but there may be one
        self.diagnostics = comparison.diagnostics

    def as_data(self) -> dict[str, Any]:
        """What `transpile diff --format json` prints."""
        return data_formats.as_data(self._comparison)

    def as_csv(self) -> str:
        """What `transpile diff --format csv` prints."""
        return data_formats.as_csv(self._comparison)

    def as_lines(self, width: int = 120) -> list[str]:
        """What `transpile diff` prints. The wording may change."""
        return text_layout.as_lines(self._comparison, width)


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
    rules, project = load_rules(_paths(packs)), Project()
    if isinstance(script, bytes):
        source = InputScript.from_stdin(script).read(project)
    else:
        source = project.read_source(_path(script))
    try:
        tree = parser.parse(source)
        job = analyze(tree, args=_words(args, "args"), env=env, rules=rules, project=project)
        return Parsed(Summary(job, rules, secrets_among(args or (), env or {})))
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
    from transpile.driver.convert.conversion_batch import convert_all

    options = _checked(options)
    found, errors = _find(scripts)
    failures = [Result(InputScript.for_folder(one), Status.FAILED, (one,)) for one in errors]
    return _collect(failures, convert_all(found, options), on_result)


def fold(
    scripts: _Path | Iterable[_Path],
    options: Options | None = None,
    *,
    verify: bool = False,
    on_progress: Callable[[str, int, int], object] | None = None,
) -> FoldOutcome:
    """Replace each family of near-copies with one launcher, and write those as the command does.

    With `verify`, a recipe that differs from its script is left out. `on_progress` gets a stage's
    name, and how many of how many items it has done. Raises ValueError for options that make no
    sense, ScriptError for a faulty rule pack, and SandboxUnavailable.
    """
    from transpile.driver.fold.fold_batch import find_scripts_to_fold, fold_all
    from transpile.verify import sandbox

    options = _checked(options)
    if options.in_place or options.relink or not options.clean:
        raise ValueError("--in-place, --relink and --no-clean do not go with a fold")
    paths = _paths(scripts)
    if verify:
        sandbox.require()
    found, errors = find_scripts_to_fold(paths, options)
    outcome = fold_all(found, options, verify, on_progress or (lambda *_: None))
    return replace(outcome, diagnostics=errors + outcome.diagnostics)


def diff(
    scripts: _Path | Iterable[_Script],
    *,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    packs: Iterable[_Path] = (),
) -> Compared:
    """Compare the jobs of two or more scripts without running them. Each gets `args` and `env`.

    A script that cannot be read is left out, with an error among the diagnostics. Raises ValueError
    for fewer than two scripts, and ScriptError for a faulty rule pack.
    """
    given = [scripts] if isinstance(scripts, str | os.PathLike | bytes) else scripts
    searches = [_find(one) for one in given]  # one by one, which keeps their order and repeats
    found = [script for some, _ in searches for script in some]
    errors = [error for _, some in searches for error in some]
    if len(found) < 2 and not errors:
        raise ValueError("two or more scripts are needed")
    rules = load_rules(_paths(packs))
    return Compared(compare_scripts(found, _words(args, "args"), env or {}, rules, errors))


def lint(
    scripts: _Script | Iterable[_Script],
    *,
    select: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None,
    packs: Iterable[_Path] = (),
    fix: Literal["safe", "unsafe"] | None = None,
    python: _Path | None = None,
    on_result: Callable[[Linted], object] | None = None,
) -> list[Linted]:
    """Lint scripts under their nearest settings. Repairs are returned, and never written.

    Raises ValueError for an unknown rule, and ScriptError for a faulty settings file or rule pack.
    """
    if fix not in (None, "safe", "unsafe"):
        raise ValueError("fix is 'safe', 'unsafe' or None")
    chosen = _words(select, "select"), _words(ignore, "ignore")
    interpreter = None if python is None else _path(python).absolute()
    finder = SettingsFinder(GivenSettings(*chosen, _paths(packs), python=interpreter))
    found, errors = _find(scripts, finder.wants_document)
    tasks = lint_tasks(found, finder, fix)
    return _collect(unsearched_folders(errors, finder), lint_all(tasks), on_result)


def verify(
    original: _Path | Iterable[_Path | InputScript],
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
    from transpile.driver.verify_batch import verify_scripts
    from transpile.verify import sandbox

    folders = _paths(packs)
    load_rules(folders)
    found, errors = _find(original)
    target = _path(converted)
    if len(found) > 1 and not target.is_dir():
        raise ValueError("the conversions of several scripts must be in a folder")
    failures = [Verification(one.path, "", Verdict.NOT_VERIFIED, one.message) for one in errors]
    sandbox.require()
    running = verify_scripts(found, target, _words(args, "args"), env or {}, folders, by_rank)
    return _collect(failures, running, on_result)


def _checked(options: Options | None) -> Options:
    options = options or Options()
    folder = None if options.folder is None else _path(options.folder)
    options = replace(options, folder=folder, packs=_paths(options.packs))
    options.check()
    return options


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


def _find(
    scripts: _Script | Iterable[_Script], also: Callable[[str], bool] = lambda path: False
) -> tuple[list[InputScript], list[Diagnostic]]:
    given = (
        [scripts] if isinstance(scripts, str | os.PathLike | bytes | InputScript) else list(scripts)
    )
    found, errors = find_scripts(
        (_path(one) for one in given if not isinstance(one, bytes | InputScript)), also=also
    )
    found += [InputScript.from_stdin(one) for one in given if isinstance(one, bytes)]
    return found + [one for one in given if isinstance(one, InputScript)], errors


def _path(path: _Path) -> Path:
    if path == "":  # Path("") is the whole current folder
        raise ValueError("a path is empty")
    return Path(path)


def _paths(paths: _Path | Iterable[_Path]) -> tuple[Path, ...]:
    return tuple(map(_path, [paths] if isinstance(paths, str | os.PathLike) else paths))


def _words(words: Sequence[str] | None, name: str) -> tuple[str, ...] | None:
    if isinstance(words, str):
        raise TypeError(f"{name} is a list of strings, not one string")
    return None if words is None else tuple(words)
