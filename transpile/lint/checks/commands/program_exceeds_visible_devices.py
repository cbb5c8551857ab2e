from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.launching._launcher_runs import label
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Program
from transpile.model.launch.options import base_name
from transpile.model.launch.topology import Setting
from transpile.model.launch.visible_devices import device_lists, widest

# These start torchrun themselves, with the count in NPROC_PER_NODE.
_START_RANKS = ("swift", "megatron", "llamafactory-cli", "xtuner")
_SERVERS = ("vllm", "vllm.entrypoints.openai.api_server", "sglang.launch_server")
_TENSOR_PARALLEL = ("--tensor-parallel-size", "--tensor_parallel_size", "-tp", "--tp", "--tp-size")
_SPAN_NODES = ("--nnodes", "--distributed-executor-backend", "--distributed_executor_backend")


@rule("program-exceeds-visible-devices", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A program that starts its own workers is asked for more than it has visible devices.

    That is `NPROC_PER_NODE` for ms-swift, LLaMA-Factory and XTuner, and the tensor-parallel size
    for vLLM and SGLang. The worker without a device fails. Make the count and the list agree.
    """
    reported = set()
    for launch in context.launches:
        workers = _workers(launch, launch.program) if launch.program else None
        if workers is None or not workers.number or launch.launchers or launch.call in reported:
            continue
        count, devices = widest(device_lists(launch)) or (0, None)
        span = context.own_span(workers.span, launch.span)
        if span and devices and 0 < count < workers.number:
            reported.add(launch.call)
            yield Finding(
                span,
                f"{workers.given_by} asks for {workers} devices, "
                f"but {devices.given_by}={devices} leaves {count}",
                f"ask for {count}, or make {workers} devices visible",
                label(devices, f"{count} visible"),
                launch.variant.conditions,
            )


def _workers(launch: Launch, program: Program) -> Setting | None:
    name = base_name(program.word)
    if name in _START_RANKS and "NPROC_PER_NODE" in launch.environment:
        return Setting(launch.environment["NPROC_PER_NODE"], "NPROC_PER_NODE")
    option = program.option(*_TENSOR_PARALLEL) if name in _SERVERS else None
    if option and option.value and not program.option(*_SPAN_NODES):
        return Setting(option.value.value, option.spelling, option)
    return None
