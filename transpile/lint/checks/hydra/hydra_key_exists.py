from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.hydra._commands import named, own_overrides


@rule("hydra-key-exists", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra override adds a key with `+`, and the config already has a value for it.

    Hydra stops with "Could not append to config". This happens when a key that scripts used to add
    gets a default. Drop the `+`, or write `++`, which works with and without the default.
    """
    for command, override, span in own_overrides(context):
        key, value = override.before.at(override.path), override.option.value
        if override.prefix != "+" or key is None or value is None or not command.is_complete:
            continue
        is_set_scalar = key.kind == "scalar" and key.value is not None
        has_value = is_set_scalar or key.kind in ("mapping", "list")
        # Hydra merges a list or a mapping into the key. A variable is taken to be neither.
        is_opaque = not value.known_start and value.text is None
        is_collection = value.known_start.lstrip().startswith(("[", "{"))
        may_merge = is_collection or (is_opaque and key.kind != "scalar")
        if has_value and not may_merge:
            name = override.option.name
            yield Finding(
                span,
                f"Hydra refuses to add {named(override.path, key)}, which "
                + ("the config has" if key.place else "an earlier override adds"),
                f"write `{name}=` or `++{name}=`",
            )
