"""Loading the new toolkit in place of the old one."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from transpile.model.ir import values as ir
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer
from transpile.packs.accelerators import Accelerator
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators import other_files, remote_starts, toolkit_paths
from transpile.rewrite.ports.accelerators.device_requests import container_of
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.stale_comments import about_old_toolkit
from transpile.rewrite.ports.accelerators.text_settings import command_cut
from transpile.rewrite.ports.accelerators.toolkit_paths import activates
from transpile.rewrite.ports.accelerators.value_choices import without_choices
from transpile.rewrite.ports.accelerators.wording import series
from transpile.rewrite.ports.port_comments import MARK, PortComment
from transpile.syntax import nodes
from transpile.syntax.script_files import SCRIPT_SUFFIXES
from transpile.syntax.source import Span
from transpile.syntax.words import command_name, literal_text

_RULE = "accelerator/toolkit"
_SOURCE = re.compile(r"""(?<![\w./])(?:source|\.) +(?:\\?")?\Z""")
_TORCH = re.compile(r"\b(?:import|from) [\w, ]*\btorch")
_CLOSING_QUOTE = re.compile(r'\\?"')


def _sourcing(context: PortContext) -> list[Call]:
    calls = (*context.job.calls, *context.job.dead_calls)
    return [call for call in calls if call.name in ("source", ".") and len(call.words) > 1]


def _path_of(call: Call, accelerator: Accelerator) -> ir.Value | None:
    """The path that is sourced, or its default, if it sets up that accelerator."""
    paths = without_choices(call.words[1].value)
    return next((one for one in paths if activates(ir.render(one), accelerator)), None)


def _old_activations(context: PortContext) -> Iterator[tuple[Call, ir.Value, Accelerator]]:
    for call in _sourcing(context):
        if context.may_edit(call.span) and not _path_of(call, context.target):
            found = ((call, path, one) for one in context.others if (path := _path_of(call, one)))
            yield from list(found)[:1]


def _written_path(context: PortContext, call: Call, path: ir.Value) -> Span | None:
    """Where the sourced path is spelled out, which may be in a variable."""
    text = ir.only_piece(path)
    if isinstance(text, ir.Text) and text.span and text.verbatim and context.may_edit(text.span):
        return text.span
    return call.node.words[1].span if context.index.is_own(call.node) else None


def _blanks(context: PortContext) -> Iterator[tuple[nodes.Assignment, list[Span]]]:
    """Each `DTK_ENV=""` that the user is to fill in, with the commands that source it."""
    for name, occurrences in context.occurrences.items():
        settings = context.index.assignments_to(name) if _vendor_word(context, name) else []
        if len(settings) == 1 and settings[0].value.span.text in ("", '""', "''"):
            reads = (one.node.span for one in occurrences if isinstance(one.node, nodes.Param))
            if commands := list(filter(None, map(_source_command, reads))):
                yield settings[0], commands


def _vendor_word(context: PortContext, name: str) -> str | None:
    """The part of a variable's name that names another vendor with a toolkit to source."""
    aliases = {alias for one in context.others if one.activation for alias in one.aliases}
    return next((word for word in name.split("_") if word.lower() in aliases), None)


def _source_command(path: Span) -> Span | None:
    """The `source` command that this is the path of, also within a string."""
    source, start, end = path
    if (opening := _SOURCE.search(source.text, max(0, start - 20), start)) is None:
        return None
    closing = _CLOSING_QUOTE.match(source.text, end) if opening[0].endswith('"') else None
    return Span(source, opening.start(), closing.end() if closing else end)


def activations(context: PortContext) -> Iterator[Fix]:
    target = context.target
    if edits := _replacements(context) if target.activation else []:
        reason = f"loads {target.activation} in place of the old toolkit, to set up {target.id}"
        yield Fix(_RULE, tuple(edits), reason, safe=False)
    elif _needs_setting_up(context):
        # At the top, no `set -u` is in force yet, and the script's own settings still win.
        first = context.script.body.commands[0].span
        shebang = context.index.shebang
        lines = list(target.setup)
        reason = f"{target.id} is set up by what is now exported at the top"
        if target.activation:
            command = "." if shebang and shebang.shell != "bash" else "source"
            lines.insert(0, f"{command} {target.activation}")
            reason = f"loads {target.activation} at the top, to set up {target.id}"
        edit = Edit.before(_with_comments(first), "".join(f"{line}\n" for line in lines))
        yield Fix(_RULE, (edit,), reason, safe=False, at=first)


