"""The old name of LintContext."""

from transpile.lint.context import LintContext

Subject = LintContext
