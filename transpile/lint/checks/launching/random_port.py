from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.launching._uses import Use, judge, label, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.model.ir.values import Origin, Symbol, leaves

_DRAWS = re.compile(r"\bshuf\b|random|\brand(int)?\b|getsockname|free_?port|\bjot -r", re.I)


@rule("random-port-multinode", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """Each node draws its own master port.

    The script runs on every node, so the nodes get different numbers and never meet. Use a
    fixed port, or derive it from something that all nodes share, such as the job's id.
    """
    return judge(uses(subject), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    port, nodes = use.topology.master_port, use.topology.nodes
    if port is None or nodes is None or use.layer.started != "node" or not use.may_span_nodes:
        return
    for symbol in leaves(port.value):
        if isinstance(symbol, Symbol) and _is_random(symbol) and not _drawn_once(use, symbol):
            finding = Finding(
                use.at(symbol.span, port.span),
                f"each of the {nodes} nodes draws its own port, so they never meet",
                "use a fixed port, or derive it from the job's id",
                label(nodes, f"{nodes} nodes"),
            )
            if not use.subject.job.writes_of("RANDOM"):  # a seed gives all the same number
                yield use.if_several_nodes(finding, port.value)
            return


def _is_random(symbol: Symbol) -> bool:
    if symbol.origin is Origin.SHELL:
        return symbol.name in ("RANDOM", "SRANDOM", "$", "BASHPID")
    text = symbol.span.text if symbol.span else symbol.name
    return symbol.origin is Origin.OUTPUT and _DRAWS.search(text) is not None


def _drawn_once(use: Use, symbol: Symbol) -> bool:
    """Whether the number was there before srun, mpirun or ssh fanned out."""
    layers = use.launch.layers
    for outer in layers[: layers.index(use.layer)]:
        if outer.spec.role == "launcher" or outer.spec.target == "text":
            call = outer.call
            values = [word.value for word in call.words]
            values += [export.value for export in (*call.exports.values(), *call.prefix.values())]
            given = (leaf for value in values for leaf in leaves(value))
            return any(isinstance(leaf, Symbol) and leaf.key == symbol.key for leaf in given)
    return False
