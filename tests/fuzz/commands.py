"""The commands that read a tree of files, with their guards lifted. Nothing in the tree is run."""

import importlib
import pkgutil
import warnings
import zlib
from contextlib import ExitStack, contextmanager, suppress
from unittest.mock import patch

from tests.fuzz.pipeline import ACCELERATORS, LAUNCHERS
from tests.fuzz.trees import checkout_of
from transpile import api, driver, project
from transpile.driver import workers
from transpile.lint import engine
from transpile.lint.rule_catalog import INTERNAL_ERROR
from transpile.rewrite import fold
from transpile.syntax.parser import parse_text

# Only an input with a line this long may be nested too deeply. Elsewhere the recursion is endless.
LONG_LINE = 400


_GUARDED = [api, engine] + [
    importlib.import_module(module.name)
    for package in (driver, project, fold)
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
]


class NeverRaised(BaseException):
    pass


@contextmanager
def unguarded(data):
    """Lets out the crashes that would become a finding, a refusal, or a program that is not read.

    The modules get names that hide the built-in ones: `except Exception` takes only ScriptError.
    """
    names = {"Exception": api.ScriptError}
    if max(map(len, data.split(b"\n"))) < LONG_LINE:
        names["RecursionError"] = NeverRaised
    with ExitStack() as stack:
        stack.enter_context(patch.object(workers, "_can_have_workers", lambda: False))
        for module in _GUARDED:
            stack.enter_context(patch.dict(vars(module), names))
        yield


def exercise_project(data):
    """Lint, inspect and port the tree's `job.sh`. Gives the ids of the rules that fired."""
    turn = zlib.crc32(data)
    accelerator, launcher = ACCELERATORS[turn % 4], LAUNCHERS[turn % 3]
    port = api.Options(to="shell", write=False, accelerator=accelerator, launcher=launcher)
    fired = set()
    with checkout_of(data) as top, unguarded(data):
        script, python = top / "job.sh", top / "venv"
        with suppress(api.ScriptError):  # for faulty settings
            linted = api.lint(script, python=python if python.is_dir() else None)
            fired = {report.rule for one in linted for report in one.reports}
        with suppress(api.ScriptError):
            parsed = api.parse(script)
            parsed.as_data()
            parsed.as_lines()
        api.convert(script, port)
    assert INTERNAL_ERROR.id not in fired
    return fired


def exercise_family(data, target=None):
    """Fold the tree's scripts to a target, by default to either. Gives the launchers."""
    target = target or ("python", "shell")[zlib.crc32(data) % 2]
    with checkout_of(data) as top, unguarded(data):
        outcome = api.fold(top, api.Options(to=target, write=False))
    assert not any("ruff failed" in one.reason for one in outcome.stayed)
    for launcher in outcome.launchers:
        check_syntax(launcher.code, target)
    return outcome.launchers


def check_syntax(code, target):
    if target == "shell":
        parse_text(code)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(code.encode(errors="replace"), "launcher.py", "exec")
