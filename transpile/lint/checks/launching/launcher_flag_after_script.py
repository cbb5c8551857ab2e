from collections.abc import Iterator

from transpile.lint.checks import Finding, Label
from transpile.lint.checks.launching._launcher_runs import (
    PYTHON_LAUNCHERS,
    LauncherRun,
    launcher_rule,
)
from transpile.model.launch.argparse_spellings import spellings

# Programs often have options of these names themselves.
_SHARED = ("--config-file", "--exclude", "--include")
_ALSO = ("--standalone", "--rdzv-backend", "--rdzv-id", "--multi-gpu")


@launcher_rule("launcher-flag-after-script", "warning", PYTHON_LAUNCHERS)
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher's option stands after the script's name.

    The launcher stops reading at the script, and hands on the rest. It keeps its default, and
    the program rejects or ignores the option. Move the option ahead of the script.
    """
    spec, program = run.layer.spec, run.program
    if program is None or run.layer.open_ended:
        return
    concepts = {name: concept for concept, names in spec.topology.items() for name in names}
    own_flags = spellings(spec)
    for option in program.options:
        known = spec.option(option.spelling) if option.spelling in own_flags else None
        if known is None or run.layer.option(known.name):
            continue
        if known.name not in concepts and known.name not in _ALSO:
            continue
        if known.name in _SHARED and not (option.text or "").startswith("localhost:"):
            continue
        setting = run.topology.settings().get(concepts.get(known.name, ""))
        if setting and setting.given_by not in ("default", "derived"):
            continue  # the launcher has it from another option
        yield Finding(
            run.own_span(option.span),
            f"{option.spelling} goes to {program.name}, so {run.name} keeps its default",
            f"move it ahead of {program.name}, unless the program has such an option itself",
            (Label(run.own_span(program.word.span), f"{run.name}'s options end here"),),
        )
        return
