from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, error_if
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.model.ir.values import Value, constant, render
from transpile.model.launch.options import Option, places

# Those that deepspeed reads, and sets anew for its workers: one for each of its accelerators.
_MASKS = (
    *("CUDA_VISIBLE_DEVICES", "ASCEND_RT_VISIBLE_DEVICES", "MLU_VISIBLE_DEVICES"),
    "ZE_AFFINITY_MASK",
)


@launcher_rule("deepspeed-num-gpus-overrides-mask", "error", ("deepspeed",))
def check(run: LauncherRun) -> Iterator[Finding]:
    """deepspeed discards the list of visible devices when it is given a count.

    With `--num_gpus` or `--num_nodes` it takes the machine's first devices, which may belong
    to another job, and with `--num_nodes 1` alone it stops. Drop the count, or choose devices with
    `--include localhost:4,5`.
    """
    environment = run.launch.environment
    count = run.layer.option("--num_gpus") or run.layer.option("--num_nodes")
    name = next((one for one in _MASKS if environment.get(one)), None)
    if name is None or count is None or count.text == "-1" or run.layer.option("--include"):
        return
    mask = environment[name]
    if constant(mask) != "" and (effect := _effect(run, count, name, mask)):
        finding = Finding(
            run.own_span(count.span),
            effect,
            f"drop {count.spelling}, or write --include localhost:{render(mask)} in its place",
            tuple(Label(span, "the devices chosen") for span in places(mask)[:1]),
            severity=error_if(constant(mask) is not None),
        )
        yield run.unless_overridden(finding, mask)


def _effect(run: LauncherRun, count: Option, name: str, mask: Value) -> str | None:
    if count.name == "--num_nodes" and count.text == "1" and not run.topology.host_file:
        return f"deepspeed turns {name} into --include, and refuses that beside {count.spelling}"
    text, each = constant(mask), run.topology.processes_per_node
    if text is not None:
        devices = [device.strip() for device in text.split(",")]
        taken = each.number if each and each.number else len(devices)
        if taken <= len(devices) and devices[:taken] == list(map(str, range(taken))):
            return None  # it takes the same devices anyway
    return (
        f"with {count.spelling}, deepspeed ignores {name}={render(mask)} and counts from device 0"
    )
