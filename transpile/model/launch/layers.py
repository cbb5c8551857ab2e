"""Peeling launchers, wrappers and interpreters off a command, as the rule packs describe them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from transpile.model.ir.values import Field
from transpile.model.job import Call
from transpile.model.launch.options import (
    Groupings,
    Option,
    base_name,
    is_flag,
    is_opaque,
    known_end,
    last_option,
    loose_word,
    program_options,
    without_start,
)
from transpile.packs import CommandSpec, OptionSpec, Rules, Scope

# "code" is Python source after -c, and "text" is shell source.
ProgramKind = Literal["python", "module", "code", "shell", "text", "command"]

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KINDS: dict[str, ProgramKind] = {
    kind: kind for kind in ("python", "module", "code", "shell", "text", "command")
}


@dataclass(frozen=True, eq=False)
class Layer:
    """One command that starts the next."""

    spec: CommandSpec
    call: Call
    command: tuple[Field, ...]  # `torchrun`, `accelerate launch`, or the module after `python -m`
    options: tuple[Option, ...]  # in order, with duplicates, operands and assignments

    def option(self, *names: str) -> Option | None:
        """The last one with any of these canonical names."""
        return last_option(self.options, *names)

    @property
    def started(self) -> Scope:
        """Is this command itself run once for the job, or on each node?"""
        for name, values in self.spec.started_once_with.items():
            if (option := self.option(name)) and option.text in values:
                return "job"
        return "node" if self.option(*self.spec.started_per_node_with) else self.spec.started

    @property
    def open_ended(self) -> bool:
        """Whether it may have options that cannot be seen."""
        return any(option.kind == "unknown" for option in self.options)


@dataclass(frozen=True, eq=False)
class Program:
    """What the innermost layer of a call starts."""

    kind: ProgramKind
    word: Field
    arguments: tuple[Field, ...]
    call: Call
    groupings: Groupings | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        return str(self.word)

    @property
    def short_name(self) -> str:
        """Without its folders, where that much is known."""
        return base_name(self.word) or self.name

    @property
    def is_python(self) -> bool:
        """A Python script or module."""
        return self.kind in ("python", "module")

    @cached_property
    def options(self) -> tuple[Option, ...]:
        return program_options(self.arguments, self.groupings)

    def option(self, *names: str) -> Option | None:
        """The last flag (`--lr`) or override (`optim.lr`) with any of these names."""
        return last_option(self.options, *names)


def peel(
    words: Sequence[Field], call: Call, rules: Rules, groupings: Groupings | None = None
) -> tuple[tuple[Layer, ...], Program | None]:
    """The layers of one call from the outside in, and their program if they have one."""
    layers: list[Layer] = []
    kind = "command"
    at = 0
    while at < len(words) and kind != "none":
        found = _identify(words, at, kind, rules)
        if found is None:
            word = words[at]
            if kind == "command":
                kind = _kind_by_suffix(word)
            arguments = tuple(words[at + 1 :])
            return tuple(layers), Program(_KINDS[kind], word, arguments, call, groupings)
        spec, length = found
        reader = _OptionReader(spec, words, at + length, rules)
        layers.append(Layer(spec, call, tuple(words[at : at + length]), reader.read()))
        at, kind = reader.at, reader.target
        if reader.held:
            words, at = (reader.held, *words[at:]), 0
    return tuple(layers), None


def read_options(spec: CommandSpec, words: Sequence[Field], rules: Rules) -> tuple[Option, ...]:
    """The options at the start of `words`, as the described command would read them."""
    return _OptionReader(spec, words, 0, rules).read()


def words_after(options: Sequence[Option], words: Sequence[Field]) -> Sequence[Field]:
    """What is left of the words from whose start these options were read."""
    return words[sum(len(option.words) for option in options if not option.shares_word) :]


def _kind_by_suffix(word: Field) -> str:
    end = known_end(word)
    return "python" if end.endswith(".py") else "shell" if end.endswith(".sh") else "command"


def _identify(
    words: Sequence[Field], at: int, kind: str, rules: Rules
) -> tuple[CommandSpec, int] | None:
    """The pack entry for the command at a place, and the number of words that name it."""
    if kind == "module":
        module = rules.command_for_module(words[at].text or "")
        return (module, 1) if module else None
    if kind != "command":
        return None
    name = base_name(words[at])
    if name is None and _reads_as_python_arguments(words[at + 1 : at + 3]):
        name = "python"  # $PYTHON train.py
    candidates = [
        (spec, length)
        for spec in rules.commands_named(name or "")
        if (length := _command_length(spec, name or "", words[at + 1 :]))
    ]
    if len(candidates) > 1:
        for spec, length in candidates:
            if spec.evidence:
                options = _OptionReader(spec, words, at + length, rules).read()
                telling = {name.lstrip("-") for name in spec.evidence}
                if any(option.spelling.lstrip("-") in telling for option in options):
                    return spec, length
        candidates.sort(key=lambda candidate: bool(candidate[0].evidence))
    return candidates[0] if candidates else None


def _command_length(spec: CommandSpec, name: str, following: Sequence[Field]) -> int:
    for first, *rest in spec.commands:
        if not rest and fnmatchcase(name, first):
            return 1
        if name == first:
            at = _subcommand_place(spec, following)
            if [word.text for word in following[at : at + len(rest)]] == rest:
                return 1 + at + len(rest)
    return 0


def _subcommand_place(spec: CommandSpec, words: Sequence[Field]) -> int:
    """Options may stand ahead of it: `singularity --silent exec`."""
    at = 0
    while at < len(words) and is_flag(words[at]):
        known = spec.option(words[at].text or "")
        at += 1 + (known.arity if known else 0)
    return at


def _reads_as_python_arguments(words: Sequence[Field]) -> bool:
    if words and words[0].text == "-u":
        words = words[1:]
    return bool(words) and (words[0].text == "-m" or _is_python_file(words[0]))


def _is_python_file(word: Field) -> bool:
    return known_end(word).endswith(".py") and not is_flag(word)


class _OptionReader:
    """Reads one layer's options, up to the word that it starts."""

    def __init__(self, spec: CommandSpec, words: Sequence[Field], at: int, rules: Rules) -> None:
        self.spec, self.words, self.at, self.rules = spec, words, at, rules
        self.target: str = spec.target
        self.held: Field | None = None  # the target, where it is an option's value: python -m x
        self.options: list[Option] = []

    def read(self) -> tuple[Option, ...]:
        while self.at < len(self.words) and not self.held:
            word = self.words[self.at]
            if word.text == "--":
                self.at += 1
                self.options.append(Option("flag", "--", "--", (), (word,)))
                break
            if len(word.known_start) > 1 and word.known_start[0] == "-":
                self.at += 1
                self._read_flag(word)
            elif is_opaque(word) and self._target_lies_ahead():
                self.at += 1
                self.options.append(loose_word("unknown", word))
            else:
                break
        for name in self.spec.operands:
            self.options += [Option("positional", name, "", (w,), (w,)) for w in self._take(1)]
        while self.spec.assignments and self.at < len(self.words):
            word = self.words[self.at]
            if not (found := _ASSIGNMENT.match(word.known_start)):
                break
            self.at += 1
            name, value = found[0][:-1], without_start(word, found.end())
            self.options.append(Option("assignment", name, name, (value,), (word,)))
        return tuple(self.options)

    def _read_flag(self, word: Field) -> None:
        head = word.known_start
        spelling, equals, _ = head.partition("=")
        known = self.spec.option(spelling) if equals or word.text else None
        clusters = "clusters" in self.spec.spelling and head[1] != "-"
        if known is None and clusters and self.spec.option(head[:2]):
            self._read_cluster(word, head)
        elif equals:
            self._add(known, spelling, word, (without_start(word, len(spelling) + 1),))
        elif known:
            self._add(known, spelling, word, (), known.arity)
        else:
            takes_value = self.spec.unlisted_arity and not self._starts_something(self.at)
            self._add(None, str(word), word, (), int(takes_value))

    def _read_cluster(self, word: Field, head: str) -> None:
        """`-it`, `-N2`, `-lc`. The word goes to the last option, so that it appears once."""
        for index in range(1, len(head)):
            spelling = "-" + head[index]
            known = self.spec.option(spelling)
            ends = index + 1 == len(head)
            if known and (known.arity or known.attached) and not (ends and word.text):
                self._add(known, spelling, word, (without_start(word, index + 1),))
                return
            self._add(known, spelling, word, (), known.arity if known else 0)
            if not ends:
                self.options[-1] = replace(self.options[-1], shares_word=True)

    def _add(
        self,
        known: OptionSpec | None,
        spelling: str,
        word: Field,
        attached: tuple[Field, ...],
        arity: int = 0,
    ) -> None:
        name = known.name if known else spelling
        following = self._take(arity)
        values = attached + following
        self.options.append(Option("flag", name, spelling, values, (word, *following), bool(known)))
        if name in self.spec.target_options:
            self.target = self.spec.target_options[name]
            if values:
                self.held = values[0]

    def _take(self, count: int) -> tuple[Field, ...]:
        """Up to `count` values. An empty variable leaves an option without one: `--nnodes --x`."""
        taken: list[Field] = []
        for word in self.words[self.at : self.at + count]:
            if is_flag(word) and self.spec.option(word.known_start.partition("=")[0]):
                break
            taken.append(word)
            if len(taken) == 1 and count == 2 and _ASSIGNMENT.match(word.known_start):
                break  # -genv NAME=VALUE
        self.at += len(taken)
        return tuple(taken)

    def _starts_something(self, at: int) -> bool:
        return at < len(self.words) and (is_flag(self.words[at]) or self._is_target(at))

    def _is_target(self, at: int) -> bool:
        word = self.words[at]
        if is_flag(word):
            return False
        if self.target == "command" and self.rules.commands_named(base_name(word) or ""):
            return True
        return _kind_by_suffix(word) != "command"

    def _target_lies_ahead(self) -> bool:
        """Is an unknown word more options (`torchrun $ARGS x.py`), and not the target itself?"""
        if self.target in ("shell", "text"):
            return False
        at = self.at + 1
        while at < len(self.words) and is_opaque(self.words[at]):
            at += 1
        if at == len(self.words):
            return False
        word = self.words[at]
        if is_flag(word):
            known = self.spec.option(word.known_start.partition("=")[0])
            if known is not None and known.name in self.spec.target_options:
                return True
            # A program may share an option's name, but then no second program follows.
            return any(map(self._is_target, range(at + 1, len(self.words)))) and (
                known is not None or self.target == "command"
            )
        if self.spec.operands:
            return not self._is_target(at)
        # In `mpirun $PYTHON x.py` it is the interpreter.
        return self._is_target(at) and not (self.target == "command" and _is_python_file(word))
