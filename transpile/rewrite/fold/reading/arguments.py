"""The words of a command or a list as arguments, with option groups opened in place."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from transpile.model.ir.option_words import flat_parts, lone_param, written_text
from transpile.rewrite.fold.option_names import option_identity
from transpile.rewrite.fold.outline import (
    Argument,
    ArgumentList,
    Constant,
    ListForm,
    Phrase,
    Placing,
    computed,
)
from transpile.rewrite.fold.reading.comments import CommentSupply
from transpile.rewrite.fold.reading.groups import OpenedGroups
from transpile.rewrite.fold.reading.options import ListWord, OptionSorter, WrittenArgument
from transpile.rewrite.fold.reading.phrases import PhraseReader
from transpile.rewrite.fold.reading.programs import Programs
from transpile.rewrite.fold.reading.variables import ScriptVariables, starts_option
from transpile.syntax import nodes as n


class ArgumentReader:
    def __init__(
        self,
        variables: ScriptVariables,
        groups: OpenedGroups,
        programs: Programs,
        phrases: PhraseReader,
        comments: CommentSupply,
    ) -> None:
        self._variables, self._groups, self._programs = variables, groups, programs
        self._phrases, self._comments = phrases, comments
        self.sorter = OptionSorter(variables, groups, programs)

    def of(self, holder: n.Simple | n.Assignment) -> ArgumentList:
        if isinstance(holder, n.Simple):
            return self._list([*self._words(holder, False)], ListForm.COMMAND, [])
        is_string = isinstance(holder.value, n.Word)
        form = ListForm.STRING if is_string else ListForm.ARRAY
        return self._list([*self._words(holder, is_string)], form, [holder.name])

    def of_pool(self) -> ArgumentList:
        pool = self._groups.pool
        words = [word for name in pool for word in self._group_words(name, is_split_again=True)]
        for word in self._groups.pool_tail.values():
            words.append(ListWord(word, written_text(word), True, word, ""))
        return self._list(words, ListForm.ARRAY, pool)

    def _group_words(self, name: str, is_split_again: bool) -> Iterator[ListWord]:
        for assignment in self._groups.assignments(name):
            yield from self._words(assignment, is_split_again, name)

    def _words(self, holder: n.Node, is_split_again: bool, group: str = "") -> Iterator[ListWord]:
        for word in (self._groups.own_words if group else self._variables.list_words)(holder):
            name = param.name if (param := lone_param(word)) else ""
            if name in self._groups.names:
                splits = is_split_again or not flat_parts(word)[0][1]
                yield from self._group_words(name, splits)
            elif name not in (*self._groups.pool[1:], *self._groups.pool_tail):
                text = self._variables.settings.get(name, written_text(word))
                yield ListWord(word, text, is_split_again, holder, group)

    def _list(
        self, words: Sequence[ListWord], form: ListForm, names: Sequence[str]
    ) -> ArgumentList:
        """`names` are the variables that hold the list."""
        programs = self._programs
        is_group = bool(names and words) and starts_option(words[0].word)
        is_free = is_group and programs.unordered_variables.issuperset(names)
        repeats: Counter[str] = Counter()
        arguments = []
        for written in self.sorter.sort(words, is_free, not programs.texts.isdisjoint(names)):
            if written.placing is Placing.PROGRAM:
                repeats.clear()
            repeats[option_identity(written.name)] += 1
            arguments.append(self._argument(written, repeats[option_identity(written.name)]))
        return ArgumentList(tuple(arguments), form)

    def _argument(self, written: WrittenArgument, occurrence: int) -> Argument:
        name, first = written.name, written.words[0]
        role = name.strip("+-=") or _role_of(first.text)
        phrases = [self._phrase(one, role) for one in written.words]
        if name.endswith("="):
            phrases = [_without_patterns(_without_start(phrases[0], len(name)))]
        elif name:
            phrases = _joined_constants(phrases[1:])
        param = None if name or phrases[0].text is not None else lone_param(first.word)
        span = first.word.span._replace(end=written.words[-1].word.span.end)
        holder = self._groups.assignments(first.group)[0] if first.group else first.holder
        return Argument(
            f"{name} ({occurrence})" if name and occurrence > 1 else name,
            tuple(phrases),
            written.placing,
            param.name if param else "",
            first.group,
            self._comments.around(span, holder.span.start),
        )

    def _phrase(self, word: ListWord, role: str) -> Phrase:
        param = lone_param(word.word)
        if param and param.name in self._groups.pool:
            return computed(f"${{{self._groups.pool_name}[@]}}")
        read = self._phrases.split_again if word.is_split_again else self._phrases.word
        return read(word.word, role)


def _role_of(text: str) -> str:
    """A name for a field that stands for a word which is no option."""
    if text.endswith((".yaml", ".yml", ".json", ".toml")):
        return "config"
    if re.search(r"python[\d.]*\Z", text):
        return "python"
    if text.endswith(".py"):
        return "program"
    return "command" if " " in text else "argument"


def _without_start(phrase: Phrase, length: int) -> Phrase:
    pieces = list(phrase.pieces)
    while length and isinstance(first := pieces[0], Constant):
        rest = first.text[length:]
        pieces[:1] = [replace(first, text=rest)] if rest else []
        length -= len(first.text) - len(rest)
    return replace(phrase, pieces=tuple(pieces))


def _without_patterns(value: Phrase) -> Phrase:
    """Brackets in `key=[a,b]` could only match a file named `key=a`, so they count as quoted."""
    bare = "".join(one.text for one in value.pieces if isinstance(one, Constant) and not one.quoted)
    if value.text is None or "[" not in bare or re.search(r"[\s*?]", bare):
        return value
    return replace(value, pieces=tuple(replace(one, quoted=True) for one in value.pieces))


def _is_plain(phrase: Phrase) -> bool:
    return phrase.text is not None and not phrase.needs_quotes


def _joined_constants(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Several plain values as one that is split, so that a field can stand for any number."""
    found: list[Phrase] = []
    for is_plain, run in groupby(phrases, _is_plain):
        first, *rest = run
        if is_plain:
            more = (piece for phrase in rest for piece in (Constant(" "), *phrase.pieces))
            found.append(replace(first, pieces=(*first.pieces, *more)))
        else:
            found += [first, *rest]
    return found
