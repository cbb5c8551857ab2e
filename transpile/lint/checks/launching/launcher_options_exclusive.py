from collections.abc import Iterator

from transpile.lint.checks import Finding, Label
from transpile.lint.checks.launching._launcher_runs import TORCH, LauncherRun, launcher_rule

_MODES = ("--cpu", "--multi-gpu", "--tpu", "--use-deepspeed", "--use-fsdp")
# At most one group of each entry may be used.
_EXCLUSIVE: dict[str, tuple[tuple[str, ...], ...]] = {
    "deepspeed": (("--include",), ("--exclude",), ("--num_gpus", "--num_nodes")),
    "accelerate": tuple((mode,) for mode in _MODES),
    **dict.fromkeys(TORCH, (("--module",), ("--no-python",))),
}


@launcher_rule("launcher-options-exclusive", "error", _EXCLUSIVE)
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher is given two options that exclude each other.

    deepspeed takes one of `--include`, `--exclude` and the counts `--num_gpus`/`--num_nodes`.
    accelerate takes one of `--cpu`, `--multi_gpu`, `--tpu`, `--use_deepspeed` and `--use_fsdp`.
    torchrun takes `-m` or `--no-python`. Keep one.
    """
    options = (run.layer.option(*group) for group in _EXCLUSIVE[run.name])
    # An empty list and a count of -1 are deepspeed's own defaults.
    given = [option for option in options if option and option.text not in ("", "-1")]
    if len(given) > 1:
        first, second = given[:2]
        yield Finding(
            run.own_span(second.span),
            f"{run.name} refuses {second.spelling} together with {first.spelling}",
            "keep one of them",
            (Label(run.own_span(first.span), "the other option"),),
        )
