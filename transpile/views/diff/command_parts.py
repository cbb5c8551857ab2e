"""The words of a command as named parts: topology, launchers, the program and its options."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from transpile.model.ir import values as ir
from transpile.model.ir.paths import explore
from transpile.model.ir.shapes import through
from transpile.model.launch.layers import Layer, Program
from transpile.model.launch.options import Option, is_flag, without_start
from transpile.model.launch.passed_environment import list_separator, passed_variables
from transpile.packs import CommandSpec
from transpile.packs.commands import CONCEPTS
from transpile.views.diff.cases import Outcome
from transpile.views.diff.steps import PRESENT, Aspect, Section, Values
from transpile.views.diff.wording import Wording

_COUNTS = ("nodes", "processes_per_node")
_NEGATION = re.compile(r"^(?:no|disable|enable|with|without)-?|-(?:no|disable|enable)(?=-)")
_MOST_ALTERNATIVES = 64


def can_hold(*conditions: ir.Condition) -> bool:
    return next(explore(ir.all_of(conditions), assume_defaults=False), None) is not None


def spelled_out(words: Sequence[ir.Field]) -> list[ir.Field]:
    """A word that is one option or another, as `$PRECISION` may be, becomes a word for each."""
    found: list[ir.Field] = []
    for word in words:
        arms = list(_alternatives(word)) if word.text is None else [word]
        named = any(is_flag(one) or "=" in one.known_start for one in arms)
        found += arms if named else [word]
    return found


def _alternatives(word: ir.Field) -> Iterator[ir.Field]:
    first = word.value[0] if word.value else None
    if not isinstance(first, ir.Choice) or first.size > _MOST_ALTERNATIVES:
        yield from [word] if word.value else []
        return
    for when, arm in ((first.condition, first.then), (ir.negate(first.condition), first.otherwise)):
        value = through(arm, first.via) + word.value[1:]
        yield from _alternatives(word.with_value(value, ir.all_of((word.when, when))))


class CommandParts:
    def __init__(self, wording: Wording, guard: ir.Condition) -> None:
        self._wording, self._guard = wording, guard
        self.values: Values = {}

    def add_layers(self, layers: Sequence[Layer]) -> None:
        launchers = [one for one in layers if one.spec.role == "launcher"]
        names = [self._layer_name(one) for one in layers]
        if names:
            self.values[Aspect("launcher", "started by")] = " ".join(names)
        for number, layer in enumerate(layers):
            repeats = sum(one.spec is layer.spec for one in layers[:number])
            label = layer.spec.id + (f" #{repeats + 1}" if repeats else "")
            options = [self._with_variable(layer, one) for one in layer.options]
            if launchers and layer is launchers[-1]:
                options = self._without_topology(layer.spec, options, layer.open_ended)
            options = [one for one in options if one.name != "--"]
            self.add_options(options, "launcher", f"{label} ")

    def _layer_name(self, layer: Layer) -> str:
        return self._wording.words(layer.command, self._guard)

    @staticmethod
    def _with_variable(layer: Layer, option: Option) -> Option:
        """`-x A=1` and `--mca a 1` are named by what they set, since they come many times."""
        first = option.value
        if first is None or option.kind != "flag":
            return option
        names_one = list_separator(layer, option) == ""
        if not names_one and option.name not in layer.spec.parameter_options:
            return option
        name, equals, _ = first.known_start.partition("=")
        if not equals and first.text is None:
            return option
        own = (without_start(first, len(name) + 1),) if equals else ()
        return replace(option, name=f"{option.name} {name}", values=own + option.values[1:])

    def _without_topology(
        self, spec: CommandSpec, options: list[Option], open_ended: bool
    ) -> list[Option]:
        """Counts go by what they mean, so that those of different launchers line up."""
        for concept in CONCEPTS:
            aspect = Aspect("topology", concept.replace("_", " "))
            own = [one for one in options if one.name in spec.topology.get(concept, ())]
            if open_ended:  # where they stand among the unknown words counts too
                self._add_places(options, own, "launcher", f"{spec.id} ")
            if own:
                self._add(aspect, own)
                options = [one for one in options if one not in own]
            elif concept in _COUNTS and concept in spec.defaults and not open_ended:
                self.values[aspect] = spec.defaults[concept]
        return options

    def add_program(self, program: Program) -> None:
        self.values[Aspect("program", "program")] = self._wording.words([program.word], self._guard)
        self.add_options(_joined(program.options), "options")

    def add_options(self, options: Sequence[Option], section: Section, label: str = "") -> None:
        by_name: dict[str, list[Option]] = {}
        for option in options:
            by_name.setdefault(self._name(option), []).append(option)
        loose = by_name.pop("", [])
        if loose:
            words = [word for one in loose for word in one.words]
            self.values[Aspect(section, f"{label}arguments")] = self._wording.words(
                words, self._guard
            )
        for option in loose:
            if how := _quoting(option.words):
                aspect = Aspect(
                    section, f"quoting of {self._wording.word(option.words[0])}", "detail"
                )
                self.values[aspect] = how
        for name, same in by_name.items():
            self._add(Aspect(section, label + name), same)
            if quoting := [how for one in same if (how := _quoting(one.words[1:]))]:
                aspect = Aspect(section, f"quoting of {label}{name}", "detail")
                self.values[aspect] = ", ".join(quoting)
            if loose:
                self._add_places(options, same, section, label)
        for rivals in _rivals(options):
            names = [self._name(one) for one in rivals]
            aspect = Aspect(section, f"order of {label}{', '.join(sorted(set(names)))}", "detail")
            self.values[aspect] = ", then ".join(names)

    def _name(self, option: Option) -> str:
        if option.kind == "override":
            return option.spelling
        word = option.words[0]
        if word.text is None and option.name == str(word):
            return self._wording.value(word.value, self._guard)
        return option.name

    def _add(self, aspect: Aspect, options: Sequence[Option]) -> None:
        """Every use of a repeated option is kept: its program may take the last, or all."""

        def join(text_of: Callable[[ir.Field], Outcome]) -> Outcome:
            uses = []
            for option in options:
                values = [text for one in option.values if (text := text_of(one)) is not None]
                if text_of(_presence(option)) is not None:
                    uses.append(" ".join(values) or PRESENT)
                elif values:
                    uses.append(f"(without its name) {' '.join(values)}")
            return ", then ".join(uses) or None

        options = [replace(one, values=tuple(map(_or_empty, one.values))) for one in options]
        words = [word for one in options for word in (_presence(one), *one.values)]
        if (text := self._wording.varying(words, join, self._guard)) is not None:
            self.values[aspect] = text

    def _add_places(
        self, options: Sequence[Option], same: Sequence[Option], section: Section, label: str
    ) -> None:
        """An option may belong to a subcommand ahead of it, or be overridden by `$@` behind it."""
        seen = Counter[str]()
        for number, loose in enumerate(options):
            if loose.name or not same:
                continue
            text = self._wording.word(loose.words[0], self._guard)
            seen[text] += 1
            text += f" #{seen[text]}" if seen[text] > 1 else ""
            sides = ["before" if options.index(one) < number else "after" for one in same]
            name = label + self._name(same[0])
            aspect = Aspect(section, name, "detail", beside=text)
            self.values[aspect] = ", then ".join(sides if len(set(sides)) > 1 else sides[:1])


def own_variables(layers: Sequence[Layer]) -> tuple[dict[str, ir.Field], Sequence[Layer]]:
    """What a leading `env A=1` sets, as `A=1` alone would; and the layers that are left."""
    if not layers or not layers[0].spec.assignments or layers[0].spec.id != "env":
        return {}, layers
    options = layers[0].options
    if any(one.kind != "assignment" or one.words[0].when is not ir.ALWAYS for one in options):
        return {}, layers
    return {one.name: one.option.values[0] for one in passed_variables(layers[0])}, layers[1:]


def _presence(option: Option) -> ir.Field:
    return ir.Field((ir.Text("-"),), option.words[0].when)


def _or_empty(word: ir.Field) -> ir.Field:
    return word if word.value else word.with_value((ir.Text(""),))


def _joined(options: Sequence[Option]) -> list[Option]:
    """`--a=1 x` reads as `--a 1 x` does."""
    found: list[Option] = []
    for option in options:
        last = found[-1] if found else None
        plain = option.kind == "positional" and not str(option).startswith(("--", "$@", "${@"))
        if last and last.kind == "flag" and last.values and plain:
            words = last.words + option.words
            found[-1] = replace(last, values=last.values + option.words, words=words)
        else:
            found.append(option)
    return found


def _quoting(words: Sequence[ir.Field]) -> str:
    """Of a value that is all from outside, and so may be several words or none."""
    for word in words:
        only = ir.only_piece(word.value)
        if isinstance(only, ir.Symbol) and not only.shape.integer:
            return "unquoted" if only.split else "each quoted" if word.many else "quoted"
    return ""


def _rivals(options: Sequence[Option]) -> Iterator[list[Option]]:
    """Options of different names that set one thing: `--x` and `--no-x`, `a.b=1` and `+a={}`."""
    keys = {one.name for one in options if one.kind == "override"}
    groups: dict[str, list[Option]] = {}
    for option in options:
        stem = _NEGATION.sub("", option.name.lstrip("-").replace("_", "-"))
        if option.kind == "override":
            stem = min((key for key in keys if f"{option.name}.".startswith(f"{key}.")), key=len)
        if option.name:
            groups.setdefault(stem, []).append(option)
    for group in groups.values():
        for one, other in combinations(group, 2):
            differ = (one.name, one.spelling) != (other.name, other.spelling) and not one.listed
            if differ and can_hold(one.words[0].when, other.words[0].when):
                yield group
                break
