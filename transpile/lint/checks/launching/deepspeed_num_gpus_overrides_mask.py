from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, error_if
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.ir.values import constant, render
from transpile.model.launch.options import places


@launcher_rule("deepspeed-num-gpus-overrides-mask", "error", ("deepspeed",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """deepspeed discards CUDA_VISIBLE_DEVICES when it is given a count.

    With `--num_gpus` or `--num_nodes` it takes the machine's first devices, which may belong
    to another job. Drop the count, or choose devices with `--include localhost:4,5`.
    """
    mask = run.launch.environment.get("CUDA_VISIBLE_DEVICES")
    count = run.layer.option("--num_gpus") or run.layer.option("--num_nodes")
    if not mask or count is None or count.text == "-1" or run.layer.option("--include"):
        return
    text, each = constant(mask), run.topology.processes_per_node
    if text is not None:
        devices = [device.strip() for device in text.split(",")]
        taken = each.number if each and each.number else len(devices)
        if not text or (taken <= len(devices) and devices[:taken] == list(map(str, range(taken)))):
            return  # it takes the same devices anyway
    finding = Finding(
        run.own_span(count.span),
        f"with {count.spelling}, deepspeed ignores CUDA_VISIBLE_DEVICES={render(mask)} "
        "and counts from device 0",
        f"drop {count.spelling}, or write --include localhost:{render(mask)} in its place",
        tuple(Label(span, "the devices chosen") for span in places(mask)[:1]),
        severity=error_if(text is not None),
    )
    yield run.unless_overridden(finding, mask)
