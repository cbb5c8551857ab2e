from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.programs._command_lines import where
from transpile.lint.checks.programs._option_names import near_miss
from transpile.lint.checks.settings._settings_rules import SettingsFault, placed
from transpile.model.files.interfaces import Callee
from transpile.model.files.named_settings import NamedSettings


@rule("unknown-recipe-key", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A YAML recipe has a key that is nearly one of its program's options.

    The program refuses it, or goes on with the option's default. A file counts as a recipe if most
    of its keys are options of the program.
    """
    if not any(context.settings_of(launch).stored() for launch in context.launches):
        return  # so that no program is read in vain
    for line in context.command_lines:
        if named := context.settings_of(line.launch).of(None, "options"):
            yield from placed(context, line.launch, named, _faults(named, line.callee))


def _faults(named: NamedSettings, callee: Callee) -> Iterator[SettingsFault]:
    declared = {
        spelling.lstrip("-").replace("-", "_"): one
        for one in callee.interface.declarations
        for spelling in one.spellings
    }
    entries = {keys[0]: entry for keys, entry in named.document.entries.items() if not keys[1:]}
    unknown = [key for key in entries if key.replace("-", "_") not in declared]
    for key in unknown if 2 * len(unknown) < len(entries) else ():
        if (meant := near_miss(key, declared)) and meant not in entries:
            message = f"`{key}` is not an option of {callee.name}"
            advice = f"did you mean `{meant}`{where(declared[meant])}?"
            yield SettingsFault(entries[key].key_at, message, advice, certain=False)
