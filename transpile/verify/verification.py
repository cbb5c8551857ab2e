"""Verify one conversion: run it and its original in each scenario, and compare."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from transpile.diagnostics import ScriptError
from transpile.model.analysis import analyze
from transpile.model.job import Job
from transpile.packs import Rules, load_rules
from transpile.secrets import secrets_in
from transpile.syntax import nodes
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode, read_source
from transpile.syntax.walk import walk
from transpile.verify import sandbox
from transpile.verify.comparison import Comparer
from transpile.verify.coverage import Coverage
from transpile.verify.followups import FollowUps, Observed
from transpile.verify.machine import Files, Machine, Program, machine
from transpile.verify.overlap import overlapping_lines
from transpile.verify.ports import Listed, PortComparer
from transpile.verify.recording import FOLDER, REMOVED, Run
from transpile.verify.results import Difference, SandboxUnavailable, Scenario, Verdict, Verification
from transpile.verify.scenarios import Planner
from transpile.verify.supplies import Supplies, recorders
from transpile.verify.variables import Variable, variables_of

__all__ = ["SandboxUnavailable", "Verdict", "Verification", "verify"]

_MOST_ROUNDS = 16  # of supplying what a run lacked
_MOST_ENDLESS = 3
_REPEATS = 2
_BAD_INPUT = re.compile(
    r"line \d+: .*(syntax error|division by 0|invalid arithmetic|value too great|bad substitution"
    r"|ambiguous redirect|No such file|Is a directory|recursion level|unexpected EOF).*"
    r"|(?m:^(cat|wc|head|tail|grep|awk|sed|sort|cut|expr|\(standard_in\) \d+): .+)"
)


def verify(
    original: Path,
    converted: Path,
    *,
    args: Sequence[str] | None = None,
    env: Mapping[str, str] | None = None,
    converted_text: str | None = None,
    listed: Listed | None = None,
    packs: Sequence[Path] = (),
) -> Verification:
    """Compare a shell script with its conversion to Python or shell.

    `args` and `env` add a scenario. With `converted_text`, the file `converted` need not exist.
    For a port, `listed` says what may differ. `packs` are folders of the user's rule packs.
    A file that cannot be read is "not verified". Raises SandboxUnavailable.
    """
    sandbox.require()
    unverified = Verification(str(original), str(converted), Verdict.NOT_VERIFIED)
    try:
        rules = load_rules(packs)
        job = analyze(parse(read_source(original)), rules=rules)
        text = converted.read_bytes() if converted_text is None else os.fsencode(converted_text)
        with machine() as pretended:
            if Program(str(converted), text).is_python and (fault := pretended.python_fault()):
                return replace(unverified, reason=fault)
            for real_files in (True, False):
                session = _Session(pretended, job, original, converted, text, real_files)
                if listed:
                    session.allow(listed)
                Planner(job, original.name, session.attempt).run(args, env or {})
                session.follow_up(rules)
                result = session.result(unverified)
                # A real sourced file may stop the script on a machine that is not the cluster.
                if result.verdict is not Verdict.NOT_VERIFIED or not any(
                    found.sourced and found.path for found in job.references
                ):
                    break
            return _with_secrets(result, job, os.fsdecode(text))
    except ScriptError as error:
        return replace(unverified, reason=str(error.diagnostic))
    except OSError as error:
        return replace(unverified, reason=f"{error.filename or original}: {error.strerror}")
    except RecursionError:
        return replace(unverified, reason="the script is too deeply nested")


def _with_secrets(result: Verification, job: Job, converted: str) -> Verification:
    """A recorded run holds values without the names that mark them as secret."""
    if not result.differences:
        return result
    scripts = [job.script, *(found.script for found in job.references if found.script)]
    texts = [*(script.source.text for script in scripts), converted]
    texts += {difference.scenario.inputs for difference in result.differences}
    secrets = secrets_in("\n".join(texts))
    differences = tuple(replace(one, secrets=secrets) for one in result.differences)
    return replace(result, differences=differences)


class _Session:
    def __init__(
        self, on: Machine, job: Job, original: Path, converted: Path, text: bytes, real_files: bool
    ) -> None:
        folder = os.path.dirname(os.path.abspath(original))
        folder = "/job/scripts" if sandbox.is_reserved(folder) else folder
        # As it was read: bash could not run a copy with CRLF line ends.
        script = job.script.source.text.encode(errors="surrogateescape")
        self._machine = on
        self._original = Program(os.path.join(folder, original.name), script)
        self._converted = Program(os.path.join(folder, converted.name), text)
        self._supplies = Supplies(original, folder, real=real_files)
        self._supplies.files |= recorders(c.name for c in job.calls if c.name and not c.builtin)
        self._supplies.files |= _imported_neighbours(converted, text, folder)
        self._supplies.files |= {self._converted.path: text, self._original.path: script}
        self._script = job.script
        scripts = [
            job.script,
            *(one.script for one in job.references if one.sourced and one.script),
        ]
        tree = [node for one in scripts for node in walk(one)]
        overlapping = overlapping_lines(scripts)
        self._comparer = Comparer(
            self._original,
            self._converted,
            concurrent=bool(overlapping),
            overlapping=overlapping,
            uses_pids=any(isinstance(n, nodes.Param) and n.name in ("!", "BASHPID") for n in tree),
        )
        self._coverage = Coverage(job, original.name)
        self._differences = self._comparer.directives()
        self._tried: dict[str, int] = {}
        self._compared: list[Scenario] = []
        self._observed: list[Observed] = []
        self._skipped: list[tuple[Scenario, str]] = []
        self._launches = self._endless = 0
        self._listed: Listed | None = None

    def allow(self, listed: Listed) -> None:
        plain = self._comparer
        self._listed = listed
        self._comparer = PortComparer(
            plain.original,
            plain.converted,
            plain.concurrent,
            plain.uses_pids,
            listed,
            overlapping=plain.overlapping,
        )
        self._differences = self._comparer.directives()

    def attempt(self, scenario: Scenario) -> int:
        """Compare one scenario; returns how many programs the original started."""
        key = repr(replace(scenario, name=""))
        if key not in self._tried and self._endless >= _MOST_ENDLESS:
            self._skipped.append((scenario, f"{_MOST_ENDLESS} runs before it did not end"))
        elif key not in self._tried:
            self._tried[key] = self._compare(scenario)
        return self._tried.get(key, 0)

    def follow_up(self, rules: Rules) -> None:
        if self._observed:
            follow_ups = FollowUps(self._observed, self._variables(), rules)
            for scenario in follow_ups.scenarios():
                self.attempt(scenario)
            self._skipped += follow_ups.left_out

    def _variables(self) -> dict[str, Variable]:
        """The original's, and those that only a conversion to shell reads. A port adds inputs."""
        files = self._supplies.sourced(one.original for one in self._observed)
        sourced = {place: _parsed(contents) for place, contents in files.items()}
        found = variables_of(self._script, sourced)
        if not (self._converted.is_python or self._listed):
            for script in _parsed({self._converted.path: self._converted.content}):
                for name, other in variables_of(script, sourced).items():
                    variable = found.setdefault(name, other)
                    variable.values = other.values | variable.values
                    variable.defaulted |= other.defaulted
        return found

    def result(self, blank: Verification) -> Verification:
        verdict, reason = Verdict.SAME, ""
        if self._differences:
            verdict = Verdict.DIFFERS
        elif not self._launches:
            verdict = Verdict.NOT_VERIFIED
            reason = self._skipped[0][1] if self._skipped else "no run started a program"
        return replace(
            blank,
            verdict=verdict,
            reason=reason,
            differences=tuple(self._differences),
            scenarios=tuple(self._compared),
            skipped=tuple(self._skipped),
            launches=self._launches,
            reached=tuple(sorted(self._coverage.reached)),
            not_reached=tuple(sorted(self._coverage.not_reached)),
            ruled_out=tuple(sorted(self._coverage.ruled_out)),
            stand_ins=tuple(sorted(self._supplies.stand_ins)),
        )

    def _run(self, program: Program, scenario: Scenario, extra: Files) -> Run:
        return self._machine.run(program, scenario, extra | self._supplies.files)

    def _furnished_run(self, scenario: Scenario, extra: Files) -> Run:
        """Run the original until it lacks nothing. `extra` gets files for this scenario alone."""
        run = self._run(self._original, scenario, extra)
        stale = scenario.files_exist
        for _ in range(_MOST_ROUNDS):
            if run.status is None:
                break
            if not self._supplies.add_missing(run):
                more: Files = {}
                gave_up = not run.launches or run.status not in (0, scenario.status)
                if scenario.files_exist or gave_up:
                    more = self._supplies.tested(run, last_only=not scenario.files_exist)
                if stale:
                    stale = False
                    for path, text in run.written.items():
                        if text != REMOVED and not any(name in path for name in run.temporary):
                            more.setdefault(path, None if text == FOLDER else b"# stale\n")
                if more.keys() <= extra.keys():
                    break
                extra.update(more | extra)
            run = self._run(self._original, scenario, extra)
        return run

    def _compare(self, planned: Scenario) -> int:
        scenario = self._listed.supplied(planned) if self._listed else planned
        extra: Files = {}
        first = self._furnished_run(scenario, extra)
        if first.status is None:
            self._endless += 1
            self._skipped.append((scenario, "the original does not end"))
            return 0
        second = self._run(self._converted, scenario, extra)
        if self._supplies.add_missing(second, programs_only=True):
            first = self._run(self._original, scenario, extra)
            second = self._run(self._converted, scenario, extra)
        self._endless += second.status is None
        found = self._comparer.compare(scenario, first, second)
        if not found and (operands := self._missing_operands(first, second)):
            extra |= operands
            first = self._run(self._original, scenario, extra)
            second = self._run(self._converted, scenario, extra)
            found = self._comparer.compare(scenario, first, second)
        excuse = self._stopped_on_bad_input(first, second) if found else ""
        if found and not excuse and not _kinds(found) <= _kinds(self._differences):
            found, excuse = self._repeated(scenario, extra, first, second, found)
        if excuse:
            self._skipped.append((scenario, excuse))
            return 0
        self._differences += found
        self._compared.append(scenario)
        if first.launches and not (scenario.status or scenario.signal or scenario.slow):
            self._observed.append(Observed(planned, first, second))
        self._coverage.add(first)
        self._launches += len(first.launches)
        return len(first.launches)

    def _missing_operands(self, first: Run, second: Run) -> Files:
        """Where the two remove or move different things, those have to be there for it to show."""
        if self._comparer.file_commands(first) == self._comparer.file_commands(second):
            return {}
        return self._supplies.operands(first, first.file_commands + second.file_commands)

    def _stopped_on_bad_input(self, first: Run, second: Run) -> str:
        """A launcher may stop where bash reports an error and goes on with garbage."""
        error = _BAD_INPUT.search("\n".join([first.stderr, first.stdout, *first.written.values()]))
        if error and "syntax error" in error[0] and self._only_gains_empty_words(first, second):
            return f"a number is missing, where bash reports `{error[0].strip()}`"
        if not error or not second.status or "Traceback (most recent" in second.stderr:
            return ""
        old, new = self._comparer.launches(first), self._comparer.launches(second)
        stopped = len(new) < len(old) or not old or first.status != second.status
        if self._converted.is_python and stopped and new == old[: len(new)]:
            return f"the conversion stops where bash reports `{error[0].strip()}`"
        return ""

    def _only_gains_empty_words(self, first: Run, second: Run) -> bool:
        """Clean shell quotes the results of arithmetic, which are empty if it failed."""
        old, new = (
            [
                replace(one, argv=tuple(filter(None, one.argv)))
                for one in self._comparer.launches(run)
            ]
            for run in (first, second)
        )
        return not self._converted.is_python and old == new and first.status == second.status

    def _repeated(
        self, scenario: Scenario, extra: Files, first: Run, second: Run, found: list[Difference]
    ) -> tuple[list[Difference], str]:
        """Keep the differences that are not down to the original's own races or chance."""
        unsteady: set[tuple[str, str]] = set()
        for _ in range(_REPEATS if self._comparer.concurrent else 1):
            again = self._run(self._original, scenario, extra)
            unsteady |= _kinds(self._comparer.compare(scenario, first, again))
            if self._comparer.concurrent and second.status is not None:
                second = self._run(self._converted, scenario, extra)
            if not self._comparer.compare(scenario, again, second):
                return [], ""
        steady = [one for one in found if (one.aspect, one.name) not in unsteady]
        return steady, "" if steady else "the original differs from run to run"


def _parsed(files: Mapping[str, bytes]) -> list[nodes.Script]:
    """Those that are shell."""
    scripts = []
    for path, content in files.items():
        with suppress(ScriptError):
            scripts.append(parse(decode(content, path)))
    return scripts


def _kinds(differences: list[Difference]) -> set[tuple[str, str]]:
    return {(difference.aspect, difference.name) for difference in differences}


def _imported_neighbours(converted: Path, text: bytes, folder: str) -> Files:
    """Such as a shared runtime, which lies beside the conversion and not the original."""
    names = re.findall(r"(?m)^(?:from|import) (\w+)", text.decode(errors="replace"))
    modules = [converted.with_name(f"{name}.py") for name in names]
    return {f"{folder}/{path.name}": path.read_bytes() for path in modules if path.is_file()}
