from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.environment._exported_variables import is_exported, rename_repair


@rule("deprecated-variable", "hint")
def check(context: LintContext) -> Iterator[Finding]:
    """An exported variable has been renamed or removed.

    Newer releases of the library warn about it or ignore it. Set the new name, or both if old
    releases must keep working.
    """
    deprecated = context.rules.accelerators.deprecated
    for write in {one.name: one for one in context.own_writes}.values():
        new = deprecated.get(write.name)
        if new is None or not is_exported(context, write.name) or context.job.writes_of(new):
            continue
        advice = f"set {new}" if new else "remove it"
        same_values = new.endswith(write.name)
        yield Finding(
            write.span,
            f"{write.name} is deprecated, and a release that drops it will ignore the setting",
            advice,
            repair=rename_repair(context, write, new) if same_values else None,
        )
