"""Marking the other scripts of a job that need the same port."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from transpile.model.ir.facts import Step
from transpile.model.ir.values import with_holes
from transpile.model.job import Reference
from transpile.model.launch.accelerator import tokens, vendor_branches
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.toolkit_paths import activates
from transpile.rewrite.ports.accelerators.value_choices import without_choices
from transpile.rewrite.ports.accelerators.vendor_variables import is_foreign
from transpile.rewrite.ports.accelerators.wording import series
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax import nodes
from transpile.syntax.script_files import SCRIPT_SUFFIXES
from transpile.syntax.source import Source, Span

_RULE = "accelerator/other-file"
_PROFILES = (".bashrc", ".bash_profile", ".profile", "profile", "bashrc", ".zshrc")
_NAMES_SHOWN = 3


def todos(context: PortContext) -> Iterator[PortComment]:
    unread: dict[str, Span] = {}
    marked: set[Source] = set()
    for reference, trees in context.other_scripts.items():
        spans = (one.span for one in (reference.call, *reference.call.ancestors()))
        span = next((one for one in spans if one.source is context.script.source), None)
        if span is None or not context.may_edit(span) or _sets_up_tools(context, reference):
            continue
        if trees:
            for tree in trees:
                if reason := _what_to_port(context, tree):
                    marked.add(tree.source)
                    yield PortComment(_RULE, span, reason)
        elif (holder := reference.call.span.source) in marked or is_given(context, holder):
            continue  # that file's own port says so
        elif (name := _name(reference)) and _may_matter(context, reference, name):
            unread.setdefault(name, span)
    if unread:
        verb, which = ("was", "it") if len(unread) == 1 else ("were", "one")
        advice = f"if {which} sets up devices or their libraries, port it too"
        reason = f"{_some(unread)} {verb} not read: {advice}"
        yield PortComment(_RULE, next(iter(unread.values())), reason)


def _paths(reference: Reference) -> list[str]:
    """What its path can be, with a star for each part that is computed."""
    return [with_holes(one, "*") for one in without_choices(reference.target.value)]


def _sets_up_tools(context: PortContext, reference: Reference) -> bool:
    """Whether it is a toolkit's script, a shell's profile, conda's or the like."""
    everyone = context.rules.accelerators.all.values()
    return reference.call.step is Step.ENVIRONMENT or any(
        PurePath(path).name in _PROFILES or any(activates(path, one) for one in everyone)
        for path in _paths(reference)
    )


def is_given(context: PortContext, source: Source) -> bool:
    """Whether it is another script of this run."""
    if source is context.script.source or source.path is None:
        return False
    return context.job.project.resolve(source.path) in context.given


def _what_to_port(context: PortContext, tree: nodes.Script) -> str | None:
    path = tree.source.path
    if path is None or tree is context.script or is_given(context, tree.source):
        return None
    choices, index = vendor_branches(tree, context.rules), context.job.index_of(tree)
    known = context.rules.accelerators.known_names
    signs = [
        (one.name, one.span)
        for one in index.nodes_of(nodes.Assignment)
        if one.name in known or not index.is_statement(one) or _is_exported(index.parents[one])
        if is_foreign(context, one.name)
    ]
    reads = (one for one in index.nodes_of(nodes.Param) if one.name in known)
    signs += [(one.name, one.span) for one in reads if is_foreign(context, one.name)]
    signs += [
        (token.text, token.span)
        for token in tokens(tree)
        if token.text in context.foreign_tools
        or any(activates(token.text, one) for one in context.others)
    ]
    names = [text for text, span in signs if not any(one.contains(span) for one in choices)]
    return f"port {path.name} too: it uses {_some(names)}" if names else None


def _some(names: Iterable[str]) -> str:
    shown = list(dict.fromkeys(names))
    if len(shown) > _NAMES_SHOWN + 1:
        shown[_NAMES_SHOWN:] = [f"{len(shown) - _NAMES_SHOWN} more"]
    return series(shown)


def _is_exported(holder: nodes.Node) -> bool:
    return isinstance(holder, nodes.Declaration) and holder.builtin == "export"


def _name(reference: Reference) -> str | None:
    """How to call a file that was not found; None if nothing shows that it is one."""
    paths = [one for one in map(PurePath, _paths(reference)) if _is_telling(one, reference)]
    if len({one.name for one in paths}) == 1:
        folder = paths[0].parent.name
        return f"{folder}/{paths[0].name}" if folder.isidentifier() else paths[0].name
    variables = [read.name for read in reference.target.via]
    return f"the script in ${variables[-1]}" if variables else None


def _is_telling(path: PurePath, reference: Reference) -> bool:
    """A bare word is no file's name where it is only one of a variable's values."""
    is_bare = str(path).isidentifier() and reference.target.text is None
    return not is_bare and path.name not in ("*", "*.sh", "")


def _may_matter(context: PortContext, reference: Reference, name: str) -> bool:
    """A started script matters if it may be the job, and not if it only prepares for one."""
    if any(one.match(name) for one in context.given):
        return False
    if reference.sourced:
        return True
    if not (name.endswith(SCRIPT_SUFFIXES) or reference.target.text is None):
        return False
    started = [one for one in context.launches if one.launcher]
    return not started or any(
        reference.call in (one.call, *one.call.ancestors()) for one in started
    )
