from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.lint.checks.hydra._commands import closest, named, own_overrides
from transpile.model.files.hydra_readers import refusing_class


@rule("hydra-unknown-field", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra override adds a key with `+` or `++` for a dataclass that has no such field.

    Hydra accepts the key, and the program fails when it merges the config into its dataclass. If
    the dataclass is the `_target_` of the key's mapping, this is a warning: the program fails once
    it builds that object.
    """
    for command, override, span in own_overrides(context):
        refusing = refusing_class(command, override) if override.prefix.startswith("+") else None
        if refusing is None:
            continue
        fields, above, name, is_schema = refusing
        if is_schema:
            key = ".".join((*above, name))
            message = f"the program merges its config into a dataclass that lacks `{key}`"
        else:
            message = (
                f"`{'.'.join(above)}` is for a dataclass that fails on `{name}` when it is built"
            )
        near = closest(name, fields.keys)
        advice = f"the fields are declared at {fields.place}"
        if near:
            advice = f"did you mean {named((*above, near[0]), fields.keys[near[0]])}?"
        yield Finding(span, message, advice, severity=error_if(is_schema))
