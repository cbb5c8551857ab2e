"""Scripts and jobs drawn from grammars behave the same under bash and as their conversions.

DIFFERENTIAL_SEEDS=100:2000 runs another range of scripts, and DIFFERENTIAL_JOB_SEEDS of jobs.
`python -m tests.differential` runs a long range of jobs, and shrinks those that fail.
"""

import os
import subprocess
import sys

import pytest

from tests.differential.comparing import ALLOWED_TO_DIFFER, TARGETS, compare_job, seed_range
from tests.differential.jobs import JobGrammar
from tests.differential.scripts import ScriptGrammar

SEEDS = seed_range(os.environ.get("DIFFERENTIAL_SEEDS", "0:30"))
JOB_SEEDS = seed_range(os.environ.get("DIFFERENTIAL_JOB_SEEDS", "0:30"))


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_script_behaves_as_in_bash(seed, convert, compare):
    script = ScriptGrammar(seed).script()
    code = convert(script).code
    for expected, found in compare(script, code):
        if not ALLOWED_TO_DIFFER.search(expected.errors):
            assert found == expected, f"{script}\n{code.split('# Helpers')[0]}"


def test_generated_launchers_pass_the_linter(convert, tmp_path):
    for seed in SEEDS:
        (tmp_path / f"seed{seed}.py").write_text(convert(ScriptGrammar(seed).script()).code)
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "E9,F", tmp_path]
    done = subprocess.run([*command, "--output-format", "concise"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("target", TARGETS)
def test_generated_jobs_behave_as_in_bash(target):
    for seed in JOB_SEEDS:
        job = JobGrammar(seed).job()
        comparison = compare_job(job, target)
        assert not comparison.failed, f"seed {seed}\n{job.listing()}\n{comparison.detail}"
