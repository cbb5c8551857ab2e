"""Removes the variables that served only the old launcher, once the port has left them idle."""

from collections.abc import Iterator

from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.option_words import is_whole_value, lone_param
from transpile.model.ir.values import NEVER
from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.launchers.launcher_plan import launcher_fix
from transpile.rewrite.ports.port_comments import MARK
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children, walk
from transpile.syntax.words import literal_text


def removals(original: Job, job: Job) -> Iterator[Fix]:
    """An emptied variable first leaves the commands, and then goes like any that nothing reads."""
    for name in dict.fromkeys(one.name for one in job.index.nodes_of(nodes.Assignment)):
        if _is_empty(job.index, name) and not _is_empty(original.index, name):
            spans = [_word_and_gap(job.index, one) for one in job.index.expansions_of(name)]
            if edits := [Edit(span, "") for span in spans if span]:
                reason = f"takes out ${name}, which held only words of the old launcher"
                yield launcher_fix("leftover", edits[0].span, reason, edits)
        if _is_read(original.index, name) and not _is_read(job.index, name):
            lines = [_own_lines(job, one) for one in job.index.assignments_to(name)]
            if all(lines) and _is_private(job, name):
                edits = [Edit(span, "") for span in lines if span]
                reason = f"removes {name}, which served only the old launcher"
                yield launcher_fix("leftover", edits[0].span, reason, edits)


def _is_empty(index: ScriptIndex, name: str) -> bool:
    def is_blank(value: nodes.Word | nodes.ArrayLiteral) -> bool:
        if isinstance(value, nodes.ArrayLiteral):
            return not value.elements
        text = literal_text(value)
        return text is not None and not text.strip()

    writes = [one.node for one in index.of(name) if one.writes]
    return all(isinstance(one, nodes.Assignment) and is_blank(one.value) for one in writes)


def _word_and_gap(index: ScriptIndex, param: nodes.Param) -> Span | None:
    """The text to delete, if the variable is a word that vanishes, and other words follow."""
    word, quoted = index.word_of(param)
    command = index.parents.get(word) if word else None
    if not isinstance(command, nodes.Simple) or word not in command.words[:-1]:
        return None
    is_list = param.index is not None and param.index.key.span.text == "@"
    alone = word.span.text in (param.span.text, f'"{param.span.text}"')
    following = command.words[command.words.index(word) + 1].span
    span = word.span._replace(end=following.start)
    is_gap = not span.text[len(word.span.text) :].strip(" \t\\\n")
    return span if alone and is_gap and is_whole_value(param) and (is_list or not quoted) else None


def _is_read(index: ScriptIndex, name: str) -> bool:
    """But for its own default, as in `A=${A:-1}`."""
    own = [one.span for one in index.assignments_to(name)]
    reads = (one.node.span for one in index.of(name) if not one.writes)
    return any(not any(span.contains(read) for span in own) for read in reads)


def _is_private(job: Job, name: str) -> bool:
    """Whether no program, and no other script, can see it."""
    seen, assignments = job.visibility, job.index.assignments_to(name)
    # Assigning to a variable that the caller exported reaches programs, but not so a default.
    keeps_inherited = all(_is_own_default(one) for one in assignments)
    if seen.any_name or name in seen.names:
        return False
    if job.rules.is_known_variable(name) and not (keeps_inherited or _is_empty(job.index, name)):
        return False
    exported = any(write.exported is not NEVER for write in job.writes_of(name))
    return not exported and not any(map(seen.is_seen_by_sourced_file, assignments))


def _is_own_default(assignment: nodes.Assignment) -> bool:
    param = lone_param(assignment.value) if isinstance(assignment.value, nodes.Word) else None
    return param is not None and param.name == assignment.name and param.operator in (":-", "-")


def _own_lines(job: Job, assignment: nodes.Assignment) -> Span | None:
    """Its lines, if they can go without emptying a block or orphaning a comment."""
    statement = job.index.parents[assignment]
    block = job.index.parents[statement]
    if not isinstance(block, nodes.Block) or block.commands[-1] is statement is block.commands[0]:
        return None
    does_more = any(
        isinstance(one, nodes.CommandSub | nodes.ArithAssign | nodes.Increment)
        or (isinstance(one, nodes.Param) and (one.name.isdigit() or "?" in one.operator))
        for one in walk(assignment)
    )
    others = [one for one in children(statement) if not one.span.text.startswith("-")]
    source, span = statement.span.source, statement.span
    rest = source.text[span.end :].partition("\n")[0]
    alone = span.column - 1 == len(span.margin) and rest.strip()[:1] in ("", "#")
    if does_more or others != [assignment] or not alone:
        return None
    first, end = span.line, span.end + len(rest) + 1
    while first > 1 and _is_remark(source.line_text(first - 1)):
        first -= 1
    if first < span.line:  # a comment goes along only if it can be about nothing else
        if not source.text.startswith("\n", end) or source.line_text(max(first - 1, 1)).strip():
            return None
        end += 1
    return span._replace(start=source.line_start(first), end=end)


def _is_remark(line: str) -> bool:
    return line.lstrip().startswith("#") and not line.lstrip().startswith(("#!", "#SBATCH", MARK))
