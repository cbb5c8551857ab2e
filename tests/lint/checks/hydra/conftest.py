from textwrap import dedent

import pytest

from transpile.lint.context import LintContext
from transpile.lint.registry import all_rules
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.syntax.parser import parse
from transpile.syntax.reading import read_source


class Checkout:
    def __init__(self, top):
        self.top = top
        (top / ".git").mkdir()

    def write(self, files):
        for name, text in files.items():
            (self.top / name).parent.mkdir(parents=True, exist_ok=True)
            (self.top / name).write_text(dedent(text).lstrip("\n"))

    def context(self, script):
        self.write({"scripts/run.sh": script})
        return LintContext(analyze(parse(read_source(self.top / "scripts/run.sh"))), load_rules())

    def findings(self, script):
        """Each with its rule, less the `hydra-`, and its severity."""
        context = self.context(script)
        rules = [one for one in all_rules().values() if one.id.startswith("hydra-")]
        return [
            (rule.id.removeprefix("hydra-"), one.severity or rule.severity, one)
            for rule in rules
            for one in rule.check(context)
        ]

    def kinds(self, script):
        return [f"{severity} {rule}" for rule, severity, _ in self.findings(script)]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Checkout(tmp_path)