def _replacements(context: PortContext) -> list[Edit]:
    """In each shell, the first of the old scripts is replaced. The others are extras, and go."""
    path = context.target.activation
    main = {_shell(call): "" for call in _sourcing(context) if _path_of(call, context.target)}
    places = []
    for call, old, _ in _old_activations(context):
        is_main = main.setdefault(_shell(call), ir.render(old)) == ir.render(old)
        if is_main and (span := _written_path(context, call, old)):
            same = [one.span for one in context.tokens if one.text == span.text]  # as in `[ -f ]`
            places += same or [span]
    edits = [Edit(span, path) for span in places]
    edits += [Edit(setting.value.span, f'"{path}"') for setting, _ in _blanks(context)]
    for span in [edit.span for edit in edits]:
        edits += [*about_old_toolkit(context, span), *_neutral_name(context, span)]
    return list(dict.fromkeys(edits))


def _shell(call: Call) -> Call | None:
    """The `bash -c` or the script that it runs in, or None for the script's own shell."""
    return next((one for one in call.ancestors() if not one.builtin and not one.step), None)


def _neutral_name(context: PortContext, path: Span) -> list[Edit]:
    """`DTK_ENV` becomes `TOOLKIT_ENV` once it holds another vendor's path."""
    for setting in context.index.nodes_of(nodes.Assignment):
        name = setting.name
        if setting.span.contains(path) and (word := _vendor_word(context, name)):
            job = context.job
            is_own = all(one.exported is ir.NEVER for one in job.writes_of(name))
            is_own &= all(context.may_edit(one.span) for one in job.reads_of(name))
            if is_own and name not in job.from_caller and name not in context.in_vendor_branches:
                new = job.unused_name(
                    name.replace(word, "TOOLKIT" if word.isupper() else "toolkit")
                )
                return [Edit(one.span, new) for one in context.occurrences[name]]
    return []


def _needs_setting_up(context: PortContext) -> bool:
    """Whether a program starts here, outside a container, and nothing loads the toolkit yet."""
    if context.vendor_branches or _is_loaded(context):
        return False
    here = (one for one in context.launches if not remote_starts.handover(context, one))
    return not all(map(container_of, here)) or any(map(_imports_torch, context.job.calls))


def _imports_torch(call: Call) -> bool:
    """Whether it is a `python -c` in the script's own shell that does. That is no launch."""
    is_python = (call.name or "").rpartition("/")[2].startswith("python")
    is_here = _shell(call) is None
    return is_python and is_here and any(_TORCH.search(str(one)) for one in call.words)


def _is_loaded(context: PortContext) -> bool:
    """Whether the script sets up the new toolkit, or there is nothing to set up."""
    target = context.target
    if target.activation:
        is_sourced = any(_path_of(call, target) for call in _sourcing(context))
        return is_sourced or any(activates(one.text, target) for one in context.tokens)
    if not target.setup or any(root in one.text for root in target.roots for one in context.tokens):
        return True
    name = target.setup[0].removeprefix("export ").partition("=")[0]
    return name not in toolkit_paths.SEARCH_PATHS and bool(context.job.writes_of(name))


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


def drops(context: PortContext) -> Iterator[Drop]:
    for call, path, owner in _old_activations(context):
        reason = f"the toolkit of {owner.title} is no longer needed"
        if context.index.is_own(call.node) and command_name(call.node) in ("source", "."):
            yield Drop(_RULE, (_with_guard(context, call.node),), reason)
            continue
        places = [one.span for one in path if isinstance(one, ir.Text) and one.span]
        places += [one.span for piece in call.words[1].value for one in piece.via]
        for command in filter(None, map(_source_command, filter(context.may_edit, places))):
            yield from _from_text(command, reason)
    for setting, commands in _blanks(context):
        reason = f"{setting.name} is for the old toolkit"
        for command in commands:
            own = [one for one in context.commands if one.span == command]
            yield from [Drop(_RULE, (own[0],), reason)] if own else _from_text(command, reason)
        if len(commands) == len(context.occurrences[setting.name]) - 1:
            yield Drop(_RULE, (setting,), reason)
    yield from toolkit_paths.drops(context)


