from dataclasses import replace

from tests.differential.comparing import Comparison, compare_job, compare_runs
from tests.differential.jobs import Job, JobGrammar, Scenario
from tests.differential.shrinking import shrink

SCENARIO = Scenario(("a",), {"mode": "a", "opts": "b"})
FILES = {
    "job.sh": "#!/bin/bash\n. ./a.sh\n. ./lib.sh\nif true; then\n  A=1\n  f\nfi\ntrain x bad y\n",
    "a.sh": "B=2\n",
    "lib.sh": "C=3\nf() {\n  D=4\n  unset A\n}\n",
}


def test_a_job_shrinks_to_what_fails():
    failure = Comparison("differs", scenario=SCENARIO)

    def compare(job):
        needed = ". ./lib.sh\n", " bad", "f() {\n", "  unset A\n", "f\n"
        if all(text in job.listing() for text in needed) and "mode" in job.scenarios[0].env:
            return replace(failure, scenario=job.scenarios[0])
        return Comparison("same")

    job, found = shrink(Job(FILES, (SCENARIO,)), failure, compare)
    assert job.files == {
        "job.sh": "#!/bin/bash\n. ./lib.sh\nf\ntrain bad\n",
        "lib.sh": "f() {\n  unset A\n}\n",
    }
    assert found.scenario == Scenario((), {"mode": "a"})


def test_blanks_count_in_an_argument_and_not_in_an_echo(tmp_path):
    def verdict(program):
        files = [{"job.sh": f"{program} '{text}'\n"} for text in ("a  b", "a b")]
        return compare_runs(*files, "job.sh", SCENARIO, tmp_path / program).verdict

    assert (verdict("train"), verdict("echo")) == ("differs", "same")


def test_a_refusal_is_no_failure():
    found = compare_job(Job({"job.sh": "if\n"}, (SCENARIO,)), "python")
    assert (found.verdict, found.failed) == ("refused", False)


def test_a_seed_always_gives_the_same_job():
    assert JobGrammar(1).job() == JobGrammar(1).job() != JobGrammar(2).job()
