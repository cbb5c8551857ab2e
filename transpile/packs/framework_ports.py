"""What a framework needs on an accelerator. docs/framework-ports.md explains the keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, get_args

from transpile.packs.expressions import Expression, compile_expression
from transpile.packs.table import Table

Action = Literal["add", "set", "change", "remove", "keep", "mark", "load", "resource", "choose"]
QUESTIONS = (
    *("given", "on", "exported", "program", "framework", "launcher", "imports", "file_imports"),
    *("file_spells", "module", "pinned_below", "forked", "requires", "wrapper"),
)
DEVICE_LIST = "{devices}"  # as a variable's value: 0,1,... for the devices of one node

_VARIABLE = re.compile(r"([A-Z][A-Z0-9_]*)(?:=(.*))?")
_FLAG = re.compile(r"(--?[\w*][\w.*-]*)(?: (\S+))?")
_OVERRIDE = re.compile(r"\+*([\w*][\w.*/-]*)(?:=(\S+))?")
_PLAIN = re.compile(r"[\w.,:/@+=-]+")  # means the same in a word, a string, JSON and `eval` text


@dataclass(frozen=True)
class NeededSetting:
    """`NAME=value`, `--flag value` or a Hydra override. A name may be a pattern."""

    kind: Literal["variable", "flag", "override"]
    name: str
    value: str | None
    text: str  # as the pack spells it


@dataclass(frozen=True, eq=False)
class Need:
    id: str
    to: tuple[str, ...]  # patterns for accelerators
    origins: tuple[str, ...]
    not_to: tuple[str, ...]
    when: Expression
    condition: str  # its text
    action: Action
    settings: tuple[NeededSetting, ...]
    operand: str  # the file to load, or the name of Ray's resource
    stock: str  # the option table; what it lists is not marked
    usual: bool  # tuning, without which the job runs too
    harmless: bool  # it does no harm where `when` turns out false
    why: str
    source: str
    versions: str
    confidence: Literal["confirmed", "unconfirmed"]

    def concerns(self, old: str, new: str) -> bool:
        return _fits(new, self.to) and not _fits(new, self.not_to) and _fits(old, self.origins)


@dataclass(frozen=True, eq=False)
class FrameworkPort:
    id: str
    title: str
    recognised: Expression
    instead_of: tuple[str, ...]  # entries that do not apply where this one does
    covers: tuple[str, ...]  # accelerators whose general advice on Python code does not apply
    on_ray: bool  # its workers have the environment of `ray start`, and not of its command
    nodes: str  # the option with the number of nodes
    devices: str  # the option with the number of devices on a node
    more_devices: tuple[str, ...]  # options with which that is not all of them
    beside: tuple[str, ...]  # the options that new flags go behind, the best first
    names: Mapping[str, tuple[str, str]]  # PyTorch's device and backend, by accelerator
    needs: tuple[Need, ...]

    def is_covering(self, accelerator: str) -> bool:
        return _fits(accelerator, self.covers)


def _fits(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def read_framework_port(table: Table) -> FrameworkPort:
    needs = table.table("needs")
    return FrameworkPort(
        id=table.name,
        title=table.text("title", table.name),
        recognised=_expression(table, "recognised"),
        instead_of=table.texts("instead_of"),
        covers=table.texts("covers"),
        on_ray=table.flag("on_ray"),
        nodes=table.text("nodes", ""),
        devices=table.text("devices", ""),
        more_devices=table.texts("more_devices"),
        beside=table.texts("beside"),
        names=_read_names(table.table("names")),
        needs=tuple(_read_need(needs, one) for one in needs.entries("need of this entry")),
    )


def _read_names(table: Table) -> dict[str, tuple[str, str]]:
    found = {}
    for accelerator in table:
        names = table.texts(accelerator)
        if len(names) != 2 or not all(map(_PLAIN.fullmatch, names)):
            table.fail(accelerator, "must be two words: a device and a backend")
        found[accelerator] = names[0], names[1]
    return found


def _expression(table: Table, key: str, default: str | None = None) -> Expression:
    try:
        return compile_expression(table.text(key, default), (), QUESTIONS)
    except ValueError as error:
        table.fail(key, str(error))


def _read_need(needs: Table, table: Table) -> Need:
    actions = [one for one in get_args(Action) if table.get(one) is not None]
    if len(actions) != 1:
        needs.fail(table.name, f"needs exactly one of {', '.join(get_args(Action))}")
    (action,) = actions
    operand, settings = "", []
    if action in ("load", "resource"):
        if not _PLAIN.fullmatch(operand := table.text(action)):
            table.fail(action, "must be one word that needs no quotes")
    else:
        settings = [_read_setting(table, action, text) for text in table.texts(action)]
    if not table.texts("to"):
        table.fail("to", "is required")
    return Need(
        id=table.name,
        to=table.texts("to"),
        origins=table.texts("from") or ("*",),
        not_to=table.texts("not_to"),
        when=_expression(table, "when", "True"),
        condition=" ".join(table.text("when", "True").split()),
        action=action,
        settings=tuple(settings),
        operand=operand,
        stock=table.text("stock", ""),
        usual=table.flag("usual"),
        harmless=table.flag("harmless"),
        why=" ".join(table.text("why").split()),
        source=table.text("source"),
        versions=table.text("versions"),
        confidence=table.choice("confidence", ("unconfirmed", "confirmed")),
    )


def _read_setting(table: Table, action: Action, text: str) -> NeededSetting:
    if found := _VARIABLE.fullmatch(text):
        setting = NeededSetting("variable", found[1], found[2], text)
    elif found := _FLAG.fullmatch(text):
        setting = NeededSetting("flag", found[1], found[2], text)
    elif found := _OVERRIDE.fullmatch(text):
        setting = NeededSetting("override", found[1], found[2], text)
    else:
        table.fail(action, f"{text!r} is none of NAME=value, --flag value and key=value")
    if action == "keep" and setting.kind != "variable":
        table.fail(action, f"{text!r} is not a variable")
    if action == "choose" and setting.kind != "flag":
        table.fail(action, f"{text!r} is not an option")
    if action in ("add", "set", "change"):
        is_switch = setting.kind == "flag" and setting.value is None and action == "add"
        is_list = setting.kind == "variable" and setting.value == DEVICE_LIST and action == "add"
        if not (is_switch or is_list or _PLAIN.fullmatch(setting.value or "")):
            table.fail(action, f"{text!r} needs a value that needs no quotes")
        if "*" in setting.name and action != "change":
            table.fail(action, f"{text!r} must not be a pattern")
    return setting
