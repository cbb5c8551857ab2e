"""Toolkit activation, library paths, modules, and the other files of a job."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePath

from transpile.model.ir.values import NEVER, Text
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.packs.accelerators import Accelerator
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.vendor_variables import is_foreign
from transpile.rewrite.ports.port_comments import MARK, PortComment, script_name
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name, literal_text

_RULE = "accelerator/toolkit"
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PYTHONPATH")
_JOINT = re.compile(r" *(?:&&|;)(?:\s|\\\n)*")
_PROFILES = (".bashrc", ".bash_profile", ".profile", "profile", "bashrc", ".zshrc")


def _activates(path: str, accelerator: Accelerator) -> bool:
    patterns = (accelerator.activation, *accelerator.activations)
    return any(fnmatchcase(path, pattern) for pattern in patterns if pattern)


def _sourcing(context: PortContext) -> list[Call]:
    calls = (*context.job.calls, *context.job.dead_calls)
    return [call for call in calls if call.name in ("source", ".") and len(call.words) > 1]


def _old_activations(context: PortContext) -> list[Call]:
    return [
        call
        for call in _sourcing(context)
        if context.may_edit(call.span)
        and not _activates(str(call.words[1]), context.target)
        and any(_activates(str(call.words[1]), one) for one in context.others)
    ]


def _written_path(context: PortContext, call: Call) -> Span | None:
    """Where the sourced path is spelled out, which may be in a variable."""
    if context.index.is_own(call.node) and not call.words[1].via:
        return call.node.words[1].span
    value = call.words[1].value
    text = value[0] if len(value) == 1 else None
    if isinstance(text, Text) and text.span and text.verbatim and context.may_edit(text.span):
        return text.span
    return None


def activations(context: PortContext) -> Iterator[Fix]:
    path = context.target.activation
    if not path:
        return
    reason = f"{context.target.id} is set up by {path}"
    old = _old_activations(context)
    # The old toolkit's main script is replaced wherever it is sourced; its extras are dropped.
    main = [call for call in old if str(call.words[1]) == str(old[0].words[1])]
    edits = []
    for call in main:
        if span := _written_path(context, call):
            same = [one.span for one in context.tokens if one.text == span.text]  # as in `[ -f ]`
            edits += [Edit(one, path) for one in same or [span]]
    if any(_activates(str(call.words[1]), context.target) for call in _sourcing(context)):
        return
    if any(_activates(token.text, context.target) for token in context.tokens):
        return
    if edits:
        yield Fix(_RULE, tuple(dict.fromkeys(edits)), reason, safe=False)
    elif not context.vendor_branches and not all(map(_in_container, context.launches)):
        # At the top, no `set -u` is in force yet, and the script's own settings still win.
        first = context.script.body.commands[0].span
        shebang = context.index.shebang
        line = f"{'.' if shebang and shebang.shell != 'bash' else 'source'} {path}\n"
        yield Fix(_RULE, (Edit.before(_with_comments(first), line),), reason, safe=False, at=first)


def _in_container(launch: Launch) -> bool:
    return any(layer.spec.pack.stem == "containers" for layer in launch.layers)


def _with_comments(statement: Span) -> Span:
    """The statement with the comments above it, unless those are the file's header."""
    source, line = statement.source, statement.line
    while line > 1 and source.line_text(line - 1).startswith(MARK):
        line -= 1
    top = line
    while top > 1 and source.line_text(top - 1).startswith("# "):
        top -= 1
    if top > 2 and not source.line_text(top - 1).strip():
        line = top
    return statement._replace(start=source.line_start(line))


def _roots(context: PortContext) -> list[str]:
    """The folders in which the other accelerators' toolkits are installed."""
    return [
        root for one in context.others for root in one.roots if root not in context.target.roots
    ]


