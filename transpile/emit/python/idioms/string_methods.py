"""Methods of `str` in place of the helpers for patterns, where the pattern is plain text."""

from transpile.emit.python import tree as py
from transpile.emit.python.lower.words.word_text import GLOB_SYNTAX


def split_for_trim(node: py.Expr) -> py.Expr | None:
    """`trim_start(path, "*/", longest=True)` is `path.rsplit("/", 1)[-1]`."""
    if not (arguments := py.call_arguments(node, "trim_start", "trim_end")):
        return None
    text, pattern, *longest = arguments
    from_start, shape = py.is_call_of(node, "trim_start"), pattern.constant or ""
    if shape and not GLOB_SYNTAX.search(shape):
        return py.call("remove_prefix" if from_start else "remove_suffix", text, pattern)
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
    shape = pattern.constant or ""
    mark = shape.strip("*")
    if new.constant == "" and not mode and mark and not GLOB_SYNTAX.search(mark):
        if shape in (f"*{mark}", f"{mark}*"):  # the longest match goes, as with ## and %%
            trim = "trim_start" if shape[0] == "*" else "trim_end"
            return split_for_trim(py.call(trim, text, pattern, py.Keyword("longest", py.TRUE)))
    is_plain = pattern.constant and not GLOB_SYNTAX.search(pattern.constant)
    if not is_plain or mode not in ([], [py.Keyword("every", py.TRUE)]):
        return None
    return py.method(text, "replace", pattern, new, *([] if mode else [py.number(1)]))


def join_for_replace(node: py.Expr) -> py.Expr | None:
    """`" ".join(words(ids)).replace(" ", ",")` is `",".join(words(ids))`."""
    if not isinstance(node, py.FunctionCall) or len(node.arguments) != 2:
        return None
    items = next((one for one in node.nodes if py.is_call_of(one, "words")), None)
    new = node.arguments[1]
    if items is None or node != py.method(py.joined(items), "replace", py.string(" "), new):
        return None
    return py.joined(items, new)


def findall_for_read(node: py.Expr) -> py.Expr | None:
    """`read -ra NAME <<< "$text"` takes the words of the first line."""
    given = py.call_arguments(node, "read_fields")
    if not given or given[1:] != (py.NONE, py.Keyword("raw", py.TRUE)):
        return None
    line = py.Indexing(py.method(given[0], "split", py.string("\n")), py.number(0))
    return py.call("re.findall", py.string(r"[^ \t]+"), line)
