"""A program's words, matched to its declarations as argparse would."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from transpile.model.ir.values import Field
from transpile.model.launch.options import without_start
from transpile.project.python.interface import DeclaredOption, Interface

_NEGATIVE_NUMBER = re.compile(r"-\.?\d")
_ANY_NUMBER = 1 << 30

SUBCOMMAND = "the subcommand"  # the name of the declaration that stands for one


@dataclass(eq=False)
class GivenArgument:
    """A flag with the words that it takes, or one word that is no flag."""

    word: Field
    spelling: str  # as written, without a value; empty if it is no flag
    interface: Interface  # the program's, or that of the subcommand that it follows
    # One, as a rule. None for a word that nothing takes, and several for an ambiguous one.
    readings: tuple[DeclaredOption, ...] = ()
    values: list[Field] = field(default_factory=list)

    @property
    def declaration(self) -> DeclaredOption | None:
        return self.readings[0] if len(self.readings) == 1 else None

    @property
    def abbreviated(self) -> bool:
        return bool(self.spelling and self.readings) and not self.interface.declares(self.spelling)


@dataclass(eq=False)
class MatchedArguments:
    interfaces: list[Interface]  # the program's, then those of the subcommands that were chosen
    given: list[GivenArgument] = field(default_factory=list)
    # Some word is known only when the script runs, and may hold further arguments.
    open_ended: bool = False
    # Flags of unknown arity or words of unknown number may have shifted the positional arguments.
    positions_known: bool = True

    def of(self, declaration: DeclaredOption) -> list[GivenArgument]:
        return [one for one in self.given if declaration in one.readings]


def match_arguments(words: Sequence[Field], interface: Interface) -> MatchedArguments:
    return _Matcher(words, interface).match()


def value_counts(declaration: DeclaredOption) -> tuple[int, int]:
    """The fewest and the most words that it takes."""
    nargs = declaration.nargs
    if isinstance(nargs, int):
        return nargs, nargs
    return int(nargs == "+"), 1 if nargs == "?" else _ANY_NUMBER


def readings(interface: Interface, spelling: str) -> tuple[DeclaredOption, ...]:
    """The options that a flag may stand for."""
    if exact := interface.declares(spelling):
        return (exact,)
    if not interface.abbreviations or not spelling.strip("-"):
        return ()
    return tuple(dict.fromkeys(interface.beginning_with(spelling)))


class _Matcher:
    def __init__(self, words: Sequence[Field], interface: Interface) -> None:
        self._words, self._at = words, 0
        self._result = MatchedArguments([])
        self._flags_ended = False
        self._enter(interface)

    def _enter(self, interface: Interface) -> None:
        if any(word.known_start.startswith(interface.lenient_with) for word in self._words):
            interface = replace(interface, leftovers="ignored")
        self._interface = interface
        self._result.interfaces.append(interface)
        self._positionals = interface.positionals
        self._loose: list[GivenArgument] = []

    def match(self) -> MatchedArguments:
        while self._at < len(self._words):
            word = self._words[self._at]
            self._at += 1
            if word.text == "--" and not self._flags_ended:
                self._flags_ended = True
            elif self._is_flag(word):
                self._read_flag(word)
            elif self._may_hold_flags(word):
                self._lose_track()
                self._take(_ANY_NUMBER)
            else:
                self._read_positional(word)
        self._place_positionals()
        return self._result

    def _is_flag(self, word: Field) -> bool:
        head = word.known_start
        if self._flags_ended or not head.startswith("-") or word.text == "-":
            return False
        if self._interface.declares(head.partition("=")[0]):
            return True
        return not _NEGATIVE_NUMBER.match(head) and " " not in head

    def _read_flag(self, word: Field) -> None:
        spelling, equals, _ = word.known_start.partition("=")
        if word.text is None and not equals:
            self._lose_track()
            self._take(_ANY_NUMBER)
            return
        found = readings(self._interface, spelling)
        attached = len(spelling) + 1 if equals else 0
        if not self._interface.declares(spelling):
            if self._interface.underscores and "." in spelling:  # sets one key of a JSON value
                self._take(0 if equals else 1)
                return
            if short := self._interface.declares(spelling[:2]):
                if short.nargs == 0 or found:  # a cluster such as `-vn4`, or a rival reading
                    self._lose_track()
                    self._take(_ANY_NUMBER)
                    return
                spelling, found, attached = spelling[:2], (short,), 2
        argument = GivenArgument(word, spelling, self._interface, found)
        self._result.given.append(argument)
        declaration = argument.declaration
        if attached:
            argument.values.append(without_start(word, attached))
        elif declaration and declaration.nargs == "...":
            argument.values += self._take_rest()
        else:
            self._read_values(argument)

    def _read_values(self, argument: GivenArgument) -> None:
        declaration = argument.declaration
        fewest, most = value_counts(declaration) if declaration else (0, _ANY_NUMBER)
        argument.values += self._take(most)
        if argument.values and (declaration is None or declaration.nargs is None):
            self._result.positions_known = False
        # `--load $DIR` is taken to be one option, but in `--sizes 1 $MORE` there may be others.
        needed, optional = argument.values[:fewest], argument.values[fewest:]
        if any(word.many for word in needed) or any(map(self._may_hold_flags, optional)):
            self._lose_track()
            self._take(_ANY_NUMBER)

    def _read_positional(self, word: Field) -> None:
        interface = self._interface
        ahead = sum(value_counts(one)[0] for one in self._positionals)
        argument = GivenArgument(word, "", interface, values=[word])
        if interface.subcommands and len(self._loose) >= ahead:
            self._place_positionals()
            if word.text and word.text in interface.subcommands:
                self._enter(interface.subcommands[word.text])
                return
            choice = DeclaredOption((SUBCOMMAND,), nargs=1, choices=tuple(interface.subcommands))
            argument.readings = (choice,)
            self._result.given.append(argument)
            is_wrong = bool(word.text) and self._result.positions_known
            self._lose_track()
            self._result.positions_known = is_wrong
            return
        self._result.given.append(argument)
        self._loose.append(argument)
        if len(self._loose) >= ahead and any(one.nargs == "..." for one in self._positionals):
            self._take_rest()

    def _place_positionals(self) -> None:
        """Each declaration takes all that it can, less what the later ones need."""
        waiting, self._loose = self._loose, []
        for index, declaration in enumerate(self._positionals):
            fewest, most = value_counts(declaration)
            needed_later = sum(value_counts(one)[0] for one in self._positionals[index + 1 :])
            count = min(most, max(fewest, len(waiting) - needed_later))
            for argument in waiting[:count]:
                argument.readings = (declaration,)
            waiting = waiting[count:]

    def _lose_track(self) -> None:
        self._result.open_ended, self._result.positions_known = True, False
        if self._interface.subcommands or any(one.nargs == "..." for one in self._positionals):
            self._take_rest()  # it may be meant for another parser

    def _take(self, most: int) -> Sequence[Field]:
        """The words up to the next flag."""
        start = self._at
        for word in self._words[start : start + most]:
            if self._is_flag(word) or self._names_file(word):
                break
            self._at += 1
        return self._words[start : self._at]

    def _take_rest(self) -> Sequence[Field]:
        start, self._at = self._at, len(self._words)
        return self._words[start:]

    def _names_file(self, word: Field) -> bool:
        return word.known_start.startswith(tuple(self._interface.file_prefixes))

    def _may_hold_flags(self, word: Field) -> bool:
        """Is nothing known of how it begins, or does it name a file of arguments?"""
        if word.known_start or word.text is not None:
            return word.many or self._names_file(word)
        return word.many or len(word.value) == 1 or getattr(word.value[0], "split", False)
