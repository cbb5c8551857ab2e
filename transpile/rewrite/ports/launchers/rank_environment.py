"""The variables that a launcher's options give to the ranks, and those that may not reach them."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from transpile.model.ir.values import ALWAYS
from transpile.model.launch.options import Option, last_option
from transpile.model.launch.passed_environment import list_separator, passed_variables
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_plan import refusal
from transpile.rewrite.ports.launchers.source_words import SourceWords, split_outside_brackets

# Open MPI's parameters that steer mpirun itself. All others are read by the MPI library.
_OF_MPIRUN = ("plm", "orte", "prte", "oob", "routed", "ras", "grpcomm", "odls", "ess", "iof")
_OF_PLACEMENT = ("rmaps", "hwloc")


@dataclass(frozen=True)
class RankSetting:
    name: str
    value: str  # as shell text


def with_env(editor: CommandEditor, variables: Sequence[RankSetting]) -> list[str]:
    """The words that stand ahead of the new launcher."""
    words = [f"{one.name}={editor.full_name.quote(one.value)}" for one in variables]
    return ["env", *words] if words else []


def value_place(editor: CommandEditor) -> SourceWords:
    """Where the variables go: among mpirun's options, or else ahead of the command."""
    return editor.place if editor.plan.target == "mpirun" else editor.full_name


def given_variables(editor: CommandEditor) -> list[RankSetting]:
    """Those that the old command set, as with `-x A=1`."""
    call = editor.command.call
    handed = list(passed_variables(editor.layer))
    if unnamed := next((one.option for one in handed if not one.name), None):
        raise refusal(editor.span, f"{unnamed.spelling} names a variable that is not known")
    listing = editor.layer.spec.environment_parameter
    if any(one.text == f"{listing}_delimiter" for one in _parameters(editor)):
        raise refusal(editor.span, f"{listing} has a delimiter of its own; use -x")
    setting = dict.fromkeys(one.option for one in handed if one.value is not None)
    found = [variable for option in setting for variable in _written_in(editor, option)]
    exported = call.environment
    for name in (one.name for one in handed if one.yields):
        if name not in exported:
            editor.note(f"{name} is now always set; under srun, one that your shell exported won")
            continue
        if exported[name].when is not ALWAYS:
            raise refusal(editor.span, f"srun sets {name} only where the script does not export it")
        found = [one for one in found if one.name != name]
        text = f"Dropped {name} from --export: beside ALL, the script's own export won."
        editor.comment("dropped-option", text, todo=False)
    for option in library_parameters(editor):
        name = f"{editor.layer.spec.parameter_prefix}{option.text}"
        found.append(RankSetting(name, editor.value(option, value_place(editor))))
    return found


def _written_in(editor: CommandEditor, option: Option) -> Iterator[RankSetting]:
    text = editor.value(option, value_place(editor))
    separator = list_separator(editor.layer, option)
    if len(option.values) == 2 and not separator:
        yield RankSetting(option.text or "", text)
        return
    mark = text[0] if text[0] in "'\"" and text[0] == text[-1] and text.count(text[0]) == 2 else ""
    text = text.strip(mark) if mark else text.replace("\\;", ";")
    for entry in split_outside_brackets(text, separator) if separator else [text]:
        name, equals, value = entry.partition("=")
        if name and not name.isidentifier():
            raise refusal(editor.span, f"{option.spelling} holds settings that are not shown")
        if equals:
            is_plain = shlex.quote(value) == value
            yield RankSetting(name, value if is_plain else f"{mark}{value}{mark}")


def _parameters(editor: CommandEditor) -> list[Option]:
    spec = editor.layer.spec
    named = [one for one in editor.options if one.name in spec.parameter_options]
    return [one for one in named if list_separator(editor.layer, one) is None]


def _framework(option: Option) -> str:
    return str(option.value).partition("_")[0]


def library_parameters(editor: CommandEditor) -> list[Option]:
    """Options such as `--mca pml ob1`, which count for an MPI program under srun as well."""
    if editor.plan.target != "srun":
        return []
    found = [
        one for one in _parameters(editor) if _framework(one) not in _OF_MPIRUN + _OF_PLACEMENT
    ]
    if odd := next((one for one in found if not (one.text or "").isidentifier()), None):
        raise refusal(editor.span, f"{odd.spelling} names a parameter that is not known")
    return found


def idle_parameters(editor: CommandEditor) -> list[Option]:
    """Those that the new launcher can do without."""
    carried = library_parameters(editor)
    return [
        o for o in _parameters(editor) if o not in carried and _framework(o) not in _OF_PLACEMENT
    ]


def check_withheld(editor: CommandEditor) -> None:
    """Variables that the old launcher kept from the ranks, and that they now get."""
    spec, exported = editor.layer.spec, editor.command.call.environment
    named = {one.name for one in passed_variables(editor.layer)}
    new = ", ".join(name for name in exported if name not in named)
    if spec.environment_inherits:
        option = last_option(editor.all_options, *spec.environment_options)
        if option and spec.environment_inherits not in str(option.value).split(","):
            such = f", such as {new}" if new else ""
            text = f"{option.spelling} kept the other variables from the ranks, which now get them"
            editor.comment("environment", f"{text}{such}.")
    elif new and spec.id == "mpirun" and (editor.stated("hosts") or editor.stated("host_file")):
        editor.note(f"ranks on other hosts now also get {new}, which mpirun did not pass on")
