import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.lint.checks.flow._comparisons import comparisons
from transpile.lint.checks.variables._unused_variables import (
    is_exported,
    unread_variables,
)
from transpile.lint.similar_names import likeness
from transpile.model.index.messages import takes_prose
from transpile.model.ir.values import Text, outer_leaves
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

_BRACED = re.compile(r"(?<![$%{\\@^-])\{([A-Za-z_]\w*)\}(?!\})")
_BARE = re.compile(r"(?<![^\s=/])([A-Z][A-Z0-9_]+)(?![^\s/])")
_NUMERIC = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


@rule("missing-dollar", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable's name stands where its value was meant.

    `--lr LR`, `{ROOT}/data` and `[ MODE = fast ]` use the name itself as text, and `$(ROOT)` runs
    it as a command. Write `${NAME}`.
    """
    places = [
        *_run_as_commands(context),
        *_in_tests(context),
        *_in_text(context),
        *_in_options(context),
    ]
    for span, (name, effect) in dict(places).items():
        yield Finding(
            span,
            f"`{span.text}` {effect}, and not the value of {name}",
            f"write `${{{name}}}`",
            tuple(
                Label(one.span, f"{name} is set here") for one in context.job.writes_of(name)[:1]
            ),
            repair=Repair.of(Edit(span, f"${{{name}}}")),
        )


_Places = Iterator[tuple[Span, tuple[str, str]]]


def _is_set(context: LintContext, name: str, ahead_of: Span) -> bool:
    writes = context.job.writes_of(name)
    return any(
        one.span.source is not context.source
        or one.span.start < ahead_of.start
        and not (one.kind != "loop" and one.span.contains(ahead_of))
        for one in writes
    )


def _run_as_commands(context: LintContext) -> _Places:
    for node in context.index.nodes_of(nodes.CommandSub):
        name = node.body.span.text
        if node.backticks or name in context.index.functions or not name.isidentifier():
            continue
        # `date=$(date)` and the like have the names of programs.
        is_variable = name.isupper() or ("_" in name and not context.job.has_unread_source)
        if is_variable and (
            _is_set(context, name, node.span)
            or name == "PWD"
            or (name.isupper() and context.rules.is_known_variable(name))
        ):
            yield node.span, (name, "is the output of a command")


def _in_tests(context: LintContext) -> _Places:
    index = context.index
    for node in (
        *index.named("[", "test"),
        *index.nodes_of(nodes.BinaryTest),
        *index.nodes_of(nodes.UnaryTest),
    ):
        for test in comparisons(node) if index.is_own(node) else ():
            is_numeric = test.operator in _NUMERIC
            if test.operator == "-v" or (is_numeric and isinstance(node, nodes.BinaryTest)):
                continue  # these take names
            words = [one for one in (test.left, test.right) if one]
            if is_numeric or (test.operator and None not in map(literal_text, words)):
                for word in words:
                    name = literal_text(word) or ""
                    is_file = test.right is None and test.operator not in ("-n", "-z")
                    if _is_set(context, name, word.span) and (name.isupper() or not is_file):
                        yield _without_quotes(word.span, name), (name, "is plain text")


def _without_quotes(span: Span, text: str) -> Span:
    start = span.start + max(span.text.find(text), 0)
    return span._replace(start=start, end=min(start + len(text), span.end))


def _in_text(context: LintContext) -> _Places:
    """A name in braces. Programs fill in such fields too, but seldom under a variable's name."""
    index = context.index
    for part in index.nodes_of(nodes.Literal):
        for found in _BRACED.finditer(part.span.text) if "{" in part.text else ():
            name, start = found[1], part.span.start
            span = Span(context.source, start + found.start(), start + found.end())
            if not _is_set(context, name, span) or context.source.text[span.start - 1] in "$\\":
                continue
            if index.enclosing(part, nodes.Heredoc) or isinstance(
                index.parents[index.parents[part]], nodes.Param
            ):
                continue
            if not takes_prose(index.enclosing(part, nodes.Simple)):
                yield span, (name, "is plain text")


def _in_options(context: LintContext) -> _Places:
    """A bare name as a program's value, or as a part of a path."""
    for option, launches in context.options.items():
        program = launches[0].program
        if option.kind not in ("flag", "override") or option.value is None:
            continue
        is_programs = (
            program is not None
            and option in program.options
            and program.kind in ("python", "module")
        )
        for leaf in outer_leaves(option.value.value):
            if not isinstance(leaf, Text) or not (place := context.own_span(leaf.span)):
                continue
            for name in _BARE.findall(leaf.text):
                is_whole = name == option.text
                if not _is_set(context, name, place) or name not in place.text:
                    continue
                is_unused = name in context.once(unread_variables) and not is_exported(
                    context, name
                )
                is_its_own = (
                    is_whole
                    and likeness(option.name.rpartition(".")[2], name) >= 0.5
                    and "env" not in option.name
                )
                if (
                    is_unused
                    or is_its_own
                    or (is_programs and "_" in name and not is_exported(context, name))
                ):
                    yield _without_quotes(place, name), (name, "is plain text")
