"""The variables whose values have no effect."""

import re

from transpile.lint.checks import LintContext
from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.mentions import Mention
from transpile.model.index.messages import is_message
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.facts import Step
from transpile.model.ir.option_words import lone_param
from transpile.model.ir.values import NEVER, Write, symbols
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.words import command_name

_FLAG = re.compile(r"(?<![\w-])--[A-Za-z][\w.-]*")


def unread_variables(context: LintContext) -> dict[str, Write]:
    """The first assignment of each variable that no code in sight reads, other than to show it."""
    if not context.job.complete:
        return {}
    found: dict[str, Write] = {}
    for write in context.own_writes:
        if write.kind in ("assign", "local", "default") and write.name not in found:
            found[write.name] = write
    return {name: write for name, write in found.items() if not _is_read(context, name)}


def unused_variables(context: LintContext) -> dict[str, Write]:
    """Those of the unread ones that nothing out of sight can read either."""
    job, unread = context.job, context.once(unread_variables)
    if not unread or not context.launches or _has_indirection(context.index):
        return {}
    unread_files = [one.call.outermost for one in job.references if one.sourced and not one.script]
    # A file that the packs know reads only exports.
    last_source = max((one.span.start for one in unread_files if _reads_any(one)), default=-1)
    return {
        name: write
        for name, write in unread.items()
        if write.span.start > last_source
        and not context.rules.is_known_variable(name)
        and not is_exported(context, name)
    }


def _reads_any(call: Call) -> bool:
    return call.step is not Step.ENVIRONMENT


def is_exported(context: LintContext, name: str) -> bool:
    return any(one.exported is not NEVER for one in context.job.writes_of(name))


def is_dropped(context: LintContext, name: str) -> bool:
    """The script does not read it, and no program gets it."""
    return name in context.once(unread_variables) and not is_exported(context, name)


def is_input(write: Write) -> bool:
    """Does it store just an argument, or a variable of the caller with a default?"""
    value = write.node.value if isinstance(write.node, nodes.Assignment) else None
    param = lone_param(value) if isinstance(value, nodes.Word) else None
    if param is None or param.name == "0":
        return False
    has_default = param.operator in (":-", "-", ":=", "=")
    is_outside = any(one.name == param.name for one in symbols(write.value))
    return is_outside and (param.name.isdigit() or has_default)


def flags_held(text: str) -> list[str]:
    """The flags in a text that begins with one."""
    return _FLAG.findall(text) if text.lstrip(" \t\n\\{|").startswith("--") else []


def is_shown(context: LintContext, node: nodes.Node) -> bool:
    """Is it part of a message?"""
    command = context.index.enclosing(node, nodes.Simple)
    return command is not None and is_message(context.index, command)


def leads_nowhere(context: LintContext, node: nodes.Node) -> bool:
    """Does its value end up only in messages, and in variables that nothing else reads?"""
    job, waiting, seen = context.job, [node], set()
    if not job.complete or not context.launches or _has_indirection(context.index):
        return False
    while waiting:
        use = waiting.pop()
        if not context.index.is_own(use) or context.index.enclosing(use, nodes.CommandSub):
            return False
        holder = context.index.enclosing(use, nodes.Assignment)
        if holder in seen or is_shown(context, use):
            continue
        if holder is None or context.index.is_prefix(holder) or is_exported(context, holder.name):
            return False
        if holder.name in context.index.read_in_text:
            return False
        seen.add(holder)
        waiting += (read.node for read in job.reads_of(holder.name) if holder in read.writes)
    return True


def _is_read(context: LintContext, name: str) -> bool:
    index = context.index
    if any(_is_use(context, one) for one in index.of(name)) or name in index.read_in_text:
        return True
    return any(
        read.span.source is not context.source or read.node not in index.scopes
        for read in context.job.reads_of(name)
    )


def _is_use(context: LintContext, mention: Mention) -> bool:
    if mention.writes or is_shown(context, mention.node):
        return False
    holders = (mention.node, *context.index.ancestors(mention.node))
    own = (one for one in holders if isinstance(one, nodes.Assignment) and one.name == mention.name)
    if any(not context.index.is_prefix(one) for one in own):
        return False
    return not (
        isinstance(mention.node, nodes.Param)
        and mention.node.operator in ("=", ":=")
        and _is_idle(context, mention.node)
    )


def _is_idle(context: LintContext, node: nodes.Node) -> bool:
    """As in `: "${NAME:=default}"`."""
    command = context.index.enclosing(node, nodes.Simple)
    return command is not None and command_name(command) == ":"


def _has_indirection(index: ScriptIndex) -> bool:
    """`${!name}` and `declare -n` can read a variable without naming it."""
    return any("n" in declared_flags(one) for one in index.declarations) or any(
        isinstance(one, nodes.NamesWithPrefix)
        or (isinstance(one, nodes.Param) and one.prefix == "!" and one.index is None)
        for one in index.scopes
    )
