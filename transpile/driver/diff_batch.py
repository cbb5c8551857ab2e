"""Reads and analyses the scripts that are to be compared."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.script_search import InputScript
from transpile.model.interpret.analysis import analyze
from transpile.packs import Rules
from transpile.project import Project
from transpile.syntax.parser import parse
from transpile.views.diff.comparison import JobComparison
from transpile.views.diff.job_outline import outline_of


def compare_scripts(
    scripts: Sequence[InputScript],
    args: Sequence[str] | None,
    env: Mapping[str, str],
    rules: Rules,
    errors: Sequence[Diagnostic] = (),
) -> JobComparison:
    """A script that cannot be read adds to the errors, and the others are still compared."""
    folders = [os.path.dirname(os.path.abspath(one.path)) for one in scripts if one.path]
    shared = Path(os.path.commonpath(folders)) if folders else None
    project, outlines, errors = Project(), [], list(errors)
    for script in scripts:
        try:
            tree = parse(script.read(project))
            job = analyze(tree, args=args, env=env, rules=rules, project=project)
            outlines.append(outline_of(job, shared, args or (), env))
        except ScriptError as error:
            errors.append(error.diagnostic)
        except RecursionError:
            errors.append(Diagnostic("error", "too deeply nested to compare", script.name))
    return JobComparison(outlines, errors)
