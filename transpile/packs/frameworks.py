"""What a training framework checks when it starts, so that the linter can check it earlier."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from transpile.diagnostics import Diagnostic
from transpile.packs.expressions import (
    Expression,
    LaunchFacts,
    compile_expression,
    compile_template,
    options_needed,
)
from transpile.packs.names import NameSet
from transpile.packs.table import RuleError, Table

WORLD = "world"  # the quantity that the launcher supplies
DEVICES = "devices"  # how many are visible, unless a pack has a quantity of that name
GENERAL_RULE = "framework-constraint"
_OLD_OPTION_RULE = "old-framework-option"
_SEVERITIES: tuple[Literal["error", "warning", "hint"], ...] = ("error", "warning", "hint")
_Compiled = TypeVar("_Compiled")


@dataclass(frozen=True)
class Quantity:
    title: str
    options: tuple[str, ...]
    variable: str
    key: str  # dotted, in the JSON configuration
    formula: str
    default: str  # an expression
    default_varies: bool  # programs may have one of their own


@dataclass(frozen=True)
class Constraint:
    rule: str
    severity: Literal["error", "warning", "hint"]
    when: str
    require: str
    at: str  # the quantity or option to point at
    message: str
    advice: str
    needs_nodes: bool = False  # more nodes would mend it


@dataclass(frozen=True, eq=False)
class Check:
    """A constraint that is ready to evaluate."""

    constraint: Constraint
    when: Expression
    require: Expression
    message: Callable[[LaunchFacts], str]
    advice: Callable[[LaunchFacts], str]
    needs: list[set[str]]  # it can fail only if one option of each set is given


@dataclass(frozen=True, eq=False)
class Compiled:
    computed: Mapping[str, Expression]  # each quantity's formula or default
    checks: tuple[Check, ...]


@dataclass(frozen=True, eq=False)
class Framework:
    id: str
    pack: Path
    programs: tuple[str, ...]  # patterns for a script's base name, or a module
    evidence: frozenset[str]  # options, any of which gives it away
    elsewhere: tuple[str, ...]  # options with which values come from another place
    config: tuple[str, ...]  # options that name its JSON configuration
    recipes: bool  # it takes options as the Trainer does: from a YAML file too, with - for _
    option_table: str  # the entry that lists its options, by which its forks are told from it
    quantities: Mapping[str, Quantity]
    constraints: Mapping[str, Constraint]

    def runs(self, program: str, options: Collection[str]) -> bool:
        return not self.evidence.isdisjoint(options) or program in self._programs

    @cached_property
    def _programs(self) -> NameSet:
        return NameSet(self.programs)

    @cached_property
    def compiled(self) -> Compiled:
        """Raises RuleError. Most runs need few frameworks, so this waits until it is asked for."""
        names, computed, checks = {WORLD} | ({DEVICES} - self.quantities.keys()), {}, []
        for name, quantity in self.quantities.items():
            if text := quantity.formula or quantity.default:
                key = f"quantities.{name}.{'formula' if quantity.formula else 'default'}"
                computed[name] = self._compile(compile_expression, text, names, key)
            names.add(name)
        for name, one in self.constraints.items():
            key = f"constraints.{name}"
            check = Check(
                one,
                self._compile(compile_expression, one.when, names, f"{key}.when"),
                self._compile(compile_expression, one.require, names, f"{key}.require"),
                self._compile(compile_template, one.message, names, f"{key}.message"),
                self._compile(compile_template, one.advice, names, f"{key}.advice"),
                options_needed(one.when, True) + options_needed(one.require, False),
            )
            checks.append(check)
        return Compiled(computed, tuple(checks))

    def _compile(
        self, how: Callable[[str, set[str]], _Compiled], text: str, names: set[str], key: str
    ) -> _Compiled:
        try:
            return how(text, names)
        except ValueError as error:
            problem = f"framework.{self.id}.{key}: {error}"
            raise RuleError(Diagnostic("error", problem, str(self.pack))) from error


def read_framework(table: Table) -> Framework:
    quantities, constraints, old = map(table.table, ("quantities", "constraints", "old_options"))
    framework = Framework(
        id=table.name,
        pack=table.path,
        programs=table.texts("programs"),
        evidence=frozenset(table.texts("evidence")),
        elsewhere=table.texts("elsewhere"),
        config=table.texts("config"),
        recipes=table.flag("recipes"),
        option_table=table.text("option_table", ""),
        quantities={name: _read_quantity(quantities, name) for name in quantities},
        constraints={name: _read_constraint(constraints.table(name)) for name in constraints}
        | {name: _old_option(name, old.text(name)) for name in old},
    )
    if not framework.programs and not framework.evidence:
        table.fail("programs", "is required, unless there is evidence")
    return framework


def _read_quantity(quantities: Table, name: str) -> Quantity:
    table = quantities.table(name)
    default = table.get("default", "")
    if not isinstance(default, str | int | float):
        table.fail("default", "must be a number, true, false or an expression")
    quantity = Quantity(
        title=table.text("title", name.replace("_", " ")),
        options=tuple(table.text("option", "").split()),
        variable=table.text("variable", ""),
        key=table.text("key", ""),
        formula=table.text("formula", ""),
        default=str(default),
        default_varies=table.flag("default_varies"),
    )
    if sum(map(bool, (quantity.options, quantity.variable, quantity.key, quantity.formula))) != 1:
        quantities.fail(name, "needs exactly one of option, variable, key and formula")
    if name == WORLD or not name.isidentifier():
        quantities.fail(name, f"must be named with letters, digits and _, and not {WORLD}")
    return quantity


def _read_constraint(table: Table) -> Constraint:
    return Constraint(
        rule=table.text("rule", GENERAL_RULE),
        severity=table.choice("severity", _SEVERITIES),
        when=table.text("when", "True"),
        require=table.text("require"),
        at=table.text("at", ""),
        message=table.text("message"),
        advice=table.text("advice", ""),
        needs_nodes=table.flag("needs_nodes"),
    )


def _old_option(option: str, status: str) -> Constraint:
    require, message = f"not given({option!r})", f"{option} {status}"
    advice = "a fork or an older release may still take it; check the one that the job uses"
    return Constraint(_OLD_OPTION_RULE, "hint", "True", require, option, message, advice)
