"""Convert a job beside its files, and compare the result with bash."""

import difflib
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.differential.jobs import DATA, WATCHED, Job, Scenario
from tests.differential.recording import outcome, write_files
from transpile import api

TARGETS = ("python", "shell")
# Where bash reports one of these, the launcher stops instead of passing garbage on.
ALLOWED_TO_DIFFER = re.compile(r"syntax error|division by 0|too great|bad array|substring expr")
# These warnings excuse nothing that the grammar draws.
STILL_THE_SAME = re.compile(r"handed to bash|a `\$NAME` inside the input")
FAULTS = ("crashes", "hangs", "differs")


@dataclass(frozen=True)
class Comparison:
    verdict: str  # "same", "warned", "refused", "not compared", or one of FAULTS
    detail: str = ""
    scenario: Scenario | None = None  # the one that failed
    complaints: frozenset = frozenset()  # bash's own error messages in it
    code: str = ""

    @property
    def failed(self):
        return self.verdict in FAULTS


def seed_range(text):
    """`7` is one seed, and `0:30` thirty."""
    first, _, end = text.partition(":")
    return range(int(first), int(end or int(first) + 1))


def compare_job(job: Job, target):
    with tempfile.TemporaryDirectory(prefix="differential-") as scratch:
        top = Path(scratch).resolve()
        results = convert(job, target, top / "source")
        problems = [one for result in results for one in result.diagnostics if one.level != "note"]
        messages = "\n".join(one.message for one in problems)
        if "a fault in transpile" in messages:
            return Comparison("crashes", messages, job.scenarios[0])
        if any(result.status in (api.Status.FAILED, api.Status.KEPT) for result in results):
            return Comparison("refused", messages)
        if not all(STILL_THE_SAME.match(one.message) for one in problems):
            return Comparison("warned", messages)
        name = results[0].output.name if target == "python" else "job.sh"
        converted = {one: (top / "source" / one).read_text() for one in {*job.files, name}}
        verdict = "not compared"
        for place, scenario in enumerate(job.scenarios):
            found = compare_runs(job.files, converted, name, scenario, top / str(place))
            if found.failed:
                return found
            if found.verdict == "same":
                verdict = "same"
        return Comparison(verdict)


def convert(job, target, folder):
    write_files(folder, {**DATA, **job.files})
    shell = target == "shell"
    scripts = [folder / name for name in (job.files if shell and job.whole else ["job.sh"])]
    return api.convert(scripts, api.Options(shell=shell, in_place=shell))


def compare_runs(original, converted, name, scenario, top):
    inputs = scenario.args, {**scenario.env, "WATCHED": " ".join(WATCHED)}
    try:
        expected = outcome(top / "bash", "job.sh", {**DATA, **original}, *inputs)
    except subprocess.TimeoutExpired:  # shrinking can leave an endless loop
        return Comparison("not compared")
    if ALLOWED_TO_DIFFER.search(expected.errors):
        return Comparison("not compared")
    complaints = frozenset(line.rpartition(": ")[2] for line in expected.errors.splitlines())
    context = scenario, complaints, converted[name]
    try:
        found = outcome(top / "converted", name, {**DATA, **converted}, *inputs)
    except subprocess.TimeoutExpired:
        return Comparison("hangs", "", *context)
    if "Traceback" in found.errors:
        return Comparison("crashes", found.errors, *context)
    wanted, got = describe(expected), describe(found)
    if wanted == got:
        return Comparison("same")
    diff = difflib.unified_diff(wanted, got, "bash", "converted", n=1, lineterm="")
    return Comparison("differs", "\n".join([*diff, found.errors]), *context)


def describe(run):
    """A run as lines. Blanks in an echoed command may collapse, but not in a program's record."""

    def lines(text):
        for line in text.splitlines():
            recorded = line.startswith(("train <", "torchrun <"))
            # What bash says of an error reaches a log through 2>&1, and names the script's line.
            if not re.match(r"\S+: (eval: )?line \d+: |job\.py: ", line):
                yield line if recorded else " ".join(line.split())

    described = [*lines(run.output), f"exits {run.status}"]
    for name, text in sorted(run.files.items()):
        described += [f"writes {name}", *(f"  {line}" for line in lines(text or ""))]
    return described
