"""Finds the variable that a script sets, where it reads one of a similar name that it does not."""

from transpile.lint.checks import LintContext
from transpile.lint.checks.flow._unset_variables import is_expected_from_outside
from transpile.lint.checks.variables._unused_variables import (
    is_dropped,
    unread_variables,
)
from transpile.lint.similar_names import (
    are_counterparts,
    is_acronym,
    is_misspelling,
    likeness,
    share_a_subject,
    words_of,
)
from transpile.model.ir.values import Origin, Read, Write, symbols
from transpile.model.launch.options import program_options
from transpile.syntax import nodes

_MOST_COMPARISONS = 20_000


def near_misses(context: LintContext) -> dict[Read, Write]:
    """For the first read of a name that nothing sets, the assignment that it was meant to see."""
    job = context.job
    unset: dict[str, Read] = {}
    for read in job.reads:
        if not job.writes_of(read.name) and context.own_span(read.span) and _is_from_outside(read):
            unset.setdefault(read.name, read)
    names = dict.fromkeys(write.name for write in job.writes if write.kind != "prefix")
    if not job.complete or len(unset) * len(names) > _MOST_COMPARISONS:
        return {}
    found = {}
    for read in unset.values():
        if context.index.assignments_to(read.name) or _is_assigned_to(context, read):
            continue
        fits = {name: _fit(context, read, name) for name in names}
        best = max(fits, key=fits.__getitem__, default=None)
        if best and fits[best]:
            found[read] = job.writes_of(best)[0]
    return found


def _is_assigned_to(context: LintContext, read: Read) -> bool:
    """As in `$NAME=1`, which has a rule of its own."""
    return context.source.text.startswith("=", read.span.end)


def _is_from_outside(read: Read) -> bool:
    origins = (Origin.ENVIRONMENT, Origin.SOURCED)
    return read.name.isidentifier() and any(one.origin in origins for one in symbols(read.value))


def _fit(context: LintContext, read: Read, name: str) -> float:
    """How surely the read means this name; 0 if there is no good reason to think so."""
    misspelt = is_misspelling(read.name, name) or runs_into_text(read, name)
    alike = 1 if misspelt else likeness(read.name, name)
    is_unread = name in context.once(unread_variables)
    if not (alike >= 0.5 or is_unread) or not _can_be_meant(context, read, name):
        return 0
    is_unused = is_dropped(context, name)
    if is_expected_from_outside(context, read.name):
        return 3 * (misspelt and (is_unused or _takes_for_own(context, read, name)))
    if misspelt:
        is_environment = read.name.isupper() and read.name.lower() == name and not is_unread
        return 0 if is_environment and read.after_source else 2 + is_unread
    if is_unused and (is_acronym(read.name, name) or _is_value_of_option_for(context, read, name)):
        return 2
    is_related = alike >= 0.5 and share_a_subject(read.name, name)
    if is_unread and is_related and not context.rules.is_known_variable(name):
        return 1 + alike
    is_abbreviation = alike == 1 and not are_counterparts(read.name, name)
    return is_abbreviation and not read.after_source


def _takes_for_own(context: LintContext, read: Read, name: str) -> bool:
    """A platform might supply NNODES, but the script sets NUM_NODES and has no default for it."""
    reads = context.job.reads_of(read.name)
    if read.name.lower() == name.lower() or any(one.defaulted or one.after_source for one in reads):
        return False
    return context.rules.is_known_variable(read.name) and words_of(name)[0] in ("num", "n")


def runs_into_text(read: Read, name: str) -> bool:
    """As `$MODEL_v2` does, for `${MODEL}_v2`."""
    is_bare = isinstance(read.node, nodes.Param) and not read.node.braced
    rest = read.name.removeprefix(name)
    return is_bare and name.isupper() and rest != read.name and not any(map(str.isupper, rest))


def _can_be_meant(context: LintContext, read: Read, name: str) -> bool:
    """It must be set by then, and not from the very name that is read, as in `gpus=$GPUS`."""
    writes = context.job.writes_of(name)
    if any(one.name == read.name for write in writes for one in symbols(write.value)):
        return False
    first = writes[0]
    if first.kind != "loop" and first.span.contains(read.span):
        return False
    is_sourced = first.span.source is not context.source
    return is_sourced or context.index.may_run_after(read.node, first.node)


def _is_value_of_option_for(context: LintContext, read: Read, name: str) -> bool:
    """As in `--lr $RATE`, where the name is LR."""
    return (read, *words_of(name)) in context.once(_option_values)


def _option_values(context: LintContext) -> set[tuple[Read | str, ...]]:
    """Each read that alone fills an option of any command, with the words of that option's name."""
    calls = (call for call in context.job.calls if call.starts_program)
    return {
        (read, *words_of(option.name.rpartition(".")[2]))
        for call in calls
        for option in program_options(call.words[1:])
        for value in option.values[:1]
        if len(value.value) == 1
        for read in value.via
    }
