import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.environment._exported_variables import (
    VariableReader,
    described_values,
    likely_readers,
)
from transpile.lint.similar_names import nearest
from transpile.packs.values import allocator_items, value_problem

_SWITCHES = ("expandable_segments", "release_lock_on", "pinned_use_", "throw_on_")


@rule("malformed-allocator-settings", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """PyTorch's allocator settings do not follow `key:value,key:value`.

    A misspelt key, `=` in place of `:`, or `true` in place of `True` ends the job at its first
    allocation, as does a combination that the accelerator forbids. A key that is like no known one
    may belong to a newer release, and is a hint.
    """
    for write, text, readers in described_values(context, "allocator"):
        likely = likely_readers(context, readers)
        if text.strip() and (fault := _fault(context, text, likely)):
            yield Finding(write.span, f"{write.name} {fault}", "write key:value,key:value")
        elif unknown := [key for key in allocator_items(text) if key and key not in _keys(likely)]:
            message = f"{write.name} has the key {unknown[0]}, which older releases refuse"
            yield Finding(write.span, message, "check that yours has it", severity="hint")


def _keys(readers: list[VariableReader]) -> list[str]:
    return [key for one, _ in readers for key in (*one.allocator_keys, *one.allocator_recent)]


def _fault(context: LintContext, text: str, readers: list[VariableReader]) -> str | None:
    items = allocator_items(text)
    # Vendors take over each other's keys from release to release.
    everyone = context.rules.accelerators.all.values()
    anywhere = {key for one in everyone for key in (*one.allocator_keys, *one.allocator_recent)}
    for key, value in items.items():
        if not value or "=" in key or not re.fullmatch(r"\[.*\]|[\w.]+", value):
            return f"has `{f'{key}:{value}'.rstrip(':')}`, which is not of the form key:value"
        if key.startswith(_SWITCHES) and value not in ("True", "False"):
            return f"needs True or False for {key}, not {value}"
        if key.endswith("_mb") and not value.isdigit():
            return f"needs a plain number of megabytes for {key}, not {value}"
        if key == "garbage_collection_threshold" and not re.fullmatch(r"0?\.0*[1-9]\d*", value):
            return f"needs {key} between 0 and 1, not {value}"
        if key not in anywhere and (near := nearest(key, _keys(readers), 0.85)):
            return f"has no key {key}; did you mean {near}?"
    problems = [value_problem(text, spec, one) or "" for one, spec in readers]
    return problems[0] if all(problem.startswith("must not") for problem in problems) else None