def _from_text(command: Span, reason: str) -> Iterator[Drop]:
    if cut := command_cut(command):
        yield Drop(_RULE, cut[0], reason, cut[1], command.text)


def _with_guard(context: PortContext, command: nodes.Simple) -> nodes.Node:
    """With the `[ -f PATH ] &&`, or the `if`, that is there only for its sake."""
    path, parent = command.words[1].span.text.strip('"'), context.index.parents[command]
    around = context.index.enclosing(command, nodes.If)
    guard: nodes.Node = command
    if isinstance(parent, nodes.AndOr) and parent.operators == ("&&",):
        guard, test = parent, parent.commands[0].span.text
    elif around and len(around.branches) == 1 and not around.otherwise:
        if around.branches[0].body.commands == (command,):
            guard, test = around, around.branches[0].condition.span.text
    return guard if guard is not command and test.startswith("[") and path in test else command


def todos(context: PortContext) -> Iterator[PortComment]:
    target = context.target
    for call, path, owner in _old_activations(context):
        reason = f"remove the loading of {ir.render(path)}, which sets up {owner.title}"
        yield PortComment(_RULE, call.span, reason)
    yield from toolkit_paths.todos(context)
    patterns = [
        name for one in context.others for name in one.modules if name not in target.modules
    ]
    for command in context.commands:
        words = [literal_text(word) or word.span.text.strip('"') for word in command.words]
        if command_name(command) in ("module", "ml") and not {"unload", "rm"} & set(words):
            old = [word for word in words[1:] if any(fnmatchcase(word, one) for one in patterns)]
            if old:
                reason = f"load your site's module for {target.id} in place of {series(old)}"
                yield PortComment(_RULE, command.span, reason)
    yield from _containers_without_toolkit(context)
    yield from _hosts_without_toolkit(context)
    yield from other_files.todos(context)


def _containers_without_toolkit(context: PortContext) -> Iterator[PortComment]:
    """What the script loads on the host does not reach into a container."""
    target = context.target
    for launch in context.launches:
        layer = container_of(launch)
        if layer is None or not context.may_edit(layer.call.span):
            continue
        needs = []
        if layer.spec.id != "docker":  # `device_requests` speaks for that
            needs.append(f"use an image built for {target.id}")
        if target.activation and not _loads_inside(context, launch, layer):
            needs.append(f"source {target.activation} in the container, unless its image does")
        if needs:
            yield PortComment("accelerator/container", layer.call.span, "; ".join(needs))


def _hosts_without_toolkit(context: PortContext) -> Iterator[PortComment]:
    """What starts on another host has a fresh environment."""
    target, is_loaded = context.target, _is_loaded(context)
    if not (target.activation or target.setup):
        return
    layers = [layer for layer, inner in remote_starts.texts(context) if _needs_setting_up(inner)]
    for launch in context.launches:
        layer = remote_starts.handover(context, launch) or remote_starts.mpirun(context, launch)
        if layer is None or container_of(launch) or _loads_inside(context, launch, layer):
            continue
        # A script that is started there gets the toolkit from its own port.
        is_script = launch.program is not None and launch.program.name.endswith(SCRIPT_SUFFIXES)
        is_ported = any(other_files.is_given(context, s.call.span.source) for s in launch.stages)
        layers += [] if is_script or is_ported else [layer]
    exports = "repeat the exports at the top" if is_loaded else f"run `{'; '.join(target.setup)}`"
    needs = f"source {target.activation}" if target.activation else exports
    for layer in (one for one in layers if context.may_edit(one.call.span)):
        if layer.spec.id == "ray":
            reason = f"Ray's nodes need the toolkit: {needs} on each, ahead of `ray start`"
        elif layer.spec.role != "scheduler":
            who = "ranks" if layer.spec.id == "mpirun" else "shells"
            reason = (
                f"{who} on other hosts lack the toolkit: {needs} there, unless their login does"
            )
        elif is_loaded:
            continue  # the job inherits it
        else:
            reason = f"the submitted job needs the toolkit: {needs} in it"
        yield PortComment(_RULE, layer.call.span, reason)


def _loads_inside(context: PortContext, launch: Launch, layer: Layer) -> bool:
    """Whether a shell that the layer starts sources the new toolkit."""
    stages = [one.call for one in launch.stages]
    shells = {_shell(call) for call in _sourcing(context) if _path_of(call, context.target)}
    return not shells.isdisjoint(stages[stages.index(layer.call) :])
