"""Which lines of an output stand for which lines of the original."""

from __future__ import annotations

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

from transpile.model.index.branch_tables import selection
from transpile.rewrite.edits import Rewritten
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.views.report.sheet import Link

_HELPERS = re.compile(r"\n+# Helpers\n+# ruff: noqa: E402\n")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WORD = re.compile(r"[\w.-]+")
_NAMED_ARGUMENT = re.compile(r"""\s*(\w+)="?\$\{?[0-9]+\}?"?\s*(?:#|$)""")
_FIRST_STRING = re.compile(r"""\s*\*?\(?f?["'][+~]*([\w.-]+)""")


def without_helpers(code: str) -> str:
    starts = [found.start() for found in _HELPERS.finditer(code)]
    return code[: starts[-1]] + "\n" if starts else code


def shell_links(state: Rewritten) -> list[Link]:
    """One for each line of the rewritten script that is not blank."""
    source = state.source
    lines = source.text.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    links = []
    for number, (line, start) in enumerate(zip(lines, starts, strict=False), 1):
        if line.strip():
            indent = len(line) - len(line.lstrip())
            span = state.original_span(Span(source, start + indent, start + len(line)))
            links.append(Link(span.line, span.last_line, number, number))
    return links


def python_links(state: Rewritten, draft: str, origins: Mapping[int, int], code: str) -> list[Link]:
    """Layout moves statements to other lines but keeps their order, which pairs the two texts."""
    before, after = _statements(without_helpers(draft)), _statements(code)
    traced = [
        (new, origins[old.lineno])
        for old, new in zip(before, after, strict=True)
        if old.lineno in origins
    ]
    script, lines = state.source.text.split("\n"), code.split("\n")
    links = list(_statement_links(state.job.script, _by_branch(state.job.script, traced, lines)))
    links += [inner for link in links for inner in _option_links(link, script, lines)]
    links += _table_links(state.job.script, after, traced)
    links += _argument_links(script, after)
    links += _comment_links(script, lines)
    moved = {link.output_first: link for link in shell_links(state)}
    return [
        link._replace(first=first.first, last=max(first.last, moved.get(link.last, first).last))
        for link in dict.fromkeys(links)
        if (first := moved.get(link.first))
    ]


def _statements(code: str) -> list[ast.stmt]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(_SURROGATE.sub("x", code))
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def _by_branch(
    script: nodes.Script, traced: list[tuple[ast.stmt, int]], code: list[str]
) -> list[tuple[ast.stmt, int]]:
    """Every `elif` carries the line of its `if` or `case`. Where they pair off, give its own."""
    later = {
        node.span.line: [one.span.line for one in node.branches[1:]]
        if isinstance(node, nodes.If)
        else [one.span.line for one in node.arms[1:] if one.patterns[-1].span.text != "*"]
        for node in walk(script)
        if isinstance(node, nodes.If | nodes.Case)
    }
    clauses = defaultdict(list)
    for statement, origin in traced:
        if code[statement.lineno - 1].lstrip().startswith("elif "):
            clauses[origin].append(statement)
    moved = {
        statement: line
        for origin, some in clauses.items()
        if len(some) == len(later.get(origin, ()))
        for statement, line in zip(some, later[origin], strict=True)
    }
    return [(statement, moved.get(statement, origin)) for statement, origin in traced]


def _statement_links(script: nodes.Script, traced: list[tuple[ast.stmt, int]]) -> Iterator[Link]:
    ends: dict[int, int] = {}
    for node in walk(script):
        if isinstance(node, nodes.Simple | nodes.Declaration | nodes.Pipeline):
            ends[node.span.line] = max(ends.get(node.span.line, 0), node.span.last_line)
            if "<<" in node.span.text:  # the text of a here-document lies below its command
                texts = (one.span.last_line for one in walk(node) if isinstance(one, nodes.Heredoc))
                ends[node.span.line] = max([ends[node.span.line], *texts])
    for statement, origin in traced:
        last = statement.end_lineno or statement.lineno
        if body := getattr(statement, "body", None):  # the header alone
            test = getattr(statement, "test", None) or getattr(statement, "iter", None)
            last = min(body[0].lineno, test.end_lineno) if test else statement.lineno
        yield Link(origin, ends.get(origin, origin), statement.lineno, last)


def _option_links(link: Link, script: list[str], code: list[str]) -> Iterator[Link]:
    """Inside a long command, an option that only one of its lines names."""
    if link.first == link.last:
        return
    places = defaultdict(set)
    for number in range(link.first, link.last + 1):
        for word in _WORD.findall(script[number - 1]):
            places[word].add(number)
    for number in range(link.output_first + 1, link.output_last + 1):
        found = _FIRST_STRING.match(code[number - 1])
        if found and len(places[found[1]]) == 1:
            (line,) = places[found[1]]
            yield Link(line, line, number, number)


def _table_links(
    script: nodes.Script, statements: list[ast.stmt], traced: list[tuple[ast.stmt, int]]
) -> Iterator[Link]:
    """A table's row stands for a branch of the `if` or `case` that became the look-up."""
    tables = {
        one.targets[0].id: one.value
        for one in statements
        if isinstance(one, ast.Assign) and one.col_offset == 0
        if isinstance(one.targets[0], ast.Name) and isinstance(one.value, ast.Dict)
    }
    choices = {
        node.span.line: found
        for node in (walk(script) if tables else ())
        if isinstance(node, nodes.If | nodes.Case) and (found := selection(node))
    }
    for statement, origin in traced:
        if origin not in choices or hasattr(statement, "body"):
            continue
        rows = {key: row.node.span for row in choices[origin].rows for key in row.keys}
        names = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
        for table in (tables[name] for name in names if name in tables):
            for key, value in zip(table.keys, table.values, strict=True):
                if isinstance(key, ast.Constant) and (span := rows.get(str(key.value))):
                    yield Link(span.line, span.last_line, key.lineno, value.end_lineno or 0)


def _argument_links(script: list[str], statements: list[ast.stmt]) -> Iterator[Link]:
    """`SIZE=$2` becomes the field `size` of `Args`."""
    fields = {
        ast.unparse(field.target): field.lineno
        for one in statements
        if isinstance(one, ast.ClassDef) and one.name == "Args"
        for field in one.body
        if isinstance(field, ast.AnnAssign)
    }
    for number, line in enumerate(script, 1):
        if (found := _NAMED_ARGUMENT.match(line)) and (field := fields.get(found[1].lower())):
            yield Link(number, number, field, field)


def _comment_links(script: list[str], code: list[str]) -> Iterator[Link]:
    places = defaultdict(list)
    for number, line in reversed(list(enumerate(script, 1))):
        if line.lstrip().startswith("#"):
            places[line.strip("# \t")].append(number)
    for number, line in enumerate(code, 1):
        if line.lstrip().startswith("#") and (found := places.get(line.strip("# \t"))):
            origin = found.pop()
            yield Link(origin, origin, number, number)
