"""Declares and finds the lint rules. Each is a module in `checks`, and needs no listing."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from transpile.lint.reports import Severity

if TYPE_CHECKING:
    from transpile.lint.context import LintContext
    from transpile.lint.finding import Finding

_PACKAGE = "transpile.lint.checks"
Check = Callable[["LintContext"], Iterable["Finding"]]


@dataclass(frozen=True)
class LintRule:
    id: str
    severity: Severity
    check: Check
    escalates: bool = False  # some of its findings are errors, though it is milder itself

    @property
    def documentation(self) -> str:
        """A summary line, then why it matters and how to mend it."""
        return inspect.getdoc(self.check) or ""

    @property
    def group(self) -> str:
        return self.check.__module__.split(".")[-2]


def rule(id: str, severity: Severity) -> Callable[[Check], LintRule]:
    """Declare a check. The id is public, and never changes."""
    return lambda check: LintRule(id, severity, check)


def escalating(declared: LintRule) -> LintRule:
    """Mark a rule that may raise a finding to an error. A conversion skips other mild rules."""
    return replace(declared, escalates=True)


@cache
def rule_groups() -> dict[str, str]:
    """By id. A rule's module is named after it, so none has to be imported."""
    modules = Path(__file__).with_name("checks").glob("*/[!_.]*.py")
    return {path.stem.replace("_", "-"): path.parent.name for path in modules}


@cache
def all_rules() -> dict[str, LintRule]:
    names = (f"{_PACKAGE}.{group}.{id.replace('-', '_')}" for id, group in rule_groups().items())
    found = (value for name in names for value in vars(import_module(name)).values())
    rules = {one.id: one for one in found if isinstance(one, LintRule)}
    return dict(sorted(rules.items()))
