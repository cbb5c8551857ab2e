from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.lint.checks.hydra._commands import (
    advice_for,
    closest,
    misspelt,
    named,
    own_overrides,
)
from transpile.model.files.hydra_configs import HydraCommand, ValueOverride
from transpile.model.files.hydra_readers import may_be_read
from transpile.project.hydra.config_keys import KeyPath
from transpile.project.hydra.value_grammar import mapping_keys
from transpile.syntax.source import Span


@rule("hydra-unknown-key", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra override sets or deletes a key that the program's config lacks.

    Hydra stops before the program starts. The key is misspelt or has moved, or it is new and needs
    a `+`. If a part of the config cannot be read, only misspellings are reported, as warnings.
    """
    for command, override, span in own_overrides(context):
        if override.prefix.startswith("+") or (path := _absent_path(override)) is None:
            continue
        above, depth = override.before.deepest(path)
        if command.is_complete and not above.is_open:
            yield _refused(command, override, path, span)
        elif (meant := misspelt(path[depth], above.keys)) and not may_be_read(command, path[depth]):
            message = f"the configs in sight have no `{'.'.join(path)}`, so Hydra may stop"
            advice = f"did you mean {named((*path[:depth], meant), above.keys[meant])}?"
            yield Finding(span, message, advice, severity="warning")


def _absent_path(override: ValueOverride) -> KeyPath | None:
    """The override's own key, or one of a dictionary that it merges into a mapping."""
    above, depth = override.before.deepest(override.path)
    if depth < len(override.path):
        return None if above.kind in ("list", "unknown") else override.path
    for inner in mapping_keys(override.option.value.known_start) if override.option.value else ():
        parent = above.at(inner[:-1])
        if parent and parent.kind == "mapping" and inner[-1] not in parent.keys:
            return override.path + inner
    return None


def _refused(command: HydraCommand, override: ValueOverride, path: KeyPath, span: Span) -> Finding:
    name, choices = ".".join(path), command.composition.choices
    config = f"the config `{command.config_name}`" if command.config_name else "the empty config"
    verb = "delete" if override.prefix else "override"
    message = f"{config} has no `{name}`, and Hydra refuses to {verb} it"
    groups = closest(name, choices) if len(path) == 1 else []
    advice = advice_for(command, override.before, path)
    if groups and not advice:
        advice = f"did you mean the group `{groups[0]}`?"
    if not override.prefix and not advice.startswith("delete"):
        advice += " If" if advice else "if"
        advice += f" the key is new, write `+{override.option.name}=`"
    # A group without a default, such as `experiment: null`, is there for the caller to choose.
    may_be_added = command.takes_more and () in choices.values()
    if may_be_added:
        message += ", unless the caller chooses a config that has it"
    return Finding(span, message, advice, severity=error_if(not may_be_added))
