import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, Label
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.lint.checks.launching._misread_words import is_misread
from transpile.model.launch.argparse_spellings import spellings
from transpile.model.launch.layers import Program
from transpile.model.launch.options import Option

# Programs often have options of these names themselves.
_SHARED = ("--config-file", "--exclude", "--include", "--rank", "--devices")
_DEVICE_LIST = re.compile(r"localhost:.*|\d+(,\d+)+")


@launcher_rule("launcher-flag-after-script", "warning")
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher's option stands after the script's name.

    The launcher stops reading at the script, and hands on the rest. It keeps its default, and
    the program rejects or ignores the option. Move the option ahead of the script. It is a hint if
    the program is seen to declare it.
    """
    program = _python_program(run)
    if program is None or run.layer.open_ended or "=" in program.word.known_start:
        return
    option = next((one for one in program.options if _is_for_launcher(run, one)), None)
    if option and not is_misread(run):
        yield Finding(
            run.own_span(option.span),
            f"{option.spelling} goes to {program.name}, so {run.name} keeps its default",
            f"move it ahead of {program.name}, unless the program has such an option itself",
            (Label(run.own_span(program.word.span), f"{run.name}'s options end here"),),
            severity="hint" if _is_declared(run, option) else None,
        )


def _is_declared(run: LauncherRun, option: Option) -> bool:
    lines = (line for line in run.context.command_lines if line.launch is run.launch)
    return any(line.callee.interface.declares(option.spelling) for line in lines)


def _python_program(run: LauncherRun) -> Program | None:
    """Any other program may start a launcher in its turn, and hand the option on."""
    if run.layer.spec.target == "python":
        return run.program
    stage = run.launch.stages[-1]
    is_direct = run.layer is run.launch.launcher and run.layer.call is stage.call
    is_python = stage.program is not None and stage.program.is_python
    return stage.program if is_direct and is_python else None


def _is_for_launcher(run: LauncherRun, option: Option) -> bool:
    spec, flag = run.layer.spec, option.spelling
    is_spelled = flag in spellings(spec) or (flag in spec.options and len(flag) > 2)
    known = spec.option(flag) if is_spelled else None
    if known is None or run.layer.option(known.name):
        return False
    if flag.replace("_", "-") in _SHARED and not _DEVICE_LIST.fullmatch(option.text or ""):
        return False
    concept = next((key for key, names in spec.topology.items() if known.name in names), "")
    setting = run.topology.settings().get(concept)
    if setting and setting.given_by not in ("default", "derived"):
        return False  # the launcher has it from another option
    return known.name in spec.own_options or (bool(concept) and spec.target == "python")
