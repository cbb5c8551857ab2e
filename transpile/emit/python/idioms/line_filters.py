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
    # "file": text as it was read; "lines": a list; "line": one line; "first": one line or none;
    # "result": what bc printed.
    form: str


@dataclass(frozen=True)
class LineFilter:
    name: str
    edit: Callable[[py.Expr], py.Expr] | None = None  # what it does to each line
    count: int = 0  # of lines to keep, or to skip ahead of the one line
    can_fail: bool = False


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
        return LineFilter("line", count=int(found[1]) - 1)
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
        return LineFilter("pick", lambda line: py.method(line, change))
    old, new = (words[1], "") if words[0] == "-d" else words
    if re.fullmatch(r"[ -~]", old) and re.fullmatch(r"[ -~]?", new) and "\\" not in old + new:
        return LineFilter(
            "pick", lambda line: py.method(line, "replace", py.string(old), py.string(new))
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
            "pick", lambda line: py.method(line, "replace", py.string(old), py.string(new), *count)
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
    names = [one.name for one in filters if one.name != "cat"]
    if output.form == "file" and names == ["count"]:
        return py.call("count_lines", output.value, gives=py.Type.INT)
    if output.form == "file" and not names:
        return py.method(output.value, "rstrip", py.string("\n"))
    if output.form == "file":
        output = PipedText(py.call("lines", output.value, gives=py.Type.LIST), "lines")
    distinct = next(
        (
            tail
            for tail in (["sort", "uniq", "count"], ["sort-u", "count"])
            if names[-len(tail) :] == tail
        ),
        [],
    )
    for one in [one for one in filters if one.name != "cat"][: len(names) - len(distinct)]:
        following = _through(output, one)
        if following is None:
            return None
        output = following
    if distinct:
        return (
            py.call("len", py.call("set", output.value), gives=py.Type.INT)
            if output.form == "lines"
            else None
        )
    if output.form == "lines":
        return py.call("text_of", output.value)
    return output.value


def _through(output: PipedText, one: LineFilter) -> PipedText | None:
    value = output.value
    if one.edit is not None:
        if output.form == "lines" and one.name != "calculate":
            return PipedText(
                py.comprehension("line", one.edit(py.FixedName("line")), value), "lines"
            )
        if output.form == "line" or (output.form, one.name) == ("first", "pick"):
            return PipedText(one.edit(value), "result" if one.name == "calculate" else output.form)
    if output.form != "lines":
        return None
    if one.name == "line":
        return PipedText(py.call("item", value, py.number(one.count)), "first")
    if one.name in ("head", "tail"):
        bounds = (None, one.count) if one.name == "head" else (-one.count, None)
        return PipedText(py.Slicing(value, *bounds, type=py.Type.LIST), "lines")
    return None
