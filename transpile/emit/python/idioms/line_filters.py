"""The common forms of cut, awk, sed, tr, head, tail, sort and wc, as Python on lines."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from transpile.emit.python import tree as py

_PLAIN = r"[^][\\.*^$&/+?(){}|\n]"
# The part of POSIX's extended expressions that Python reads the same way.
_SHARED_REGEX = re.compile(r"\^?(?:(?:[\w /=:,-]|\.|\\[./]|\[\^?[\w .:/=-]+\])[*+]?|[()])+\$?")


@dataclass(frozen=True)
class PipedText:
    """Text on its way through a pipeline."""

    value: py.Expr
    # "file": text as it was read; "text": lines, less the last line ends; "line": one line;
    # "first": one line or none; "result": what bc printed.
    form: str


@dataclass(frozen=True)
class LineFilter:
    name: str
    # What it does to a line. A "change" leaves an empty one empty; a "map" also takes several
    # lines; a "pick" also drops the last line ends.
    edit: Callable[[py.Expr], py.Expr] | None = None
    count: int = 1  # of lines to keep, or the number of the one line


def parse(words: list[str]) -> LineFilter | None:
    name, text = words[0], "\0".join(words[1:])

    def form(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern.replace(" ", "\0"), text, re.ASCII)

    if name == "cat" and not text:
        return LineFilter("cat")
    if name == "wc" and text == "-l":
        return LineFilter("count")
    if name == "bc" and text in ("", "-l"):
        library = [py.Keyword("library", py.TRUE)] * bool(text)
        return LineFilter("calculate", lambda line: py.call("bc", line, *library))
    if name in ("sort", "uniq") and not text or (name, text) == ("sort", "-u"):
        return LineFilter(name + text)
    if name in ("head", "tail") and (found := form(r"-(?:n ?)?([1-9]\d*)")):
        count = int(found[1])
        return LineFilter("line") if (name, count) == ("head", 1) else LineFilter(name, count=count)
    if name == "sed" and (found := form(r"-n ([1-9]\d*)p")):
        return LineFilter("line", count=int(found[1]))
    if name == "cut" and (
        found := form(r"-d ?(?P<d>[^\0]) -f ?(?P<f>[1-9]\d*)")
        or form(r"-f ?(?P<f>[1-9]\d*) -d ?(?P<d>[^\0])")
    ):
        delimiter, field = py.string(found["d"]), py.number(int(found["f"]))
        return LineFilter("pick", lambda line: py.call("cut", line, delimiter, field))
    if name == "awk" and (
        found := form(r"(?:-F ?\x20 )?\s*\{\s*print\s*\$([1-9]\d*)\s*;?\s*\}\s*")
    ):
        place = py.number(int(found[1]))
        return LineFilter("pick", lambda line: py.call("column", line, place))
    if name == "tr":
        return _translation(words[1:])
    return _substitution(words[1:]) if name == "sed" else None


def _translation(words: list[str]) -> LineFilter | None:
    cases = {("[:upper:]", "[:lower:]"): "lower", ("[:lower:]", "[:upper:]"): "upper"}
    if len(words) != 2:
        return None
    if (change := cases.get((words[0], words[1]))) is not None:
        return LineFilter("map", lambda line: py.method(line, change))
    old, new = (words[1], "") if words[0] == "-d" else words
    if re.fullmatch(r"[ -~]", old) and re.fullmatch(r"[ -~]?", new) and "\\" not in old + new:
        return LineFilter(
            "map" if new else "change",
            lambda line: py.method(line, "replace", py.string(old), py.string(new)),
        )
    return None


def _substitution(words: list[str]) -> LineFilter | None:
    *options, script = words or [""]
    found = re.fullmatch(r"s/((?:[^/\\]|\\.)+)/((?:[^/\\&\n]|\\[1-9])*)/(g?)", script)
    if found is None or not set(options) <= {"-e", "-E", "-r"}:
        return None
    old, new, count = found[1], found[2], [] if found[3] else [py.number(1)]
    if re.fullmatch(f"{_PLAIN}+", old) and "\\" not in new:
        return LineFilter(
            "map" if new and not count else "change",
            lambda line: py.method(line, "replace", py.string(old), py.string(new), *count),
        )
    extended = bool({"-E", "-r"} & set(options))
    if not extended or not _SHARED_REGEX.fullmatch(old) or not old.startswith("^") or "[:" in old:
        return None
    try:
        re.compile(old).sub(new, "")
    except re.error:
        return None
    return LineFilter("edit", lambda line: py.call("re.sub", py.string(old), py.string(new), line))


def apply(output: PipedText, filters: list[LineFilter]) -> py.Expr | None:
    """What is left of the text, or None if these filters have no plain form for it."""
    filters = [one for one in filters if one.name != "cat"]
    names, value = [one.name for one in filters], output.value
    if output.form == "file" and names == ["count"]:
        if py.is_call_of(value, "read_result"):
            return py.call("count_lines", value, gives=py.Type.INT)
        return py.method(value, "count", py.string("\n"), gives=py.Type.INT)
    if output.form == "file" and names in (["sort", "uniq", "count"], ["sort-u", "count"]):
        distinct = py.call("set", py.call("split_lines", value))
        return py.call("len", distinct, gives=py.Type.INT)
    for one in filters:
        following = _through(output, one)
        if following is None:
            return None
        output = following
    if output.form == "file":
        return py.method(output.value, "rstrip", py.string("\n"))
    return output.value


def _through(output: PipedText, one: LineFilter) -> PipedText | None:
    value, form, count = output.value, output.form, py.number(one.count)
    if one.edit is not None:
        if form == "line" or (form == "first" and one.name in ("pick", "map", "change")):
            edited = _on_one_line(one.edit(value))
            return PipedText(edited, "result" if one.name == "calculate" else form)
        if form in ("file", "text") and one.name in ("pick", "map"):
            return PipedText(one.edit(value), "text" if one.name == "pick" else form)
    if form not in ("file", "text"):
        return None
    if one.name == "line" and one.count == 1:
        return PipedText(_first_line(value), "first")
    if one.name == "line":
        return PipedText(py.call("nth_line", value, count), "first")
    if one.name == "head":
        return PipedText(py.call("first_lines", value, count), "text")
    if one.name == "tail" and form == "file":
        return PipedText(py.call("last_lines", value, count), "first" if one.count == 1 else "text")
    return None


def _first_line(text: py.Expr) -> py.Expr:
    if (picked := py.call_arguments(text, "column"))[1:] == (py.number(1),):
        return py.call("first_word", picked[0])
    return _first_field(text, py.string("\n"))


def _first_field(text: py.Expr, delimiter: py.Expr) -> py.Expr:
    return py.Indexing(py.method(text, "split", delimiter), py.number(0))


def _on_one_line(edited: py.Expr) -> py.Expr:
    """The first word or field of a single line has a plainer form."""
    line, *options = py.call_arguments(edited, "column", "cut") or [edited]
    if options[-1:] != [py.number(1)]:
        return edited
    if py.is_call_of(edited, "cut"):
        is_placeholder = py.program_count(line) or py.uses_helper(line, "read_result")
        return edited if is_placeholder else _first_field(line, options[0])
    whole = next((one for one in line.nodes if _first_field(one, py.string("\n")) == line), line)
    return py.call("first_word", whole)
