from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, Repair, rule
from transpile.model.index.branch_tables import template
from transpile.rewrite.clean.binding_tables import fold_branches
from transpile.rewrite.clean.self_reading import own_text_note
from transpile.syntax import nodes

_FEWEST_ROWS = 3


@rule("duplicated-branches", "hint")
def check(context: LintContext) -> Iterator[Finding]:
    """Branches repeat the same commands, and differ only in constants.

    A change has to be made in every copy, and one is easily missed. Keep the constants in an array,
    and write the commands once.
    """
    for node, table in context.index.tables.items():
        if len(table.rows) < _FEWEST_ROWS:
            continue
        commands = table.rows[0].body.commands
        # Branches that only assign settings are a readable table as they stand.
        if not any(isinstance(one, nodes.Simple) and one.words for one in commands):
            continue
        if found := template(table.rows):
            count = len(found.columns)
            yield Finding(
                table.subject.span,
                f"{len(table.rows)} branches differ only in {count} constant{'s' * (count > 1)}",
                "look the constants up in an array, and write the commands once",
                repair=_folded(context, node),
            )


def _folded(context: LintContext, node: nodes.Node) -> Repair | None:
    fix = next(fold_branches(context.job), None)
    if fix is None or fix.span != node.span or own_text_note(context.job) is not None:
        return None
    return Repair(fix.edits, safe=True)
