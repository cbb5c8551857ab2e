"""The old toolkit's folders: in search paths, in variables, and wherever else they stand."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from transpile.model.ir import values as ir
from transpile.packs.accelerators import Accelerator
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.value_choices import without_choices
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax import nodes
from transpile.syntax.source import Span

_RULE = "accelerator/toolkit"
SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PYTHONPATH")
_ENTRY = re.compile(r"(?:\$\{\w+(?::?-[\w./-]*)?\}|\$\w+|[\w./+~-])+")
_REST = re.compile(r"\$\{(\w+):\+:\$\{?\1\}?\}")  # the usual way to add no empty entry
_VARIABLE = re.compile(r"\$\{?(\w+)")


def activates(path: str, accelerator: Accelerator) -> bool:
    patterns = (accelerator.activation, *accelerator.activations)
    return any(fnmatchcase(path, pattern) for pattern in patterns if pattern)


def _owner(context: PortContext, path: str) -> Accelerator | None:
    """The other accelerator whose toolkit holds the path."""
    if path.startswith(context.target.roots) or activates(path, context.target):
        return None
    holders = (one for one in context.others if path.startswith(one.roots) or activates(path, one))
    return next(holders, None)


def _is_old_home(context: PortContext, name: str) -> bool:
    return name not in context.target.homes and any(name in one.homes for one in context.others)


def _holds_old_path(context: PortContext, name: str) -> bool:
    """Whether each value that the script gives the variable lies in an old toolkit."""
    if name in SEARCH_PATHS:
        return False
    values = [one for w in context.job.writes_of(name) for one in without_choices(w.value)]
    old = []
    for value in values:
        first = next(ir.outer_leaves(value), None)
        if isinstance(first, ir.Symbol) and first.name == name:
            continue  # the caller's, where the script has a default
        starts = [one for one in ir.outer_leaves(value[:1]) if not isinstance(one, ir.Operation)]
        texts = [one.text for one in starts if isinstance(one, ir.Text)]
        homes = [one.name for one in starts if isinstance(one, ir.Symbol)]
        is_inside = any(_owner(context, text) for text in texts)
        is_list = ":" in ir.with_holes(value, "")
        old.append(not is_list and (is_inside or any(_is_old_home(context, h) for h in homes)))
    return all(old) if old else _is_old_home(context, name)


def _is_old_entry(context: PortContext, entry: str) -> bool:
    if variable := _VARIABLE.match(entry):
        return _holds_old_path(context, variable[1])
    return _owner(context, entry) is not None


def drops(context: PortContext) -> Iterator[Drop]:
    for name in SEARCH_PATHS:
        for occurrence in context.occurrences.get(name, ()):
            if isinstance(occurrence.node, nodes.Assignment):
                yield from _old_entries(context, occurrence.node)
    holders = [name for name in context.occurrences if _holds_old_path(context, name)]
    for name in context.unread([name for name in holders if _is_for_toolkit(context, name)]):
        for occurrence in context.occurrences[name]:
            if occurrence.kind == "set":
                yield Drop(_RULE, (occurrence.node,), f"{name} points into the old toolkit")


def _is_for_toolkit(context: PortContext, name: str) -> bool:
    """Whether no program but the toolkit's can want the variable."""
    if name in context.kept or any(one.kind == "text" for one in context.occurrences[name]):
        return False
    unexported = all(one.exported is ir.NEVER for one in context.job.writes_of(name))
    everyone = context.rules.accelerators.all.values()
    return unexported or any(name in one.homes or one.reads(name) for one in everyone)


def _old_entries(context: PortContext, assignment: nodes.Assignment) -> Iterator[Drop]:
    source, start, end = assignment.value.span
    if source.text.startswith('"', start) and source.text.endswith('"', start + 1, end):
        start, end = start + 1, end - 1
    rest = _REST.search(source.text, start, end)
    end = rest.start() if rest and rest.end() == end else end
    entries = [Span(source, *one.span()) for one in _ENTRY.finditer(source.text, start, end)]
    if ":".join(one.text for one in entries) != source.text[start:end].strip(":"):
        return  # no plain list; `todos` reports it
    kept = [one for one in entries if not _is_old_entry(context, one.text)]
    if len(kept) == len(entries):
        return
    name = assignment.name
    reason = f"{name} no longer needs the old toolkit"
    if all(one.text in (f"${name}", f"${{{name}}}", f"${{{name}:-}}") for one in kept):
        yield Drop(_RULE, (assignment,), reason)
        return
    for entry in entries:
        if entry not in kept:
            is_last = entry.start > kept[-1].start
            cut = Span(source, entry.start - is_last, entry.end + (not is_last))
            yield Drop(_RULE, cut, reason, shown=entry.text)


def todos(context: PortContext) -> Iterator[PortComment]:
    target = context.target
    home = f"; that of {target.id} is usually in {target.roots[0]}" if target.roots else ""
    if target.library_advice and not home:
        home = f"; {target.library_advice}"
    for other in context.others:
        for root in (one for one in other.roots if one not in target.roots):
            for token in (one for one in context.tokens if root in one.text):
                reason = f"replace the paths in {root}, the toolkit of {other.title}{home}"
                yield PortComment(_RULE, token.span, reason)
