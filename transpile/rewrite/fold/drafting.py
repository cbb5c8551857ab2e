"""Merges a family, and turns the merged columns into fields and recipes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from transpile.diagnostics import Diagnostic
from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.field_uses import FieldUse, field_uses
from transpile.rewrite.fold.members import Member
from transpile.rewrite.fold.merging.renaming import with_common_names
from transpile.rewrite.fold.merging.statements import ScriptMerger
from transpile.rewrite.fold.merging.table import Branching, FamilyTable, Subject, shared_lines
from transpile.rewrite.fold.naming import common_folder, launcher_name, name_fields, recipe_names
from transpile.rewrite.fold.outline import Body, Fallback, Remarks
from transpile.rewrite.fold.printing import print_body, print_phrase
from transpile.rewrite.fold.profiles import code_lines
from transpile.rewrite.fold.recipes import FIELD_PREFIX, FieldKind, Fold, Recipe, RecipeField
from transpile.rewrite.fold.references import refer_to_fields
from transpile.rewrite.fold.scheduler_lines import split_scheduler_lines
from transpile.syntax.source import Source

_ROW_WIDTH = 90
_FRAME = 12  # lines for imports, usage and the like
_SHARE_FOR_A_DEFAULT, _SHARE_FOR_A_DEFAULT_PATH = 0.25, 0.5  # of the scripts, which have it


@dataclass(frozen=True)
class MergedFamily:
    fold: Fold
    body: Body
    columns: list[ValueColumn]  # those that are fields
    option_lists: set[str]  # the variables whose options a recipe's `options` replace
    misfits: dict[int, str]
    branches: list[Branching]

    @property
    def lines(self) -> int:
        """About how many lines of code a launcher needs for it, without helpers."""
        fold = self.fold
        return (
            _FRAME
            + code_lines(fold.source.text)
            + len(fold.fields)
            + sum(map(_lines, fold.recipes))
        )


def draft_fold(members: Sequence[Member]) -> MergedFamily:
    members = with_common_names(members)
    table = FamilyTable(members)
    heading = table.sort_comments({at: Remarks(one.heading) for at, one in enumerate(members)})
    body = ScriptMerger(table).script()
    closing = table.sort_comments({at: Remarks(one.closing) for at, one in enumerate(members)})
    for number, member in enumerate(members):
        for group, lines in member.group_comments.items():
            if group not in table.placed_groups:
                table.give_comments({number: Remarks(lines)}, "")
    columns = _named_fields(table)
    has_references = refer_to_fields(table, columns)
    uses = field_uses(body)
    fields = {column: _field(column, uses[column], len(members)) for column in columns}
    paths = [one.path for one in members]
    directives, sbatch = split_scheduler_lines([one.scheduler for one in members])
    recipes, comments = _without_shared_comments(
        [
            _recipe(at, name, sbatch[at], fields, table)
            for at, name in enumerate(recipe_names(paths))
        ]
    )
    shebang = Counter(one.shebang for one in members).most_common(1)[0][0]
    opening = "".join(f"{line}\n" for line in (shebang, *directives, *heading.lines, *comments))
    text = f"{opening}\n{print_body(body)}" + "".join(f"{line}\n" for line in closing.lines)
    name = launcher_name(paths, members[0].program)
    fold = Fold(
        name,
        common_folder(paths),
        Source(name, text, paths[0]),
        tuple(sorted(fields.values(), key=lambda one: not one.required)),
        tuple(recipes),
        sum(one.profile.lines for one in members),
        members[0].uses_own_folder,
        tuple(_notes(table)),
        has_references,
    )
    return MergedFamily(fold, body, columns, table.option_lists, table.misfits, table.branches)


def _named_fields(table: FamilyTable) -> list[ValueColumn]:
    """A value that only one option reads needs no switch for that option: it can be None."""
    replaced = {
        switch: value
        for switch, value in table.guarded_values.items()
        if value.is_field and value.reads == 1 and all(value.values.values())
    }
    for switch, value in replaced.items():
        value.kind = FieldKind.OPTIONAL
        value.values = dict.fromkeys(switch.values) | value.values
    columns = [one for one in table.columns if one.is_field and one not in replaced]
    name_fields(columns)
    for switch, value in replaced.items():
        switch.name = value.name
    return columns


def _field(column: ValueColumn, uses: Sequence[FieldUse], scripts: int) -> RecipeField:
    value, count = column.commonest
    # A new recipe must not write to the folder of two others because its owner forgot a field.
    share = _SHARE_FOR_A_DEFAULT_PATH if "/" in str(value) else _SHARE_FOR_A_DEFAULT
    is_usual = count > 1 and count >= share * scripts
    required = column.kind is FieldKind.TEXT and len(column.values) == scripts and not is_usual
    comments = [*column.comments]
    for piece, _ in uses:
        if isinstance(piece, Fallback):
            fallback = print_phrase(piece.phrase).replace(FIELD_PREFIX, "")
            comments.append(f"# If empty, it is {fallback}")
    needs = _switch_for(uses)
    if needs:
        comments.append(f"# Only with {needs}.")
    default = None if required else value
    return RecipeField(column.name, column.kind, default, required, tuple(comments), needs)


def _switch_for(uses: Sequence[FieldUse]) -> str:
    """The switch without which a field has no effect."""
    guards = frozenset.intersection(*(one.guards for one in uses)) if uses else ()
    switches = (one.name for one in guards if one.kind is FieldKind.SWITCH)
    return min((name for name in switches if name != uses[0].piece.column.name), default="")


def _recipe(
    number: int,
    name: str,
    sbatch: tuple[str, ...],
    fields: dict[ValueColumn, RecipeField],
    table: FamilyTable,
) -> Recipe:
    values = {
        field.name: column.values[number]
        for column, field in sorted(fields.items(), key=lambda one: not one[1].required)
        if number in column.values and (field.required or column.values[number] != field.default)
    }
    options, env = table.options[number], table.env[number]
    general: list[str] = []
    remarks = defaultdict(list)
    for subject, line in table.comments[number]:
        key = subject.name if isinstance(subject, ValueColumn) else subject
        if line in table.shared_comments:
            continue
        if key in options or key in env or key in values and isinstance(subject, ValueColumn):
            remarks[key].append(line)
        else:
            general.append(_with_subject(line, subject))
    general = general if any(line.strip("# ") for line in general) else []
    by_key = {key: tuple(lines) for key, lines in remarks.items()}
    script = table.members[number].path
    return Recipe(name, script, values, options, env, sbatch, tuple(general), by_key)


def _with_subject(comment: str, subject: Subject) -> str:
    """Away from its line, a comment has to say what it is about."""
    name = subject if isinstance(subject, str) else "".join(subject.names[:1])
    text = comment.lstrip("# ")
    is_code = text.startswith("-") or "=" in text.partition(" ")[0]
    return f"# {name}: {text}" if name and text and not is_code and name not in text else comment


def _without_shared_comments(recipes: Sequence[Recipe]) -> tuple[list[Recipe], list[str]]:
    """With the comments that they shared, which lost their place with their statement."""
    common = shared_lines([one.comments for one in recipes])
    shared = list(dict.fromkeys(line for one in recipes for line in one.comments if line in common))
    own = [tuple(line for line in one.comments if line not in shared) for one in recipes]
    return [replace(one, comments=lines) for one, lines in zip(recipes, own, strict=True)], shared


def _lines(recipe: Recipe) -> int:
    tables = [one for one in (recipe.options, recipe.env, recipe.sbatch) if one]
    width = len(f"{recipe.name}{recipe.values}") + sum(len(str(one)) for one in tables)
    if width <= _ROW_WIDTH:
        return 1
    return (
        2
        + len(recipe.values)
        + sum(1 if len(str(one)) <= _ROW_WIDTH else len(one) + 2 for one in tables)
    )


def _notes(table: FamilyTable) -> Iterator[Diagnostic]:
    for number, member in enumerate(table.members):
        if statements := sorted(table.unread[number], key=lambda one: one.line):
            names = ", ".join(one.variable for one in statements)
            message = f"left out of the recipe, since nothing reads it: {names}"
            yield Diagnostic("note", message, str(member.path), statements[0].line, 1)
