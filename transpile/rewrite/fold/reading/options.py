"""Sorts the words of a list into options with their values, and says which of them may move."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from transpile.model.index.word_lists import tokens_of
from transpile.model.ir.option_words import is_option, lone_param, override_key, written_text
from transpile.rewrite.fold.option_names import option_identity
from transpile.rewrite.fold.outline import Placing
from transpile.rewrite.fold.reading.groups import OpenedGroups
from transpile.rewrite.fold.reading.programs import Programs
from transpile.rewrite.fold.reading.variables import ScriptVariables
from transpile.syntax import nodes as n

_NAME = re.compile(r"--?[A-Za-z][\w.-]*(=|\Z)")
_SUBCOMMANDS = frozenset(
    "train fit test eval evaluate validate predict infer generate run serve export convert".split()
)


@dataclass
class ListWord:
    word: n.Word
    text: str  # with a setting's value in its place, and a NUL for any other expansion
    is_split_again: bool  # its list is used without quotes
    holder: n.Node  # the command or assignment in which it is written
    group: str

    @property
    def starts_line(self) -> bool:
        return self.word.span.column - 1 == len(self.word.span.margin)


@dataclass(eq=False)
class WrittenArgument:
    name: str  # empty unless it is an option
    words: list[ListWord]  # with the one that holds the name
    placing: Placing = Placing.FIXED

    @property
    def variable(self) -> n.Param | None:
        """If it is just that."""
        is_operand = not self.name and self.placing is not Placing.PROGRAM
        return lone_param(self.words[0].word) if is_operand else None

    @property
    def takes_values(self) -> bool:
        return bool(self.name) and not self.name.endswith("=")

    @property
    def awaits_value(self) -> bool:
        return self.takes_values and len(self.words) == 1

    def is_on_line_of(self, word: ListWord) -> bool:
        last = self.words[-1]
        return last.holder is word.holder and last.word.span.last_line == word.word.span.line

    def fix(self) -> None:
        if self.placing is Placing.OPTION:
            self.placing = Placing.FIXED


class OptionSorter:
    def __init__(
        self, variables: ScriptVariables, groups: OpenedGroups, programs: Programs
    ) -> None:
        self._variables, self._groups, self._programs = variables, groups, programs
        self.operands: dict[str, bool] = {}  # variables among options: may options pass them?
        self.pinned: set[str] = set()  # the identities of options that no other may pass
        self.held_options: set[str] = set()  # the identities of those that operands may hold
        self.option_variables: set[str] = set()  # the operands that the script fills with options

    def sort(
        self, words: Sequence[ListWord], is_free: bool, is_text: bool
    ) -> list[WrittenArgument]:
        """With `is_free`, the list begins with options that may be reordered.

        With `is_text`, a program gets the whole list as one text, so nothing in it may move.
        """
        arguments = self._arguments(words, is_free)
        movable = [one for one in arguments if one.placing is Placing.OPTION and not is_text]
        for argument in arguments if is_text else self._unsafe_to_move(arguments):
            argument.fix()
        self._place_variables(arguments)
        fixed = (one.name for one in movable if one.placing is Placing.FIXED)
        self.pinned.update(map(option_identity, fixed))
        return arguments

    def _arguments(self, words: Sequence[ListWord], is_free: bool) -> list[WrittenArgument]:
        arguments: list[WrittenArgument] = []
        for word in words:
            last = arguments[-1] if arguments else WrittenArgument("", [word])
            is_due = last.awaits_value and last.is_on_line_of(word)  # as the a=b of `--set a=b`
            name = _option_name(written_text(word.word), is_free and not is_due)
            frees = self._frees_options(word, last)
            if frees is not None:
                arguments.append(WrittenArgument("", [word], Placing.PROGRAM))
                is_free = frees
            elif name and name not in ("-m", "-c"):
                placing = Placing.OPTION if is_free else Placing.FIXED
                arguments.append(WrittenArgument(name, [word], placing))
            elif not name and self._is_value(word, last):
                last.words.append(word)
            else:
                if last.awaits_value and not (
                    name or self._variables.stands_for_options(word.word)
                ):
                    last.fix()  # this may be its value after all
                arguments.append(WrittenArgument("", [word]))
                is_free &= word.text != "--"
        return arguments

    def _frees_options(self, word: ListWord, last: WrittenArgument) -> bool | None:
        """May the options behind it be reordered? None unless it names a program."""
        if is_option(word.word):
            return None
        known = self._programs.frees_options(word.word)
        is_value = last.awaits_value and last.name != "-u"  # as in `python -u train.py`
        is_script = word.text.endswith(".py") and "=" not in word.text and not is_value
        return True if known is None and is_script else known

    def _is_value(self, word: ListWord, option: WrittenArgument) -> bool:
        if not (option.takes_values and option.is_on_line_of(word)):
            return False
        if word.text == "--" or is_option(word.word):
            return False
        param = lone_param(word.word)
        if param and self._variables.stands_for_options(word.word):
            # Only its name says so, as in a line `--extra $EXTRA_ARGS`.
            is_list = param.name in "@*" or param.index or self._variables.holds_options(param.name)
            return not is_list and option.awaits_value and option.words[0].starts_line
        return option.awaits_value or not re.match(r"-(?!\d)", word.text)

    def _unsafe_to_move(self, arguments: Sequence[WrittenArgument]) -> Iterator[WrittenArgument]:
        options = [one for one in arguments if one.name]
        yield from filter(self._may_hide_program, options)
        # Overrides stay in one run, and with an option such as `--cfg-options` that takes them.
        for pair in pairwise(options):
            flags = [one for one in pair if one.name.startswith("-")]
            yield from flags if len(flags) == 1 else ()
        # An option with several values may take all the words behind it, as `--opts` does.
        for option in (one for one in options if one.words[2:] or self._is_split(one.words[-1])):
            last, param = arguments[-1], arguments[-1].variable
            is_group = (
                param and param.name not in "@*" and self._variables.holds_options(param.name)
            )
            if option is last or not (last.name or is_group):
                yield option

    def _is_split(self, word: ListWord) -> bool:
        """Is it a setting that gives several words?"""
        is_bare = word.is_split_again or isinstance(word.word.parts[0], n.Param)
        return is_bare and len(word.text.split()) > 1

    def _may_hide_program(self, option: WrittenArgument) -> bool:
        """Could its last word be a program or a subcommand, with options of its own?"""
        text = option.words[-1].text
        name = text.rpartition("/")[2]
        if name.endswith((".py", ".sh")) or self._variables.job.rules.commands_named(name):
            return True
        is_in_row = text.isidentifier() and not option.words[0].starts_line
        return is_in_row and (len(option.words) > 2 or text in _SUBCOMMANDS)

    def _place_variables(self, arguments: Sequence[WrittenArgument]) -> None:
        """Options may pass a variable that is known to repeat none of them."""
        held = {one: self._all_options_of(one.variable) for one in arguments if one.variable}
        counts = Counter(option_identity(one.name) for one in arguments)
        counts.update(name for names in held.values() for name in names or ())
        for place, argument in enumerate(arguments):
            if (param := argument.variable) is None:
                continue
            names, before = held[argument], arguments[place - 1 : place] if place else []
            near = [*before, *[one for one in arguments[place:] if one.name][:1]]
            is_among = any(one.placing in (Placing.OPTION, Placing.GROUP) for one in near)
            if self._options_of(param.name):
                self.option_variables.add(param.name)
            if is_among:
                self.held_options |= self._options_of(param.name)
            if is_among and names is not None and all(counts[name] == 1 for name in names):
                argument.placing = Placing.GROUP
            elif before and names is None and self._may_begin_with_value(param):
                before[0].fix()  # the variable may hold more values for it
            name = self._groups.outline_name(param.name)
            self.operands[name] = (
                self.operands.get(name, True) and argument.placing is Placing.GROUP
            )

    def _may_begin_with_value(self, param: n.Param) -> bool:
        """The script's arguments are more options, unless it takes the first as positionals."""
        index = self._variables.index
        has_positionals = any(name.isdigit() and name != "0" for name in index.mentions)
        return param.name not in "@*" or (has_positionals and not index.shifts_arguments)

    def _options_of(self, variable: str) -> set[str]:
        texts = map(written_text, tokens_of(self._variables.index, variable))
        return {option_identity(name) for text in texts if (name := _option_name(text, True))}

    def _all_options_of(self, param: n.Param) -> set[str] | None:
        """None if the variable may hold anything else."""
        variables, index, name = self._variables, self._variables.index, param.name
        writers = {one.node for one in index.of(name) if one.writes}
        if param.operator or not writers or writers != set(index.assignments_to(name)):
            return None
        if (
            name in self._groups.pool
            or variables.is_seen(name)
            or not variables.holds_options(name)
        ):
            return None
        inner = filter(variables.stands_for_options, tokens_of(index, name))
        has_others = any((one := lone_param(word)) and one.name != name for word in inner)
        return None if has_others else self._options_of(name)


def _option_name(text: str, takes_overrides: bool) -> str:
    """A dotted key is an override anywhere. `A=1` is one only among a program's options."""
    if found := _NAME.match(text):
        return found[0]
    key = override_key(text)
    is_dotted = "." in key and "/" not in key
    return f"{key}=" if key and (takes_overrides or is_dotted) else ""
