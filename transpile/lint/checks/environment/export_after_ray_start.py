from collections.abc import Iterator
from itertools import pairwise, takewhile

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.ir.values import render
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import variables_in
from transpile.packs.names import NameSet
from transpile.syntax.source import Span

_READ_BY_WORKERS = NameSet(
    (
        *("NCCL_*", "RCCL_*", "HCCL_*", "GLOO_*", "UCX_*", "FI_*", "NVTE_*", "TORCH_NCCL_*"),
        *("PYTORCH_*_CONF", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_LAUNCH_BLOCKING"),
        *("*_VISIBLE_DEVICES", "VLLM_ATTENTION_BACKEND", "VLLM_USE_V1"),
    )
)


@rule("export-after-ray-start", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A setting for the workers is exported after `ray start`.

    Ray's workers inherit the environment that `ray start` had, so a later export reaches the
    driver at most. Export it earlier, or put it in the runtime environment's `env_vars`.
    """
    calls = context.job.calls
    starts = [call for call in calls if _is_ray(call, "start") and context.own_span(call.span)]
    if not starts:
        return
    later = calls[calls.index(starts[-1]) + 1 :]
    running = set(takewhile(lambda call: not _is_ray(call, "stop"), later))
    drivers = [one for one in context.launches if one.call in running and _may_be_driver(one)]
    for launch in drivers[-1:]:
        if late := _late_exports(context, launch, starts):
            first, *others = late
            more = f" and {len(others)} more" if others else ""
            yield Finding(
                late[first],
                f"Ray has started by now, so its workers do not get {first}{more}, "
                "unless the driver hands it on",
                "export it ahead of `ray start`, or put it in the runtime environment",
                (Label(starts[-1].span, "the workers get this command's environment"),),
            )


def _is_ray(call: Call, action: str) -> bool:
    texts = [word.text for word in call.words]
    return not call.builtin and ("ray", action) in pairwise(texts)


def _may_be_driver(launch: Launch) -> bool:
    program = launch.program
    if program is None or (launch.launcher and launch.launcher.spec.id not in ("ray", "srun")):
        return False
    return program.is_python or program.name in launch.rules.programs


def _written_texts(context: LintContext) -> Iterator[str]:
    for call in context.job.calls:
        if call.name in ("cat", "echo", "printf", "tee") and call.context.redirections:
            yield from map(str, call.words)
            yield from (render(one.target) for one in call.context.redirections)


def _late_exports(context: LintContext, launch: Launch, starts: list[Call]) -> dict[str, Span]:
    words = [word for stage in launch.stages for word in stage.words]
    # A name in the command, or in a file that the script writes, may be in a runtime environment.
    handed_on = " ".join((*map(str, words), *_written_texts(context)))
    used = {name for word in words for name in variables_in(word.value)}
    late = {}
    for name, export in launch.call.environment.items():
        if name not in _READ_BY_WORKERS or name in used or name in handed_on or not export.writes:
            continue
        earlier = (one.environment.get(name) for one in starts)
        if any(one and render(one.value) == render(export.value) for one in earlier):
            continue
        if span := context.own_span(export.writes[-1].span):
            late[name] = span
    return late
