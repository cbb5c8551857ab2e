"""Verify one conversion: run it and its original in each scenario, and compare."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from transpile.diagnostics import ScriptError
from transpile.emit.header import without_helpers
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.model.secret_spans import secrets_of
from transpile.packs import load_rules
from transpile.secrets import Secrets, secrets_among, secrets_in
from transpile.secrets.python_code import secrets_in_python
from transpile.syntax import nodes
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode, read_source
from transpile.verify import sandbox
from transpile.verify.concurrent_lines import overlapping_lines
from transpile.verify.followups import FollowUps, Observation
from transpile.verify.port_comparison import ListedChanges, PortComparer
from transpile.verify.ranks.compared_scripts import PortDetails
from transpile.verify.ranks.rank_session import RankSession
from transpile.verify.recipe_comparison import RecipeComparer, submitted_options
from transpile.verify.recording import Run
from transpile.verify.result_builder import ResultBuilder
from transpile.verify.results import Difference, Scenario, Verdict, Verification
from transpile.verify.run_comparison import Comparer
from transpile.verify.run_setup import RunSetup
from transpile.verify.scenarios import ScenarioPlanner
from transpile.verify.stubbed_system import Files, ScriptFile, stubbed_system
from transpile.verify.variable_uses import VariableUse, variables_of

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
    listed: ListedChanges | None = None,
    packs: Sequence[Path] = (),
    by_rank: PortDetails | None = None,
    recipe: str | None = None,
    original_text: str | None = None,
) -> Verification:
    """Compare a shell script with its conversion to Python or shell.

    `args` and `env` add a scenario. With `converted_text`, the file `converted` need not exist.
    For a port, `listed` says what may differ. `packs` are folders of the user's rule packs.
    With `by_rank`, the ranks of a launcher port are compared instead.
    With `recipe`, `converted` is a folded launcher. `original_text` stands in for the script's own.
    A file that cannot be read is "not verified". Raises SandboxUnavailable.
    """
    sandbox.require()
    unverified = Verification(str(original), str(converted), Verdict.NOT_VERIFIED)
    try:
        rules = load_rules(packs)
        source = read_source(original)
        if original_text is not None:
            source = replace(source, text=original_text)
        job = analyze(parse(source), rules=rules)
        text = converted.read_bytes() if converted_text is None else os.fsencode(converted_text)
        sources_files = any(found.sourced and found.path for found in job.references)
        with stubbed_system() as system:
            if ScriptFile(str(converted), text).is_python and (fault := system.python_fault()):
                return replace(unverified, reason=fault)
            for real_files in (True, False):
                paths = original, converted
                setup = RunSetup(system, job, paths, text, real_files=real_files, recipe=recipe)
                session = RankSession(setup, by_rank) if by_rank else _Session(setup, listed)
                session.run(args, env or {})
                result = session.result(unverified)
                # A real sourced file may stop the script on a machine that is not the cluster.
                if result.verdict is not Verdict.NOT_VERIFIED or not sources_files:
                    break
            return _with_secrets(result, job, ScriptFile(str(converted), text))
    except ScriptError as error:
        return replace(unverified, reason=str(error.diagnostic))
    except OSError as error:
        return replace(unverified, reason=f"{error.filename or original}: {error.strerror}")
    except SyntaxError as error:
        return replace(unverified, reason=f"{converted}:{error.lineno}: {error.msg}")
    except RecursionError:
        return replace(unverified, reason="the script is too deeply nested")


def _with_secrets(result: Verification, job: Job, converted: ScriptFile) -> Verification:
    """A recorded run holds values without the names that mark them as secret."""
    secrets = secrets_of(job)
    if result.differences:  # the conversion may have been edited to hold others
        search = secrets_in_python if converted.is_python else secrets_in
        secrets |= search(without_helpers(os.fsdecode(converted.content)))
    given = (secrets_among(one.args, one.env) for one in result.scenarios)
    return replace(result, secrets=Secrets.union([secrets, *given]))


class _Session:
    def __init__(self, setup: RunSetup, listed: ListedChanges | None) -> None:
        job = setup.job
        self._job, self._system, self._workspace = job, setup.system, setup.workspace
        self._original, self._converted = setup.original, setup.converted
        sourced = [one.script for one in job.references if one.sourced and one.script]
        indexes = [job.index, *map(job.index_of, sourced)]
        overlapping = overlapping_lines(indexes)
        uses_pids = any(one.expansions_of("!") or one.expansions_of("BASHPID") for one in indexes)
        common = self._original, self._converted, overlapping, uses_pids
        self._comparer = PortComparer(*common, listed) if listed else Comparer(*common)
        if setup.recipe is not None:
            submitted = submitted_options(setup, setup.recipe)
            self._comparer = RecipeComparer(*common, job.rules, submitted)
        self._listed = listed
        self._results = ResultBuilder(setup)
        self._results.differences += self._comparer.directives()
        self._tried: dict[str, int] = {}
        self._observed: list[Observation] = []
        self._endless = 0

    def run(self, args: Sequence[str] | None, env: Mapping[str, str]) -> None:
        ScenarioPlanner(self._job, self._original.name, self.attempt).run(args, env)
        if self._observed:
            follow_ups = FollowUps(self._observed, self._variables(), self._job.rules)
            for scenario in follow_ups.scenarios():
                self.attempt(scenario)
            self._results.skipped += follow_ups.left_out

    def attempt(self, scenario: Scenario) -> int:
        """Compare one scenario; returns how many programs the original started."""
        key = repr(replace(scenario, name=""))
        if key not in self._tried and self._endless >= _MOST_ENDLESS:
            self._results.skipped.append((scenario, f"{_MOST_ENDLESS} runs before it did not end"))
        elif key not in self._tried:
            self._tried[key] = self._compare(scenario)
        return self._tried.get(key, 0)

    def _variables(self) -> dict[str, VariableUse]:
        """The original's, and those that only a conversion to shell reads. A port adds inputs."""
        files = self._workspace.sourced(one.original for one in self._observed)
        sourced = {place: _parsed(contents) for place, contents in files.items()}
        found = variables_of(self._job.script, sourced)
        if not (self._converted.is_python or self._listed):
            for script in _parsed({self._converted.path: self._converted.content}):
                for name, other in variables_of(script, sourced).items():
                    variable = found.setdefault(name, other)
                    variable.values = other.values | variable.values
                    variable.defaulted |= other.defaulted
        return found

    def result(self, blank: Verification) -> Verification:
        return self._results.result(blank, "no run started a program")

    def _run(self, program: ScriptFile, scenario: Scenario, extra: Files) -> Run:
        return self._system.run(program, scenario, extra | self._workspace.files)

    def _compare(self, planned: Scenario) -> int:
        scenario = self._listed.supplied(planned) if self._listed else planned
        extra: Files = {}
        first = self._workspace.run_until_complete(
            partial(self._run, self._original, scenario, extra), scenario, extra
        )
        if self._listed and (values := self._listed.worked_out_in(first)):
            scenario = replace(scenario, env=scenario.env | values)
            first = self._run(self._original, scenario, extra)
        if first.status is None:
            self._endless += 1
            self._results.skipped.append((scenario, "the original does not end"))
            return 0
        second = self._run(self._converted, scenario, extra)
        if self._workspace.add_missing(second, programs_only=True):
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
        if found and not excuse and not _kinds(found) <= _kinds(self._results.differences):
            found, excuse = self._repeated(scenario, extra, first, second, found)
        if excuse:
            self._results.skipped.append((scenario, excuse))
            return 0
        self._results.add(scenario, first, found, len(first.launches))
        if first.launches and not (scenario.status or scenario.signal or scenario.slow):
            self._observed.append(Observation(planned, first, second))
        return len(first.launches)

    def _missing_operands(self, first: Run, second: Run) -> Files:
        """Where the two remove or move different things, those have to be there for it to show."""
        if self._comparer.file_commands(first) == self._comparer.file_commands(second):
            return {}
        return self._workspace.operands(first, first.file_commands + second.file_commands)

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
            [replace(one, argv=tuple(filter(None, one.argv))) for one in launches]
            for launches in map(self._comparer.launches, (first, second))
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
