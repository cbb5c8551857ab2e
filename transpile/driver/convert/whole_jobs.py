"""Port the scripts of a job together or not at all.

A job is a script of the batch, with those that it starts or sources, at any depth. Half a port
runs without an error, but with the wrong ranks or devices.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from transpile.driver.convert.edited_scripts import plan_edited_script
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import Status
from transpile.driver.convert.write_plan import WritePlan, write_plans
from transpile.model.launch.script_dependencies import Dependencies

_Jobs = Mapping[WritePlan, Sequence[WritePlan]]  # for each script: itself, then all that it uses


def write_whole_jobs(plans: Sequence[WritePlan], options: Options) -> None:
    jobs = jobs_of(plans)
    if options.launcher and not options.target.edits_script:
        _provide_called_shell(_Batch(plans), plans, options)
    _hold_back(jobs)
    while options.write and not write_plans(plans):
        _hold_back(jobs)


def jobs_of(plans: Sequence[WritePlan]) -> _Jobs:
    batch = _Batch(plans)
    direct = {one: batch.used_by(one, one.translation.original_dependencies) for one in plans}
    return {one: _reachable(one, direct) for one in plans}


class _Batch:
    """Finds the scripts of the batch that another one refers to."""

    def __init__(self, plans: Sequence[WritePlan]) -> None:
        self._paths = {one: path for one in plans if (path := one.result.script.path)}
        self._by_file: dict[Path, list[WritePlan]] = defaultdict(list)
        for plan, path in self._paths.items():
            self._by_file[Path(os.path.realpath(path))].append(plan)

    def used_by(self, user: WritePlan, dependencies: Dependencies) -> list[WritePlan]:
        used = [
            one
            for path in sorted(dependencies.sourced | dependencies.started)
            for one in self._by_file[path]
        ]
        home = self._paths[user].parent if user in self._paths else None
        for pattern in sorted(dependencies.name_patterns):
            # A path that does not resolve may lead to any script of that name; a near one wins.
            named = [
                one
                for one, path in self._paths.items()
                if one is not user and fnmatchcase(path.name, pattern)
            ]
            used += [one for one in named if self._paths[one].parent == home] or named
        return [one for one in used if one is not user]


def _reachable(start: WritePlan, direct: _Jobs) -> list[WritePlan]:
    found = [start]
    for script in found:
        found += [one for one in dict.fromkeys(direct[script]) if one not in found]
    return found


def _is_changed(plan: WritePlan) -> bool:
    return bool(plan.translation.port_record.entries)


def _provide_called_shell(batch: _Batch, plans: Sequence[WritePlan], options: Options) -> None:
    """A ported launcher that still calls a shell script needs that script ported, as shell."""
    callers = {
        called: caller
        for caller in plans
        if _is_changed(caller) and not caller.failed
        for called in batch.used_by(caller, caller.result.dependencies)
        if _is_changed(called) and not called.failed and called.result.data is None
    }
    for called, caller in callers.items():
        if options.folder is None:
            called.fail(
                f"the launcher of {caller.result.script.name} would still use this script in its "
                "old form; give -o, or port the job with --to shell first"
            )
            continue
        copy = plan_edited_script(called.translation, options)
        if copy.failed:
            called.result, called.writes = copy.result, []
            continue
        if called.result.status is Status.UNCHANGED and copy.result.status is not Status.UNCHANGED:
            called.result = copy.result
        called.result = replace(called.result, shell_copy=copy.result.output)
        called.writes += copy.writes


def _hold_back(jobs: _Jobs) -> None:
    """Fail each script whose job cannot be ported whole."""
    # From each script that will not be ported to the one whose failure is the reason.
    causes = {
        one: one.cause or one for one in jobs if one.failed and (not one.cause or _is_changed(one))
    }
    broken: dict[WritePlan, WritePlan] = {}
    while found := dict(_newly_broken(jobs, causes, broken)):
        broken |= found
        # Holding back a change breaks every other job that counts on it.
        for script, cause in found.items():
            causes |= {one: cause for one in jobs[script] if _is_changed(one) and one not in causes}
    members = {one: cause for script, cause in broken.items() for one in jobs[script]}
    needed = {one for script, job in jobs.items() if script not in members for one in job}
    for script, cause in members.items():
        has_output = script.result.status not in (Status.KEPT, Status.UNCHANGED, Status.FAILED)
        if not script.failed and (_is_changed(script) or (has_output and script not in needed)):
            script.fail(_explanation(script, cause, jobs)).cause = cause


def _newly_broken(
    jobs: _Jobs, causes: Mapping[WritePlan, WritePlan], known: Mapping[WritePlan, WritePlan]
) -> Iterator[tuple[WritePlan, WritePlan]]:
    for script, job in jobs.items():
        if script not in known and (
            cause := next((causes[one] for one in job if one in causes), None)
        ):
            yield script, cause


def _explanation(script: WritePlan, cause: WritePlan, jobs: _Jobs) -> str:
    name = cause.result.script.name
    if script in jobs[cause]:
        relation = "starts or sources it"
    elif cause in jobs[script]:
        relation = "it starts or sources"
    else:
        relation = "shares a script or a driver with it"
    error = next(one for one in cause.result.diagnostics if one.level == "error")
    place = f"line {error.line}: " if error.line and error.path == name else ""
    return f"left as it is: {name}, which {relation}, cannot be ported ({place}{error.message})"
