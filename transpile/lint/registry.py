"""Declares and finds the lint rules. Each is a module in `checks`, and needs no listing."""

import inspect
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module

from transpile.lint.context import LintContext
from transpile.lint.finding import Finding, Severity

_PACKAGE = "transpile.lint.checks"
Check = Callable[[LintContext], Iterable[Finding]]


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
def all_rules() -> dict[str, LintRule]:
    modules = pkgutil.walk_packages(import_module(_PACKAGE).__path__, f"{_PACKAGE}.")
    found = (value for one in modules for value in vars(import_module(one.name)).values())
    rules = {one.id: one for one in found if isinstance(one, LintRule)}
    return dict(sorted(rules.items()))
