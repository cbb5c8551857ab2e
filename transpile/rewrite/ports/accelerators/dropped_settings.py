"""Taking settings out of a script so that the rest still runs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from transpile.model.index.places import statement_at
from transpile.model.ir.values import NEVER
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.stale_comments import comments_above
from transpile.rewrite.ports.accelerators.text_settings import command_cut
from transpile.rewrite.ports.accelerators.wording import series
from transpile.rewrite.ports.port_comments import comment_above
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children, walk
from transpile.syntax.words import command_name


class Drop(NamedTuple):
    """A command, some words of one, or a stretch of text, which `filler` replaces."""

    rule: str
    parts: tuple[nodes.Node, ...] | Span
    reason: str
    filler: str = ""
    shown: str = ""  # what the comment quotes, if not all that is cut
    unread: str = ""  # the variable that ends the reason, where others may be listed with it

    @property
    def span(self) -> Span:
        if isinstance(self.parts, Span):
            return self.parts
        return self.parts[0].span._replace(end=self.parts[-1].span.end)


def drop_fixes(context: PortContext, drops: Iterable[Drop]) -> Iterator[Fix]:
    """One fix for each statement, since its comments all go to one place."""
    groups: dict[object, list[Drop]] = {}
    gone: set[nodes.Node] = set()
    for drop in _without_emptied_variables(context, _outermost(drops)):
        groups.setdefault(statement_at(context.script, drop.span), []).append(drop)
        gone.update(() if isinstance(drop.parts, Span) else drop.parts)
    for node in list(gone):
        holder = context.index.parents[node]
        assigns_only = isinstance(holder, nodes.Simple) and not holder.words
        is_setting = assigns_only or isinstance(holder, nodes.Declaration)
        if is_setting and gone.issuperset(children(holder)):
            gone.add(holder)
    gone.update([one for one in groups if isinstance(one, nodes.AndOr) and _is_idle(one, gone)])
    whole = [one for one in groups if isinstance(one, nodes.Node) and one in gone]
    whole = [one for one in whole if _ends_line(one.span)]
    remarks: dict[object, list[Edit | None]] = {}
    for run in _runs(context, {one: groups[one] for one in whole}):
        every = [drop for statement in run for drop in groups[statement]]
        texts = [f"dropped, as {reason}" for reason in _by_reason(every)]
        remarks[run[0]] = [comment_above(context.script, run[0].span, text) for text in texts]
    for statement, group in groups.items():
        if isinstance(statement, nodes.Node) and statement in whole:
            edits = [_commented_out(context, statement, gone)]
        else:
            texts = [f"dropped {cut}, as {reason}" for reason, cut in _by_reason(group).items()]
            remarks[statement] = [comment_above(context.script, group[0].span, t) for t in texts]
            edits = _cut(context, group, gone)
        reason = "; ".join(dict.fromkeys(drop.reason for drop in group))
        edits = [*filter(None, remarks.get(statement, ())), *edits]
        at = group[0].span
        yield Fix(group[0].rule, tuple(edits), reason, safe=False, at=at, effect="dropped")


def _is_idle(chain: nodes.AndOr, gone: set[nodes.Node]) -> bool:
    """Whether only tests are left of it, as of `[ -n "$DEBUG" ] && export NCCL_DEBUG=INFO`."""
    left = [one for one in chain.commands if one not in gone]
    has_effect = any(
        isinstance(part, nodes.CommandSub)
        or (isinstance(part, nodes.Param) and part.operator in ("=", ":=", "?", ":?"))
        for one in left
        for part in walk(one)
    )
    return all(map(_is_test, left)) and not has_effect


def _is_test(command: nodes.Node) -> bool:
    if isinstance(command, nodes.Simple):
        return command_name(command) in ("[", "test")
    return isinstance(command, nodes.Conditional)


def _outermost(drops: Iterable[Drop]) -> list[Drop]:
    """In the order of the text, without those that another one takes along."""
    found: list[Drop] = []
    for drop in sorted(drops, key=lambda one: (one.span.start, -one.span.end)):
        if not (found and found[-1].span.contains(drop.span)):
            found.append(drop)
    return found


def _by_reason(drops: Sequence[Drop]) -> dict[str, str]:
    """Each reason, with what is dropped for it. Those that differ only in a name become one."""
    groups: dict[str, list[Drop]] = {}
    for drop in drops:
        groups.setdefault(drop.reason.removesuffix(drop.unread), []).append(drop)
    return {
        start + series((one.unread for one in group), "or"): series(map(_quoted, group))
        for start, group in groups.items()
    }


def _quoted(drop: Drop) -> str:
    text = (drop.shown or drop.span.text).replace("\\\n", "").replace('\\"', '"')
    return f"`{' '.join(text.split())}`"


def _runs(context: PortContext, drops: dict[nodes.Node, list[Drop]]) -> list[list[nodes.Node]]:
    """Statements with one reason and only comments between them, which share the port's."""
    causes = {one: {d.reason.removesuffix(d.unread) for d in its} for one, its in drops.items()}
    runs = [[one] for one in drops][:1]
    for above, below in pairwise(drops):
        top = below.span.line - len(comments_above(context, below.span))
        if top == above.span.last_line + 1 and causes[above] == causes[below]:
            runs[-1].append(below)
        else:
            runs.append([below])
    return runs


