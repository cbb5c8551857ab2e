"""Find the lines of a finished launcher for the origins in its tree.

Layout moves statements to other lines but keeps their order. So the typed tree, which has the
origins, pairs off with Python's own tree of the finished code, which has the lines.
"""

import ast
import io
import tokenize
import warnings
from collections.abc import Iterator, Sequence

from transpile.emit.python import tree as py
from transpile.emit.source_map import CodeMap, MappedLines


def map_lines(module: py.LauncherModule, has_helpers: bool, code: str) -> CodeMap:
    """`code` is the launcher after its layout."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        top = ast.parse(code).body
    body, docstring = module.body, top[0]
    name = module.main.symbol.name
    main = next(one for one in top if isinstance(one, ast.FunctionDef) and one.name == name)
    own = top[: top.index(main) + 1][-sum(map(py.is_code, body)) :]
    found = list(_paired(body, own))
    # One line, `# fmt: on`, stands between the directives and the docstring.
    first = docstring.lineno - 1 - len(module.directives)
    comments = [*module.directives, *_comments([*module.heading, *body])]
    lines = [*range(first, docstring.lineno - 1), *_comment_lines(code, docstring.lineno)]
    for comment, line in zip(comments, lines, strict=False):
        found += [MappedLines(comment.origin, line, line)] if comment.origin else []
    # The next comment is the helpers' title, below two blank lines.
    return CodeMap(found, lines[len(comments)] - 3 if has_helpers else None)


def _paired(suite: py.Suite, printed: Sequence[ast.stmt]) -> Iterator[MappedLines]:
    for statement, node in zip(filter(py.is_code, suite), printed, strict=False):
        if isinstance(statement, py.IfChain):
            yield from _paired_clauses(statement, [node])
        elif isinstance(statement, py.CompoundStatement):
            yield from _mapped(statement, getattr(node, "iter", getattr(node, "test", None)), node)
            blocks = [getattr(node, name, []) for name in ("body", "finalbody")]
            for (_, block), printed_block in zip(py.clauses_of(statement), blocks, strict=False):
                yield from _paired(block, printed_block)
        else:
            yield from _mapped(statement, node, node)
            yield from _rows(statement, node)


def _paired_clauses(chain: py.IfChain, rest: list[ast.stmt]) -> Iterator[MappedLines]:
    for clause in chain.clauses:
        if clause.test is None:
            yield from _paired(clause.body, rest)
        elif isinstance(node := rest[0], ast.If):
            yield from _mapped(clause if clause.origin else chain, node.test, node)
            yield from _paired(clause.body, node.body)
            rest = node.orelse


def _mapped(
    statement: py.StatementNode, end: ast.expr | ast.stmt | None, start: ast.stmt
) -> list[MappedLines]:
    last = end.end_lineno if end and end.end_lineno else start.lineno
    return [MappedLines(statement.origin, start.lineno, last)] if statement.origin else []


def _rows(statement: py.Statement, node: ast.stmt) -> Iterator[MappedLines]:
    """The items of the statement's displays and calls that have a line each."""
    displays = (one for one in ast.walk(node) if isinstance(one, ast.List | ast.Dict | ast.Call))
    long = [one for one in displays if one.lineno != one.end_lineno]
    printed = (_item_lines(one) for one in sorted(long, key=lambda one: one.lineno))
    for line in py.lines_in([statement]):
        for layout in _layouts(line):
            items = next((one for one in printed if len(one) == len(layout.rows)), [])
            for row, (first, last) in zip(layout.rows, items, strict=False):
                yield from [MappedLines(row.origin, first, last)] if row.origin else []


def _layouts(nodes: list[py.Expr]) -> list[py.RowLayout]:
    holders = (one for one in nodes if isinstance(one, py.Display | py.FunctionCall))
    return [one.layout for one in holders if one.layout]


def _item_lines(display: ast.List | ast.Dict | ast.Call) -> list[tuple[int, int]]:
    if isinstance(display, ast.Call):
        values = [] if display.args else [one.value for one in display.keywords]
    else:
        values = display.elts if isinstance(display, ast.List) else display.values
    return [(one.lineno, one.end_lineno or one.lineno) for one in values]


def _comments(suite: py.Suite) -> Iterator[py.OwnLineComment]:
    """Those on lines of their own, in order."""
    for statement in suite:
        if isinstance(statement, py.CommentLine):
            yield py.OwnLineComment(statement.text, statement.origin)
        for line, block in py.clauses_of(statement):
            for layout in _layouts(py.nodes_of(line)):
                yield from (*(one for row in layout.rows for one in row.above), *layout.below)
            yield from _comments(block)


def _comment_lines(code: str, after: int) -> Iterator[int]:
    """The lines that hold a comment and nothing else."""
    last_code_line = 0
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type != tokenize.COMMENT:
            last_code_line = token.end[0]
        elif token.start[0] > max(after, last_code_line):
            yield token.start[0]
