"""The lint rules, one a module, and what each needs to declare itself and to report."""

from transpile.lint.context import LintContext
from transpile.lint.finding import Finding, Label, Repair, error_if, labelled
from transpile.lint.registry import LintRule, escalating, rule
from transpile.lint.reports import Severity
from transpile.rewrite.edits import Edit

__all__ = [
    "Edit",
    "Finding",
    "Label",
    "LintContext",
    "LintRule",
    "Repair",
    "Severity",
    "error_if",
    "escalating",
    "labelled",
    "rule",
]
