from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext
from transpile.lint.checks.programs._command_lines import command_rule, place, refuses_strangers
from transpile.model.files.arguments import readings
from transpile.model.files.interfaces import LOCAL_RANK, CommandLine, local_rank_flags, pins_for


@command_rule("local-rank-not-accepted", "error", on_every_path=True)
def check(context: LintContext, line: CommandLine) -> Iterator[Finding]:
    """The launcher adds `--local_rank`, and the program has no such option.

    `deepspeed` and `torch.distributed.launch` hand it to every process, which then prints its
    usage and stops. Declare it, or have the program read `LOCAL_RANK` and tell the launcher so.
    From PyTorch 2.0 the spelling is `--local-rank`: a program that takes only the older one gets a
    warning if the project asks for such a release, and a hint otherwise.
    """
    flags, interface = local_rank_flags(line.launch), line.callee.interface
    launcher, span = line.launch.launcher, place(context, line)
    if not flags or launcher is None or span is None or not refuses_strangers(interface):
        return
    name, switch = launcher.spec.id, LOCAL_RANK[launcher.spec.id].unless
    advice = f"declare {flags[-1]}, or read LOCAL_RANK and give {name} {switch}"
    if not any(readings(interface, flag) for flag in flags):
        message = f"{name} adds {flags[-1]}, which {line.callee.name} does not declare"
        yield Finding(span, message, advice)
    elif not readings(interface, flags[-1]):
        pins = pins_for(context.job, line, "torch")
        recent = bool(pins) and all(pin.lowest >= (2,) for pin in pins)
        message = f"from PyTorch 2.0 {name} adds {flags[-1]}; {line.callee.name} has {flags[0]}"
        yield Finding(span, message, advice, severity="warning" if recent else "hint")