def drops(context: PortContext) -> Iterator[Drop]:
    for call in _old_activations(context):
        reason = f"{call.words[1]} sets up another accelerator's toolkit"
        if context.index.is_own(call.node):
            yield Drop(_RULE, (call.node,), reason)
        elif span := _in_shell_text(call):
            opens = span.source.text[: span.start].rstrip().endswith(("'", '"'))
            if opens and (joint := _JOINT.match(span.source.text, span.end)):
                yield Drop(_RULE, span._replace(end=joint.end()), reason)
            else:
                yield Drop(_RULE, span, reason, ":")
    yield from _unused_paths(context)
    roots = "|".join(map(re.escape, _roots(context))) or "(?!)"
    entries = rf"(?:{roots})[\w./+-]*(?::(?:{roots})[\w./+-]*)*"
    stale = re.compile(rf"""(?<=[=":]){entries}:|:{entries}(?=["\s;]|\Z)""")
    for name in _SEARCH_PATHS:
        for occurrence in context.occurrences.get(name, ()):
            if isinstance(occurrence.node, nodes.Assignment):
                source, start, end = occurrence.node.span
                for found in stale.finditer(source.text, start, end):
                    reason = f"it is the old toolkit's part of {name}"
                    reason = "; ".join(filter(None, (reason, context.target.library_advice)))
                    if not source.text.endswith("${" + name, 0, found.start()):
                        yield Drop(_RULE, Span(source, *found.span()), reason)


def _unused_paths(context: PortContext) -> Iterator[Drop]:
    """Plain variables that held the path of an old activation which is no longer sourced."""
    for name, (occurrence, *others) in context.occurrences.items():
        path = occurrence.value.text if occurrence.value and occurrence.kind == "set" else ""
        if others or name in context.in_vendor_branches or _activates(path, context.target):
            continue
        unexported = all(one.exported is NEVER for one in context.job.writes_of(name))
        old = any(_activates(path, one) for one in context.others)
        if old and unexported and not context.job.reads_of(name):
            yield Drop(_RULE, (occurrence.node,), f"{name} names another accelerator's toolkit")


def _in_shell_text(call: Call) -> Span | None:
    """A `source` command within the string that holds it."""
    names = [re.escape(read.name) for read in call.words[1].via]
    paths = [re.escape(str(call.words[1])), *(rf"\$(?:{n}|\{{{n}\}})" for n in names)]
    pattern = re.compile(rf"(?<![\w./])(?:source|\.) +(?:{'|'.join(paths)})(?= *(?:;|&&|\n))")
    for source, start, end in (call.span, *(outer.span for outer in call.ancestors())):
        if source is call.span.source and (found := pattern.search(source.text, start, end + 4)):
            return Span(source, *found.span())
    return None


def todos(context: PortContext) -> Iterator[PortComment]:
    target, advice = context.target, context.target.library_advice
    for call in _old_activations(context):
        reason = f"{call.words[1]} sets up another accelerator's toolkit"
        yield PortComment(_RULE, call.span, reason)
    for root in _roots(context):
        for token in context.tokens:
            if root in token.text:
                reason = f"{root} is the old toolkit's folder"
                yield PortComment(_RULE, token.span, f"{reason}; {advice}" if advice else reason)
    patterns = [
        name for one in context.others for name in one.modules if name not in target.modules
    ]
    for command in context.commands:
        words = [literal_text(word) or word.span.text.strip('"') for word in command.words]
        if command_name(command) in ("module", "ml") and not {"unload", "rm"} & set(words):
            for word in words[1:]:
                if any(fnmatchcase(word, pattern) for pattern in patterns):
                    reason = f"load your site's module for {target.id} in place of {word}"
                    yield PortComment(_RULE, command.span, reason)
    yield from _other_files(context)


def _other_files(context: PortContext) -> Iterator[PortComment]:
    everyone = context.rules.accelerators.all.values()
    foreign = {
        write.span.source
        for write in context.job.writes
        if write.span.source is not context.script.source
        and is_foreign(context, write.name)
        and (write.exported is not NEVER or write.name in context.rules.accelerators.known_names)
    }
    for reference in context.job.references:
        spans = (one.span for one in (reference.call, *reference.call.ancestors()))
        span = next((one for one in spans if one.source is context.script.source), None)
        path = str(reference.target)
        name = PurePath(path).name
        if reference.path:
            name = reference.path.name
        elif "{" in name and (word := reference.target.word):  # one of several
            # A word of text that was built for `eval` or `bash -c` holds placeholders.
            built = word.span.source is not reference.call.span.source
            name = script_name(reference.target) if built else word.span.text
        if span is None or not context.may_edit(span) or any(_activates(path, a) for a in everyone):
            continue
        if reference.path and reference.path.resolve() in context.given:
            continue
        if reference.script and reference.script.source in foreign:
            reason = f"{name} sets another accelerator's variables: port it too"
            yield PortComment("accelerator/other-file", span, reason)
        elif not reference.script and name not in _PROFILES:
            if not context.rules.is_environment_step(("source", path)):
                reason = f"{name} was not read: port it too if it has accelerator settings"
                yield PortComment("accelerator/other-file", span, reason)
