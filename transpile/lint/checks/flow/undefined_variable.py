import re
from collections.abc import Iterator
from difflib import get_close_matches

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.flow._unset_variables import unset_reads
from transpile.model.ir.values import Read, symbols
from transpile.model.launch.options import Option
from transpile.syntax import nodes

_MOST_FORGOTTEN = 2  # a script that reads more than these takes its settings from its caller
_SITE_ROOT = re.compile(r"SCRATCH|WORK|STORE|PROJECT|HOME|TMP|TEMP|PREFIX|CCFR|^EBROOT")
_OPTIONAL = re.compile(r"(?i)extra|arg|opt|flag|param|override")  # words that a caller may add


@rule("undefined-variable", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable is read, but nothing sets it.

    Unless the caller exports it, the script stops under `set -u`; otherwise the value is empty,
    and 0 in arithmetic. Correct the name or set the variable. If it is an input, say so with
    `${NAME:?}` or `${NAME:-default}`. Variables that a platform, a launcher or a sourced file may
    supply are not reported.
    """
    job = context.job
    reads = [read for read in unset_reads(context) if not job.writes_of(read.name)]
    assigned = sorted({write.name for write in job.writes})
    unused = [name for name in assigned if not job.reads_of(name)]
    alike: dict[str, list[str]] = {}
    for name in assigned:
        alike.setdefault(_plain(name), []).append(name)
    indirect = {one.span for one in context.index.nodes_of(nodes.Param) if one.prefix == "!"}
    for read in reads:
        name = read.name
        if read.span in indirect:
            continue  # a script that walks a list of names is checking its inputs
        meant = alike.get(_plain(name)) or get_close_matches(name, unused, 1, 0.88)
        if not meant and len(reads) > _MOST_FORGOTTEN and not (read.nounset and read is reads[0]):
            continue
        if effect := _effect(context, read) or (meant and "it is empty"):
            meant = meant or get_close_matches(name, assigned, 1, 0.8)
            yield Finding(
                read.span,
                f"{name} is never set: unless the caller exports it, {effect}",
                f"did you mean {meant[0]}?"
                if meant
                else f"set it, or mark it as an input with `${{{name}:?}}`",
                tuple(Label(job.writes_of(one)[0].span, f"{one} is set here") for one in meant),
            )


def _reaches(name: str, option: Option) -> bool:
    return any(one.name == name for word in option.words for one in symbols(word.value))


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _effect(context: LintContext, read: Read) -> str | None:
    if read.nounset:
        return "`set -u` stops the script here"
    parent = context.index.parents.get(context.index.parents.get(read.node, read.node))
    if isinstance(read.node, nodes.ArithName):
        return "it counts as 0"
    if isinstance(parent, nodes.ArithWord):
        return "the arithmetic lacks an operand"
    if context.source.text.startswith("/", read.span.end) and _SITE_ROOT.search(read.name):
        return None  # sites commonly export the roots of their folders
    for option in (one for one in context.options if _reaches(read.name, one)):
        if option.kind in ("flag", "override") and option.value is not None:
            return f"it is missing from `{option.spelling}`"
        if option.kind in ("positional", "unknown") and not _OPTIONAL.search(read.name):
            return "it is missing from the job's arguments"
    return None
