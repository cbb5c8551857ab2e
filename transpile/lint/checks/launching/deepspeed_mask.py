from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._uses import Use, error_if, judge, uses
from transpile.lint.finding import Finding, Label
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.model.ir.values import constant, render
from transpile.model.launch.options import places


@rule("deepspeed-num-gpus-overrides-mask", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """deepspeed discards CUDA_VISIBLE_DEVICES when it is given a count.

    With `--num_gpus` or `--num_nodes` it takes the machine's first devices, which may belong
    to another job. Drop the count, or choose devices with `--include localhost:4,5`.
    """
    return judge(uses(subject, ("deepspeed",)), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    mask = use.launch.environment.get("CUDA_VISIBLE_DEVICES")
    count = use.layer.option("--num_gpus") or use.layer.option("--num_nodes")
    if not mask or count is None or count.text == "-1" or use.layer.option("--include"):
        return
    text, each = constant(mask), use.topology.processes_per_node
    if text is not None:
        devices = [device.strip() for device in text.split(",")]
        taken = each.number if each and each.number else len(devices)
        if not text or (taken <= len(devices) and devices[:taken] == list(map(str, range(taken)))):
            return  # it takes the same devices anyway
    finding = Finding(
        use.at(count.span),
        f"with {count.spelling}, deepspeed ignores CUDA_VISIBLE_DEVICES={render(mask)} "
        "and counts from device 0",
        f"drop {count.spelling}, or write --include localhost:{render(mask)} in its place",
        tuple(Label(span, "the devices chosen") for span in places(mask)[:1]),
        severity=error_if(text is not None),
    )
    yield use.unless_overridden(finding, mask)
