"""Rules of the tests' own, so that the engine is tested apart from the real ones."""

import json
from pathlib import Path
from typing import NamedTuple

import pytest

from transpile.cli.app import main
from transpile.lint.finding import Finding, Label, Repair
from transpile.lint.registry import LintRule, all_rules, rule_groups
from transpile.lint.rule_catalog import catalog
from transpile.rewrite.edits import Edit
from transpile.syntax import nodes


def words(context, text):
    return [word.span for word in context.index.nodes_of(nodes.Word) if word.span.text == text]


def bad(context):
    for span in words(context, "BAD"):
        settings = context.index.nodes_of(nodes.Assignment)
        labels = tuple(Label(one.span, "set here") for one in settings)
        values = "".join(" " + one.span.text.partition("=")[2] for one in settings)
        repair = Repair.of(Edit(span, "GOOD"))
        yield Finding(span, f"bad word{values}", "write GOOD", labels, ("$1 is x",), repair)


def old(context):
    for span in words(context, "OLD") * 2:
        yield Finding(span, "old word", repair=Repair.of(Edit(span, "NEW"), safe=True))


def meh(context):
    return [Finding(span, "dull word") for span in words(context, "MEH")]


def crash(context):
    if words(context, "CRASH"):
        raise KeyError(context.source.text)
    return []


def crlf(context):
    return [Finding(context.script.span, "CRLF")] if context.source.crlf_lines else []


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def lint(tmp_path, monkeypatch, capfd):
    """Runs the command in an empty folder, with only the rules above."""
    monkeypatch.chdir(tmp_path)
    rules = all_rules()
    real = dict(rules)
    rules.clear()
    groups = rule_groups()
    groups.clear()
    for name, severity, check, group in [
        ("a-crash", "error", crash, "other"),
        ("bad", "error", bad, "words"),
        ("crlf-line-endings", "error", crlf, "other"),
        ("meh", "hint", meh, "words"),
        ("old", "warning", old, "words"),
    ]:
        check.__module__, check.__doc__ = f"checks.{group}.rule", f"Finds {name}.\n\nMend it."
        rules[name] = LintRule(name, severity, check)
        groups[name] = group
    catalog.cache_clear()

    def run(*arguments, command="lint"):
        with pytest.raises(SystemExit) as stop:
            main([command, *arguments])
        return Outcome(stop.value.code, *capfd.readouterr())

    yield run
    rules.clear()
    rules.update(real)
    rule_groups.cache_clear()
    catalog.cache_clear()


@pytest.fixture
def found(lint):
    """The line and rule of each finding, in a script that is first written if given."""

    def run(text, *options, path="run.sh"):
        if text is not None:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text)
        outcome = lint(path, "--format", "json", *options)
        findings = [(one["line"], one["rule"]) for one in json.loads(outcome.out)]
        assert outcome.status == bool(findings)
        return findings

    return run
