from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.hydra._commands import advice_for, misspelt, own_overrides
from transpile.lint.similar_names import words_of
from transpile.model.files.hydra_configs import HydraCommand
from transpile.model.files.hydra_readers import (
    is_handed_on,
    keys_in_code,
    may_be_read,
    refusing_class,
)
from transpile.project.hydra.config_keys import KeyPath

# A mapping with one of these in its name is meant for a library.
_HANDED_ON = frozenset("kwargs args override overrides extra extras env options params".split())
_FEWEST_NEIGHBOURS = 3
_SHARE_READ = 0.8


@rule("hydra-unread-key", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra override adds a key with `+` or `++` that the program's code never reads.

    Hydra takes any new key, so a misspelt or outdated one does nothing, and the job runs with the
    default. A key is reported if it is nearly the name of a real one, or if the code reads its
    neighbours by name. Mappings that are handed to a library as a whole are left alone.
    """
    for command, override, span in own_overrides(context):
        path, (above, depth) = override.path, override.before.deepest(override.path)
        is_new = override.prefix.startswith("+") and depth < len(path)
        if not is_new or above.kind in ("list", "unknown") or refusing_class(command, override):
            continue
        unread = (at for at in range(depth, len(path)) if not may_be_read(command, path[at]))
        if (at := next(unread, None)) is None:
            continue
        declared = [name for name, key in above.keys.items() if key.place and at == depth]
        if misspelt(path[at], declared):
            advice = advice_for(command, command.composition.keys, path)
        elif meant := misspelt(path[at], read := keys_in_code(command, path[:at])):
            advice = f"did you mean `{meant}` ({read[meant]})?"
        elif _is_read_by_name(command, path[:at], path[at]):
            advice = advice_for(command, command.composition.keys, path)
        else:
            continue
        yield Finding(
            span,
            f"`{override.option.name}` adds a key that nothing reads: "
            f"the program's code has no use of `{path[at]}`",
            advice or "remove the override",
        )


def _is_read_by_name(command: HydraCommand, path: KeyPath, added: str) -> bool:
    """Whether the code picks the keys of a mapping one by one."""
    if not command.is_complete or any(_HANDED_ON.intersection(words_of(one)) for one in path):
        return False
    mapping = command.keys.at(path)
    neighbours = set(mapping.keys if mapping else ()) - {added, "_target_"}
    if len(neighbours) < _FEWEST_NEIGHBOURS or is_handed_on(command, path):
        return False
    return sum(may_be_read(command, one) for one in neighbours) >= _SHARE_READ * len(neighbours)
