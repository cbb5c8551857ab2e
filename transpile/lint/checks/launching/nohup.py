from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._uses import TORCH, Use, uses
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("nohup-torchrun-sighup", "warning")
def check(subject: Subject) -> Iterator[Finding]:
    """nohup does not protect torchrun.

    torchrun installs its own handler for SIGHUP, which undoes nohup, so the workers die when
    the terminal closes. Start it with setsid, or inside tmux.
    """
    if subject.job.directives:  # a batch job has no terminal
        return
    for use in uses(subject, (*TORCH, "accelerate")):
        layers = use.launch.layers
        outer = {layer.spec.id: layer for layer in layers[: layers.index(use.layer)]}
        if "nohup" not in outer or "setsid" in outer or "ssh" in outer or not _has_agent(use):
            continue
        if any(call.name == "disown" for call in subject.job.calls):
            return
        span = use.at(outer["nohup"].command[0].span)
        yield Finding(
            span,
            f"{use.name} handles SIGHUP in spite of nohup, so the job dies if the terminal closes",
            "start it with setsid, or inside tmux",
        )
        return


def _has_agent(use: Use) -> bool:
    if use.name in TORCH:
        return not use.layer.option("--signals-to-handle")
    total = use.topology.world_size
    return bool(not use.layer.option("--cpu") and (total is None or total.number != 1))
