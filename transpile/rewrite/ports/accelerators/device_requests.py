"""How a script finds and asks for devices: vendors' tools, containers and Slurm."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer
from transpile.packs.names import NameSet
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.dropped_settings import without_words
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

_GRES = re.compile(r"--gres[= ]+[\"']?(\w+)(:[A-Za-z][\w.-]*|:\d+[A-Za-z][\w.-]*)?")
_SHORT_OPTIONS = {"--volume": "-v", "--env": "-e"}
_GPU_OPTIONS = re.compile(r"--gpus(?:-per-\w+)?[= ]+([A-Za-z][\w.-]*:)?")


def _spelled(command: nodes.Node) -> str:
    """A command or pipeline without its quotes and redirections."""
    if isinstance(command, nodes.Pipeline) and not command.negated:
        return " | ".join(map(_spelled, command.commands))
    if isinstance(command, nodes.Simple) and not command.assignments:
        return " ".join(literal_text(word) or word.span.text for word in command.words)
    return "?"


def tools(context: PortContext) -> Iterator[Fix]:
    target = context.target
    counts = NameSet(c for one in context.others for c in one.counts if c not in target.counts)
    statuses = {
        one.status for one in context.others if one.status.split(" ")[0] not in target.tools
    }
    for node in context.nodes:
        if not isinstance(node, nodes.Simple | nodes.Pipeline):
            continue
        parent, text = context.index.parents[node], _spelled(node)
        captured = isinstance(context.index.parents.get(parent), nodes.CommandSub)
        stages = text.count(" | ")
        if captured and target.count_code and text in counts and stages <= 2:
            python = text.split()[0] if text.startswith("python") else "python3"
            edit = Edit(node.span, f"{python} -c '{target.count_code}'")
            reason = f"PyTorch counts the devices on {target.id}, and sees only the visible ones"
            yield Fix("accelerator/tool", (edit,), reason, safe=False)
        elif isinstance(node, nodes.Simple) and text and text in statuses and target.status:
            around = context.index.ancestors(node)
            if not any(isinstance(one, nodes.Pipeline | nodes.CommandSub) for one in around):
                words = node.words[0].span._replace(end=node.words[-1].span.end)
                reason = f"calls {target.status} in place of {text}, to show the devices"
                yield Fix("accelerator/tool", (Edit(words, target.status),), reason, safe=False)


def container_of(launch: Launch) -> Layer | None:
    """The command that puts the program into a container."""
    for layer in launch.layers:
        has_image = any(one.name in ("--container-image", "--container") for one in layer.options)
        if has_image or layer.spec.pack.stem == "containers":
            return layer
    return None


def _container_starts(context: PortContext) -> Iterator[tuple[nodes.Word, ...]]:
    """The words of each `docker run`, from `run` on."""
    for command in context.commands:
        texts = [literal_text(word) for word in command.words]
        for index, pair in enumerate(pairwise(texts)):
            if pair[0] in ("docker", "nvidia-docker", "podman") and pair[1] in ("run", "create"):
                if not context.is_message(command.words[index]):
                    yield command.words[index + 1 :]


def _device_options(
    context: PortContext, words: tuple[nodes.Word, ...]
) -> list[tuple[str, tuple[nodes.Word, ...]]]:
    """Each option of the container command as "--name value", with its words."""
    specs = context.rules.commands_named("docker")
    found, at = [], 1
    while at < len(words):
        name, equals, value = (literal_text(words[at]) or words[at].span.text).partition("=")
        if not name.startswith(("-", "$", '"$')):
            break  # the image
        listed = specs[0].option(name) if specs else None
        clustered = re.fullmatch(r"-[itd]+", name)
        alone = equals or clustered or not name.startswith("-") or (listed and not listed.arity)
        own = words[at : at + (1 if alone else 2)]
        value = value if alone else literal_text(own[-1]) or own[-1].span.text
        found.append((f"{_SHORT_OPTIONS.get(name, name)} {value}", own))
        at += len(own)
    return found


def containers(context: PortContext) -> Iterator[Fix]:
    target = context.target
    own = NameSet(target.container_patterns)
    foreign = NameSet(pattern for one in context.others for pattern in one.container_patterns)
    for words in _container_starts(context):
        options = _device_options(context, words)
        texts = [text for text, _ in options]
        if not target.container_options or not any(text in foreign for text in texts):
            continue
        if any(text.startswith("--gpus ") and text != "--gpus all" for text in texts):
            continue  # a choice of devices has no counterpart; `todos` reports it
        old = [
            word for text, group in options if text in foreign and text not in own for word in group
        ]
        missing = [one for one in target.container_options if one not in texts]
        if old or missing:
            added = Edit.after(words[0].span, "".join(f" {option}" for option in missing))
            reason = f"the container gets the devices of {target.id}"
            edits = (added, *without_words(context, old))
            yield Fix("accelerator/container", edits, reason, safe=False)


def _slurm_options(context: PortContext) -> Iterator[Span]:
    """The stretches of text that may hold options for Slurm. None of them holds a comment."""
    for line in context.job.directives:
        if line.scheduler == "slurm":
            yield line.span._replace(end=line.span.start + len(line.span.text.partition(" #")[0]))
    for command in context.commands:
        if any(literal_text(word) in ("srun", "sbatch", "salloc") for word in command.words):
            yield from _between_comments(context, command.span)
    for node in context.nodes:
        if isinstance(node, nodes.Assignment):
            stretches = list(_between_comments(context, node.span))
            yield from stretches if any("--gres" in one.text for one in stretches) else ()


def _between_comments(context: PortContext, span: Span) -> Iterator[Span]:
    for comment in context.script.comments:
        if span.contains(comment.span):
            yield span._replace(end=comment.span.start)
            span = span._replace(start=comment.span.end)
    yield span


def _requests(context: PortContext) -> Iterator[tuple[Span, re.Match[str]]]:
    """Each `--gres` option that asks for an accelerator."""
    resources = {one.gres for one in context.rules.accelerators.all.values()}
    for span in _slurm_options(context):
        for found in _GRES.finditer(span.source.text, span.start, span.end):
            if found[1] in resources:
                yield span, found


def resources(context: PortContext) -> Iterator[Fix]:
    target = context.target
    for span, found in _requests(context):
        if target.gres_verified and found[1] != target.gres:
            edit = Edit(Span(span.source, *found.span(1)), target.gres)
            reason = f"Slurm calls the devices of {target.id} {target.gres}"
            yield Fix("accelerator/slurm", (edit,), reason, safe=False)


def _other_tools(context: PortContext) -> Iterator[PortComment]:
    target = context.target
    for token in context.tokens:
        folder, _, tool = token.text.rpartition("/")
        owner = context.foreign_tools.get(tool)
        if owner is None or (folder and not folder.endswith("bin")):
            continue
        if role := owner.roles.get(tool):
            own = next((name for name, its in target.roles.items() if its == role), "")
        else:
            role, own = "status tool", target.status
        advice = f"use {own}, whose options and output differ" if own else "replace or remove it"
        reason = f"{tool} is the {role} of {owner.title}: on {target.id}, {advice}"
        line = token.span.source.line_text(token.span.line)
        before, command = (
            line[: token.span.column - 1],
            line[line.find(tool, token.span.column - 1) :],
        )
        if link := next((its for one, its in owner.links.items() if fnmatchcase(command, one)), ""):
            reason = f"this looks for {link}, which {target.id} does not have: take it to find none"
        elif own and before.endswith(("command -v ", "which ", "type ", "hash ")):
            reason = f"this tests for {tool}, which {target.id} lacks: test for {own.split()[0]}"
        yield PortComment("accelerator/tool", token.span, reason)


def todos(context: PortContext) -> Iterator[PortComment]:
    target = context.target
    yield from _other_tools(context)
    for words in _container_starts(context):
        reason = f"use an image built for {target.id}"
        texts = [text for text, _ in _device_options(context, words)]
        if missing := [one for one in target.container_options if one not in texts]:
            reason += f"; a container gets its devices with {' '.join(missing)}"
        reason = "; ".join(filter(None, (reason, target.container_advice)))
        yield PortComment("accelerator/container", words[0].span, reason)
    ask = f"ask for your site's {target.id} devices and partition"
    if target.gres and not target.gres_verified:
        ask += f", often --gres={target.gres}:N"
    for span, found in _requests(context):
        if found[1] != target.gres or found[2]:
            yield PortComment("accelerator/slurm", span, ask)
    for span in _slurm_options(context):
        gpus = _GPU_OPTIONS.search(span.text)
        if gpus and (gpus[1] or target.gres != "gpu"):
            yield PortComment("accelerator/slurm", span, ask)
