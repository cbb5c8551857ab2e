"""Commands that start another command: launchers, wrappers, interpreters and schedulers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from transpile.packs.names import NameSet
from transpile.packs.table import Table

CommandRole = Literal["launcher", "wrapper", "interpreter", "scheduler"]
# How often something runs.
Scope = Literal["job", "node", "rank"]
# What follows the options: a whole command, a Python script, a shell script, or shell text.
TargetKind = Literal["command", "python", "shell", "text"]
# How a total of ranks is shared among nodes.
Placing = Literal["stated", "spread", "fill"]

TARGET_CHANGES = ("module", "command", "code", "text", "none")
SPELLINGS = ("underscores", "prefixes", "one-dash", "clusters")
CONCEPTS = (
    "nodes",
    "processes_per_node",
    "world_size",
    "node_rank",
    "master_address",
    "master_port",
)
# A batch job that names no count of processes may imply one by these.
GPU_CONCEPTS = ("gpus", "gpus_per_node", "resources", "gpus_per_process", "processes_per_gpu")
# Options may also give several concepts at once, or name a file that holds them.
_COMPOUND_CONCEPTS = ("endpoint", "hosts", "devices", "mapping", "host_file", "config_file")
OPTION_CONCEPTS = (*CONCEPTS, *_COMPOUND_CONCEPTS, *GPU_CONCEPTS)
VARIABLE_CONCEPTS = (*CONCEPTS, "rank", "local_rank")


@dataclass(frozen=True, slots=True)
class OptionSpec:
    name: str  # canonical
    arity: int
    attached: bool = False  # an optional value, which counts only in the same word


@dataclass(frozen=True, slots=True)
class ValueFormat:
    description: str  # such as "a whole number"
    pattern: re.Pattern[str]


_INTEGER = ValueFormat("a whole number", re.compile(r"\s*[-+]?[0-9]+\s*"))


@dataclass(frozen=True, eq=False)
class CommandSpec:
    """One entry of a pack. docs/rule-packs.md explains the keys."""

    id: str
    role: CommandRole
    pack: Path
    commands: tuple[tuple[str, ...], ...]  # the name, then any subcommands
    modules: tuple[str, ...]  # names after `python -m`
    evidence: tuple[str, ...]  # options that tell it from another command of the same name
    target: TargetKind
    target_options: Mapping[str, str]  # option -> one of TARGET_CHANGES
    operands: tuple[str, ...]  # names of the positionals ahead of the target
    assignments: bool  # NAME=value words may precede the target
    separator: str  # a word that begins a further program with options of its own
    options: Mapping[str, OptionSpec]  # by every listed spelling
    unlisted_arity: int
    complete: bool  # it refuses all options but those listed, and those in `other_options`
    other_options: NameSet
    foreign_options: tuple[str, ...]  # those of a related command, which this one refuses
    own_options: tuple[str, ...]  # so much its own that its target is unlikely to have them too
    exclusive: tuple[tuple[str, ...], ...]  # of each group, one option at most may be given
    formats: Mapping[str, ValueFormat]  # by option
    spelling: frozenset[str]
    started: Scope  # how often the command itself must be run
    starts: Scope  # how often it runs its target
    started_per_node_with: tuple[str, ...]
    started_once_with: Mapping[str, tuple[str, ...]]  # option -> values
    topology: Mapping[str, tuple[str, ...]]  # concept -> options
    placement: Placing
    round_robin_with: tuple[str, ...]  # options with which the hosts get ranks in turn
    defaults: Mapping[str, str]  # concept -> value
    implied: Mapping[str, Mapping[str, str]]  # switch -> concept -> value, which beats options
    option_variable_prefix: str  # PET_ for torchrun, whose PET_NNODES stands in for --nnodes
    environment_options: tuple[str, ...]  # options that hand a variable to the target
    environment_separator: str  # between several variables in one such option
    environment_inherits: str  # the entry of such a list with which the caller's variables win
    parameter_options: tuple[str, ...]  # pairs that set a named parameter, as --mca does
    parameter_prefix: str  # ahead of a parameter's name, it makes the variable that sets it too
    environment_parameter: str  # the parameter that lists variables, parted by semicolons
    variables: Mapping[str, str]  # concept -> the variable that holds it in the target
    other_variables: tuple[str, ...]
    directive: str  # "#SBATCH" where a batch script's header takes the same options

    def option(self, spelling: str) -> OptionSpec | None:
        """The listed option that the command would take this spelling for."""
        if spelling in self.options:
            return self.options[spelling]
        if len(spelling) <= 2:
            return None
        if "one-dash" in self.spelling:
            bare = spelling.lstrip("-")
            spelling = f"-{bare}" if f"-{bare}" in self.options else f"--{bare}"
        if "underscores" in self.spelling:
            spelling = spelling.replace("_", "-")
        if spelling in self.options:
            return self.options[spelling]
        if "prefixes" in self.spelling and spelling.startswith("--"):
            found = {spec for name, spec in self.options.items() if name.startswith(spelling)}
            if len(found) == 1:
                return found.pop()
        return None


def read_command(role: CommandRole, table: Table) -> CommandSpec:
    options = _read_options(table)

    def listed(owner: Table, key: str, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in options:
                owner.fail(key, f"{name} is not listed among the options")
        return tuple(options[name].name for name in names)

    def named(owner: Table, key: str) -> tuple[str, ...]:
        return listed(owner, key, owner.texts(key))

    formats = dict.fromkeys(named(table, "integers"), _INTEGER)
    for description in (described := table.table("formats")):
        entry = described.table(description)
        form = ValueFormat(description, _read_pattern(entry))
        formats |= dict.fromkeys(named(entry, "options"), form)
    once = table.table("started_once_with")
    groups = (tuple(group.split()) for group in table.texts("exclusive"))
    topology, implied, targets = map(table.table, ("topology", "implied", "target_options"))
    spec = CommandSpec(
        id=table.name,
        role=role,
        pack=table.path,
        commands=tuple(tuple(command.split()) for command in table.texts("commands")),
        modules=table.texts("modules"),
        evidence=table.texts("evidence"),
        target=table.choice("target", get_args(TargetKind)),
        target_options={name: kind for kind in TARGET_CHANGES for name in named(targets, kind)},
        operands=table.texts("operands"),
        assignments=table.flag("assignments"),
        separator=table.text("separator", ""),
        options=options,
        unlisted_arity=int(table.choice("unlisted", ("value", "switch")) == "value"),
        complete=table.flag("complete"),
        other_options=NameSet(table.texts("other_options")),
        foreign_options=table.texts("foreign_options"),
        own_options=named(table, "own_options"),
        exclusive=tuple(listed(table, "exclusive", group) for group in groups),
        formats=formats,
        spelling=table.choices("spelling", SPELLINGS),
        started=table.choice("started", get_args(Scope)),
        starts=table.choice("starts", ("rank", "node", "job") if role == "launcher" else ("job",)),
        started_per_node_with=named(table, "started_per_node_with"),
        started_once_with={listed(once, name, (name,))[0]: once.texts(name) for name in once},
        topology={key: names for key in OPTION_CONCEPTS if (names := named(topology, key))},
        placement=table.choice("placement", get_args(Placing)),
        round_robin_with=named(table, "round_robin_with"),
        defaults=read_concepts(table.table("defaults"), CONCEPTS),
        implied={
            listed(implied, name, (name,))[0]: read_concepts(implied.table(name), CONCEPTS)
            for name in implied
        },
        option_variable_prefix=table.text("option_variable_prefix", ""),
        environment_options=named(table, "environment_options"),
        environment_separator=table.text("environment_separator", ""),
        environment_inherits=table.text("environment_inherits", ""),
        parameter_options=named(table, "parameter_options"),
        parameter_prefix=table.text("parameter_prefix", ""),
        environment_parameter=table.text("environment_parameter", ""),
        variables=read_concepts(table.table("variables"), VARIABLE_CONCEPTS),
        other_variables=table.texts("other_variables"),
        directive=table.text("directive", ""),
    )
    if not spec.commands and not spec.modules:
        table.fail("commands", "is required, unless modules is given")
    return spec


def read_concepts(table: Table, concepts: tuple[str, ...]) -> dict[str, str]:
    return {key: value for key in concepts if (value := table.text(key, ""))}


def _read_pattern(table: Table) -> re.Pattern[str]:
    try:
        return re.compile(table.text("pattern"))
    except re.error as error:
        table.fail("pattern", f"is not a regular expression: {error}")


def _read_options(table: Table) -> dict[str, OptionSpec]:
    options: dict[str, OptionSpec] = {}
    for key, arity in (("switches", 0), ("values", 1), ("pairs", 2), ("attached", 0)):
        for entry in table.texts(key):
            spellings = entry.split()
            spec = OptionSpec(spellings[0], arity, attached=key == "attached")
            for spelling in spellings:
                if not spelling.startswith("-"):
                    table.fail(key, f"{spelling} does not begin with a dash")
                if spelling in options:
                    table.fail(key, f"{spelling} is listed twice")
                options[spelling] = spec
    return options
