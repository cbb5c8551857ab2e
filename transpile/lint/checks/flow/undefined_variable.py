import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.flow._unset_variables import is_supplied, unset_reads
from transpile.lint.checks.variables._near_misses import near_misses, runs_into_text
from transpile.lint.checks.variables._unused_variables import (
    is_dropped,
    is_input,
    leads_nowhere,
    unused_variables,
)
from transpile.lint.similar_names import words_of
from transpile.model.ir.option_words import written_text
from transpile.model.ir.values import Read, Write, symbols
from transpile.model.launch.options import Option, is_opaque
from transpile.project.neighbours import is_common_input
from transpile.syntax import nodes
from transpile.syntax.words import command_name

_MOST_FORGOTTEN = 2  # a script that reads more than these takes its settings from its caller
_MOST_FIELDS = 3
_SHELLS_OWN = ("pwd", "hostname")  # commands, taken for the variables in capitals
_SITE_ROOT = re.compile(r"SCRATCH|WORK|STORE|PROJECT|HOME|TMP|TEMP|PREFIX|CCFR|^EBROOT")
_OPTIONAL = re.compile(r"(?i)extra|arg|opt|flag|param|override")  # words that a caller may add
# What differs from one user or site to the next.
_PERSONAL = re.compile(
    r"(?i)(\A|_)(your|my|path_to|root|home|user|account|partition|queue|region|ci|token|key|rank"
    r"|rankid|image|container|addr|ip|host|endpoint|url)(_|\Z)"
)


@rule("undefined-variable", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable is read, but nothing sets it.

    Unless the caller exports it, the script stops under `set -u`; otherwise the value is empty,
    and 0 in arithmetic. Correct the name or set the variable. If it is an input, say so with
    `${NAME:?}` or `${NAME:-default}`.

    A near miss of a name that is set is reported even after a file was sourced that lint cannot
    read. Otherwise, what a platform, a launcher or a sourced file may supply is not reported, and
    what looks like an input is a hint: a comment, a script or a README nearby sets it, CI runs the
    script, many scripts read it and none sets it, it names a user's folder or account, or the
    script takes most of its settings from outside.
    """
    misses = context.once(near_misses)
    for read, meant in misses.items():
        yield _near_miss(context, read, meant)
    job, misspelt = context.job, {read.name for read in misses}
    reads = [
        r for r in unset_reads(context) if not job.writes_of(r.name) and r.name not in misspelt
    ]
    indirect = {one.span for one in context.index.nodes_of(nodes.Param) if one.prefix == "!"}
    is_few = len(reads) <= _MOST_FORGOTTEN
    for read in reads:
        if read.span in indirect:
            continue  # a script that walks a list of names is checking its inputs
        if read.name in _SHELLS_OWN:
            message = f"{read.name} is never set, but bash sets {read.name.upper()}"
            yield Finding(read.span, message, f"write `${read.name.upper()}`")
        elif (is_few or (read.nounset and read is reads[0])) and (effect := _effect(context, read)):
            yield Finding(
                read.span,
                f"{read.name} is never set: unless the caller exports it, {effect}",
                f"set it, or mark it as an input with `${{{read.name}:?}}`",
                severity=None if is_few and _is_forgotten(context, read, len(reads)) else "hint",
            )


def _near_miss(context: LintContext, read: Read, meant: Write) -> Finding:
    rest = read.name.removeprefix(meant.name)
    is_glued = runs_into_text(read, meant.name)
    is_slip = is_glued or is_dropped(context, meant.name)
    is_sure = not _is_harmless(context, read) and (is_slip or not is_supplied(context, read.name))
    return Finding(
        read.span,
        f"{read.name} is never set, but the script sets {meant.name}",
        f"write `${{{meant.name}}}{rest}`" if is_glued else f"did you mean {meant.name}?",
        (Label(meant.span, f"{meant.name} is set here"),),
        severity=None if is_sure else "hint",
    )


def _is_harmless(context: LintContext, read: Read) -> bool:
    reads = context.job.reads_of(read.name)
    return not read.nounset and all(leads_nowhere(context, one.node) for one in reads)


def _is_forgotten(context: LintContext, read: Read, unset_count: int) -> bool:
    """As opposed to an input that the caller is meant to export."""
    own_count = len({write.name for write in context.own_writes})
    if own_count < 2 * unset_count or _PERSONAL.search(read.name):
        return False
    required = {one.name for one in context.index.nodes_of(nodes.Param) if one.operator == ":?"}
    if len(required) > _MOST_FORGOTTEN:
        return False
    if _is_optional_part(context, read) or _is_harmless(context, read):
        return False
    dropped = (name for name, one in context.once(unused_variables).items() if is_input(one))
    if any(words_of(name)[-1:] == words_of(read.name)[-1:] for name in dropped):
        return True  # the input that it stands for is stored under another name
    is_folder = context.source.text.startswith("/", read.span.end)
    return not (is_folder and read.name.isupper()) and not _is_input(context, read.name)


def _is_optional_part(context: LintContext, read: Read) -> bool:
    """Is it in a default, a file to source, spare options or one of many fields of a name?"""
    index = context.index
    word, _ = index.word_of(read.node)
    if word is None:
        return False
    holder = index.parents[word]
    if any(_is_spare_word(option, read) for option in context.options):
        return True
    if isinstance(holder, nodes.Simple) and command_name(holder) in ("source", "."):
        return True
    is_name = len(index.inside(word)) > _MOST_FIELDS and " " not in written_text(word)
    return is_name or isinstance(holder, nodes.Param)


def _is_spare_word(option: Option, read: Read) -> bool:
    """Unquoted among the options, it vanishes and does no harm."""
    word = option.words[-1]
    is_spare = option.kind == "unknown" or len(option.values) > 1
    return is_spare and is_opaque(word) and read in word.via


def _is_input(context: LintContext, name: str) -> bool:
    path = context.source.path
    is_common = path is not None and is_common_input(context.job.project, path, name)
    return is_common or is_supplied(context, name)


def _reaches(name: str, option: Option) -> bool:
    return any(one.name == name for word in option.words for one in symbols(word.value))


def _effect(context: LintContext, read: Read) -> str | None:
    if read.nounset:
        return "`set -u` stops the script here"
    parent = context.index.parents.get(context.index.parents.get(read.node, read.node))
    if isinstance(read.node, nodes.ArithName):
        return "it counts as 0"
    if isinstance(parent, nodes.ArithWord):
        return "the arithmetic goes without it"
    if context.source.text.startswith("/", read.span.end) and _SITE_ROOT.search(read.name):
        return None  # sites commonly export the roots of their folders
    for option in (one for one in context.options if _reaches(read.name, one)):
        if option.kind in ("flag", "override") and option.value is not None:
            return f"it is missing from `{option.spelling}`"
        if option.kind in ("positional", "unknown") and not _OPTIONAL.search(read.name):
            return "it is missing from the job's arguments"
    for call in context.job.calls:
        command = call.words[call.name in ("eval", "bash", "sh") :]
        if len(command) == 1 and read in command[0].via and len(command[0].value) == 1:
            return "nothing runs here"
    return None
