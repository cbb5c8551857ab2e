"""Which arms of the original's `if` and `case` commands a run went through."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from transpile.model.index.script_index import ScriptIndex
from transpile.model.job import Job
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.verify.recording import Run
from transpile.verify.results import BranchArm


@dataclass(frozen=True)
class _Arm:
    node: nodes.Node
    branch: BranchArm
    lines: range  # those that belong to its body alone
    first: range  # the lines of its first command
    lead: str  # how the trace of that command begins


class Coverage:
    def __init__(self, job: Job, name: str) -> None:
        self._name = name
        self._arms = list(_arms(job.index))
        live = {node for node, _ in job.branches}
        self._dead = {arm.branch for arm in self._arms if job.complete and arm.node not in live}
        self.reached: set[BranchArm] = set()

    @property
    def not_reached(self) -> set[BranchArm]:
        return {arm.branch for arm in self._arms} - self.reached - self._dead

    @property
    def ruled_out(self) -> set[BranchArm]:
        return self._dead - self.reached

    def add(self, run: Run) -> None:
        by_line = defaultdict(list)
        for command in run.commands:
            if os.path.basename(command.file) == self._name:
                by_line[command.line].append(command.text.replace("'", ""))
        for arm in self._arms:
            if any(line in by_line for line in arm.lines) or any(
                text.startswith(arm.lead) for line in arm.first for text in by_line.get(line, ())
            ):
                self.reached.add(arm.branch)


def _arms(index: ScriptIndex) -> Iterator[_Arm]:
    for node in index.nodes:
        heads: list[tuple[nodes.Node, Span, nodes.Block]]
        if isinstance(node, nodes.If):
            heads = [(branch, branch.span, branch.body) for branch in node.branches]
            if node.otherwise and node.else_keyword:
                heads.append((node.otherwise, node.else_keyword, node.otherwise))
        elif isinstance(node, nodes.Case):
            heads = [(arm, arm.span, arm.body) for arm in node.arms]
        else:
            continue
        starts = [head.line for _, head, _ in heads[1:]] + [node.span.last_line]
        for (owner, head, body), following in zip(heads, starts, strict=False):
            if not body.commands:
                continue
            first, last = body.commands[0].span, body.commands[-1].span
            title = head.source.text[head.start : first.start].strip().split("\n")[0]
            # A `case` arm can have its pattern's line to itself; an `if` shares it with its test.
            above = node.span.line if isinstance(node, nodes.Case) else head.line
            lead = re.match(r"[\w =./+-]*", re.sub("[\"']", "", first.text))
            yield _Arm(
                owner,
                BranchArm(head.line, " ".join(title.split())),
                range(max(first.line, above + 1), min(last.last_line + 1, following)),
                range(first.line, first.last_line + 1),
                " ".join(lead[0].split()) if lead else "",
            )
