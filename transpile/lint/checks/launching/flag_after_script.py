from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.checks.launching._spellings import spellings
from transpile.lint.checks.launching._uses import PYTHON_LAUNCHERS, Use, judge, uses
from transpile.lint.finding import Finding, Label
from transpile.lint.registry import rule
from transpile.lint.subject import Subject

# Programs often have options of these names themselves.
_SHARED = ("--config-file", "--exclude", "--include")
_ALSO = ("--standalone", "--rdzv-backend", "--rdzv-id", "--multi-gpu")


@rule("launcher-flag-after-script", "warning")
def check(subject: Subject) -> Iterator[Finding]:
    """A launcher's option stands after the script's name.

    The launcher stops reading at the script, and hands on the rest. It keeps its default, and
    the program rejects or ignores the option. Move the option ahead of the script.
    """
    return judge(uses(subject, PYTHON_LAUNCHERS), _inspect)


def _inspect(use: Use) -> Iterator[Finding]:
    spec, program = use.layer.spec, use.program
    if program is None or use.layer.open_ended:
        return
    concepts = {name: concept for concept, names in spec.topology.items() for name in names}
    own = frozenset(spellings(spec))
    for option in [one for one in program.options if one.spelling in own]:
        known = spec.option(option.spelling)
        if known is None or use.layer.option(known.name):
            continue
        if known.name not in concepts and known.name not in _ALSO:
            continue
        if known.name in _SHARED and not (option.text or "").startswith("localhost:"):
            continue
        setting = use.topology.settings().get(concepts.get(known.name, ""))
        if setting and setting.given_by not in ("default", "derived"):
            continue  # the launcher has it from another option
        yield Finding(
            use.at(option.span),
            f"{option.spelling} goes to {program.name}, so {use.name} keeps its default",
            f"move it ahead of {program.name}, unless the program has such an option itself",
            (Label(use.at(program.word.span), f"{use.name}'s options end here"),),
        )
        return
