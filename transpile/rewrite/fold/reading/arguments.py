"""The words of a command or a list as arguments, with option groups opened in place."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from transpile.model.index.word_lists import tokens_of
from transpile.model.ir.option_words import (
    flat_parts,
    is_option,
    lone_param,
    override_key,
    written_text,
)
from transpile.rewrite.fold.option_names import option_identity
from transpile.rewrite.fold.outline import (
    Argument,
    ArgumentList,
    Constant,
    ListForm,
    Phrase,
    Piece,
    Placing,
    computed,
)
from transpile.rewrite.fold.reading.comments import CommentSupply
from transpile.rewrite.fold.reading.phrases import PhraseReader
from transpile.rewrite.fold.reading.programs import Programs
from transpile.rewrite.fold.reading.variables import ScriptVariables, starts_option
from transpile.syntax import nodes as n
from transpile.syntax.source import Span

_SUBCOMMANDS = frozenset(
    "train fit test eval evaluate validate predict infer generate run serve export convert".split()
)
_NAME = re.compile(r"--?[A-Za-z][\w.-]*(=|\Z)")


@dataclass
class _ListWord:
    word: n.Word
    is_split_again: bool
    holder: n.Node  # the command or assignment in which it is written
    group: str = ""


@dataclass
class _Grouping:
    name: str
    tokens: list[_ListWord] = field(default_factory=list)  # with the one that holds the name
    placing: Placing = Placing.FIXED


class ArgumentReader:
    def __init__(
        self,
        variables: ScriptVariables,
        programs: Programs,
        phrases: PhraseReader,
        comments: CommentSupply,
    ) -> None:
        self._variables, self._programs = variables, programs
        self._phrases, self._comments = phrases, comments
        self.operands: dict[str, bool] = {}  # variables among options: may options pass them?
        self.held_options: set[str] = set()  # the identities of those that operands may hold

    def of(self, holder: n.Simple | n.Assignment) -> ArgumentList:
        if isinstance(holder, n.Simple):
            return self._list(list(self._tokens(holder, False)), ListForm.COMMAND, False)
        form = ListForm.STRING if isinstance(holder.value, n.Word) else ListForm.ARRAY
        tokens = list(self._tokens(holder, form is ListForm.STRING))
        is_group = bool(tokens) and starts_option(tokens[0].word)
        is_free = is_group and holder.name in self._programs.unordered_variables
        return self._list(tokens, form, is_free, holder.name in self._programs.texts)

    def of_pool(self) -> ArgumentList:
        names = self._variables.pool
        tokens = [
            token
            for name in names
            for token in self._tokens(self._variables.assignment(name), True, name)
        ]
        is_free = self._programs.unordered_variables.issuperset(names)
        return self._list(tokens, ListForm.ARRAY, is_free, names[0] in self._programs.texts)

    def _tokens(self, holder: n.Node, is_split_again: bool, group: str = "") -> Iterator[_ListWord]:
        variables = self._variables
        for word in variables.list_tokens(holder):
            param = lone_param(word)
            if param and param.name in variables.groups:
                splits = is_split_again or not flat_parts(word)[0][1]
                yield from self._tokens(variables.assignment(param.name), splits, param.name)
            elif not (param and param.name in variables.pool[1:]):
                yield _ListWord(word, is_split_again, holder, group)

    def _list(
        self, tokens: Sequence[_ListWord], form: ListForm, is_free: bool, is_text: bool = False
    ) -> ArgumentList:
        """With `is_text`, a program gets the whole list as one text, so it keeps its order."""
        drafts: list[_Grouping] = []
        for token in tokens:
            text, last = self._text(token), drafts[-1] if drafts else None
            frees = None if is_option(token.word) else self._programs.frees_options(token.word)
            if frees is None and text.endswith(".py") and not (last and _awaits_value(last)):
                frees = None if "=" in text else True
            name = _option_name(written_text(token.word), is_free and not _is_open(last, token))
            if frees is not None:
                drafts.append(_Grouping("", [token], Placing.PROGRAM))
                is_free = frees
            elif name and name not in ("-m", "-c") or name and is_free and form is ListForm.ARRAY:
                drafts.append(
                    _Grouping(name, [token], Placing.OPTION if is_free else Placing.FIXED)
                )
            elif last and text != "--" and not name and self._is_value(last, token):
                last.tokens.append(token)
            else:
                is_group = self._variables.is_group_read(token.word)
                if last and _awaits_value(last) and not is_group and not name:
                    last.placing = Placing.FIXED  # this may be its value after all
                drafts.append(_Grouping("", [token]))
                is_free &= text != "--"
        for draft in drafts if is_text else self._unsafe_to_move(drafts):
            if draft.placing is Placing.OPTION:
                draft.placing = Placing.FIXED
        self._loosen_groups(drafts)
        repeats: Counter[str] = Counter()
        arguments = []
        for draft in drafts:
            if draft.placing is Placing.PROGRAM:
                repeats.clear()
            repeats[option_identity(draft.name)] += 1
            arguments.append(self._argument(draft, repeats[option_identity(draft.name)]))
        return ArgumentList(tuple(arguments), form)

    def _text(self, token: _ListWord) -> str:
        param = lone_param(token.word)
        text = written_text(token.word)
        return self._variables.settings.get(param.name, text) if param else text

    def _unsafe_to_move(self, drafts: Sequence[_Grouping]) -> Iterator[_Grouping]:
        yield from (one for one in drafts if one.name and self._may_end_options(one))
        # Overrides stay in one run, and with an option such as `--cfg-options` that takes them.
        for pair in pairwise(one for one in drafts if one.name):
            flags = [one for one in pair if one.name.startswith("-")]
            yield from flags if len(flags) == 1 else ()
        # An option with several values may take all the words behind it, as `--opts` does.
        several = [one for one in drafts if one.name and one.tokens[2:]]
        ends_in_words = bool(drafts) and not drafts[-1].name and not self._is_group(drafts[-1])
        yield from (one for one in several if ends_in_words or one is drafts[-1])

    def _is_group(self, draft: _Grouping) -> bool:
        param = lone_param(draft.tokens[0].word)
        return (
            param is not None
            and self._variables.is_option_group(param.name)
            and param.name not in "@*"
        )

    def _may_end_options(self, option: _Grouping) -> bool:
        """Could its last word be a program or a subcommand, with options of its own?"""
        first, last = option.tokens[0], option.tokens[-1]
        name = self._text(last).rpartition("/")[2]
        if name.endswith((".py", ".sh")) or self._variables.job.rules.commands_named(name):
            return True
        is_in_row = not _starts_line(first.word.span) and self._text(last).isidentifier()
        return is_in_row and (len(option.tokens) > 2 or name in _SUBCOMMANDS)

    def _is_value(self, option: _Grouping, token: _ListWord) -> bool:
        if not _is_open(option, token, several=True) or is_option(token.word):
            return False
        if self._variables.is_group_read(token.word):
            param = lone_param(token.word)
            is_many = param is None or param.name in "@*" or param.index is not None
            holds_options = param is not None and self._variables.is_option_group(param.name)
            return (
                _awaits_value(option)
                and not (is_many or holds_options)
                and (_starts_line(option.tokens[0].word.span))
            )
        return not (
            option.tokens[1:]
            and self._text(token).startswith("-")
            and (not self._text(token)[1:2].isdigit())
        )

    def _loosen_groups(self, drafts: Sequence[_Grouping]) -> None:
        """Let options pass a variable that is known to repeat none of them."""
        held = {id(one): self._held(one) for one in drafts}
        counts = Counter(name for one in drafts for name in held[id(one)] or ())
        counts.update(option_identity(one.name) for one in drafts)
        for place, draft in enumerate(drafts):
            param = None if draft.name else lone_param(draft.tokens[0].word)
            if param is None or draft.placing is Placing.PROGRAM:
                continue
            before, names = drafts[place - 1] if place else None, held[id(draft)]
            after = next((one for one in drafts[place:] if one.name), None)
            follows_options = before and before.placing in (Placing.OPTION, Placing.GROUP)
            is_among = follows_options or after and after.placing is Placing.OPTION
            if is_among and names is not None and all(counts[name] == 1 for name in names):
                draft.placing = Placing.GROUP
            elif before and before.name and names is None and param.name not in "@*":
                before.placing = Placing.FIXED  # the variable may hold more values for it
            tokens = tokens_of(self._variables.index, param.name)
            spelled = (_option_name(written_text(one), True) for one in tokens)
            self.held_options.update(
                map(option_identity, filter(None, spelled if is_among else ()))
            )
            name = self._variables.pool_name if param.name in self._variables.pool else param.name
            self.operands[name] = self.operands.get(name, True) and draft.placing is Placing.GROUP

    def _held(self, draft: _Grouping) -> set[str] | None:
        """The options that a variable can hold, if it holds nothing else."""
        param = None if draft.name else lone_param(draft.tokens[0].word)
        if param is None or param.operator or param.name in self._variables.pool:
            return None
        index = self._variables.index
        writers = {one.node for one in index.of(param.name) if one.writes}
        if not writers or writers != set(index.assignments_to(param.name)):
            return None
        names: set[str] = set()
        for token in tokens_of(index, param.name):
            inner = lone_param(token)
            if inner and inner.name != param.name and self._variables.is_group_read(token):
                return None
            names.add(option_identity(_option_name(written_text(token), True)))
        is_group = self._variables.is_option_group(param.name)
        return names - {""} if is_group and not self._variables.is_seen(param.name) else None

    def _argument(self, draft: _Grouping, occurrence: int) -> Argument:
        first, last = draft.tokens[0], draft.tokens[-1]
        role = draft.name.strip("+-=") or _role_of(self._text(first))
        phrases = [self._phrase(one, role) for one in draft.tokens]
        if draft.name.endswith("="):
            phrases = [_without_start(phrases[0], len(draft.name))]
        elif draft.name:
            phrases = _joined_constants(phrases[1:])
        param = None if draft.name else lone_param(first.word)
        span = Span(first.word.span.source, first.word.span.start, last.word.span.end)
        return Argument(
            f"{draft.name} ({occurrence})" if draft.name and occurrence > 1 else draft.name,
            tuple(phrases),
            draft.placing,
            param.name if param and phrases[0].text is None else "",
            first.group,
            self._comments.around(span, first.holder.span.start),
        )

    def _phrase(self, token: _ListWord, role: str) -> Phrase:
        param = lone_param(token.word)
        if param and param.name in self._variables.pool:
            return computed(f"${{{self._variables.pool_name}[@]}}")
        read = self._phrases.split_again if token.is_split_again else self._phrases.word
        return read(token.word, role)


def _option_name(text: str, takes_overrides: bool) -> str:
    if found := _NAME.match(text):
        return found[0]
    key = override_key(text)
    return f"{key}=" if key and (takes_overrides or "." in key and "/" not in key) else ""


def _role_of(text: str) -> str:
    """A name for a field that stands for a word which is no option."""
    if text.endswith((".yaml", ".yml", ".json", ".toml")):
        return "config"
    if re.search(r"python[\d.]*\Z", text):
        return "python"
    return "program" if text.endswith(".py") else "command" if " " in text else "argument"


def _awaits_value(option: _Grouping) -> bool:
    return bool(option.name) and not option.name.endswith("=") and len(option.tokens) == 1


def _is_open(option: _Grouping | None, token: _ListWord, several: bool = False) -> bool:
    """Can the token be a value of the option, by where it stands?"""
    if option is None or not option.name or option.name.endswith("="):
        return False
    last = option.tokens[-1]
    is_same_line = last.word.span.last_line == token.word.span.line
    return last.holder is token.holder and is_same_line and (several or _awaits_value(option))


def _starts_line(span: Span) -> bool:
    return span.column - 1 == len(span.margin)


def _without_start(phrase: Phrase, length: int) -> Phrase:
    pieces = list(phrase.pieces)
    while length and isinstance(first := pieces[0], Constant):
        rest = first.text[length:]
        pieces[:1] = [replace(first, text=rest)] if rest else []
        length -= len(first.text) - len(rest)
    return replace(phrase, pieces=tuple(pieces))


def _joined_constants(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Several plain values as one that is split, so that a field can stand for any number."""
    found: list[Phrase] = []
    for is_plain, run in groupby(
        phrases, lambda one: one.text is not None and not one.needs_quotes
    ):
        first, *rest = run
        if not is_plain or not rest:
            found += [first, *rest]
            continue
        pieces: list[Piece] = list(first.pieces)
        for phrase in rest:
            pieces += [Constant(" "), *phrase.pieces]
        found.append(replace(first, pieces=tuple(pieces)))
    return found
