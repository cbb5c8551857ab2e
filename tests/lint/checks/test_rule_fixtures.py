"""Each rule fires on its bad*.sh, stays quiet on its good*.sh, and repairs as *.fixed shows."""

import inspect
import subprocess
from pathlib import Path

import pytest

from transpile.lint.context import LintContext
from transpile.lint.registry import all_rules
from transpile.model.interpret.analysis import analyze_filled_in
from transpile.packs import load_rules
from transpile.project import Project
from transpile.rewrite.edits import Fix, rewrite
from transpile.syntax.drafts import parse_draft
from transpile.syntax.reading import read_source

FIXTURES = Path(__file__).parents[3] / "fixtures/lint"
RULES = all_rules()


def findings(rule, job):
    return list(RULES[rule].check(LintContext(job, load_rules())))


def job_of(path):
    return analyze_filled_in(parse_draft(read_source(path)), load_rules(), Project())


def test_every_fixture_folder_has_its_rule():
    assert {path.name for path in FIXTURES.iterdir()} == set(RULES)


@pytest.mark.parametrize("rule", RULES)
def test_rule_fires_and_stays_quiet(rule):
    bad, good = (sorted((FIXTURES / rule).glob(f"{kind}*.sh")) for kind in ("bad", "good"))
    assert bad and good and RULES[rule].documentation
    assert [path.name for path in bad if not findings(rule, job_of(path))] == []
    assert [path.name for path in good if findings(rule, job_of(path))] == []


def test_a_mild_rule_that_names_errors_is_marked_as_escalating():
    mild = [one for one in RULES.values() if one.severity != "error" and not one.escalates]
    sources = {one.id: inspect.getsource(inspect.getmodule(one.check)) for one in mild}
    assert [id for id, text in sources.items() if "error_if" in text or '"error"' in text] == []


@pytest.mark.parametrize("rule", RULES)
def test_repairs(rule):
    def repairs(job):
        found = [one for one in findings(rule, job) if one.repair]
        return [Fix(rule, one.repair.edits, one.message) for one in found]

    for path in sorted((FIXTURES / rule).glob("bad*.sh")):
        job, expected = job_of(path), path.with_suffix(".fixed")
        repaired = rewrite(job, [repairs]).source.text
        assert repaired == (expected.read_text() if expected.exists() else job.script.source.text)
        if expected.exists():
            assert subprocess.run(["bash", "-n", expected]).returncode == 0
