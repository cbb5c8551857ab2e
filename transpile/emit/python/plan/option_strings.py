"""Find the strings and arrays that can be held as lists of words, or as tables of options."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise, takewhile

from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.index.messages import is_echoed_message
from transpile.model.index.word_lists import ReadSite, appends_whole_words, holds_file_text, site_of
from transpile.model.ir.option_words import (
    are_overrides,
    assigned_tokens,
    closes_its_quotes,
    is_option,
    is_whole_value,
    lone_param,
    names_options,
    override_key,
    split_tokens,
    takes_value,
    written_text,
)
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_RUN_ONCE = n.Block | n.If | n.Branch | n.Case | n.CaseArm | n.AndOr | n.Group
_MOST_ADDITIONS_TO_A_TABLE = 100  # each is compared with all earlier ones, for repeated keys


def choose_word_lists(variables: Variables) -> None:
    index = variables.index
    options = variables.sourced.shell_options
    if any(mention.writes for mention in index.of("IFS")) or "noglob" in options:
        return
    # An escaped `\$NAME` in text for eval is a read that the index does not have.
    read_later = index.read_in_text if index.named("eval") else set()
    tokens = {
        variable: [token for one in assignments_of(variable) for token in assigned_tokens(one)]
        for variable in variables.by_symbol.values()
        if variable.name not in read_later and _can_be_split_early(variables, variable)
    }
    alone = {param for found in tokens.values() for one in found if (param := lone_param(one))}
    chosen = set(tokens)
    neighbours = _neighbours(variables, tokens)
    doubtful = chosen
    while rejected := {
        variable
        for variable in doubtful
        if not all(_splits(variables, variable, one.node, chosen, alone) for one in variable.reads)
        or not _holds_arguments(variables, variable, tokens[variable], chosen)
    }:
        chosen -= rejected
        doubtful = {other for one in rejected for other in neighbours[one]} & chosen
    for variable in chosen:
        variable.kind, variable.split, variable.storage = Kind.WORDS, True, Storage.PYTHON
    for variable in variables.by_symbol.values():
        if helper := _table_helper(variables, variable):
            variable.kind, variable.table_helper = Kind.TABLE, helper


def _neighbours(
    variables: Variables, candidates: Iterable[VariablePlan]
) -> dict[VariablePlan, set[VariablePlan]]:
    """For each variable, those that it is built from and those that are built from it."""
    found: dict[VariablePlan, set[VariablePlan]] = defaultdict(set)
    for variable in candidates:
        for read in variable.reads:
            if owner := variables.index.enclosing(read.node, n.Assignment):
                other = variables.find(owner, owner.name)
                if other is not None:
                    found[variable].add(other)
                    found[other].add(variable)
    return found


def assignments_of(variable: VariablePlan) -> list[n.Assignment]:
    nodes = dict.fromkeys(mention.node for mention in variable.writes)
    return [node for node in nodes if isinstance(node, n.Assignment)]


def written_words(assignment: n.Assignment) -> list[n.Word]:
    value = assignment.value
    return [value] if isinstance(value, n.Word) else [one.value for one in value.elements]


def guard_of(variables: Variables, word: n.Word) -> n.Param | None:
    """The word, if it is `${recipe_x:+WORDS}`."""
    param = word.parts[0] if variables.fold and len(word.parts) == 1 else None
    if not isinstance(param, n.Param) or param.operator != ":+" or not param.operand:
        return None
    return param if variables.at(param, param.name).presence else None


def guarded_words(guard: n.Param) -> list[n.Word]:
    return [*split_tokens(guard.operand, keep_quotes=True)] if guard.operand else []


def opened(variables: Variables, words: Iterable[n.Word]) -> list[n.Word]:
    """The words that there are when a recipe turns every guard on."""
    found = []
    for word in words:
        guard = guard_of(variables, word)
        found += opened(variables, guarded_words(guard)) if guard else [word]
    return found


def _can_be_split_early(variables: Variables, variable: VariablePlan) -> bool:
    if variable.kind not in (Kind.STR, Kind.ARRAY) or variable.optional or variable.shadowed_in:
        return False
    if variable.name in variables.sourced.all.assigned:
        return False
    if variable.name in variables.from_caller and not variable.is_array:
        return False  # programs inherit it as it was written, wildcards included
    writers = {mention.node for mention in variable.writes}
    assignments = assignments_of(variable)
    is_ruled_out = variables.revisions.has(Revision.PLAIN_TYPE, variable.symbol)
    if not assignments or len(writers) > len(assignments) or is_ruled_out:
        return False
    if variable.reexported and not variable.exported and variable.kind is Kind.STR:
        # OMP_ARGS, handed to a program, only looks like one of OpenMP's settings.
        is_options = variable.reads and names_options(variable.name)
        is_free = is_options and _blanks_only_separate(variables, variable)
        if variables.rules.is_known_variable(variable.name) and not is_free:
            return False
    texts = [written_text(word) for one in assignments for word in written_words(one)]
    if any("*" in text or "?" in text for text in texts):
        return False  # a glob must be expanded where the variable is used, not here
    if variable.exported and not _blanks_only_separate(variables, variable):
        return False  # whoever reads it may care about its blanks
    if variable.kind is Kind.ARRAY:
        return not any("{" in text for text in texts) and all(
            isinstance(one.value, n.ArrayLiteral)
            and not any(element.index for element in one.value.elements)
            for one in assignments
        )
    return appends_whole_words(assignments)


def _splits(
    variables: Variables,
    variable: VariablePlan,
    node: n.Node,
    chosen: set[VariablePlan],
    alone: set[n.Param],
) -> bool:
    """Does this read see the words alone, and not the blanks between them?"""
    index = variables.index
    if isinstance(node, n.Assignment | n.Word):
        return isinstance(node, n.Assignment) or isinstance(index.parents[node], n.Declaration)
    if not isinstance(node, n.Param) or not is_whole_value(node):
        return False
    site = site_of(index, node)
    if site is None or (variable.kind is Kind.ARRAY and node.index is None):
        return False
    holder = site.holder
    owner = index.enclosing(holder, n.Assignment) if isinstance(holder, n.Element) else holder
    if isinstance(owner, n.Assignment) and variables.at(owner, owner.name) in chosen:
        return node in alone
    written = variables.facts.read(node).written
    spacing_is_free = not site.quoted or (
        written is not None and "\n" not in written and _blanks_only_separate(variables, variable)
    )
    if site.quoted and _is_shell_text(site):
        if holds_file_text(index, variable.name):
            return False  # a line end in the file ends the command
        return spacing_is_free and site.stands_apart and closes_its_quotes(split_tokens(site.word))
    if site.command == "eval":
        return lone_param(site.word) is node and spacing_is_free
    if spacing_is_free and is_echoed_message(index, holder):
        return True
    return site.is_split and site.command not in ("let", "trap")


def _is_shell_text(site: ReadSite) -> bool:
    """Is the word the text of a `bash -c`?"""
    words = site.holder.words if isinstance(site.holder, n.Simple) else ()
    before = [literal_text(one) or "" for one in takewhile(lambda one: one is not site.word, words)]
    return before[-1:] in (["-c"], ["-lc"]) and "".join(before[-2:-1]).endswith("sh")


def _blanks_only_separate(variables: Variables, variable: VariablePlan) -> bool:
    """Read as shell text, has it no line end, and no blank inside quotes?"""
    pending, seen = [variable], {variable}
    while pending:
        current = pending.pop()
        for node in assignments_of(current):
            has_lines = any("\n" in written_text(word) for word in written_words(node))
            if (has_lines and current is variable) or not closes_its_quotes(assigned_tokens(node)):
                return False
            used = (variables.find(one.node, one.name) for one in variables.index.inside(node))
            new = {one for one in used if one is not None} - seen
            pending += new
            seen |= new
    return True


def _holds_arguments(
    variables: Variables, variable: VariablePlan, tokens: list[n.Word], chosen: set[VariablePlan]
) -> bool:
    """Is it meant as several words? A path with a blank in it is not."""
    if is_short_setting(variable) or _is_shell_script(variables, variable, tokens):
        return False
    if _has_overrides(tokens):
        return True
    for token in opened(variables, tokens):
        text, param = written_text(token), lone_param(token)
        if text.startswith("-") and not text[1:2].isdigit():
            return True
        other = variables.at(param, param.name) if param else variable
        if other is not variable and (other in chosen or other.split):
            return True
    if variable.kind is Kind.ARRAY:
        return bool(tokens)
    index = variables.index
    for read in variable.reads if len(tokens) > len(variable.writes) else ():
        site = site_of(index, read.node)
        if site and isinstance(site.holder, n.For):
            return True
        if site and isinstance(site.holder, n.Simple) and site.is_command:
            return True
    return False


def _is_shell_script(variables: Variables, variable: VariablePlan, tokens: list[n.Word]) -> bool:
    """Several commands that are only handed to a shell, as in `sh -c "$SETUP"`."""
    sites = (site_of(variables.index, read.node) for read in variable.reads)
    has_commands = any(written_text(token).endswith((";", "&&", "||")) for token in tokens)
    return has_commands and all(site and site.quoted and site.command != "eval" for site in sites)


def is_short_setting(variable: VariablePlan) -> bool:
    """`EXTRA="--bf16"` stays a string, since its owner will put another string in its place."""
    if len(variable.writes) != 1 or variable.kind is not Kind.STR:
        return False
    tokens = [token for one in assignments_of(variable) for token in assigned_tokens(one)]
    is_short = 0 < len(tokens) <= 2 and is_option(tokens[0]) and all(map(literal_text, tokens))
    return is_short and not _is_laid_out(variable)


def _is_laid_out(variable: VariablePlan) -> bool:
    """Is it one group of options, written with a line end or a margin as such groups are?"""
    assignments = assignments_of(variable)
    if len(assignments) != 1 or not isinstance(word := assignments[0].value, n.Word):
        return False
    tokens, text = split_tokens(word), written_text(word)
    has_margin = "\n" in word.span.text or (text != text.strip() and len(tokens) > 1)
    return has_margin and bool(tokens) and is_option(tokens[0])


def starts_with_itself(variables: Variables, variable: VariablePlan, node: n.Assignment) -> bool:
    """As in `OPTS="$OPTS --bf16"`."""
    tokens = assigned_tokens(node)
    first = lone_param(tokens[0]) if tokens else None
    return first is not None and variables.at(first, first.name) is variable


def _table_helper(variables: Variables, variable: VariablePlan) -> str | None:
    """What reads it, if it can be a table. Lowering requests a revision if its words do not fit."""
    rules_out = (Revision.NO_OPTION_TABLE, Revision.PLAIN_TYPE)
    if any(variables.revisions.has(one, variable.symbol) for one in rules_out):
        return None
    if variable.kind not in (Kind.WORDS, Kind.ARRAY) or variable.shadowed_in:
        return None
    assignments = assignments_of(variable)
    if variable.reexported and not (variable.exported or variable.is_array):
        return None
    if len(assignments) > _MOST_ADDITIONS_TO_A_TABLE:
        return None
    if len(variable.writers) > len(assignments) or not grows_once(variables, variable):
        return None
    if not variable.split:
        if any(one.index or isinstance(one.value, n.Word) for one in assignments):
            return None
        if not all(reads_whole_array(one.node) for one in variable.reads):
            return None
    lists = [assigned_tokens(one) if variable.split else written_words(one) for one in assignments]
    lists = [opened(variables, one) for one in lists]
    if not all(is_option(one[0]) or lone_param(one[0]) for one in lists if one):
        return "overrides" if any(map(_has_overrides, lists)) else None
    added = [word for one in assignments if _adds(variables, one) for word in assigned_tokens(one)]
    is_built_up = sum(map(is_option, added)) > 4 and _has_options(added)
    is_group = variable.split and _is_laid_out(variable)
    return "flags" if is_built_up or is_group or any(map(_has_options, lists)) else None


def _has_overrides(words: list[n.Word]) -> bool:
    return are_overrides([key for word in words if (key := override_key(written_text(word)))])


def _has_options(words: list[n.Word]) -> bool:
    """Are there enough of them, with values, to be worth a table?"""
    names = [word for word in words if is_option(word)]
    joined = [word for word in names if "=" in written_text(word)]
    has_values = any(takes_value(one) and not is_option(after) for one, after in pairwise(words))
    return len(names) >= 2 and has_values or len(joined) > 2


def _adds(variables: Variables, node: n.Assignment) -> bool:
    return node.append or any(one.name == node.name for one in variables.index.inside(node.value))


def grows_once(variables: Variables, variable: VariablePlan) -> bool:
    """Does nothing add to it twice? In a table, the second time would replace the first."""
    index, assignments = variables.index, assignments_of(variable)
    adding = [one for one in assignments if _adds(variables, one)]
    if not adding or not any(map(index.repeats, assignments)):
        return True
    # Each round of the loop, or call of the function, must start it anew.
    first = assignments[0]
    block = index.parents[index.parents[first]]
    function = index.enclosing(first, n.Function)
    if first in adding or not isinstance(block, n.Block):
        return False
    if function and function in index.callees(function):
        return False
    for one in assignments:
        between = list(takewhile(lambda up: up is not block, index.ancestors(one)))
        if not all(isinstance(up, _RUN_ONCE) for up in between[1:]):
            return False
    return True


def reads_whole_array(node: n.Node) -> bool:
    if isinstance(node, n.Param):
        return is_whole_value(node) and node.index is not None
    return isinstance(node, n.Assignment)
