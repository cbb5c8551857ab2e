"""Methods of `str` in place of the helpers for patterns, where the pattern is plain text."""

from transpile.emit.python import tree as py
from transpile.emit.python.lower.words.word_text import GLOB_SYNTAX


def split_for_trim(node: py.Expr) -> py.Expr | None:
    """`trim_start(path, "*/", longest=True)` is `path.rsplit("/", 1)[-1]`."""
    if not (arguments := py.call_arguments(node, "trim_start", "trim_end")):
        return None
    text, pattern, *longest = arguments
    from_start, shape = py.is_call_of(node, "trim_start"), pattern.constant or ""
    star, mark = (shape[:1], shape[1:]) if from_start else (shape[-1:], shape[:-1])
    if star != "*" or not mark or GLOB_SYNTAX.search(mark):
        return None
    cut = "rsplit" if from_start == bool(longest) else "split"
    return py.Indexing(
        py.method(text, cut, py.string(mark), py.number(1)), py.number(-1 if from_start else 0)
    )


def replace_for_substitute(node: py.Expr) -> py.Expr | None:
    """`substitute(name, "-", "_", every=True)` is `name.replace("-", "_")`."""
    if not (arguments := py.call_arguments(node, "substitute")):
        return None
    text, pattern, new, *mode = arguments
    is_plain = pattern.constant and not GLOB_SYNTAX.search(pattern.constant)
    if not is_plain or mode not in ([], [py.Keyword("every", py.TRUE)]):
        return None
    return py.method(text, "replace", pattern, new, *([] if mode else [py.number(1)]))
