import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.lint.checks.variables._unused_variables import (
    is_dropped,
    is_exported,
)
from transpile.lint.similar_names import likeness
from transpile.model.index.comparisons import comparisons
from transpile.model.index.mentions import NUMERIC_TESTS
from transpile.model.index.messages import takes_prose
from transpile.model.ir.values import Text, outer_leaves
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name, literal_text

_BRACED = re.compile(r"(?<![$%{\\@^-])\{([A-Za-z_]\w*)\}(?!\})")
_FOLDER = re.compile(r"""(?<![^\s="'<>])([A-Z][A-Z0-9]*_[A-Z0-9_]+|[A-Z]{4,})(?=/)""")
_TAKE_PATHS = "mkdir cd cp mv rm source tee bash python python3 eval".split()

_Places = Iterator[tuple[Span, str]]


@rule("missing-dollar", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable's name stands where its value was meant.

    `--lr LR`, `{ROOT}/data`, `mkdir OUT_DIR` and `[ MODE = fast ]` use the name itself as text,
    and `$(ROOT)` runs it as a command. Write `${NAME}`.
    """
    finders = (_run_as_commands, _in_tests, _in_text, _as_paths, _in_options)
    places = dict(place for finder in finders for place in finder(context))
    for span, name in places.items():
        effect = "the output of a command" if span.text.startswith("$") else "plain text"
        writes = context.job.writes_of(name)
        yield Finding(
            span,
            f"`{span.text}` is {effect}, and not the value of {name}",
            f"write `${{{name}}}`",
            tuple(Label(one.span, f"{name} is set here") for one in writes[:1]),
            repair=Repair.of(Edit(span, f"${{{name}}}")),
        )


def _is_set(context: LintContext, name: str, place: Span) -> bool:
    """Has the variable a value by then?"""
    for write in context.job.writes_of(name):
        end = write.span.start if write.kind == "loop" else write.span.end
        if write.span.source is not context.source or end <= place.start:
            return True
    return False


def _narrowed(span: Span, name: str) -> Span:
    start = span.start + max(span.text.rfind(name), 0)
    return span._replace(start=start, end=min(start + len(name), span.end))


def _run_as_commands(context: LintContext) -> _Places:
    for node in context.index.nodes_of(nodes.CommandSub):
        name = node.body.span.text
        if node.backticks or name in context.index.functions or not name.isidentifier():
            continue
        if name.isupper() and (name == "PWD" or context.rules.is_known_variable(name)):
            yield node.span, name
        # `date` may be both a variable and a program.
        elif name.isupper() or ("_" in name and not context.job.has_unread_source):
            if _is_set(context, name, node.span):
                yield node.span, name


def _in_tests(context: LintContext) -> _Places:
    index = context.index
    tests = (*index.nodes_of(nodes.BinaryTest), *index.nodes_of(nodes.UnaryTest))
    for node in filter(index.is_own, (*index.named("[", "test"), *tests)):
        for test in comparisons(node):
            is_numeric = test.operator in NUMERIC_TESTS
            if test.operator == "-v" or (is_numeric and isinstance(node, nodes.BinaryTest)):
                continue  # these take names
            words = {word: literal_text(word) for word in (test.left, test.right) if word}
            if None in words.values() and not is_numeric:
                continue
            is_file = test.right is None and test.operator not in ("-n", "-z")
            for word, name in words.items():
                if name and _is_set(context, name, word.span) and (name.isupper() or not is_file):
                    yield _narrowed(word.span, name), name


def _in_text(context: LintContext) -> _Places:
    """A name in braces, or one in capitals at the head of a path."""
    index, text = context.index, context.source.text
    for part in index.nodes_of(nodes.Literal):
        if "{" not in part.text and "/" not in part.text:
            continue
        start, end = part.span.start, part.span.end
        for found in (*_BRACED.finditer(text, start, end), *_FOLDER.finditer(text, start, end)):
            span = Span(context.source, *found.span())
            if not _is_set(context, found[1], span) or index.enclosing(part, nodes.Heredoc):
                continue
            command = index.enclosing(part, nodes.Simple)
            if not takes_prose(command) and not index.enclosing(part, nodes.Param):
                yield span, found[1]


def _as_paths(context: LintContext) -> _Places:
    """A name in capitals as a whole file name, or as the value of another variable."""
    index = context.index
    commands = filter(index.is_own, index.named(*_TAKE_PATHS))
    words = [word for one in commands for word in _operands(one)]
    words += [one.target for one in index.nodes_of(nodes.Redirect) if "<<" not in one.operator]
    words += [one.words[0] for one in index.nodes_of(nodes.For) if one.words and not one.words[1:]]
    for word in words:
        name = literal_text(word) or ""
        if name.isupper() and _is_set(context, name, word.span):
            yield _narrowed(word.span, name), name
    for assignment in index.nodes_of(nodes.Assignment):
        value = assignment.value
        name = (literal_text(value) if isinstance(value, nodes.Word) else None) or ""
        if "_" in name and name.isupper() and _is_set(context, name, value.span):
            if not _names_variables(context):
                yield _narrowed(value.span, name), name


def _operands(command: nodes.Simple) -> tuple[nodes.Word, ...]:
    """For an interpreter, only the program."""
    is_interpreter = (command_name(command) or "").startswith(("python", "bash", "source"))
    return command.words[1:2] if is_interpreter else command.words[1:]


def _names_variables(context: LintContext) -> bool:
    """`${!name}` and `export $name=1` take a variable's name as a value."""
    index = context.index
    computed = (item for one in index.declarations for item in one.items)
    return any(one.prefix == "!" for one in index.nodes_of(nodes.Param)) or any(
        isinstance(item, nodes.Word) and literal_text(item) is None for item in computed
    )


def _in_options(context: LintContext) -> _Places:
    """A name as the whole value of an option."""
    for option in context.options:
        name, value = option.text or "", option.value
        if option.kind not in ("flag", "override") or value is None:
            continue
        if not (name.isupper() or ("_" in name and is_dropped(context, name))):
            continue
        spans = (leaf.span for leaf in outer_leaves(value.value) if isinstance(leaf, Text))
        place = context.own_span(*spans)
        if place is None or name not in place.text or not _is_set(context, name, place):
            continue
        is_its_own = likeness(option.name.rpartition(".")[2], name) >= 0.5
        is_private = "_" in name and not is_exported(context, name)
        takes_names = re.search(r"(?i)env|export|var|\A-[xev]\Z", option.spelling) is not None
        if not takes_names and (is_dropped(context, name) or is_its_own or is_private):
            yield _narrowed(place, name), name
