"""The shell scripts that the outputs of a conversion still need."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from transpile.driver.convert.results import Result, Status
from transpile.model.interpret.analysis import analyze
from transpile.model.launch.script_dependencies import Dependencies, dependencies_of
from transpile.project import Project


def dependencies_left(results: Sequence[Result]) -> list[Dependencies]:
    """Those of each output, and of each script that one of them runs as shell, at any depth."""
    without_output = Status.KEPT, Status.FAILED
    launchers = [one for one in results if one.data is None and one.status not in without_output]
    found = [one.dependencies for one in launchers]
    # A script needs what its launcher needs, unless that was relinked.
    known = {Path(one.script.name).resolve() for one in launchers if not one.before_relinking}
    project = Project()
    for dependencies in found:
        for path in sorted(dependencies.needed - dependencies.sourced - known):
            known.add(path)
            with suppress(RecursionError):
                if script := project.script(path):
                    found.append(dependencies_of(analyze(script, project=project)))
    return found
