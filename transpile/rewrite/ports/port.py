"""What planning a port gives: edit rules for the engine, and what to tell the user."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from transpile.diagnostics import Diagnostic
from transpile.rewrite.edits import Rule


@dataclass(frozen=True)
class Port:
    """The plan for one script. Planning raises ScriptError to refuse."""

    rules: tuple[Rule, ...] = ()
    notes: tuple[Diagnostic, ...] = ()  # such as the evidence for the source
    start: str = ""  # the new way to start the job, if that changes
    # Variables that the script read from outside, and those that it reads in their place.
    renamed_inputs: Mapping[str, str] = field(default_factory=dict)
    offers: tuple[Rule, ...] = ()  # what --tune would do to the ported script
