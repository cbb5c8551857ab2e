from collections.abc import Iterator
from pathlib import PurePath

from transpile.lint.checks import Finding, LintContext, error_if, rule
from transpile.lint.checks.hydra._commands import closest, misspelt
from transpile.model.files.absences import is_provided
from transpile.model.files.hydra_configs import GroupOverride, HydraCommand
from transpile.model.launch.options import Option
from transpile.project.files import shown_path

_MOST_LISTED = 6


@rule("hydra-missing-config", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra command names a config, a folder of configs or a group's option that is not there.

    Hydra stops before the program starts. It takes `--config-path` from the program's file, and
    not from the working folder. It also stops at `group=option` for a group that no defaults list
    has, and at `+group=option` for one that has been chosen.
    """
    for command in context.hydra_commands:
        for option, message, advice, certain in _faults(command):
            if span := context.word_span(option.words[-1 if option.kind == "flag" else 0]):
                yield Finding(span, message, advice, severity=error_if(certain))


_Fault = tuple[Option, str, str, bool]


def _faults(command: HydraCommand) -> Iterator[_Fault]:
    flag, name = command.path_flag, command.config_name
    if flag and command.main_folder is None:
        yield from _missing_folder(command, flag)
    elif name and command.library.config(name) is None:
        if (flag := command.name_flag or flag) and not command.entry.has_schema:
            yield from _missing_option(command, flag, "", name)
    else:
        for override in command.group_overrides:
            yield from _group_faults(command, override)


def _may_be_made(command: HydraCommand, path: str) -> bool:
    return is_provided(command.job, command.launch.call, PurePath(path))


def _missing_folder(command: HydraCommand, flag: Option) -> Iterator[_Fault]:
    text, base = flag.text, command.entry.place.path.parent
    if not text or text.startswith(("/", "~", "pkg:", "file:")) or command.is_edited:
        return
    if not _may_be_made(command, text):
        meant = command.folder_named(flag.values[0])
        message = f"Hydra looks for `{text}` beside the program, and {shown_path(base)} lacks it"
        advice = f"for {shown_path(meant)}, give an absolute path" if meant else ""
        # A longer path that leads nowhere is likely to begin with a placeholder.
        yield flag, message, advice, bool(meant) or "/" not in text.strip("./")


def _group_faults(command: HydraCommand, override: GroupOverride) -> Iterator[_Fault]:
    option, entry, group = override.option, override.entry, override.entry.name
    for name in override.known_options:
        if command.library.config(f"{group}/{name}") is None:
            yield from _missing_option(command, option, group, name)
            return
    choices = command.composition.choices
    if not command.is_complete:
        return
    if entry.is_override and override.key not in choices:
        placed = [key for key in choices if key.partition("@")[0] == group]
        advice = f"did you mean `{placed[0]}`?" if placed else f"to add it, write `+{option.name}=`"
        yield option, f"no defaults list has `{option.name}`, so Hydra stops", advice, True
    elif override.key in command.composition.repeated and not entry.is_override:
        message = f"a defaults list has `{option.name}`, and Hydra refuses to add it again"
        yield option, message, "drop the `+`", True


def _missing_option(
    command: HydraCommand, option: Option, group: str, name: str
) -> Iterator[_Fault]:
    options, bare = command.library.options(group), name.removesuffix(".yaml")
    certain = command.library.is_complete and command.is_all_known
    is_elsewhere = name.startswith(("/", "~")) or _may_be_made(command, bare)
    if is_elsewhere or not options or not (certain or misspelt(bare, options)):
        return
    if near := closest(bare, options):
        file = options[near[0]]
        advice = f"did you mean `{near[0]}`{f' ({shown_path(file)})' if file else ''}?"
    else:
        listed = ", ".join(f"`{one}`" for one in sorted(options)[:_MOST_LISTED])
        advice = f"there are {listed}{' and more' if len(options) > _MOST_LISTED else ''}"
    what = f"the group `{group}` has no option" if group else "Hydra's search path has no config"
    yield option, f"{what} `{name}`", advice, certain