def _without_emptied_variables(context: PortContext, drops: list[Drop]) -> list[Drop]:
    """A variable that held only what is dropped goes as a whole, and its uses go with it."""
    emptied: dict[str, dict[nodes.Assignment, list[Drop]]] = {}
    for setting in context.index.nodes_of(nodes.Assignment):
        inside = [one for one in drops if setting.value.span.contains(one.span)]
        if inside and not _rest(setting.value.span, inside).strip("\"'() \t\n\\;"):
            emptied.setdefault(setting.name, {})[setting] = inside
    for name, cuts in emptied.items():
        if (uses := _uses(context, name, cuts)) is not None:
            whole = [
                Drop(its[0].rule, (one,), "; ".join(_by_reason(its))) for one, its in cuts.items()
            ]
            drops = [*drops, *whole, *uses]
    return _outermost(drops)


def _rest(text: Span, cuts: list[Drop]) -> str:
    bounds = [text.start, *(at for one in cuts for at in (one.span.start, one.span.end)), text.end]
    return "".join(text.source.text[a:b] for a, b in zip(bounds[::2], bounds[1::2], strict=True))


def _uses(
    context: PortContext, name: str, cuts: dict[nodes.Assignment, list[Drop]]
) -> list[Drop] | None:
    """How to drop each use of a variable; None if it has to stay."""
    index, writes, reads = context.index, context.job.writes_of(name), context.job.reads_of(name)
    if any(one.node not in cuts or one.exported is not NEVER for one in writes):
        return None
    if name in index.read_in_text or not all(context.may_edit(one.span) for one in reads):
        return None
    last_cuts = [inside[-1] for inside in cuts.values()]
    rule, reason = last_cuts[0].rule, f"nothing is left of {name}"
    is_command = any(one.filler for one in last_cuts)
    found = []
    for param in index.expansions_of(name):
        word, _ = index.word_of(param)
        holder = index.parents[word] if word else None
        if param.operator or word is None:
            return None
        if word.span.text.strip('"') != param.span.text:
            cut = command_cut(param.span) if is_command else (param.span, "")
            if cut is None:
                return None
            found.append(Drop(rule, cut[0], reason, cut[1], param.span.text))
        elif isinstance(holder, nodes.Simple) and holder.words[-1] is not word and not is_command:
            found.append(Drop(rule, (word,), reason))
        elif isinstance(holder, nodes.Simple) and _only_runs(holder, word):
            found.append(Drop(rule, (holder,), reason))
        else:
            return None
    return found


def _only_runs(command: nodes.Simple, word: nodes.Word) -> bool:
    return [one.span.text for one in command.words if one is not word] in ([], ["eval"])


def without_words(context: PortContext, words: Sequence[nodes.Node]) -> list[Edit]:
    """Delete words, each with the blanks and line continuations on one side of it."""
    spans = []
    for word in words:
        siblings = children(context.index.parents[word])
        index = siblings.index(word)
        span = word.span
        if any(one not in words for one in siblings[index + 1 :]):
            gap = span._replace(start=span.end, end=siblings[index + 1].span.start)
            span = span if gap.text.strip(" \t\n\\") else span._replace(end=gap.end)
        elif index:
            gap = span._replace(start=siblings[index - 1].span.end, end=span.start)
            span = span if gap.text.strip(" \t\n\\") else span._replace(start=gap.start)
        spans.append(span)
    return [Edit(span, "") for span in spans]


def _ends_line(span: Span) -> bool:
    rest = span.source.text[span.end :].partition("\n")[0].strip().removeprefix(";").lstrip()
    return not rest or rest.startswith("#")


def _commented_out(context: PortContext, statement: nodes.Node, gone: set[nodes.Node]) -> Edit:
    margin = statement.span.margin
    text = "# " + statement.span.text.replace(f"\n{margin}", "\n").replace("\n", f"\n{margin}# ")
    *earlier, last = children(context.index.parents[statement])
    staying = [one for one in earlier if one not in gone]
    # A block must keep a command, and must not begin to fail.
    is_top = context.index.parents[statement] is context.script.body
    if statement is last and (_may_fail(context, staying[-1]) if staying else not is_top):
        indent = statement.span.source.line_text(statement.span.line)[: statement.span.column - 1]
        rest = statement.span.source.text[statement.span.end :].partition("\n")[0]
        whole = statement.span._replace(end=statement.span.end + len(rest))
        return Edit(whole, f"{text}{rest}\n{indent}:")
    return Edit(statement.span, text)


def _may_fail(context: PortContext, command: nodes.Node) -> bool:
    """Whether its status would matter, were it the last of its block."""
    if isinstance(command, nodes.Declaration):
        return False
    if not isinstance(command, nodes.Simple) or _is_test(command):
        return True
    if context.index.enclosing(command, nodes.Function):  # its caller may test the status
        runs_one = any(isinstance(one, nodes.CommandSub) for one in walk(command))
        return command_name(command) != "echo" if command.words else runs_one
    return any(one.call.outermost.node is command for one in context.launches)


def _cut(context: PortContext, group: Sequence[Drop], gone: set[nodes.Node]) -> list[Edit]:
    edits, words = [], []
    for drop in group:
        if isinstance(drop.parts, Span):
            edits.append(Edit(drop.parts, drop.filler))
            continue
        for part in drop.parts:
            whole = context.index.parents[part] if context.index.parents[part] in gone else part
            if isinstance(whole, nodes.Simple | nodes.Declaration | nodes.AndOr | nodes.If):
                edits.append(Edit(whole.span, ":"))
            else:
                words.append(part)
    return [*dict.fromkeys(edits), *without_words(context, words)]
