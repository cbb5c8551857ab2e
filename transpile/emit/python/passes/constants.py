"""Move the settings that open a paragraph of `main` to the top of the file."""

from collections import Counter

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variable_scopes import Variables

_MOST_MOVED_COMMENTS = 3


def hoist_constants(module: py.LauncherModule, variables: Variables) -> None:
    writes = Counter(name.symbol for name in py.names_in(module.body) if name.written)
    allowed = {
        symbol
        for symbol, one in variables.by_symbol.items()
        if one.kind in (Kind.STR, Kind.INT) and writes[symbol] == 1
    } - module.read_first
    kept: py.Suite = []
    bash_reads_globals = False  # from then on, a sourced file would see a hoisted value too early
    comment_stays_above = False
    for paragraph in _paragraphs(module.main.body):
        bash_reads_globals = bash_reads_globals or _shares_globals(paragraph)
        constants = {} if bash_reads_globals else _constants(paragraph, allowed, module.upper_case)
        count = max(constants.values(), default=0)
        start, rest = paragraph[:count], paragraph[count:]
        is_whole = not py.has_code(rest)
        comments = sum(isinstance(one, py.CommentLine) for one in start)
        reorders_comments = comments > _MOST_MOVED_COMMENTS and comment_stays_above
        if len(constants) >= (1 if is_whole else 2) and not reorders_comments:
            module.upper_case |= constants.keys()
            module.constants += start
            paragraph = [py.BlankLine(), *rest]
        kept += paragraph
        comment_stays_above |= any(isinstance(one, py.CommentLine) for one in paragraph)
    module.main.body = kept
    module.constants += [
        py.Assign(py.write_to(symbol), py.NONE) for symbol in module.never_assigned
    ]
    module.globals |= module.upper_case


def _shares_globals(suite: py.Suite) -> bool:
    """Does it hand the launcher's globals to bash?"""
    return any(py.FixedName("globals") in line for line in py.lines_in(suite))


def _paragraphs(suite: py.Suite) -> list[py.Suite]:
    """Stretches between blank lines. Comments belong to the code that follows them."""
    found: list[py.Suite] = [[]]
    for statement in suite:
        if isinstance(statement, py.BlankLine) and py.has_code(found[-1]):
            found.append([])
        found[-1].append(statement)
    return found


def _constants(
    paragraph: py.Suite, allowed: set[py.PythonSymbol], hoisted: set[py.PythonSymbol]
) -> dict[py.PythonSymbol, int]:
    """The constants that open a paragraph, each with the place after its statement."""
    found: dict[py.PythonSymbol, int] = {}
    for place, statement in enumerate(paragraph, 1):
        if not py.is_code(statement):
            continue
        if not (isinstance(statement, py.Assign) and statement.may_be_constant):
            break
        target, *reads = (name.symbol for name in py.names_in([statement]))
        settled = all(one in found or one in hoisted for one in reads)
        if target not in allowed or not settled or py.helpers_in([statement]):
            break
        found[target] = place
    return found
