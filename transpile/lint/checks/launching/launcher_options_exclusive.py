from collections.abc import Iterator

from transpile.lint.checks import Finding, Label
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule


@launcher_rule("launcher-options-exclusive", "error")
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher is given two options that exclude each other.

    deepspeed takes one of `--include`, `--exclude` and the counts `--num_gpus`/`--num_nodes`.
    accelerate takes one of `--cpu`, `--multi_gpu`, `--tpu`, `--use_deepspeed` and `--use_fsdp`.
    torchrun takes `-m` or `--no-python`, and srun one of the `--mem` options. Keep one.
    """
    several, total = run.layer.option("--multi-gpu"), run.layer.option("--num-processes")
    if several and total and total.value and total.text == "1":
        finding = Finding(
            run.own_span(total.value.span),
            f"{run.name} refuses {several.spelling} with one process",
            f"drop {several.spelling}, or start more",
            (Label(run.own_span(several.span), "this needs two or more"),),
        )
        yield run.unless_overridden(finding, total.value.value)
    for group in run.layer.spec.exclusive:
        # An empty list and a count of -1 are deepspeed's own defaults.
        given = [one for one in map(run.layer.option, group) if one and one.text not in ("", "-1")]
        if len(given) > 1:
            first, second = given[:2]
            yield Finding(
                run.own_span(second.span),
                f"{run.name} refuses {second.spelling} together with {first.spelling}",
                "keep one of them",
                (Label(run.own_span(first.span), "the other option"),),
            )
            return
