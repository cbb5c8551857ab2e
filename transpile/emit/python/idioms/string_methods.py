"""Methods of `str` in place of the helpers for patterns, where the pattern is plain text."""

from __future__ import annotations

from transpile.emit.python.lower.words.word_text import GLOB_SYNTAX
from transpile.emit.python.tree.builders import TRUE, method, number, string
from transpile.emit.python.tree.expressions import (
    Expr,
    Indexing,
    Keyword,
    call_arguments,
    is_call_of,
)


def split_for_trim(node: Expr) -> Expr | None:
    """`trim_start(path, "*/", longest=True)` is `path.rsplit("/", 1)[-1]`."""
    if not (arguments := call_arguments(node, "trim_start", "trim_end")):
        return None
    text, pattern, *longest = arguments
    from_start, shape = is_call_of(node, "trim_start"), pattern.constant or ""
    star, mark = (shape[:1], shape[1:]) if from_start else (shape[-1:], shape[:-1])
    if star != "*" or not mark or GLOB_SYNTAX.search(mark):
        return None
    cut = "rsplit" if from_start == bool(longest) else "split"
    return Indexing(method(text, cut, string(mark), number(1)), number(-1 if from_start else 0))


def replace_for_substitute(node: Expr) -> Expr | None:
    """`substitute(name, "-", "_", every=True)` is `name.replace("-", "_")`."""
    if not (arguments := call_arguments(node, "substitute")):
        return None
    text, pattern, new, *mode = arguments
    is_plain = pattern.constant and not GLOB_SYNTAX.search(pattern.constant)
    if not is_plain or mode not in ([], [Keyword("every", TRUE)]):
        return None
    return method(text, "replace", pattern, new, *([] if mode else [number(1)]))
