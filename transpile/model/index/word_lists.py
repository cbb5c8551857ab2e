"""How strings that stand for a list of words, such as `ARGS="--lr 1e-4"`, are built and read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.option_words import (
    BLANKS,
    assigned_tokens,
    flat_parts,
    is_option,
    lone_param,
    written_text,
)
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name


@dataclass(frozen=True)
class ReadSite:
    """Where an expansion stands."""

    read: n.Node
    word: n.Word
    quoted: bool
    holder: n.Node  # of the word: a command, an assignment, an array's element, ...

    @property
    def command(self) -> str | None:
        """The name of the command that it is a word of."""
        return command_name(self.holder) if isinstance(self.holder, n.Simple) else None

    @property
    def is_command(self) -> bool:
        return isinstance(self.holder, n.Simple) and self.holder.words[0] is self.word

    @property
    def is_split(self) -> bool:
        """Is it unquoted and a whole word, in a place where bash splits words?"""
        in_list = isinstance(self.holder, n.Simple | n.For | n.Element)
        return in_list and not self.quoted and len(self.word.parts) == 1

    @property
    def stands_apart(self) -> bool:
        """Is there a blank, or the end of the word, on each side?"""
        parts = [part for part, _ in flat_parts(self.word) if getattr(part, "text", True)]
        texts = [one.text if isinstance(one, n.Literal | n.Quoted) else "\0" for one in parts]
        place = next(place for place, part in enumerate(parts) if part is self.read)
        before, after = "".join(texts[:place]), "".join(texts[place + 1 :])
        return before[-1:] in BLANKS and after[:1] in BLANKS


def site_of(index: ScriptIndex, read: n.Node) -> ReadSite | None:
    """None outside a word, as in a here-document."""
    word, quoted = index.word_of(read)
    return ReadSite(read, word, quoted, index.parents[word]) if word else None


def tokens_of(index: ScriptIndex, name: str) -> list[n.Word]:
    """The words of all assignments to a variable."""
    return [token for one in index.assignments_to(name) for token in assigned_tokens(one)]


def holds_file_text(index: ScriptIndex, name: str) -> bool:
    """Does a whole file go into the variable, by `$(cat FILE)` or `$(<FILE)` at any remove?"""
    pending, seen = [name], {name}
    while pending:
        for assignment in index.assignments_to(pending.pop()):
            if any(map(_prints_a_file, walk(assignment))):
                return True
            new = {one.name for one in index.inside(assignment)} - seen
            pending += new
            seen |= new
    return False


def _prints_a_file(node: n.Node) -> bool:
    return isinstance(node, n.CommandSub) and any(
        isinstance(one, n.Simple) and (command_name(one) == "cat" or not one.words)
        for one in node.body.commands
    )


def word_list_names(index: ScriptIndex) -> list[str]:
    """Strings that hold options or a command, and those built from them. A path is neither."""
    strings = [
        name
        for name in dict.fromkeys(one.name for one in index.nodes_of(n.Assignment))
        if all(isinstance(one.value, n.Word) for one in index.assignments_to(name))
    ]
    pending, built_from = [], defaultdict(list)
    for name in strings:
        tokens = tokens_of(index, name)
        sites = filter(None, (site_of(index, read) for read in index.expansions_of(name)))
        several = len(tokens) > len(index.assignments_to(name))
        if any(map(is_option, tokens)) or (several and any(one.is_command for one in sites)):
            pending.append(name)
        for param in filter(None, map(lone_param, tokens)):
            built_from[param.name].append(name)
    found = set()
    while pending:
        found.add(name := pending.pop())
        pending += built_from.pop(name, [])
    return [name for name in strings if name in found]


def appends_whole_words(assignments: Sequence[n.Assignment]) -> bool:
    """Does each `+=` among a variable's assignments start a new word?"""
    texts = {one: written_text(one.value) for one in assignments if isinstance(one.value, n.Word)}
    closed = all(text[-1:] in BLANKS for text in texts.values())
    return closed or all(text[:1] in BLANKS for one, text in texts.items() if one.append)
