"""The usual forms of cut, awk, sed, tr, head, tail, sort and wc, as Python on lines."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from transpile.emit.python.code import (
    Expr,
    Type,
    call,
    each,
    method,
    string,
    subscript,
    whole,
)

_PLAIN = r"[^][\\.*^$&/+?(){}|\n]"
# The part of POSIX's extended expressions that Python reads the same way.
_SHARED_REGEX = re.compile(r"\^?(?:(?:[\w /=:,-]|\.|\\[./]|\[\^?[\w .:/=-]+\])[*+]?|[()])+\$?")


@dataclass(frozen=True)
class Output:
    """Text on its way through a pipeline."""

    value: Expr
    # "file": text as it was read; "lines": a list; "line": one line; "first": one line or none;
    # "count": a number.
    form: str


@dataclass(frozen=True)
class Filter:
    name: str
    edit: Callable[[Expr], Expr] | None = None  # what it does to each line
    number: int = 0
    can_fail: bool = False


def parse(words: list[str]) -> Filter | None:
    name, text = words[0], "\0".join(words[1:])

    def form(pattern: str) -> re.Match[str] | None:
        return re.fullmatch(pattern.replace(" ", "\0"), text, re.ASCII)

    if name == "cat" and not text:
        return Filter("cat")
    if name == "wc" and text == "-l":
        return Filter("count")
    if name == "bc" and text in ("", "-l"):
        library = [Expr("library=True")] * bool(text)
        return Filter("calculate", lambda line: call("bc", line, *library))
    if name in ("sort", "uniq") and not text or (name, text) == ("sort", "-u"):
        return Filter(name + text)
    if name in ("head", "tail") and (found := form(r"-(?:n ?)?([1-9]\d*)")):
        number = int(found[1])
        return Filter("line") if (name, number) == ("head", 1) else Filter(name, number=number)
    if name == "sed" and (found := form(r"-n ([1-9]\d*)p")):
        return Filter("line", number=int(found[1]) - 1)
    if name == "cut" and (
        found := form(r"-d ?(?P<d>[^\0]) -f ?(?P<f>[1-9]\d*)")
        or form(r"-f ?(?P<f>[1-9]\d*) -d ?(?P<d>[^\0])")
    ):
        delimiter, field = string(found["d"]), whole(int(found["f"]))
        return Filter("pick", lambda line: call("cut", line, delimiter, field))
    if name == "awk" and (
        found := form(r"(?:-F ?\x20 )?\s*\{\s*print\s*\$([1-9]\d*)\s*;?\s*\}\s*")
    ):
        place = whole(int(found[1]))
        return Filter("pick", lambda line: call("column", line, place))
    if name == "tr":
        return _translation(words[1:])
    return _substitution(words[1:]) if name == "sed" else None


def _translation(words: list[str]) -> Filter | None:
    cases = {("[:upper:]", "[:lower:]"): "lower", ("[:lower:]", "[:upper:]"): "upper"}
    if len(words) != 2:
        return None
    if (change := cases.get((words[0], words[1]))) is not None:
        return Filter("pick", lambda line: method(line, change))
    old, new = (words[1], "") if words[0] == "-d" else words
    if re.fullmatch(r"[ -~]", old) and re.fullmatch(r"[ -~]?", new) and "\\" not in old + new:
        return Filter("pick", lambda line: method(line, "replace", string(old), string(new)))
    return None


def _substitution(words: list[str]) -> Filter | None:
    *options, script = words or [""]
    found = re.fullmatch(r"s/((?:[^/\\]|\\.)+)/((?:[^/\\&\n]|\\[1-9])*)/(g?)", script)
    if found is None or not set(options) <= {"-e", "-E", "-r"}:
        return None
    old, new, count = found[1], found[2], [] if found[3] else [whole(1)]
    if re.fullmatch(f"{_PLAIN}+", old) and "\\" not in new:
        return Filter(
            "pick", lambda line: method(line, "replace", string(old), string(new), *count)
        )
    extended = bool({"-E", "-r"} & set(options))
    if not extended or not _SHARED_REGEX.fullmatch(old) or not old.startswith("^") or "[:" in old:
        return None
    try:
        re.compile(old).sub(new, "")
    except re.error:
        return None
    return Filter("edit", lambda line: call("re.sub", string(old), string(new), line))


def apply(output: Output, filters: list[Filter]) -> Expr | None:
    names = [one.name for one in filters if one.name != "cat"]
    if output.form == "file" and names == ["count"]:
        return call("count_lines", output.value, gives=Type.INT)
    if output.form == "file" and not names:
        return method(output.value, "rstrip", string("\n"))
    if output.form == "file":
        output = Output(call("lines", output.value, gives=Type.LIST), "lines")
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
            call("len", call("set", output.value), gives=Type.INT)
            if output.form == "lines"
            else None
        )
    if output.form == "lines":
        return call("text_of", output.value)
    return output.value


def _through(output: Output, one: Filter) -> Output | None:
    value = output.value
    if one.edit is not None:
        if output.form == "lines" and one.name != "calculate":
            return Output(each("line", one.edit(Expr("line")), value), "lines")
        if output.form == "line" or (output.form, one.name) == ("first", "pick"):
            return Output(one.edit(value), "result" if one.name == "calculate" else output.form)
    if output.form != "lines":
        return None
    if one.name == "line":
        return Output(call("item", value, whole(one.number)), "first")
    if one.name in ("head", "tail"):
        cut = f":{one.number}" if one.name == "head" else f"-{one.number}:"
        return Output(subscript(value, cut, Type.LIST), "lines")
    return None
